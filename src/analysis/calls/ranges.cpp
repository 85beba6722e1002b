#include "analysis/calls/ranges.h"

#include "analysis/wording.h"
#include "base/error.h"

namespace warpglass::analysis {
namespace {

using profile::parse_range;

// In integers, so that "1.1ms" is exactly 1,100,000 ns. Only zero needs no unit.
std::optional<uint64_t> parse_time_ns(std::string_view text) {
  if (text == "0") return 0;
  static constexpr std::array<std::pair<std::string_view, size_t>, 5> kUnitDigits{
      {{"ns", 0}, {"us", 3}, {"µs", 3}, {"ms", 6}, {"s", 9}}};
  for (const auto& [unit, digits] : kUnitDigits) {
    if (!text.ends_with(unit)) continue;
    text.remove_suffix(unit.size());
    const size_t point = std::min(text.find('.'), text.size());
    const std::string_view fraction = text.substr(std::min(point + 1, text.size()));
    if (fraction.size() > digits || point + fraction.size() == 0) return std::nullopt;
    return parse_number<uint64_t>(
        fmt::format("{}{:0<{}}", text.substr(0, point), fraction, digits));
  }
  return std::nullopt;
}

[[noreturn]] void reject_value(const char* flag, std::string_view value, const char* remedy) {
  fail("{}: cannot use '{}'.\n  {}", flag, printable(value), remedy);
}

}  // namespace

bool Ranges::has_launch_of(const profile::Code& code, const profile::WarpPlace& warp) const {
  return has(code.function(warp.kernel).name, {warp.process, warp.context, warp.launch});
}

bool Ranges::is_everything() const {
  return !kernels && !names_launches() && threads == Range{} && time_ns == Range{};
}

Ranges parse_ranges(profile::LaunchChoice launches, std::string_view threads,
                    std::string_view time) {
  Ranges ranges{std::move(launches)};
  if (!threads.empty()) {
    const std::optional<Range> range = parse_range(threads);
    if (!range) {
      reject_value("--threads", threads, "Give a thread or a rising range: 7, 0-1023 or 1024-.");
    }
    ranges.threads = *range;
  }
  if (!time.empty()) {
    const std::optional<Range> range = parse_range(time, parse_time_ns);
    if (!range || range->first == range->last) {
      reject_value("--time", time,
                   "Give a rising range, each end in ns, us, ms or s: 0-200us, 1.5ms-2ms or 2ms-.");
    }
    ranges.time_ns = *range;
  }
  return ranges;
}

uint64_t parse_event_limit(std::string_view text) {
  const std::optional<uint64_t> limit = text == "all" ? UINT64_MAX : parse_number<uint64_t>(text);
  if (!limit || *limit == 0) reject_value("--max-events", text, "Give a number above 0, or `all`.");
  return *limit;
}

std::string launch_name(const profile::Profile& profile, uint32_t process, uint32_t context,
                        uint32_t launch) {
  if (profile.processes.size() == 1 && profile.processes[0].contexts.size() <= 1) {
    return std::to_string(launch);
  }
  return fmt::format("{}/{}/{}", process, context, launch);
}

uint64_t first_thread_number(const profile::Profile& profile, const profile::WarpPlace& warp) {
  // Where the launch's record was lost, the largest block keeps the threads' numbers apart.
  constexpr uint64_t kLargestBlock = 1024;
  uint64_t block_size = kLargestBlock;
  const profile::RecordedProcess& process = profile.processes[warp.process];
  if (const auto index = process.launch_index(warp.context, warp.launch)) {
    const auto& size = process.shapes[process.launches[*index].shape].block;
    block_size = std::min(uint64_t{size[0]} * size[1] * size[2], kLargestBlock);
  }
  return warp.block * block_size + thread_in_block(warp, 0);
}

}  // namespace warpglass::analysis
