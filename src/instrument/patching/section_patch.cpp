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
constexpr unsigned kScoreboardDelay = 2;

class SectionPatch {
 public:
  SectionPatch(binary::Cubin& cubin, uint32_t section, std::vector<Instruction> program,
               const SectionPlan& plan)
      : cubin_(cubin),
        section_(section),
        plan_(plan),
        program_(std::move(program)),
        code_(binary::architecture(cubin.sm()), end()) {
    for (uint32_t offset = 0; offset < end(); offset += kInstructionBytes) {
      const bool moves =
          plan.places.contains(offset) ||
          (!plan.moves_along.empty() && plan.moves_along[offset / kInstructionBytes]);
      labels_.push_back(moves ? std::optional(code_.new_label()) : std::nullopt);
      placement_.starts.push_back(offset);
    }
    placement_.instructions = placement_.starts;
  }

  Placement write() {
    for (uint32_t offset = 0; offset < end(); offset += kInstructionBytes) {
      placement_.next_copies.push_back(code_.here());
      const auto label = label_at(offset);
      if (!label) continue;
      code_.place(*label);
      placement_.starts[offset / kInstructionBytes] = code_.here();
      Instruction& slot = program_[offset / kInstructionBytes];
      write_with_probes(std::exchange(slot, code_.detour(slot, offset)), offset);
      if (!label_at(offset + kInstructionBytes)) go_to(offset + kInstructionBytes);
    }
    placement_.next_copies.push_back(code_.here());
    code_.use_only_scoreboards(plan_.scoreboards);
    for (const std::function<void()>& write_later : out_of_line_) write_later();
    apply();
    return std::move(placement_);
  }

 private:
  struct AddressUse {
    uint32_t offset;
    uint32_t type;
    uint32_t symbol;
    int64_t addend;
  };

  [[nodiscard]] uint32_t end() const {
    return static_cast<uint32_t>(program_.size()) * kInstructionBytes;
  }

  // Only an instruction that moves has one.
  [[nodiscard]] std::optional<Assembler::Label> label_at(int64_t offset) const {
    const bool is_inside = offset >= 0 && offset < end() && offset % kInstructionBytes == 0;
    return is_inside ? labels_[static_cast<size_t>(offset / kInstructionBytes)] : std::nullopt;
  }

  void go_to(uint32_t offset) {
    const auto label = label_at(offset);
    label ? code_.jump(*label) : code_.jump_to_offset(offset);
  }

  void write_with_probes(Instruction original, uint32_t offset) {
    const auto found = plan_.places.find(offset);
    if (found == plan_.places.end()) {
      return write_instruction(original, offset, label_at(offset + kInstructionBytes).has_value());
    }
    const SectionPlan::InstructionProbes& place = found->second;
    for (const PlannedProbe& probe : place.before) write_probe(probe);
    if (offset == plan_.entry_offset && plan_.entry) {
      write_entry();
    } else {
      write_instruction(original, offset, false);
    }
    // After a call, probes are only for the threads whose return address was moved to them.
    const bool is_call = original.is(binary::operation::kCallAbsolute) ||
                         original.is(binary::operation::kCallRelative);
    if (is_call && !place.after.empty()) go_to(offset + kInstructionBytes);
    for (const PlannedProbe& probe : place.after) write_probe(probe);
  }

  void write_instruction(Instruction original, uint32_t offset, bool keeps_successor) {
    code_.copy(original, offset, keeps_successor);
    new_offsets_[offset] = placement_.instructions[offset / kInstructionBytes] = code_.latest();
    if (!targets_instruction(original)) return;
    const int64_t target = offset + kInstructionBytes + relative_target(code_.arch(), original);
    if (const auto label = label_at(target)) code_.aim_latest_at(*label);
  }

  ProbeSite site_for(const Allocation& allocation) {
    return {code_,
            allocation.groups(),
            allocation.predicates(),
            -static_cast<int32_t>(allocation.stack_bytes()),
            code_.here(),
            plan_.scoreboards,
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
    const unsigned idle = probe.idle_scoreboards & plan_.scoreboards;
    code_.use_only_scoreboards(idle != 0 ? idle : plan_.scoreboards);
    code_.idle(probe.idle_cycles);
    code_.await_scoreboards(probe.awaited_scoreboards & plan_.scoreboards);
    probe.allocation.save(code_);
    probe.emit(site);
    if (!probe.threads_end) probe.allocation.restore(code_);
  }

  void write_entry() {
    const Allocation nothing;
    ProbeSite site = site_for(nothing);
    code_.use_only_scoreboards(plan_.scoreboards);
    plan_.entry(site);
  }

  void apply() {
    const uint64_t padded = round_up(code_.here(), kFetchLineBytes) + kFetchLineBytes;
    while (code_.here() < padded) code_.idle(kPaddingCycles);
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
  const SectionPlan& plan_;
  std::vector<Instruction> program_;
  Assembler code_;
  std::vector<std::optional<Assembler::Label>> labels_;
  Placement placement_;
  std::map<uint32_t, uint32_t> new_offsets_;
  std::vector<AddressUse> addresses_;
  std::vector<std::function<void()>> out_of_line_;
};

}  // namespace

void choose_scoreboards(SectionPlan& plan, const std::vector<Instruction>& code,
                        const binary::SectionFlow& flow, const FunctionEdges& edges) {
  std::set<uint32_t> offsets;
  for (const auto& [offset, place] : plan.places)
    offsets.insert({offset, offset + kInstructionBytes});
  const auto pending = pending_work(code, flow, edges, offsets);
  const auto choose = [&](PlannedProbe& probe, uint32_t next) {
    if (probe.awaited_registers) {
      probe.awaited_scoreboards = pending.at(next).guarding(*probe.awaited_registers);
      probe.idle_scoreboards = ~pending.at(next).busy | probe.awaited_scoreboards;
    }
    // The instruction just before may have set a scoreboard that is not visible yet.
    if (next > 0 && probe.meets_program() &&
        code[next / kInstructionBytes - 1].get(binary::field::kStall) < kScoreboardDelay) {
      probe.idle_cycles = std::max(probe.idle_cycles, kScoreboardDelay);
    }
  };
  for (auto& [offset, place] : plan.places) {
    for (PlannedProbe& probe : place.before) choose(probe, offset);
    for (PlannedProbe& probe : place.after) choose(probe, offset + kInstructionBytes);
  }
}

Placement write_probes(binary::Cubin& cubin, uint32_t section, std::vector<Instruction> code,
                       const SectionPlan& plan) {
  return SectionPatch(cubin, section, std::move(code), plan).write();
}

}  // namespace warpglass::instrument
