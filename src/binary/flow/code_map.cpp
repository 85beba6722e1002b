#include "binary/flow/code_map.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "base/error.h"

namespace warpglass::binary {
namespace {

constexpr uint32_t kLookBackBytes = 48 * kInstructionBytes;
constexpr unsigned kAddressBank = 4;
constexpr std::string_view kUnnamed = "(unnamed function";

// The offset of the nearest instruction shortly before `offset` that matches.
template <typename Matches>
std::optional<uint32_t> find_before(const CodeSection& section, uint32_t offset, Matches matches) {
  for (uint32_t at = offset; at > 0 && offset - at < kLookBackBytes;) {
    at -= kInstructionBytes;
    if (matches(section.at(at))) return at;
  }
  return std::nullopt;
}

// On sm_87, a kernel starts with a test, and a branch over code that clears the convergence
// barriers. Gives where that code ends, or 0 if there is none.
uint32_t end_of_prologue(const Architecture& arch, const CodeSection& kernel) {
  constexpr uint32_t kFirst = 2 * kInstructionBytes;
  constexpr unsigned kSetBarrier = 0x156, kClearBarrier = 0x155, kMoveUniform = 0x082;
  const auto is_of_prologue = [](Instruction each) {
    return each.is(kSetBarrier) || each.is(kClearBarrier) || each.is(kMoveUniform);
  };
  const std::vector<Instruction>& code = kernel.instructions;
  if (code.size() < 3 || !code[1].is(operation::kBranch)) return 0;
  const auto end = std::find_if_not(code.begin() + 2, code.end(), is_of_prologue);
  const auto offset = static_cast<uint32_t>(end - code.begin()) * kInstructionBytes;
  const bool is_skipped = end != code.end() && kFirst + relative_target(arch, code[1]) == offset;
  return is_skipped && code[2].is(kSetBarrier) ? offset : 0;
}

class Mapper {
 public:
  explicit Mapper(const Cubin& cubin) : cubin_(cubin), arch_(branch_encoding(cubin.sm())) {}

  CodeMap map() {
    find_sections();
    for (CodeSection& section : map_.sections) find_unnamed_functions(section);
    find_addresses_taken();
    for (CodeSection& section : map_.sections) find_sites(section);
    return std::move(map_);
  }

 private:
  using CodeAddress = std::pair<uint32_t, uint32_t>;  // section, offset

  uint32_t add_function(Function function) {
    const auto index = static_cast<uint32_t>(map_.functions.size());
    const auto [found, added] = starts_.try_emplace({function.section, function.offset}, index);
    if (added) map_.functions.push_back(std::move(function));
    return found->second;
  }

  uint32_t external(const std::string& name) {
    const auto [found, added] = externals_.try_emplace(name, map_.functions.size());
    if (added) map_.functions.push_back({name, FunctionKind::kExternal});
    return found->second;
  }

  void find_sections() {
    for (const Symbol& symbol : cubin_.symbols()) {
      if (!symbol.is_function() || !symbol.is_defined()) continue;
      const Section& home = cubin_.elf().section(symbol.entry.st_shndx);
      if (!home.name.starts_with(".text.")) continue;
      const uint64_t offset = symbol.entry.st_value;
      if (offset % kInstructionBytes != 0 || offset >= home.data.size() ||
          home.data.size() % kInstructionBytes != 0) {
        fail("it is damaged (a function lies outside its section)");
      }
      add_function({symbol.name, symbol.is_kernel() ? FunctionKind::kKernel : FunctionKind::kDevice,
                    symbol.entry.st_shndx, static_cast<uint32_t>(offset)});
    }
    for (uint32_t index = 0; index < cubin_.elf().section_count(); ++index) {
      const Section& section = cubin_.elf().section(index);
      if (!section.name.starts_with(".text.") || section.data.size() < kInstructionBytes) continue;
      const uint32_t first =
          add_function({section.name.substr(6), FunctionKind::kDevice, index, 0});
      map_.sections.push_back({index, first, map_.functions[first].kind == FunctionKind::kKernel,
                               section.entries<Instruction>()});
      CodeSection& code = map_.sections.back();
      if (code.is_kernel) code.entry = end_of_prologue(arch_, code);
    }
  }

