#include "instrument/patching/section_patch.h"

#include <utility>

namespace warpglass::instrument {
namespace {

using binary::Assembler;
using binary::Instruction;
using binary::kInstructionBytes;

// The GPU fetches ahead of the instruction that it runs, and sections are made of whole lines.
constexpr uint32_t kFetchLineBytes = 128;
constexpr unsigned kPaddingCycles = 15;

class SectionPatch {
 public:
  SectionPatch(binary::Cubin& cubin, uint32_t section, std::vector<Instruction> program)
      : cubin_(cubin),
        section_(section),
        program_(std::move(program)),
        code_(binary::architecture(cubin.sm()),
              static_cast<uint32_t>(program_.size()) * kInstructionBytes) {}

  void write(const SectionPlan& plan) {
    code_.use_only_scoreboards(plan.scoreboards);
    for (const auto& [offset, place] : plan.places) {
      Instruction& slot = program_.at(offset / kInstructionBytes);
      const Instruction original = std::exchange(slot, code_.detour(slot, offset));
      for (const PlannedProbe& probe : place.before) write_probe(probe);
      if (offset == plan.entry_offset && plan.entry) {
        write_entry(plan.entry, offset, place.after.empty());
      } else {
        code_.copy(original, offset);
        new_offsets_[offset] = code_.latest();
      }
      // After a call, probes are only for the threads whose return address was moved to them.
      const bool is_call = original.is(binary::operation::kCallAbsolute) ||
                           original.is(binary::operation::kCallRelative);
      if (is_call && !place.after.empty()) code_.jump_to_offset(offset + kInstructionBytes);
      for (const PlannedProbe& probe : place.after) write_probe(probe);
      code_.jump_to_offset(offset + kInstructionBytes);
    }
    for (const std::function<void()>& write_later : out_of_line_) write_later();
    apply();
  }

 private:
  struct AddressUse {
    uint32_t offset;
    uint32_t type;
    uint32_t symbol;
    int64_t addend;
  };

  ProbeSite site_for(const Allocation& allocation) {
    return {code_,
            allocation.groups(),
            allocation.predicates(),
            -static_cast<int32_t>(allocation.stack_bytes()),
            code_.here(),
            [this, &allocation](binary::Register into, binary::Register programs) {
              allocation.fetch(code_, into, programs);
            },
            [this](uint32_t type, uint32_t symbol, int64_t addend) {
              addresses_.push_back({code_.latest(), type, symbol, addend});
            },
            [this](std::function<void()> write) { out_of_line_.push_back(std::move(write)); }};
  }

  void write_probe(const PlannedProbe& probe) {
    ProbeSite site = site_for(probe.allocation);
    code_.idle(probe.idle_cycles);
    // The detour's own wait is not enough: a scoreboard takes two cycles to become visible, so it
    // misses one that the instruction just before it has set.
    code_.await_all_scoreboards();
    probe.allocation.save(code_);
    probe.emit(site);
    if (!probe.threads_end) probe.allocation.restore(code_);
  }

  void write_entry(const Patcher::EmitEntry& emit, uint32_t offset, bool is_last) {
    const Allocation nothing;
    ProbeSite site = site_for(nothing);
    const Assembler::Label resume = code_.new_label();
    emit(site, resume);
    if (is_last) return code_.place_at(resume, offset + kInstructionBytes);
    code_.jump(resume);  // which finishes its work, as the jumps of its other paths do
    code_.place(resume);
  }

  void apply() {
    const uint64_t end = round_up(code_.here(), kFetchLineBytes) + kFetchLineBytes;
    while (code_.here() < end) code_.idle(kPaddingCycles);
    const ByteView edited = bytes_of(program_);
    cubin_.elf().section(section_).data.assign(edited.begin(), edited.end());
    cubin_.append_code(section_, bytes_of(code_.finish()));
    cubin_.move_instructions(section_, new_offsets_);
    for (const AddressUse& use : addresses_) {
      cubin_.add_relocation(section_, use.offset, use.type, use.symbol, use.addend);
    }
  }

  binary::Cubin& cubin_;
  uint32_t section_;
  std::vector<Instruction> program_;
  Assembler code_;
  std::map<uint32_t, uint32_t> new_offsets_;
  std::vector<AddressUse> addresses_;
  std::vector<std::function<void()>> out_of_line_;
};

}  // namespace

void write_trampolines(binary::Cubin& cubin, uint32_t section, std::vector<Instruction> code,
                       const SectionPlan& plan) {
  SectionPatch(cubin, section, std::move(code)).write(plan);
}

}  // namespace warpglass::instrument
