#include <algorithm>
#include <utility>

#include "analysis/source/source_page.h"

namespace warpglass::analysis {
namespace {

// Sums the instructions over groups of places that have the same key.
template <typename KeyOf>
std::vector<SourceTotal> sum_by(const SourcePage& page, KeyOf key_of) {
  constexpr size_t kNone = SIZE_MAX;
  std::vector<SourceTotal> totals;
  std::vector<const SourceInstruction*> last_counted;
  std::map<decltype(key_of(SourcePlace())), size_t> groups;
  std::vector<size_t> group_of(page.places.size(), kNone);
  for (const SourceInstruction& instruction : page.instructions) {
    for (const uint32_t number : instruction.stack) {
      const SourcePlace& place = page.places[number];
      size_t& group = group_of[number];
      if (group == kNone) {
        group = groups.try_emplace(key_of(place), totals.size()).first->second;
        if (group == totals.size()) totals.push_back({place});
        last_counted.resize(totals.size());
        binary::SourceLine& first = totals[group].place.source;
        const bool earlier = place.source.file == first.file && place.source.line < first.line;
        if (first.line == 0 || earlier) first = place.source;
      }
      if (std::exchange(last_counted[group], &instruction) == &instruction) continue;
      totals[group].inclusive_samples += instruction.sum.samples;
    }
    totals[group_of[instruction.stack.front()]].self.add(instruction.sum);
  }
  std::ranges::stable_sort(totals, std::greater(),
                           [](const SourceTotal& total) { return total.self.samples; });
  return totals;
}

// `counts` gets a stall's reason, and the instruction that is its cause.
template <typename Counts>
std::optional<HotLine> hottest_cause(const SourcePage& page, Counts counts) {
  std::map<std::pair<std::string_view, uint32_t>, uint64_t> by_line;
  uint64_t all = 0;
  for (const SourceInstruction& instruction : page.instructions) {
    for (size_t stall = 0; stall < kSampledStalls.size(); ++stall) {
      const uint64_t samples = instruction.sum.stalls[stall];
      if (samples == 0) continue;
      const auto other = instruction.causes.find(stall);
      const SourceInstruction& cause =
          other == instruction.causes.end() ? instruction : page.instructions[other->second];
      if (!counts(stall, cause)) continue;
      all += samples;
      const binary::SourceLine& source = page.place(cause).source;
      if (source.line != 0) by_line[{source.file, source.line}] += samples;
    }
  }
  if (by_line.empty()) return std::nullopt;
  const auto& [line, samples] =
      *std::ranges::max_element(by_line, {}, [](const auto& entry) { return entry.second; });
  return HotLine{{std::string(line.first), line.second},
                 static_cast<double>(samples) / static_cast<double>(all)};
}

}  // namespace

size_t sampled_stall_index(std::string_view reason) {
  // The sampler and the counters spell these two differently.
  if (reason == "no_instructions") reason = "no_instruction";
  if (reason == "warpgroup_arrive") reason = "gmma";
  const size_t index = std::ranges::find(kSampledStalls, reason) - kSampledStalls.begin();
  return std::min(index, kSampledStalls.size() - 1);
}

void SampleSum::add(const SampleSum& more) {
  samples += more.samples;
  for (size_t i = 0; i < stalls.size(); ++i) stalls[i] += more.stalls[i];
  instructions += more.instructions;
  if (more.executed) executed = executed.value_or(0) + *more.executed;
  if (more.thread_executed) thread_executed = thread_executed.value_or(0) + *more.thread_executed;
  live_registers = std::max(live_registers, more.live_registers);
}

void sum_instructions(SourcePage& page) {
  for (const SourceInstruction& instruction : page.instructions) page.total.add(instruction.sum);
  page.lines = sum_by(page, [](const SourcePlace& place) {
    // Code without lines is still told apart by its function.
    return std::pair(place.source.line != 0 ? place.source.file : place.function,
                     place.source.line);
  });
  page.functions = sum_by(
      page, [](const SourcePlace& place) { return std::pair(place.function, place.inlined); });
  page.files = sum_by(page, [](const SourcePlace& place) { return place.source.file; });
}

std::optional<HotLine> hottest_line(const SourcePage& page, std::string_view reason) {
  const size_t wanted = sampled_stall_index(reason);
  return hottest_cause(page, [&](size_t stall, const SourceInstruction& /*cause*/) {
    return reason.empty() || stall == wanted;
  });
}

std::optional<HotLine> hottest_line(const SourcePage& page, binary::InstructionKind kind) {
  return hottest_cause(
      page, [&](size_t /*stall*/, const SourceInstruction& cause) { return cause.kind == kind; });
}

}  // namespace warpglass::analysis
