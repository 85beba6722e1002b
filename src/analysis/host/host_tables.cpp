#include "analysis/declare_table.h"
#include "analysis/host/host_report.h"

namespace warpglass::analysis {
namespace {

constexpr std::array kHostKinds{"program", "thread",   "host",   "call",    "kernel",
                                "copy",    "memset",   "device", "unknown", "python",
                                "module",  "operator", "range"};

struct HostNodeRow : HostNode {
  uint64_t id = 0;
};

constexpr auto kHostModule =
    COLUMN_IF(module, row.function && !row.function->module.empty(), row.function->module,
              "The function is in this program or library.");
constexpr auto kHostSamples =
    COLUMN(samples, row.total.samples, "This many stack samples fell here or in the callees.");
constexpr auto kHostCpu =
    COLUMN(cpu_ns, row.total.cpu_ns, "The CPU ran this long here and in the callees.");
constexpr auto kHostSelfCpu =
    COLUMN(self_cpu_ns, row.self.cpu_ns, "The CPU ran this long here, without the callees.");
constexpr auto kHostBlocked =
    COLUMN(blocked_ns, row.total.blocked_ns,
           "Blocking calls from here and from the callees took this long.");
constexpr auto kHostGpu =
    COLUMN(gpu_ns, row.total.gpu_ns,
           "The GPU work launched from here and from the callees took this long.");
constexpr auto kHostLaunches =
    COLUMN(launches, row.total.launches, "That work was this many kernels, copies and memsets.");
constexpr auto kHostCallFile =
    COLUMN_IF(file, row.line != 0, row.file, "The call is in this file.");
constexpr auto kHostCallLine =
    COLUMN_IF(line, row.line != 0, row.line, "The call is on this line.");

Table host_functions_table(const Report& report) {
  return declare_table<HostFunctionRow>(
      {"host_functions",
       "It has a row for each function of the host, wherever it was called from. Recursion counts "
       "once."},
      {COLUMN(function, row.function->name, "The function has this name."), kHostModule,
       kHostSamples,
       COLUMN(self_samples, row.self.samples,
              "This many stack samples fell in the function itself."),
       kHostCpu, kHostSelfCpu, kHostBlocked, kHostGpu, kHostLaunches},
      [&report](auto add) { add.all(report.part<HostReport>().functions); });
}

Table host_threads_table(const Report& report) {
  return declare_table<HostThreadRow>(
      {"host_threads",
       "It has a row for each thread of the host. Switches, preemptions, migrations and samples "
       "are known only with perf events.",
       {"host", "pid", "thread"}},
      {COLUMN(host, row.process->recording->run.host, "The thread ran on this host."),
       COLUMN(pid, row.process->pid, "The system gave its process this id."),
       COLUMN(rank, row.process->rank, "The process has this rank in its job."),
       COLUMN(program, row.process->name(), "The process ran this program."),
       COLUMN(thread, row.id, "The system gave the thread this id."),
       COLUMN(name, row.thread->name, "The thread has this name."),
       COLUMN(running_ns, row.thread->running_ns, "It ran for this long."),
       COLUMN(waiting_ns, row.thread->waiting_ns,
              "It was ready, and waited for a core, for this long."),
       COLUMN(blocked_ns, row.thread->blocked_ns, "It was blocked or asleep for this long."),
       COLUMN_IF(switches, row.process->recording->has_perf_events(), row.switches,
                 "It left its core this many times."),
       COLUMN_IF(preemptions, row.process->recording->has_perf_events(), row.preemptions,
                 "It was still ready to run in this many of those."),
       COLUMN_IF(migrations, row.process->recording->has_perf_events(), row.migrations,
                 "It moved to another core this many times."),
       COLUMN(cores, row.cores, "It ran on these cores, written as `0-3,8`."),
       COLUMN_IF(samples, row.process->recording->has_perf_events(), row.thread->samples.size(),
                 "Its stack was sampled this many times."),
       COLUMN(launches, row.work.launches, "It launched this many kernels, copies and memsets."),
       COLUMN(gpu_ns, row.work.gpu_ns, "They took this long on the GPU.")},
      [&report](auto add) {
        add.all(host_thread_rows(report.profile.part<profile::host::Host>()));
      });
}

Table blocking_calls_table(const Report& report) {
  return declare_table<BlockingCallRow>(
      {"blocking_calls",
       "It has a row for each place from which a group of threads made a call that blocks, such as "
       "a read or a wait for a lock.",
       {"program", "threads", "call", "caller", "file", "line"}},
      {COLUMN(program, row.program, "This program made the calls."),
       COLUMN(threads, row.threads, "Its threads of this name made them."),
       COLUMN(call, row.call, "They called this function."),
       COLUMN_IF(caller, !row.caller.empty(), row.caller,
                 "This is the nearest caller outside the system's code."),
       kHostCallFile, kHostCallLine, COLUMN(calls, row.calls, "There were this many calls."),
       COLUMN(total_ns, row.total_ns, "They took this long in all."),
       COLUMN(longest_ns, row.longest_ns, "The longest took this long."),
       COLUMN(launching_thread, row.holds_up_launches,
              "It is true if one of those threads launches GPU work.")},
      [&report](auto add) {
        add.all(blocking_call_rows(report.profile.part<profile::host::Host>()));
      });
}

}  // namespace

Table host_tree_table(std::function<const HostTree&()> tree) {
  return declare_table<HostNodeRow>(
      {"host_tree",
       "It has a row for each calling context of the host, depth first. GPU work hangs under the "
       "code that launched it.",
       {"node"}},
      {COLUMN(node, row.id, "The calling context has this number."),
       COLUMN_IF(parent, row.depth != 0, row.parent, "This is the caller's `node`."),
       COLUMN(depth, row.depth, "It lies this far below its program."),
       COLUMN(kind, kHostKinds[static_cast<size_t>(row.kind)],
              "It is a `program`, a `thread`, a `host` function, a blocking `call`, a `kernel`, a "
              "`copy`, a `memset`, a `device` function or `unknown`; or a `python` function, an "
              "nn.`module`, an `operator` or a `range`."),
       COLUMN(function, row.name, "It has this name."), kHostModule, kHostCallFile, kHostCallLine,
       kHostSamples, kHostCpu, kHostSelfCpu, kHostBlocked, kHostGpu,
       COLUMN(self_gpu_ns, row.self.gpu_ns, "This part of `gpu_ns` belongs to no child."),
       kHostLaunches,
       COLUMN(calls, row.total.calls,
              "This many blocking calls came from here and from the callees."),
       COLUMN_IF(inputs, row.function && !row.function->inputs.empty(), row.function->inputs,
                 "The operator has these tensors and booleans.")},
      [tree = std::move(tree)](auto add) {
        uint64_t id = 0;
        for (const HostNode& node : tree().nodes) add({node, id++});
      });
}

std::vector<Table> host_tables(const Report& report) {
  return {
      host_tree_table([&report]() -> const HostTree& { return report.part<HostReport>().tree; }),
      host_functions_table(report), host_threads_table(report), blocking_calls_table(report)};
}

}  // namespace warpglass::analysis
