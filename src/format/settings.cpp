#include "format/settings.h"

#include <fmt/ranges.h>

#include <array>
#include <bit>
#include <iomanip>
#include <sstream>

#include "base/error.h"
#include "base/names.h"
#include "base/process.h"

namespace warpglass::format {
namespace {

// The probes have their own, since they may take nearly all that the system allows one variable.
constexpr const char* kSettingsVariable = "WARPGLASS_SETTINGS";
constexpr const char* kProbesVariable = "WARPGLASS_PROBES";

template <typename AnySettings, typename Visit>
void for_each_setting(AnySettings& settings, Visit visit) {
  visit("task", settings.task);
  visit("kernel", settings.selection.kernel);
  visit("exclude", settings.selection.exclude);
  visit("nvtx", settings.selection.nvtx);
  visit("from_start", settings.selection.from_start);
  visit("delay_ns", settings.selection.delay_ns);
  visit("duration_ns", settings.selection.duration_ns);
  visit("launch_skip", settings.selection.launch_skip);
  visit("launch_count", settings.selection.launch_count);
  visit("sample_blocks", settings.selection.sample_blocks);
  visit("started_ns", settings.started_ns);
  visit("buffer_kib", settings.buffer_kib);
  visit("verdict_metrics", settings.metrics.verdict);
  visit("full_metrics", settings.metrics.full);
  visit("named_metrics", settings.metrics.named);
  visit("sampling_interval", settings.sampling_interval);
  visit("replay_folder", settings.replay_folder);
  visit("replay_pass", settings.replay_pass);
  visit("cpu", settings.timeline.cpu);
  visit("python", settings.timeline.python);
  visit("live_counters", settings.timeline.live_counters);
  visit("live_interval_ns", settings.timeline.live_interval_ns);
  visit("whole_graphs", settings.timeline.whole_graphs);
  visit("without_mpi", settings.timeline.without_mpi);
  visit("inlined", settings.inlined);
  visit("inlined_functions", settings.inlined_functions);
  visit("inlined_only_in_kernels", settings.inlined_only_in_kernels);
  visit("light", settings.light);
  visit("phases", settings.phases);
  visit("fold", settings.fold);
  visit("keep", settings.keep);
  visit("auto_detach", settings.auto_detach);
  visit("kernels_end_alone", settings.kernels_end_alone);
  visit("capture", settings.capture.choice);
  visit("capture_folder", settings.capture.folder);
  visit("capture_bytes", settings.capture.most_bytes);
  visit("capture_patience_ms", settings.capture.patience_ms);
  visit("capture_explainer", settings.capture.explainer);
}

std::vector<std::string> split_list(const std::string& list, char separator) {
  std::istringstream text(list);
  std::vector<std::string> items;
  for (std::string item; std::getline(text, item, separator);) items.push_back(item);
  return items;
}

void write_setting(std::ostream& out, const auto& value) { out << value; }
template <typename T>
concept Enumeration = std::is_enum_v<T>;

void write_setting(std::ostream& out, const Enumeration auto& value) {
  out << static_cast<uint32_t>(value);
}
void write_setting(std::ostream& out, const std::string& text) { out << std::quoted(text); }
void write_setting(std::ostream& out, const std::vector<std::string>& names) {
  out << std::quoted(fmt::to_string(fmt::join(names, ",")));
}

void read_setting(std::istream& in, auto& value) { in >> value; }
void read_setting(std::istream& in, std::string& text) { in >> std::quoted(text); }
template <Enumeration T>
void read_setting(std::istream& in, T& value) {
  uint32_t number = 0;
  in >> number;
  value = static_cast<T>(number);
}
void read_setting(std::istream& in, std::vector<std::string>& names) {
  std::string list;
  in >> std::quoted(list);
  names = split_list(list, ',');
}

}  // namespace

Selection Settings::recorded_selection() const {
  Selection recorded = selection;
  if (capture.is_on() && task == Task::kTimeline) {
    recorded.kernel = recorded.exclude = "";
    recorded.launch_skip = recorded.launch_count = 0;
  }
  return recorded;
}

std::string Settings::encode() const {
  std::ostringstream text;
  for_each_setting(*this, [&](const char* name, const auto& value) {
    write_setting(text << name << '=', value);
    text << ' ';
  });
  return text.str();
}

Settings Settings::decode(const std::filesystem::path& profile, const std::string& text) {
  Settings settings{profile};
  std::istringstream in(text);
  for_each_setting(settings, [&](const char* name, auto& value) {
    std::string found;
    if (std::getline(in >> std::ws, found, '=') && found != name) in.setstate(std::ios::failbit);
    read_setting(in, value);
  });
  const uint32_t kib = settings.buffer_kib;
  const bool has_valid_size = kib == 0 || (std::has_single_bit(kib) && kib >= kSmallestBufferKib &&
                                           kib <= kLargestBufferKib);
  if (!in || profile.empty() || settings.selection.sample_blocks == 0 || !has_valid_size) {
    fail(
        "the collector's settings are missing or wrong.\n  Start the program with `warpglass "
        "record`.");
  }
  return settings;
}

std::map<std::string, std::string> Settings::as_environment() const {
  return {{kProfileVariable, profile},
          {kSettingsVariable, encode()},
          {kProbesVariable, fmt::to_string(fmt::join(probes, "\n"))}};
}

Settings Settings::from_environment() {
  Settings settings =
      decode(environment_value(kProfileVariable), environment_value(kSettingsVariable));
  settings.probes = split_list(environment_value(kProbesVariable), '\n');
  return settings;
}

KernelFilter::Pattern::Pattern(std::string pattern, const char* flag) : text(std::move(pattern)) {
  if (text.empty()) return;
  auto expression = std::make_unique<regex_t>();
  const int error = regcomp(expression.get(), text.c_str(), REG_EXTENDED | REG_NOSUB);
  if (error != 0) {
    std::array<char, 128> cause{};
    regerror(error, expression.get(), cause.data(), cause.size());
    fail("{} '{}' is not a regular expression: {}", flag, text, cause.data());
  }
  compiled.reset(expression.release(), [](regex_t* unused) {
    regfree(unused);
    delete unused;
  });
}

bool KernelFilter::Pattern::matches(const std::string& symbol) const {
  if (symbol == text) return true;
  const std::string name = demangle(symbol);
  return name == text ||
         regexec(compiled.get(), without_signature(name).c_str(), 0, nullptr, 0) == 0;
}

KernelFilter::KernelFilter(std::string pattern, std::string excluded, const char* flag)
    : wanted_(std::move(pattern), flag), excluded_(std::move(excluded), "--exclude") {}

bool KernelFilter::selects(const std::string& symbol) const {
  return (!wanted_.compiled || wanted_.matches(symbol)) && !excludes(symbol);
}

bool KernelFilter::excludes(const std::string& symbol) const {
  return excluded_.compiled && excluded_.matches(symbol);
}

}  // namespace warpglass::format
