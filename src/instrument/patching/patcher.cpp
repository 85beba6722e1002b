#include "instrument/patching/patcher.h"

#include <algorithm>
#include <variant>

#include "binary/lines/moved_lines.h"
#include "instrument/patching/in_flight.h"
#include "instrument/patching/safety.h"
#include "instrument/patching/scoreboards.h"
#include "instrument/patching/section_patch.h"
#include "instrument/patching/shortcuts.h"
#include "instrument/patching/site_facts.h"
#include "instrument/patching/twin_code.h"

namespace warpglass::instrument {
namespace {

using binary::Instruction;
using binary::kInstructionBytes;
using binary::RegisterSet;

// With no analysis, all is live. The compiler puts wgmma's registers from R24 up, and setmaxnreg
// leaves at least 24. Only the stall counts of later instructions may guard a tensor-core result.
constexpr RegisterState kUnknownState{
    RegisterSet::all(), RegisterSet::range(kFirstBlindRegister, 18) | binary::kPredicates};
constexpr unsigned kCyclesBeforeGuardedExit = 30;
constexpr unsigned kCyclesOfDetour = 15;  // which a probe that stands in line does not have

RegisterSet guards_of(Instruction instruction) {
  const auto guard = [&](binary::Field which) {
    return operands(binary::Predicate{static_cast<uint8_t>(instruction.get(which))});
  };
  const bool has_second = instruction.get(binary::field::kOperation) >> 5 == 0x140 >> 5;
  return guard(binary::field::kGuard) |
         (has_second ? guard(binary::field::kSecondGuard) : RegisterSet());
}

bool ends_all_lanes(Instruction instruction) {
  return instruction.is(binary::operation::kExit) &&
         instruction.get(binary::field::kGuard) == binary::kTrue.code &&
         instruction.get(binary::field::kSecondGuard) == binary::kTrue.code;
}

}  // namespace

class Patcher::Work {
 public:
  enum class Side : uint8_t { kBefore, kAfter };
  using Outcome = std::variant<PlannedProbe, Hazard>;

  struct SectionWork {
    const binary::CodeSection* code = nullptr;
    const binary::SectionFlow* flow = nullptr;
    bool has_stack = true;
    std::optional<SiteFacts> facts;  // made when first needed
    SectionPlan plan;
    RegisterSet touched;
    bool has_blind_probes = false;
  };

  Work(binary::Cubin& cubin, const binary::CodeMap& map, const binary::ModuleFlow& flow)
      : cubin(cubin),
        map(map),
        flow(flow),
        liveness_(map, flow),
        budgets_(register_budgets(cubin, map, flow)) {
    bool all_have_stacks = true;
    for (const binary::CodeSection& section : map.sections) {
      SectionWork& work = sections_[section.index];
      work.code = &section;
      if (flow.contains(section.index)) work.flow = &flow.at(section.index);
      if (!section.is_kernel) continue;
      work.has_stack = why_entry_is_unsafe(binary::architecture(cubin.sm()), section).empty();
      all_have_stacks = all_have_stacks && work.has_stack;
    }
    for (auto& [index, work] : sections_) {
      if (!work.code->is_kernel) work.has_stack = all_have_stacks;
    }
  }

  // A kernel's entry loads the stack pointer, so probes come after it.
  Side side_for(uint32_t section, uint32_t offset) {
    const SectionWork& work = sections_.at(section);
    const bool is_entry = work.code->is_kernel && offset == work.code->entry;
    return is_entry && work.has_stack ? Side::kAfter : Side::kBefore;
  }

  Outcome plan(uint32_t section, uint32_t offset, Side side, const ProbeNeeds& needs) {
    SectionWork& work = sections_.at(section);
    const uint32_t next = side == Side::kBefore ? offset : offset + kInstructionBytes;
    if (work.flow == nullptr || next / kInstructionBytes >= work.flow->operations.size()) {
      return Hazard::kNotAnalysed;
    }
    const SiteFacts& facts = facts_of(work);
    if (const auto hazard = facts.hazard_of_moving(offset)) return *hazard;
    const Instruction instruction = work.code->at(offset);
    const RegisterState state = facts.registers_before(next);
    std::optional<Allocation> allocation;
    if (needs.overlaps_program) {
      const RegisterSet busy =
          (facts.recently_accessed(next) | (state.live & binary::kGeneralRegisters)) -
          needs.borrowed - needs.fixed;
      allocation =
          Allocation::make({state.live, state.usable - busy}, needs, guards_of(instruction));
      if (allocation && allocation->spilled_registers() > 0) allocation.reset();
    }
    if (!allocation) allocation = Allocation::make(state, needs, guards_of(instruction));
    if (!allocation) return facts.shortage_for(needs);
    const bool has_stack = work.has_stack && offset >= work.code->entry;
    if (!has_stack && allocation->stack_bytes() + needs.stack_bytes > 0) return Hazard::kNoStack;
    PlannedProbe probe{
        std::move(*allocation), {}, facts.cycles_before(next), ends_all_lanes(instruction)};
    if (needs.overlaps_program) {
      probe.awaited_registers = probe.allocation.changed() | needs.reads;
      if (needs.reads_predicates || probe.allocation.saves_predicates())
        *probe.awaited_registers |= binary::kPredicates;
      if (probe.allocation.stack_bytes() > 0)
        probe.awaited_registers->add(binary::kStackPointer.number);
      if (!probe.meets_program()) probe.idle_cycles = 0;
    }
    return probe;
  }