  [[nodiscard]] std::optional<uint32_t> relative_callee(const CodeSection& section,
                                                        uint32_t offset) const {
    const Instruction call = section.at(offset);
    if (!call.is(operation::kCallRelative) || !has_constant_target(call)) return std::nullopt;
    const int64_t target = offset + kInstructionBytes + relative_target(arch_, call);
    if (target < 0 || target % kInstructionBytes != 0 ||
        static_cast<uint64_t>(target) / kInstructionBytes >= section.instructions.size()) {
      fail("it is damaged (a call leaves its section)");
    }
    return static_cast<uint32_t>(target);
  }

  // CALL also serves as a plain jump. It is a call only where a return address was made ready.
  void find_unnamed_functions(const CodeSection& section) {
    for (uint32_t at = 0; at < section.instructions.size() * kInstructionBytes;
         at += kInstructionBytes) {
      const auto target = relative_callee(section, at);
      if (!target || starts_.contains({section.index, *target})) continue;
      if (find_before(section, at, [&](Instruction each) {
            return constant_moved_by(each) == at + kInstructionBytes;
          })) {
        add_function({fmt::format("{} at {:#x})", kUnnamed, *target), FunctionKind::kDevice,
                      section.index, *target});
      }
    }
  }

  [[nodiscard]] CodeAddress address_of(const Relocation& relocation) const {
    const Elf64_Sym& entry = cubin_.symbols()[relocation.symbol].entry;
    return {entry.st_shndx,
            static_cast<uint32_t>(entry.st_value + static_cast<uint64_t>(relocation.addend))};
  }

  void find_addresses_taken() {
    for (uint32_t index = 0; index < cubin_.elf().section_count(); ++index) {
      const Section& section = cubin_.elf().section(index);
      if ((section.header.sh_flags & SHF_ALLOC) == 0) continue;
      const bool is_code = section.name.starts_with(".text.");
      for (const Relocation& relocation : cubin_.relocations(index)) {
        if (section.name == ".nv.constant4") {
          address_bank_[relocation.offset] = cubin_.symbols()[relocation.symbol].name;
        }
        if (is_code &&
            load<Instruction>(section.data, relocation.offset).is(operation::kCallAbsolute)) {
          absolute_calls_[{index, relocation.offset}] = relocation;
        } else {
          addresses_taken_.insert(address_of(relocation));
        }
      }
    }
  }

  // Whole-program code loads the address of a driver function from a constant bank.
  [[nodiscard]] std::string driver_function(const CodeSection& section, uint32_t call) const {
    const auto writer_of = [&](uint64_t number, uint32_t before, auto matches) {
      return find_before(section, before, [&](Instruction each) {
        return each.get(field::kDestination) == number && matches(each);
      });
    };
    const auto load_at = writer_of(section.at(call).get(field::kSourceA), call, [](Instruction i) {
      return i.is(operation::kLoadConstant) && i.get(field::kConstantBank) == kAddressBank;
    });
    if (load_at) {
      const Instruction load = section.at(*load_at);
      const auto index_at = writer_of(load.get(field::kSourceA), *load_at,
                                      [](Instruction i) { return constant_moved_by(i); });
      const uint32_t index = index_at ? constant_moved_by(section.at(*index_at)).value_or(0) : 0;
      const auto found = address_bank_.find(load.get(field::kConstantOffset) + index);
      if (found != address_bank_.end()) return found->second;
    }
    return "(driver function)";
  }

  // The callee, kNoFunction for an indirect call, or nothing if this is no call.
  std::optional<uint32_t> callee_at(const CodeSection& section, uint32_t offset) {
    const Instruction call = section.at(offset);
    if (!call.is(operation::kCallAbsolute) && !call.is(operation::kCallRelative)) return {};
    if (const auto target = relative_callee(section, offset)) {
      const auto found = starts_.find({section.index, *target});
      return found == starts_.end() ? std::nullopt : std::optional(found->second);
    }
    if (const auto found = absolute_calls_.find({section.index, offset});
        found != absolute_calls_.end()) {
      const auto callee = starts_.find(address_of(found->second));
      if (callee != starts_.end()) return callee->second;
      const Symbol& symbol = cubin_.symbols()[found->second.symbol];
      return symbol.is_defined() ? kNoFunction : external(symbol.name);
    }
    const auto syscalls = cubin_.attribute_words(section.index, Attribute::kSyscallOffsets);
    if (std::ranges::find(syscalls, offset) == syscalls.end()) return kNoFunction;
    return external(driver_function(section, offset));
  }

