#include "binary/flow/kernel_abilities.h"

#include <algorithm>
#include <set>

#include "binary/flow/code_map.h"
#include "binary/flow/polling.h"
#include "binary/sass/opcodes.h"

namespace warpglass::binary {
namespace {

// Parts of the names of the driver's device functions.
constexpr std::string_view kLaunchesKernel = "LaunchDevice";
constexpr std::string_view kLaunchesGraph = "cudaGraphLaunch";

bool writes_surface(Instruction instruction) {
  const OpcodeFacts& facts = facts_of(instruction);
  return facts.space == MemorySpace::kSurface && facts.writes_memory();
}

KernelAbilities abilities_of_driver_function(std::string_view name) {
  const auto has = [name](std::string_view part) { return name.find(part) != name.npos; };
  return {.launches_kernels = has(kLaunchesKernel),
          .launches_graphs = has(kLaunchesGraph),
          .prints = has("printf"),
          .uses_heap = has("alloc") || has("free") || has("Free")};
}

// For each instruction, whether a backward jump passes over it. That covers every cycle.
std::vector<bool> find_loops(const Cubin& cubin, const CodeSection& section) {
  const Architecture encoding = branch_encoding(cubin.sm());
  const auto tables = cubin.jump_tables(section.index);
  std::set<uint32_t> calls;
  for (const Site& site : section.sites) {
    if (site.callee != kNoFunction) calls.insert(site.offset);
  }
  std::vector<bool> in_loop(section.instructions.size());
  int64_t earliest_target = INT64_MAX;
  for (size_t index = in_loop.size(); index-- > 0;) {
    const Instruction instruction = section.instructions[index];
    const auto offset = static_cast<uint32_t>(index * kInstructionBytes);
    const bool jumps = instruction.is(operation::kBranch) ||
                       (instruction.is(operation::kCallRelative) &&
                        has_constant_target(instruction) && !calls.contains(offset));
    if (jumps) {
      earliest_target = std::min(
          earliest_target, offset + kInstructionBytes + relative_target(encoding, instruction));
    } else if (const auto table = tables.find(offset); table != tables.end()) {
      for (const int64_t target : table->second)
        earliest_target = std::min(earliest_target, target);
    }
    in_loop[index] = earliest_target <= offset;
  }
  return in_loop;
}

class AbilityFinder {
 public:
  explicit AbilityFinder(const Cubin& cubin)
      : cubin_(cubin), map_(map_code(cubin)), functions_(map_.functions.size()) {
    KernelAbilities of_any_external;
    for (const Symbol& symbol : cubin.symbols()) {
      if (symbol.is_function() && !symbol.is_defined()) {
        of_any_external.add(abilities_of_driver_function(symbol.name));
      }
    }
    for (uint32_t id = 0; id < functions_.size(); ++id) {
      const Function& function = map_.functions[id];
      // A debug build calls each atomic, so that its operand cannot be seen.
      functions_[id].watches =
          function.symbol.starts_with("__") && function.symbol.find("Atomic") != std::string::npos;
      if (function.kind != FunctionKind::kExternal) {
        starts_[{function.section, function.offset}] = id;
      } else {
        const bool is_unnamed = function.symbol.starts_with('(');
        functions_[id].own =
            is_unnamed ? of_any_external : abilities_of_driver_function(function.symbol);
      }
    }
    for (const CodeSection& section : map_.sections) read(section);
  }

  [[nodiscard]] std::map<std::string, KernelAbilities> by_kernel() const {
    std::map<std::string, KernelAbilities> kernels;
    for (const CodeSection& section : map_.sections) {
      if (!section.is_kernel) continue;
      kernels[map_.functions[section.first_function].symbol] = reached_from(section.first_function);
    }
    KernelAbilities of_children;
    for (const auto& [symbol, abilities] : kernels) of_children.add(abilities);
    of_children.launches_graphs = false;
    for (auto& [symbol, abilities] : kernels) {
      if (abilities.polls && waits_only_for_itself(symbol)) abilities.polls = false;
      if (abilities.launches_kernels) abilities.add(of_children);
      // The kernels of a graph may be of any module.
      if (abilities.launches_graphs) abilities.add({.polls = true, .prints = true});
    }
    return kernels;
  }