  PlannedProbe plan_blind(uint32_t section, const Site& site, const ProbeNeeds& needs) {
    SectionWork& work = sections_.at(section);
    work.has_blind_probes = true;
    const Instruction instruction = work.code->at(site.offset);
    const bool has_guards =
        site.kind != SiteKind::kFunctionEntry && site.kind != SiteKind::kExternalReturn;
    const bool is_exit = site.kind == SiteKind::kExit;
    const bool threads_end = is_exit && ends_all_lanes(instruction);
    // Even threads that end next save: those stores queue behind the program's last ones, which
    // have no scoreboard, so these have read their registers before the probe changes them.
    return {
        Allocation::make(kUnknownState, needs, has_guards ? guards_of(instruction) : RegisterSet())
            .value(),
        {},
        is_exit && !threads_end ? kCyclesBeforeGuardedExit
        : work.flow != nullptr  ? kCyclesOfDetour
                                : 0,
        threads_end};
  }

  std::optional<Hazard> add(uint32_t section, uint32_t offset, Side side, Outcome outcome,
                            const ProbeNeeds& needs, Emit emit) {
    if (const Hazard* hazard = std::get_if<Hazard>(&outcome)) {
      ++counts_.skipped[*hazard];
      return *hazard;
    }
    auto& probe = std::get<PlannedProbe>(outcome);
    SectionWork& work = sections_.at(section);
    probe.emit = std::move(emit);
    ++counts_.probes;
    has_overlapping_probes_ = has_overlapping_probes_ || probe.awaited_registers;
    if (probe.allocation.spilled_registers() > 0) ++counts_.spilling;
    probe_stack_ = std::max(probe_stack_, probe.allocation.stack_bytes() + needs.stack_bytes);
    work.touched |= probe.allocation.changed() | needs.borrowed | needs.reads;
    work.touched.add(binary::kStackPointer.number);
    SectionPlan::InstructionProbes& place = work.plan.places[offset];
    (side == Side::kBefore ? place.before : place.after).push_back(std::move(probe));
    return std::nullopt;
  }

  void replace_entry(uint32_t section, Emit emit, uint32_t stack_bytes) {
    SectionWork& work = sections_.at(section);
    work.plan.entry = std::move(emit);
    work.plan.entry_offset = work.code->entry;
    work.plan.places.try_emplace(work.code->entry);
    entry_stack_ = std::max(entry_stack_, stack_bytes);
  }

  PatchCounts finish(bool gets_twins) {
    // A function's probes may meet its caller's work, and a caller's that of its callee.
    RegisterSet touched_anywhere;
    for (const auto& [index, work] : sections_) touched_anywhere |= work.touched;
    const auto touched_in = [&](const SectionWork& work) {
      return shares_functions_ ? touched_anywhere : work.touched;
    };
    std::map<uint32_t, Placement> placements;
    for (auto& [index, work] : sections_) {
      if (!work.plan.places.empty() || (shares_functions_ && work.flow != nullptr)) {
        placements[index] = write(work, touched_in(work));
      }
    }
    shorten_calls_and_returns(cubin, map, placements);
    add_lines(placements, gets_twins);
    cubin.require_registers([&](uint32_t section) {
      const auto found = sections_.find(section);
      if (found == sections_.end() || !found->second.code->is_kernel) return kProbeRegisters;
      uint32_t count = kProbeRegisters;
      (touched_in(found->second) & binary::kGeneralRegisters).for_each([&](unsigned number) {
        count = std::max(count, number + 1 + kReservedRegisters);
      });
      return std::min(count, budgets_.at(section).allocated);
    });
    cubin.add_stack(static_cast<uint32_t>(round_up(entry_stack_ + probe_stack_, 16)));
    return counts_;
  }

  binary::Cubin& cubin;
  const binary::CodeMap& map;
  const binary::ModuleFlow& flow;

 private:
  const SiteFacts& facts_of(SectionWork& work) {
    if (!work.facts)
      work.facts.emplace(*work.code, *work.flow, liveness_, budgets_.at(work.code->index));
    return *work.facts;
  }

  void add_lines(const std::map<uint32_t, Placement>& placements, bool gets_twins) {
    std::map<uint32_t, std::vector<binary::CodeCopy>> copies;
    for (const auto& [index, placement] : placements) {
      binary::CodeCopy moved = placement.next_copies;
      if (gets_twins) {
        const uint32_t start = twin_start(*sections_.at(index).code);
        binary::CodeCopy& twin = copies[index].emplace_back();
        for (uint32_t i = 0; i < moved.size(); ++i) twin.push_back(start + i * kInstructionBytes);
        for (uint32_t& offset : moved) offset += start;
      }
      copies[index].push_back(std::move(moved));
    }
    add_lines_of_copies(cubin, copies);
  }

