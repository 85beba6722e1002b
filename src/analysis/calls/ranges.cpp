#include "analysis/calls/ranges.h"

#include <charconv>

#include "analysis/wording.h"
#include "base/error.h"

namespace warpglass::analysis {
namespace {

std::optional<uint64_t> parse_whole_number(std::string_view text) {
  uint64_t value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return value;
}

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
    return parse_whole_number(fmt::format("{}{:0<{}}", text.substr(0, point), fraction, digits));
  }
  return std::nullopt;
}

// "A", "A-B", "A-" or "-B".
std::optional<Range> parse_range(std::string_view text,
                                 std::optional<uint64_t> (*parse_end)(std::string_view)) {
  if (text.empty() || text == "-") return std::nullopt;
  const size_t dash = text.find('-');
  const std::string_view from = text.substr(0, dash);
  const std::string_view to = dash == std::string_view::npos ? from : text.substr(dash + 1);
  const std::optional<uint64_t> first = from.empty() ? 0 : parse_end(from);
  const std::optional<uint64_t> last = to.empty() ? UINT64_MAX : parse_end(to);
  if (!first || !last || *first > *last) return std::nullopt;
  return Range{*first, *last};
}

[[noreturn]] void reject_value(const char* flag, std::string_view value, const char* remedy) {
  fail("{}: cannot use '{}'.\n  {}", flag, printable(value), remedy);
}

bool parse_launches(std::string_view text, Ranges& ranges) {
  const auto take = [](Range& range, std::string_view part) {
    const std::optional<Range> parsed = parse_range(part, parse_whole_number);
    if (parsed) range = *parsed;
    return parsed.has_value();
  };
  const size_t first = text.find('/');
  const size_t last = text.rfind('/');
  if (first == std::string_view::npos) return take(ranges.launches, text);
  return first != last && take(ranges.processes, text.substr(0, first)) &&
         take(ranges.contexts, text.substr(first + 1, last - first - 1)) &&
         take(ranges.launches, text.substr(last + 1));
}

}  // namespace

bool Ranges::has_launch_of(const profile::Code& code, const profile::WarpPlace& warp) const {
  return processes.has(warp.process) && contexts.has(warp.context) && launches.has(warp.launch) &&
         (!kernels || kernels(code.function(warp.kernel).name));
}

bool Ranges::is_everything() const {
  const Range all;
  return !kernels && processes == all && contexts == all && launches == all && threads == all &&
         time_ns == all;
}

Ranges parse_ranges(std::string_view launch, std::string_view threads, std::string_view time) {
  Ranges ranges;
  if (!launch.empty() && !parse_launches(launch, ranges)) {
    reject_value("--launch", launch,
                 "Give a launch as the report names it, or a rising range: 3, 3-5, 3- or 0/1/3.");
  }
  if (!threads.empty()) {
    const std::optional<Range> range = parse_range(threads, parse_whole_number);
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
  const std::optional<uint64_t> limit = text == "all" ? UINT64_MAX : parse_whole_number(text);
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
