#include "binary/flow/kernel_abilities.h"

#include <array>

#include <algorithm>
#include <set>
#include <span>

#include "base/names.h"
#include "binary/flow/code_map.h"
#include "binary/sass/opcodes.h"

namespace warpglass::binary {
namespace {

// Parts of the names of the driver's device functions.
constexpr std::string_view kLaunchesKernel = "LaunchDevice";
constexpr std::string_view kLaunchesGraph = "cudaGraphLaunch";

bool is_one_of(uint64_t value, std::initializer_list<uint64_t> values) {
  return std::ranges::find(values, value) != values.end();
}

constexpr Field kAtomicOperand{32, 8};
constexpr Field kAtomicOperation{87, 4};
constexpr uint64_t kZeroRegister = 255;

// The innermost loop that holds this instruction, as the next jump back over it shows; else empty.
std::span<const Instruction> loop_around(uint32_t sm, const CodeSection& section, size_t index) {
  const Architecture encoding = branch_encoding(sm);
  const std::vector<Instruction>& code = section.instructions;
  const auto at = static_cast<int64_t>(index);
  for (int64_t end = at; end < std::ssize(code); ++end) {
    if (!code[end].is(operation::kBranch)) continue;
    const int64_t start =
        end + 1 + relative_target(encoding, code[end]) / int64_t{kInstructionBytes};
    if (start >= 0 && start <= at) return {&code[start], &code[end]};
  }
  return {};
}

// Whether the loop tries this atomic again, where another loop's takes a ticket. So does a loop
// that sleeps, that gives back what it took, that keeps asking one place for its least or greatest
// value, or that is short and stores and calls nothing.
bool is_retried(const Instruction& atomic, std::span<const Instruction> loop) {
  constexpr size_t kLongestIdleLoop = 64;
  constexpr unsigned kSleep = 0x15d;
  const auto shows_waiting = [&](const Instruction& each) {
    const Effect effect = facts_of(each).effect;
    const bool gives_no_value =
        effect == Effect::kReduction ||
        (effect == Effect::kAtomic && each.get(field::kDestination) == kZeroRegister);
    return each.is(kSleep) || (gives_no_value && loop.size() <= 2 * kLongestIdleLoop &&
                               each.get(field::kSourceA) == atomic.get(field::kSourceA));
  };
  const auto does_work = [](Instruction each) {
    const OpcodeFacts& facts = facts_of(each);
    return (facts.effect == Effect::kStore && facts.space != MemorySpace::kLocal) ||
           each.is(operation::kCallAbsolute) || each.is(operation::kCallRelative);
  };
  constexpr uint64_t kLeast = 1;
  constexpr uint64_t kGreatest = 2;
  const auto moves_on = [&](Instruction each) {
    return each.get(field::kDestination) == atomic.get(field::kSourceA);
  };
  return std::ranges::any_of(loop, shows_waiting) ||
         (!loop.empty() && is_one_of(atomic.get(kAtomicOperation), {kLeast, kGreatest}) &&
          std::ranges::none_of(loop, moves_on)) ||
         (!loop.empty() && loop.size() <= kLongestIdleLoop &&
          std::ranges::none_of(loop, does_work));
}

// Whether the loop compares what it found with what it expected, and then expects what it found.
// That fails only while others get on, where a lock waits for one value.
bool updates_without_lock(const Instruction& swap, std::span<const Instruction> loop) {
  constexpr Field kSourceB{32, 8};
  constexpr Field kSourceC{64, 8};
  constexpr unsigned kCompareRegisters = 0x20c;
  constexpr unsigned kMoveRegister = 0x202;
  constexpr unsigned kMultiplyAddRegisters = 0x224;
  if (loop.empty()) return false;
  const uint64_t expected = swap.get(kAtomicOperand);
  const uint64_t found = swap.get(field::kDestination);
  const auto compares = [&](Instruction each) {
    return each.get(field::kOpcode) == kCompareRegisters &&
           std::set{each.get(field::kSourceA), each.get(kSourceB)} == std::set{expected, found};
  };
  const auto takes_over = [&](Instruction each) {
    const uint64_t opcode = each.get(field::kOpcode);
    return each.get(field::kDestination) == expected &&
           ((opcode == kMoveRegister && each.get(kSourceB) == found) ||
            (opcode == kMultiplyAddRegisters && each.get(field::kSourceA) == kZeroRegister &&
             each.get(kSourceC) == found));
  };
  const std::span<const Instruction> rest(&swap, loop.data() + loop.size());
  return std::ranges::any_of(rest, compares) && std::ranges::any_of(rest, takes_over);
}

// Whether it can give another value each time, although the thread itself gets nothing done.
bool watches_memory(uint32_t sm, const CodeSection& section, size_t index) {
  const Instruction& instruction = section.instructions[index];
  constexpr Field kOrdering{77, 4};
  constexpr uint64_t kAnd = 5;
  constexpr uint64_t kOr = 6;
  constexpr uint64_t kExchange = 8;
  const uint64_t ordering = instruction.get(kOrdering);
  switch (instruction.get(field::kOperation)) {
    case 0x180:  // LD and LDG, if they are volatile, acquire, or otherwise go past L1
    case 0x181:
      return sm < 80 ? ordering >= 0xa : is_one_of(ordering, {0x7, 0x8, 0xa, 0xc});
    case 0x192:  // MEMBAR beyond the SM, after which plain loads see new values too
      return (ordering & 1) != 0;
    case 0x18b:  // compare-and-swap, but not the form that stands in for a missing atomic
    case 0x1a9:
      return instruction.get(kAtomicOperation) == 0 &&
             !updates_without_lock(instruction, loop_around(sm, section, index));
    case 0x18a:  // the other atomics that give a value
    case 0x1a8:
      if (instruction.get(field::kDestination) == kZeroRegister) return false;
      if (is_one_of(instruction.get(kAtomicOperation), {kAnd, kOr, kExchange}) ||
          is_retried(instruction, loop_around(sm, section, index)))
        return true;
      [[fallthrough]];
    case 0x1a2:
    case 0x1a3:
      return instruction.get(kAtomicOperand) == kZeroRegister;
    default:
      return false;
  }
}

// The sorts and scans of CUB, which Thrust and PyTorch use, wait only for their own earlier blocks.
// So do the products of cuBLAS.
bool waits_only_for_itself(const std::string& symbol) {
  if (symbol.starts_with("nvjet_")) return true;
  const std::string name = " " + demangle(symbol);
  const std::string_view scopes = std::string_view(name).substr(0, name.find_first_of("<("));
  const auto has = [&](std::string_view part) { return scopes.find(part) != scopes.npos; };
  // Not its for_each and transform, which are all the user's code.
  return (has(" cub::") || has("::cub::")) &&
         std::ranges::any_of(std::array{"Scan", "Sort", "Select", "Partition", "ByKey", "Rle"},
                             has);
}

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
      if (!watches && !writes) continue;
      const auto next = starts_.upper_bound({section.index, index * kInstructionBytes});
      FunctionFacts& facts = functions_[std::prev(next)->second];
      facts.watches = facts.watches || watches;
      facts.own.add({.polls = watches && in_loop[index], .writes_surfaces = writes});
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
