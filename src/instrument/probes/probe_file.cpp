#include "instrument/probes/probe_file.h"

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "base/names.h"
#include "instrument/probe_compiler/ptx_flow.h"

namespace warpglass::instrument {
namespace {

constexpr uint32_t kFigureMark = 0x45424f52;
constexpr std::string_view kWherePrefix = "warpglass_where_";
// The window of shared memory, in a generic address.
constexpr uint32_t kSharedOffsetMask = 0xffffff;

Term term_for(ProgramCondition condition, StepBuilder& steps) {
  Term holds(Term::Kind::kPrograms, condition.number);
  if (condition.uniform)
    holds = steps.ask({.op = Op::kUniformCondition, .detail = condition.number});
  if (condition.number == ProgramCondition().number) holds = kAlways;
  return condition.negated ? !holds : holds;
}

Wide term_for(const AddressForm& form, bool is_wide, StepBuilder& steps) {
  const Term base = form.base ? Term(Term::Kind::kPrograms, *form.base) : 0;
  const auto uniform = [&](uint32_t word) {
    return form.uniform ? steps.ask({.op = Op::kUniform, .detail = *form.uniform + word}) : 0;
  };
  if (!is_wide) {
    const Term sum = steps.compute(Op::kMultiplyAdd, base, form.scale, uniform(0));
    return {
        steps.compute(Op::kAnd, steps.compute(Op::kAdd, sum, static_cast<uint32_t>(form.offset)),
                      kSharedOffsetMask),
        0};
  }
  WideArithmetic math(steps);
  const Wide sum = math.add({base, form.base_is_pair ? base.next() : 0}, {uniform(0), uniform(1)});
  return math.add(sum, Wide::of(static_cast<uint64_t>(int64_t{form.offset})));
}

// Gives a probe's parameters their values, and returns the condition under which it runs.
Term pass_facts(const Trigger& trigger, uint32_t line, StepBuilder& steps,
                PtxRegisters& registers) {
  Term acts =
      steps.both(term_for(trigger.conditions[0], steps), term_for(trigger.conditions[1], steps));
  if (trigger.lanes < 32) {
    acts = steps.both(acts,
                      steps.compare(registers.get("%laneid").low, relation::kLess, trigger.lanes));
  }
  const bool is_global = (trigger.where & where::kGlobal) != 0;
  Wide address = term_for(trigger.address, is_global || trigger.address.is_generic, steps);
  if (trigger.address.is_generic) {
    const AddressSpace space = is_global ? AddressSpace::kGlobal : AddressSpace::kShared;
    acts = steps.both(acts, steps.ask({.op = Op::kInSpace,
                                       .a = steps.in_pair(address),
                                       .detail = static_cast<uint32_t>(space)}));
    if (!is_global) address = {steps.compute(Op::kAnd, address.low, kSharedOffsetMask), 0};
  }
  const Term target =
      trigger.target ? steps.compute(Op::kOr, {Term::Kind::kPrograms, *trigger.target}, 1) : 1;
  const bool is_branch = trigger.where == where::kBranch;
  const std::array<Wide, 6> facts{{{steps.ask({Op::kSiteNumber}), 0},
                                   Wide::of(trigger.where),
                                   Wide::of(trigger.width),
                                   Wide::of(trigger.instructions),
                                   {is_branch ? steps.select(acts, target, 0) : 0, 0},
                                   address}};
  for (size_t i = 0; i < facts.size(); ++i) {
    registers.set(fmt::format("warpglass_probe_{}_param_{}", line, i), facts[i]);
  }
  return is_branch ? kAlways : acts;
}

// The most that such a place can ask of a probe, so that its errors show before the program runs.
Trigger hardest_trigger(uint32_t bit) {
  Trigger trigger{.where = bit};
  if ((bit & (where::kKernelEntry | where::kFunctionEntry | where::kBasicBlock)) == 0) {
    trigger.conditions[0].number = 0;
  }
  if ((bit & (where::kGlobal | where::kShared)) != 0) {
    trigger.width = 4;
    trigger.address = {.base = 2, .base_is_pair = true, .offset = 4, .is_generic = true};
  }
  return trigger;
}

}  // namespace

ProbeFile::ProbeFile(std::string name, std::string path, std::string_view ptx)
    : name_(std::move(name)), path_(std::move(path)) {
  try {
    PtxModule module = parse_ptx(ptx);
    for (PtxVariable& variable : module.variables) {
      variable.initial.resize(std::max<size_t>(variable.initial.size(), 16) + 1);
      if (load<uint32_t>(variable.initial, 0) == kFigureMark) add_figure(variable);
      if (!variable.symbol.starts_with(kWherePrefix)) continue;
      const std::string line = variable.symbol.substr(kWherePrefix.size());
      probes_.push_back({static_cast<uint32_t>(ptx_number(line)),
                         load<uint32_t>(variable.initial, 0),
                         std::move(module.functions["warpglass_probe_" + line])});
    }
    if (probes_.empty())
      fail("it has no WARPGLASS_PROBE.\n  `warpglass probes NAME` prints an example.");
    if (figures_.empty()) fail("it has no Counter or other figure, so it would measure nothing");
    if (figures_.size() > kMostFigures) fail("it has more than {} figures", kMostFigures);
  } catch (const Error& error) {
    fail("{}: {}", path_, error.what());
  }
  std::ranges::sort(probes_, {}, &Probe::line);
  for (const Probe& probe : probes_) {
    if (probe.where == 0 || probe.where > where::kAll) {
      fail("{}({}): a probe's first argument says where it runs, as kGlobalLoad does", path_,
           probe.line);
    }
    for (uint32_t bit = 1; bit <= probe.where; bit <<= 1) {
      if ((probe.where & bit) != 0) std::ignore = specialize(probe, hardest_trigger(bit));
    }
  }
}

void ProbeFile::add_figure(const PtxVariable& variable) {
  const auto [mark, kind, rows, size] = load<std::array<uint32_t, 4>>(variable.initial, 0);
  const std::string name = demangle(variable.symbol);
  const size_t colon = name.rfind(':');
  const Figure figure{name.substr(colon == std::string::npos ? 0 : colon + 1),
                      static_cast<FigureKind>(kind), static_cast<FigureRows>(rows), size,
                      reinterpret_cast<const char*>(variable.initial.data() + 16)};
  if (!figure.is_valid() || (figure.kind != FigureKind::kRecords && variable.initial.size() > 17)) {
    fail("{} is not one figure: give each a variable of its own", name);
  }
  if (std::ranges::count(figures_, figure.name, &Figure::name) > 0)
    fail("it has two figures named {}", figure.name);
  figures_.push_back(figure);
  figure_symbols_.push_back(variable.symbol);
}

AllocatedSteps ProbeFile::specialize(const Probe& probe, const Trigger& trigger) const {
  StepBuilder steps;
  PtxRegisters registers(steps);
  for (size_t i = 0; i < figure_symbols_.size(); ++i) {
    registers.set(figure_symbols_[i], Wide::of(i * sizeof(FigureTable)));
  }
  translate_function(probe.blocks, path_, pass_facts(trigger, probe.line, steps, registers), steps,
                     registers);
  try {
    return allocate_registers(steps.finish());
  } catch (const Error& error) {
    fail("{}({}): {}", path_, probe.line, error.what());
  }
}

}  // namespace warpglass::instrument
