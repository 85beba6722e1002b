#include "record/plan.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/process.h"
#include "binary/sass/nvdisasm.h"
#include "cuda/metric_search.h"
#include "format/folder/job.h"
#include "record/probe_sources.h"
#include "record/system_check.h"
#include "rules/rule_set.h"

namespace warpglass::record {
namespace {

using format::Task;

bool wants_verdict_pass(const RecordOptions& options) {
  return !options.counters.empty() && options.counters != "live";
}

std::vector<std::string> named_metrics(const RecordOptions& options) {
  std::vector<std::string> names;
  for (const std::string& list : options.metrics) {
    for (std::string& name : cuda::split_metric_names(list)) names.push_back(std::move(name));
  }
  return names;
}

bool is_per_sm(const std::string& metric) { return metric.ends_with(".per_sm"); }

bool wants_counters(const RecordOptions& options) {
  const std::vector<std::string> names = named_metrics(options);
  if (names.empty() && !options.metrics.empty()) fail("--metrics needs the name of a metric");
  return wants_verdict_pass(options) || !std::ranges::all_of(names, is_per_sm);
}

format::TimelineRequest requested_timeline(const RecordOptions& options) {
  return {.cpu = options.cpu,
          .python = options.python,
          .live_counters = options.counters == "live",
          .live_interval_ns = options.live_interval_ns,
          .whole_graphs = options.graphs == "whole",
          .without_mpi = options.no_mpi};
}

std::vector<Task> requested_tasks(const RecordOptions& options) {
  std::vector<Task> tasks;
  if (wants_counters(options)) tasks.push_back(Task::kCounters);
  if (options.samples) tasks.push_back(Task::kSamples);
  if (options.samples && options.counters == "full") tasks.push_back(Task::kExecuted);
  if (std::ranges::any_of(named_metrics(options), is_per_sm)) tasks.push_back(Task::kPerSm);
  if (!options.calls.empty() || options.phases) tasks.push_back(Task::kCalls);
  if (!options.probes.empty()) tasks.push_back(Task::kProbes);
  if (options.limiter) tasks.push_back(Task::kLimiter);
  if (tasks.empty() || options.timeline || options.cpu || options.python ||
      options.counters == "live") {
    tasks.insert(tasks.begin(), Task::kTimeline);
  } else if (options.graphs == "whole") {
    fail("--graphs is for the timeline only.\n  Add --timeline.");
  }
  return tasks;
}

void check_call_options(const RecordOptions& options) {
  constexpr uint32_t kLeast = format::kSmallestBufferKib;
  constexpr uint32_t kMost = format::kLargestBufferKib;
  const uint32_t kib = options.buffer_kib;
  if (kib != 0 && (!std::has_single_bit(kib) || kib < kLeast || kib > kMost)) {
    fail("--buffer-size {} is not a power of two from {} to {}", kib, kLeast, kMost);
  }
  if (!options.calls.empty() && options.calls != "full" && options.calls != "light") {
    fail("there is no way of tracing named '{}'.\n  Use --calls or --calls=light.", options.calls);
  }
  for (const auto& [flag, pattern] :
       {std::pair("--fold", options.fold), std::pair("--keep", options.keep)}) {
    if (!pattern.empty() && options.calls != "light") fail("{} is for --calls=light only", flag);
    const format::KernelFilter valid(pattern, "", flag);
  }
  if (options.phases && !options.calls.empty()) {
    fail("--phases and --calls cut a kernel's time in different ways.\n  Record one at a time.");
  }
  if (options.calls.empty() && !options.phases) {
    if (kib != 0 && options.probes.empty())
      fail("--buffer-size is for --calls, --phases and --probe only");
    if (options.sample_blocks != 1) fail("--sample-blocks is for --calls and --phases only");
  }
  if (options.calls.empty()) {
    if (options.no_inlined) fail("--no-inlined is for --calls only");
    if (!options.function.empty()) fail("--function is for --calls only");
  }
  if (options.no_inlined && !options.function.empty()) {
    fail("--function chooses among the inlined functions, which --no-inlined leaves out");
  }
  const format::KernelFilter valid(options.function, "", "--function");
  if (options.auto_detach && options.probes.empty()) fail("--auto-detach is for --probe");
}

void check_counter_options(const RecordOptions& options) {
  const std::string& set = options.counters;
  if (!set.empty() && set != "verdict" && set != "full" && set != "live") {
    fail("there is no set of counters named '{}'.\n  {}", set,
         "Use --counters, --counters=full, --counters=live or --metrics.");
  }
  const std::string& program = options.command.at(0);
  if ((program == "full" || program == "live") && set == "verdict" && !find_program(program)) {
    fail("write --counters={}, with the equals sign", program);
  }
  if (options.replay != "kernel" && !wants_counters(options)) {
    fail("--replay is for --counters and --metrics");
  }
  if (!options.rules.empty() && set != "full") {
    fail(
        "--rules adds metrics to --counters=full only.\n  To apply the rules, give it to "
        "`report`.");
  }
  if (set == "live" && options.graphs == "whole") {
    fail("--counters=live gives each kernel a verdict, and with --graphs whole a graph has none");
  }
  if (options.live_interval_ns != 0 && set != "live") {
    fail("--pm-sampling-interval is for --counters=live");
  }
  if (options.sampling_interval != kDefaultSamplingInterval && !options.samples) {
    fail("--sampling-interval is for --samples");
  }
}

format::MetricRequest requested_metrics(const RecordOptions& options) {
  format::MetricRequest request{.verdict = wants_verdict_pass(options)};
  if (options.counters == "full") {
    request.full = rules::metrics_to_record(rules::load_rules(options.rules));
  }
  request.named = named_metrics(options);
  if (!request.named.empty()) cuda::check_metric_names(request.named);
  return request;
}

// A rank cannot join its job a second time.
void check_that_it_can_run_again() {
  if (format::Job::from_environment().ranks < 2) return;
  fail(
      "this recording runs the program several times, which one rank of a job cannot do.\n"
      "  Put `warpglass record` before mpirun, srun or torchrun, or record one thing at a time.");
}

}  // namespace

uint64_t parse_seconds(const char* flag, const std::string& text, double least) {
  constexpr double kMost = 1e8;
  if (text.empty()) return 0;
  double seconds = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, seconds);
  if (error != std::errc() || stop != end || !(seconds >= least && seconds <= kMost)) {
    fail("{} {} is not a number of seconds from {} to {}, such as 2.5", flag, text, least, kMost);
  }
  return static_cast<uint64_t>(std::llround(seconds * 1e9));
}