  Placement write(SectionWork& work, const RegisterSet& touched) {
    std::vector<Instruction> code = work.code->instructions;
    if (work.has_blind_probes) add_missing_scoreboards(code);
    if (work.flow != nullptr) {
      if (!shares_functions_) work.plan.scoreboards &= ~copy_counters(code, *work.flow);
      watch_registers(code, *work.flow, touched);
      for (const auto& [offset, place] : work.plan.places)
        clear_reuse_before(code, *work.flow, offset);
    }
    const FunctionEdges edges = edges_of(*work.code);
    if (work.flow != nullptr && has_overlapping_probes_)
      settle_edges(code, *work.flow, edges, work.plan.scoreboards);
    if (work.flow != nullptr && !work.touched.empty()) {
      choose_scoreboards(work.plan, code, *work.flow, edges);
      for (uint32_t index = 0; index < code.size(); ++index) {
        work.plan.moves_along.push_back(
            !facts_of(work).hazard_of_moving(index * kInstructionBytes));
      }
    }
    return write_probes(cubin, work.code->index, std::move(code), work.plan);
  }

  [[nodiscard]] FunctionEdges edges_of(const binary::CodeSection& section) const {
    FunctionEdges edges;
    if (!section.is_kernel) edges.starts.insert(0);
    for (const Site& site : section.sites) {
      const Function& holder = map.functions[site.function];
      if (holder.kind == FunctionKind::kDevice) edges.starts.insert(holder.offset);
      if (site.kind == SiteKind::kCall && flow.contains(map.functions[site.callee].section)) {
        edges.calls_of_settled.insert(site.offset);
      }
    }
    return edges;
  }

  binary::Liveness liveness_;
  std::map<uint32_t, RegisterBudget> budgets_;
  std::map<uint32_t, SectionWork> sections_;
  const bool shares_functions_ = map.has_shared_functions();
  bool has_overlapping_probes_ = false;
  uint32_t entry_stack_ = 0;
  uint32_t probe_stack_ = 0;
  PatchCounts counts_;
};

Patcher::Patcher(binary::Cubin& cubin, const binary::CodeMap& map, const binary::ModuleFlow& flow)
    : work_(std::make_unique<Work>(cubin, map, flow)) {}

Patcher::~Patcher() = default;

binary::Cubin& Patcher::cubin() const { return work_->cubin; }
const binary::CodeMap& Patcher::map() const { return work_->map; }
const binary::ModuleFlow& Patcher::flow() const { return work_->flow; }

std::optional<Hazard> Patcher::hazard_at(uint32_t section, uint32_t offset,
                                         const ProbeNeeds& needs) const {
  const Work::Outcome outcome =
      work_->plan(section, offset, work_->side_for(section, offset), needs);
  const Hazard* const hazard = std::get_if<Hazard>(&outcome);
  return hazard == nullptr ? std::nullopt : std::optional(*hazard);
}

unsigned Patcher::spills_at(uint32_t section, uint32_t offset, const ProbeNeeds& needs) const {
  const Work::Outcome outcome =
      work_->plan(section, offset, work_->side_for(section, offset), needs);
  const PlannedProbe* const probe = std::get_if<PlannedProbe>(&outcome);
  return probe == nullptr ? RegisterSet::kGeneralCount : probe->allocation.spilled_registers();
}

std::optional<Hazard> Patcher::insert(uint32_t section, uint32_t offset, const ProbeNeeds& needs,
                                      Emit emit) {
  const Work::Side side = work_->side_for(section, offset);
  return work_->add(section, offset, side, work_->plan(section, offset, side, needs), needs,
                    std::move(emit));
}

std::optional<Hazard> Patcher::insert_after(uint32_t section, uint32_t offset,
                                            const ProbeNeeds& needs, Emit emit) {
  Work::Outcome outcome = work_->plan(section, offset, Work::Side::kAfter, needs);
  if (std::holds_alternative<PlannedProbe>(outcome) &&
      flow().at(section).at(offset).transfer != binary::Transfer::kNone) {
    outcome = Hazard::kFixedInPlace;
  }
  return work_->add(section, offset, Work::Side::kAfter, std::move(outcome), needs,
                    std::move(emit));
}

void Patcher::insert_at_site(uint32_t section, const Site& site, const ProbeNeeds& needs,
                             Emit emit) {
  const auto side =
      site.kind == SiteKind::kExternalReturn ? Work::Side::kAfter : Work::Side::kBefore;
  Work::Outcome outcome = work_->plan(section, site.offset, side, needs);
  if (std::holds_alternative<Hazard>(outcome)) outcome = work_->plan_blind(section, site, needs);
  work_->add(section, site.offset, side, std::move(outcome), needs, std::move(emit));
}

void Patcher::replace_entry(uint32_t section, Emit emit, uint32_t stack_bytes) {
  work_->replace_entry(section, std::move(emit), stack_bytes);
}

PatchCounts Patcher::finish(bool gets_twins) { return work_->finish(gets_twins); }

}  // namespace warpglass::instrument
