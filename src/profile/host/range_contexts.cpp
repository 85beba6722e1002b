#include "profile/host/range_contexts.h"

#include <cctype>

namespace warpglass::profile::host {
namespace {

constexpr size_t kDeepestRange = 32;

std::string without_numbers(std::string_view name) {
  const auto is_digit = [](char letter) { return std::isdigit(letter & 0xff) != 0; };
  std::string folded;
  for (size_t at = 0; at < name.size(); ++at) {
    if (at == 0 || !is_digit(name[at]) || !is_digit(name[at - 1]))
      folded += is_digit(name[at]) ? 'N' : name[at];
  }
  return folded;
}

// PyTorch's own, such as "Optimizer.step#AdamW.step", say nothing that the stack does not.
bool is_programs(const timeline::Timeline& timeline, const timeline::Interval& range) {
  const std::string& domain = timeline.names[timeline.details[range.detail].domain];
  return (range.kind == timeline::Kind::kRange || range.kind == timeline::Kind::kStartEndRange) &&
         domain != "Warpglass" &&
         (domain != "PyTorch" || timeline.names[range.name].find('#') == std::string::npos);
}

}  // namespace

void RangeContexts::read_ranges(const timeline::Timeline& timeline,
                                const timeline::Process& process) {
  changes_.clear();
  for (const timeline::Track& track : process.tracks) {
    if (track.kind != timeline::TrackKind::kRanges) continue;
    auto& changes = changes_[track.thread];
    std::vector<std::pair<uint64_t, ContextId>> open{
        {UINT64_MAX, kThreadStart}};  // with their ends
    const auto close_until = [&](uint64_t time_ns) {
      for (; open.size() > 1 && open.back().first <= time_ns; open.pop_back())
        changes.emplace_back(open.back().first, open[open.size() - 2].second);
    };
    for (const timeline::Interval& range : track.intervals) {
      close_until(range.start_ns);
      // A tree has no place for a range that outlasts the one in which it began.
      if (!is_programs(timeline, range) || open.size() > kDeepestRange ||
          range.end_ns > open.back().first)
        continue;
      const Function function{without_numbers(timeline.names[range.name]), "",
                              Function::Role::kRange};
      open.emplace_back(range.end_ns,
                        contexts_.add({open.back().second, contexts_.function(function)}));
      changes.emplace_back(range.start_ns, open.back().second);
    }
    close_until(UINT64_MAX);
  }
}

ContextId RangeContexts::note(ContextId stack, uint32_t thread, uint64_t time_ns) {
  const auto changes = changes_.find(thread);
  if (changes == changes_.end() || stack == kThreadStart) return kThreadStart;
  const auto after = std::ranges::upper_bound(changes->second, time_ns, {},
                                              &std::pair<uint64_t, ContextId>::first);
  if (after == changes->second.begin()) return kThreadStart;
  const ContextId ranges = std::prev(after)->second;
  if (ranges == kThreadStart || !noted_.insert(uint64_t{ranges} << 32 | stack).second)
    return ranges;
  const ContextId root = root_of(stack);
  for (ContextId range = ranges; range != kThreadStart; range = contexts_[range].caller) {
    ContextId& shared = shared_by_stacks_.try_emplace({range, root}, stack).first->second;
    for (ContextId other = stack; other != shared;) {
      ContextId& later = other > shared ? other : shared;
      later = contexts_[later].caller;
    }
  }
  return ranges;
}

ContextId RangeContexts::root_of(ContextId stack) const {
  while (contexts_[stack].caller != kThreadStart) stack = contexts_[stack].caller;
  return stack;
}

ContextId RangeContexts::host_of(ContextId ranges, ContextId root) const {
  using enum Function::Role;
  ContextId host = ranges == kThreadStart ? kThreadStart : shared_by_stacks_.at({ranges, root});
  for (; host != kThreadStart && host != root; host = contexts_[host].caller) {
    const Function& function = *contexts_[host].function;
    if (function.is_named() && (function.role == kProgram || function.role == kPython)) break;
  }
  return host;
}

ContextId RangeContexts::place(ContextId stack, ContextId ranges) {
  if (ranges == kThreadStart) return stack;
  const ContextId host = host_of(ranges, root_of(stack));
  const Context range = contexts_[ranges];
  return contexts_.graft(contexts_.add({place(host, range.caller), range.function}), stack, host);
}

}  // namespace warpglass::profile::host