 private:
  using Call = std::pair<uint32_t, bool>;  // the callee, and whether a loop calls it

  struct FunctionFacts {
    KernelAbilities own;
    bool watches = false;
    std::set<Call> calls;
  };

  void read(const CodeSection& section) {
    const std::vector<bool> in_loop = find_loops(cubin_, section);
    for (uint32_t index = 0; index < in_loop.size(); ++index) {
      const bool watches = watches_memory(cubin_.sm(), section, index);
      const bool writes = writes_surface(section.instructions[index]);
      const MemorySpace space = facts_of(section.instructions[index]).space;
      const bool samples = space == MemorySpace::kTexture || space == MemorySpace::kSurface;
      if (!watches && !samples) continue;
      const auto next = starts_.upper_bound({section.index, index * kInstructionBytes});
      FunctionFacts& facts = functions_[std::prev(next)->second];
      facts.watches = facts.watches || watches;
      facts.own.add({.polls = watches && in_loop[index],
                     .writes_surfaces = writes,
                     .uses_textures = samples});
    }
    for (const Site& site : section.sites) {
      const bool repeats = in_loop[site.offset / kInstructionBytes];
      std::set<Call>& calls = functions_[site.function].calls;
      if (site.kind == SiteKind::kIndirectCall) {
        for (const uint32_t callee : map_.pointed_to) calls.emplace(callee, repeats);
      } else if (site.kind == SiteKind::kCall || site.kind == SiteKind::kExternalCall) {
        calls.emplace(site.callee, repeats);
      }
    }
  }

  [[nodiscard]] KernelAbilities reached_from(uint32_t kernel) const {
    KernelAbilities all;
    std::set<Call> seen;
    for (std::vector<Call> open{{kernel, false}}; !open.empty();) {
      const auto [function, repeats] = open.back();
      open.pop_back();
      const FunctionFacts& facts = functions_[function];
      all.add(facts.own);
      all.add({.polls = repeats && facts.watches});
      for (const auto& [callee, in_loop] : facts.calls) {
        const Call call(callee, repeats || in_loop);
        if (seen.insert(call).second) open.push_back(call);
      }
    }
    return all;
  }

  const Cubin& cubin_;
  CodeMap map_;
  std::vector<FunctionFacts> functions_;
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> starts_;  // functions, by section and offset
};

}  // namespace

void KernelAbilities::add(const KernelAbilities& more) {
  polls = polls || more.polls;
  launches_kernels = launches_kernels || more.launches_kernels;
  launches_graphs = launches_graphs || more.launches_graphs;
  prints = prints || more.prints;
  uses_heap = uses_heap || more.uses_heap;
  writes_surfaces = writes_surfaces || more.writes_surfaces;
  uses_textures = uses_textures || more.uses_textures;
}

std::map<std::string, KernelAbilities> find_kernel_abilities(const Cubin& cubin) {
  return AbilityFinder(cubin).by_kernel();
}

bool names_device_launches(ByteView cubin) {
  const auto header = load<Elf64_Ehdr>(cubin, 0);
  for (size_t index = 0; index < header.e_shnum; ++index) {
    const auto section = load<Elf64_Shdr>(cubin, header.e_shoff + index * sizeof(Elf64_Shdr));
    if (section.sh_type != SHT_STRTAB) continue;
    const ByteView names = slice(cubin, section.sh_offset, section.sh_size);
    for (const std::string_view part : {kLaunchesKernel, kLaunchesGraph}) {
      if (memmem(names.data(), names.size(), part.data(), part.size()) != nullptr) return true;
    }
  }
  return false;
}

}  // namespace warpglass::binary
