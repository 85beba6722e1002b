#include "profile/launch_choice.h"

#include <map>

#include "base/error.h"
#include "base/names.h"
#include "format/settings.h"

namespace warpglass::profile {
namespace {

// "LAUNCHES" or "PROCESSES/CONTEXTS/LAUNCHES".
bool parse_launches(std::string_view text, LaunchChoice& choice) {
  const auto take = [](Range& range, std::string_view part) {
    const std::optional<Range> parsed = parse_range(part);
    if (parsed) range = *parsed;
    return parsed.has_value();
  };
  const size_t first = text.find('/');
  const size_t last = text.rfind('/');
  if (first == std::string_view::npos) return take(choice.launches, text);
  return first != last && take(choice.processes, text.substr(0, first)) &&
         take(choice.contexts, text.substr(first + 1, last - first - 1)) &&
         take(choice.launches, text.substr(last + 1));
}

}  // namespace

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

KernelTest kernel_test(const std::string& pattern, const char* flag) {
  if (pattern.empty()) return {};
  std::optional<format::KernelFilter> filter;
  try {
    filter.emplace(pattern, "", flag);
  } catch (const Error&) {
    // A label or a signature such as "apply<void (*)(int)>" is no regular expression.
    if (pattern.find("...") == std::string::npos && pattern.find('<') == std::string::npos &&
        !pattern.ends_with(')')) {
      throw;
    }
  }
  // A saved profile gives demangled names, so a symbol must be compared in that form too.
  const std::string label = pattern.starts_with("_Z") ? demangle(pattern) : pattern;
  return [=, answers = std::map<std::string, bool>()](const std::string& name) mutable {
    const auto [answer, is_new] = answers.try_emplace(name);
    if (is_new) {
      answer->second = (filter && filter->selects(name)) || is_label_of(label, demangle(name));
    }
    return answer->second;
  };
}

RankChoice parse_rank_choice(const std::string& text) {
  if (text.empty()) return {};
  if (text == "none") return {text, {RankChoice::kNoRank, RankChoice::kNoRank}};
  const std::optional<Range> range = parse_range(text);
  if (!range || range->first > UINT32_MAX)
    fail("--rank: cannot use '{}'.\n  Give a rank, a rising range such as 8-15 or 8-, or `none`.",
         without_escapes(text));
  return {text, {range->first, std::min<uint64_t>(range->last, UINT32_MAX)}};
}

LaunchChoice parse_launch_choice(const std::string& kernel, const std::string& launch) {
  LaunchChoice choice{.kernels = kernel_test(kernel)};
  if (!kernel.empty()) choice.flags = fmt::format("--kernel '{}'", kernel);
  if (launch.empty()) return choice;
  if (!parse_launches(launch, choice)) {
    fail("--launch: cannot use '{}'.\n  {}", without_escapes(launch),
         "Give a launch as the report names it, or a rising range: 3, 3-5, 3- or 0/1/3.");
  }
  choice.flags += fmt::format("{}--launch {}", kernel.empty() ? "" : " ", launch);
  return choice;
}

bool LaunchSieve::keeps(const std::string& kernel, const LaunchId& id) {
  offered_kernels.insert(kernel);
  const bool is_kept = choice.has(kernel, id);
  if (is_kept) kept_kernels.insert(kernel);
  if (!is_kept && choice.has_kernel(kernel)) other_launches.push_back(id);
  return is_kept;
}

bool LaunchSieve::keeps(const std::string& kernel) {
  offered_kernels.insert(kernel);
  if (!choice.names_launches() && choice.has_kernel(kernel)) kept_kernels.insert(kernel);
  return kept_kernels.contains(kernel);
}

}  // namespace warpglass::profile