  void find_sites(CodeSection& section) {
    std::vector<Site> entries;
    uint32_t function = section.first_function;
    auto next_start = starts_.lower_bound({section.index, 0});
    for (uint32_t at = 0; at < section.instructions.size() * kInstructionBytes;
         at += kInstructionBytes) {
      if (next_start != starts_.end() && next_start->first == CodeAddress{section.index, at}) {
        function = next_start++->second;
        const bool is_kernel = at == 0 && section.is_kernel;
        entries.push_back(is_kernel ? Site{SiteKind::kKernelEntry, function, section.entry}
                                    : Site{SiteKind::kFunctionEntry, function, at});
      }
      const auto add = [&](SiteKind kind, uint32_t callee = kNoFunction) {
        section.sites.push_back({kind, function, at, callee});
      };
      if (section.at(at).is(operation::kExit)) add(SiteKind::kExit);
      if (section.at(at).is(operation::kReturn)) add(SiteKind::kReturn);
      const auto callee = callee_at(section, at);
      if (!callee) continue;
      if (*callee == kNoFunction) {
        add(SiteKind::kIndirectCall);
      } else if (map_.functions[*callee].kind == FunctionKind::kExternal) {
        add(SiteKind::kExternalCall, *callee);
        add(SiteKind::kExternalReturn);
      } else {
        add(SiteKind::kCall, *callee);
      }
    }
    add_entries(section, entries);
  }

  // A direct call tells its callee, so only functions that a pointer may lead to need a probe.
  void add_entries(CodeSection& section, std::vector<Site> entries) {
    // Pointers to a kernel's private functions are plain numbers, which no relocation gives away.
    const bool has_indirect_call =
        std::ranges::count(section.sites, SiteKind::kIndirectCall, &Site::kind) > 0;
    std::erase_if(entries, [&](const Site& entry) {
      const uint32_t start = map_.functions[entry.function].offset;
      const bool reachable =
          addresses_taken_.contains({section.index, start}) || (start > 0 && has_indirect_call);
      if (reachable) map_.pointed_to.insert(entry.function);
      return entry.kind == SiteKind::kFunctionEntry &&
             (!reachable || !can_move(section.at(entry.offset)));
    });
    section.sites.insert(section.sites.begin(), entries.begin(), entries.end());
    std::ranges::stable_sort(section.sites, {}, &Site::offset);
  }

  const Cubin& cubin_;
  Architecture arch_;
  CodeMap map_;
  std::map<CodeAddress, uint32_t> starts_;
  std::map<std::string, uint32_t> externals_;
  std::set<CodeAddress> addresses_taken_;
  std::map<CodeAddress, Relocation> absolute_calls_;
  std::map<uint64_t, std::string> address_bank_;
};

}  // namespace

bool CodeMap::has_shared_functions() const {
  return !std::ranges::all_of(sections, &CodeSection::is_kernel);
}

bool CodeMap::may_share_with_other_modules() const {
  const auto calls_by_address = [](const CodeSection& section) {
    return std::ranges::any_of(section.sites, [&](const Site& site) {
      return site.kind == SiteKind::kIndirectCall &&
             section.at(site.offset).is(operation::kCallAbsolute);
    });
  };
  return (has_shared_functions() && !pointed_to.empty()) ||
         std::ranges::any_of(sections, calls_by_address);
}

bool is_seldom_called(const Function& callee) {
  return callee.kind == FunctionKind::kExternal ||
         callee.symbol.find("__cuda_sm") != std::string::npos ||
         callee.symbol.find("slowpath") != std::string::npos;
}

bool is_unnamed(const Function& function) { return function.symbol.starts_with(kUnnamed); }

CodeMap map_code(const Cubin& cubin) { return Mapper(cubin).map(); }

}  // namespace warpglass::binary
