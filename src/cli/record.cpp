#include "cli/filter_flags.h"
#include "cli/verbs.h"
#include "record/record_with.h"
#include "record/runs.h"

namespace warpglass::cli {
namespace {

int run_record(const record::RecordOptions& options) {
  const record::RecordPlan plan = record::plan_recording(options);
  return record::record_with(
      options,
      [&](const format::ProfileFolder& folder) {
        return record::run_program(options.command, plan, folder);
      },
      plan.tasks != std::vector{format::Task::kTimeline});
}

}  // namespace

void add_record(CommandLine& command_line) {
  Verb verb = command_line.add_verb("record", "Run a program and record its timeline, or more");
  record::RecordOptions& options = verb.runs(run_record);
  verb.flag("--timeline", options.timeline,
            "Record kernels, copies, calls and NVTX ranges; the default");
  verb.flag("--cpu", options.cpu, "Add the host's stacks, thread states and blocking calls");
  verb.flag("--python", options.python,
            "Add Python's stacks, and PyTorch's modules, operators and memory");
  verb.flag("--for-caller", options.is_for_caller, "").hidden();
  verb.flag("--calls{full}", options.calls,
            "Trace every device-function call of every thread; =light only counts short, hot ones");
  verb.flag("--phases", options.phases, "Trace each warp's loops and waits inside a kernel");
  verb.flag("--counters{verdict}", options.counters,
            "Read the counters for a verdict in one pass; =full reads all, by replay; "
            "=live samples them beside the timeline");
  verb.texts("--metrics", "A,B", options.metrics, "Read these metrics; see `warpglass metrics`");
  verb.flag("--samples", options.samples, "Sample where warps stall, and why");
  verb.texts("--probe", "NAME|FILE", options.probes,
             "Run a probe written in CUDA C++; see `warpglass probes`");
  verb.flag("--limiter", options.limiter, "Time memory-only and math-only versions of each kernel");
  verb.text("-o,--output", "NAME.wgp", options.profile,
            "The profile to write or replace (run.wgp)");
  add_filter_flags(verb, options);
  verb.text("--graphs", "nodes|whole", options.graphs,
            "With whole, the timeline times each graph as one, which slows it far less")
      .one_of({"nodes", "whole"});
  verb.flag("--no-mpi", options.no_mpi, "Leave the program's calls of MPI off the timeline");
  add_capture_size_flag(verb, options);
  verb.number("--sample-blocks", "N", options.sample_blocks, "Trace one block in N", 1);
  verb.flag("--no-inlined", options.no_inlined,
            "Trace only real calls, not the functions that the compiler inlined");
  verb.text("--function", "REGEX", options.function,
            "Show only the inlined functions that match, however small");
  verb.text("--fold", "REGEX", options.fold,
            "With --calls=light, time these functions as part of their callers");
  verb.text("--keep", "REGEX", options.keep,
            "With --calls=light, time these functions even if short and hot");
  verb.flag("--auto-detach", options.auto_detach,
            "Probe each kernel until its figures settle, then only now and then");
  verb.number("--buffer-size", "KIB", options.buffer_kib,
              "GPU memory for each SM's records, a power of two", 1);
  verb.text("--replay", "kernel|application", options.replay,
            "What runs again if the counters take several passes")
      .one_of({"kernel", "application"});
  verb.texts("--rules", "DIR", options.rules, "With --counters=full, also what these rules use");
  verb.number("--sampling-interval", "N", options.sampling_interval,
              "Sample every 2^(5+N) cycles (8)", 0, 26);
  verb.number("--pm-sampling-interval", "NS", options.live_interval_ns,
              "With --counters=live, the time between samples (200000)", 20'000, 100'000'000);
  verb.command(options.command);
  verb.footer(
      "The program and its arguments come last:\n"
      "  warpglass record -- ./app --steps 10\n"
      "  warpglass record --calls -o run.wgp -- ./app\n"
      "  warpglass record --counters -o run.wgp -- ./app");
}

}  // namespace warpglass::cli