RecordPlan plan_recording(const RecordOptions& options) {
  if (options.command.empty()) fail("name a program to run: warpglass record -- ./app");
  RecordPlan plan{.tasks = requested_tasks(options),
                  .replays_program = options.replay == "application",
                  .is_for_caller = options.is_for_caller,
                  .capture_mib = options.capture_mib};
  if (options.profile.empty()) fail("-o needs the name of a profile");
  check_call_options(options);
  check_counter_options(options);
  if ((options.limiter || options.phases) && !binary::find_nvdisasm()) {
    fail("{} needs nvdisasm.\n  Add the CUDA toolkit's bin to PATH.",
         options.limiter ? "--limiter" : "--phases");
  }
  if (plan.tasks.size() > 1 || plan.replays_program) check_that_it_can_run_again();
  const format::KernelFilter valid(options.kernel, options.exclude);
  if (!std::filesystem::exists(collector_path())) {
    fail("{} is missing.\n  See `warpglass doctor`.", collector_path().string());
  }
  plan.settings = {
      .selection = {options.kernel, options.launch_skip, options.launch_count,
                    options.sample_blocks, options.exclude, options.nvtx,
                    options.from_start == "on", parse_seconds("--delay", options.delay, 0),
                    parse_seconds("--duration", options.duration, 0.001)},
      .buffer_kib = options.buffer_kib,
      .metrics = requested_metrics(options),
      .sampling_interval = options.sampling_interval,
      .timeline = requested_timeline(options),
      .inlined = !options.no_inlined,
      .inlined_functions = options.function,
      .inlined_only_in_kernels =
          options.calls == "light" && options.function.empty() && !options.needs_inlined,
      .light = options.calls == "light",
      .phases = options.phases,
      .fold = options.fold,
      .keep = options.keep,
      .probes = compile_probes(options.probes),
      .auto_detach = options.auto_detach};
  return plan;
}

}  // namespace warpglass::record
