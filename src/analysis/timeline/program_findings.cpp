#include <fmt/ranges.h>

#include "analysis/timeline/summary.h"
#include "analysis/wording.h"

namespace warpglass::analysis {
namespace timeline {
namespace {

// A finding costs at least this much time, and this share of the run without its start-up.
constexpr uint64_t kLeastCostNs = 1'000'000;
constexpr double kLeastShare = 0.10;
// Where the cure is a line or two, half of that is worth telling.
constexpr double kLeastShareIfEasy = 0.05;
// And still less where the part of the run that has the fault is slowed down badly.
constexpr double kLeastShareIfSevere = 0.02;

double share_of(uint64_t part, uint64_t whole) {
  return std::min(ratio(part, whole).value_or(0), 1.0);
}

std::string quoted_name(const Timeline& model, NameId name) {
  return '"' + shortened(printable(model.names[name]), 40) + '"';
}

std::string call_text(const Timeline& model, NameId name) {
  return shortened(printable(model.names[name]), 40);
}

std::string rate_text(uint64_t bytes, uint64_t ns) {
  return fmt::format("{:.1f} GB/s", ratio(bytes, ns).value_or(0));
}

Moment moment_of(const Process& process, uint64_t start_ns, uint64_t end_ns) {
  return {process.file, start_ns, end_ns};
}

class ProgramFindings {
 public:
  explicit ProgramFindings(const TimelineSummary& summary)
      : summary_(summary), model_(summary.model), uses_(summary.uses) {
    if (summary.has_every_kernel) {
      add_idle_gaps();
      add_launch_bound();
      add_syncs();
    }
    add_pageable_copies();
    add_page_faults();
  }

  std::vector<Finding> findings;

 private:
  [[nodiscard]] double steady_share(uint64_t ns) const {
    return share_of(ns, uses_.all.steady_ns());
  }

  [[nodiscard]] bool matters(uint64_t ns, double least = kLeastShare) const {
    return ns >= kLeastCostNs && steady_share(ns) >= least;
  }

  [[nodiscard]] std::string cost_text(uint64_t ns) const {
    return fmt::format("{} of the time ({}{})", percent_text(steady_share(ns)), duration_text(ns),
                       uses_.gpus.size() > 1 ? " over all GPUs" : "");
  }

  [[nodiscard]] std::string place_text(const Process& process, uint64_t time_ns) const {
    const std::string where =
        model_.processes.size() > 1 ? " in " + shortened(printable(process.label()), 40) : "";
    return fmt::format("at {}{}", duration_text(time_ns), where);
  }

  [[nodiscard]] binary::SourceLine source_of(const CodeLine& line) const {
    return {model_.names[line.file], line.line};
  }

  [[nodiscard]] bool is_python() const {
    return std::ranges::any_of(model_.origins, &Origin::is_python);
  }

  [[nodiscard]] std::vector<GapGroup> gap_groups() const {
    std::vector<GapGroup> list;
    list.reserve(uses_.host_gaps.size());
    for (const auto& [key, group] : uses_.host_gaps) list.push_back(group);
    std::stable_sort(list.begin(), list.end(), [](const GapGroup& a, const GapGroup& b) {
      return a.times.total_ns > b.times.total_ns;
    });
    return list;
  }

  [[nodiscard]] std::string doing_text(const GapGroup& group) const {
    const HostDoing& doing = group.longest.doing;
    if (doing.line.line != 0) {
      return fmt::format("at {}{}", shortened(printable(model_.line_text(doing.line)), 60),
                         doing.in_loader   ? ", waiting for a DataLoader"
                         : doing.call != 0 ? ", in " + call_text(model_, doing.call)
                                           : "");
    }
    std::string text = doing.call != 0         ? "in " + call_text(model_, doing.call)
                       : doing.thread == kNone ? "doing unknown work"
                       : 2 * group.in_calls_ns >= group.times.total_ns ? "in various CUDA calls"
                                                                       : "outside CUDA";
    if (doing.range != 0) text += ", in the range " + quoted_name(model_, doing.range);
    return text;
  }

  // What the samples of the host show for a group's longest gap. A worker that is blocked often
  // waits for the main thread.
  [[nodiscard]] std::string sampled_text(const GapGroup& group) const {
    const Gap& gap = group.longest;
    const uint32_t thread = group.longest.doing.thread;
    if (!model_.host_activity || thread == kNone) return "";
    const auto activity_of = [&](uint32_t id) {
      return shortened(
          printable(model_.host_activity(*gap.process, id, gap.own.start_ns, gap.own.end_ns)), 140);
    };
    std::string text = activity_of(thread);
    if (text.starts_with("blocked") && thread != gap.process->pid) {
      const std::string main = activity_of(gap.process->pid);
      if (!main.empty() && !main.starts_with("blocked")) text = "its main thread is " + main;
    }
    return text.empty() || group.times.count == 1 ? text : "in the longest, " + text;
  }

  [[nodiscard]] std::string gap_advice(const GapGroup& group) const {
    const HostDoing& doing = group.longest.doing;
    if (doing.in_loader) {
      return "Try more num_workers, with persistent_workers and pin_memory, or less work for each "
             "item.";
    }
    const std::string& call = model_.names[doing.call];
    const auto has = [&call](const char* part) { return call.find(part) != std::string::npos; };
    if (has("alloc") || has("Alloc") || has("Free") || has("HostRegister")) {
      return "Try allocating once and reusing the memory, or cudaMallocAsync.";
    }
    if (has("Memcpy") && !has("Async"))
      return "Try pinned memory, and an asynchronous copy on a stream of its own.";
    if (has("Instantiate") || has("Load") || has("Create")) {
      return "Try doing that once, and keeping the result.";
    }
    constexpr uint64_t kManyGaps = 1000;
    const NameId wait = group.longest.wait;
    std::string advice =
        wait != 0 && 2 * group.after_waits > group.times.count
            ? fmt::format(
                  "It had first waited in {}. Try doing its work before that wait, while "
                  "the GPU is busy, or on another thread.",
                  call_text(model_, wait))
        : group.times.count >= kManyGaps && group.times.mean_ns() < kLeastCostNs
            ? "The gaps are many and short, so the host cannot keep up. Try a CUDA graph, or more "
              "work in each launch."
            : "Try shortening that work, or doing it ahead of time on another thread.";
    if (doing.call == 0 && !is_python() && !model_.host_activity)
      advice += " `record --cpu` shows what it runs.";
    return advice;
  }

  void add_idle_gaps() {
    constexpr size_t kMaxGroups = 3;
    const uint64_t idle_ns = uses_.all.idle(GapCause::kHost);
    const std::vector<GapGroup> groups = gap_groups();
    if (!matters(idle_ns) || groups.empty()) return;
    GapGroup all;
    for (const GapGroup& group : groups) all.add(group);
    const Gap& longest = all.longest;
    std::string text = fmt::format(
        "The GPU waits for the host for {}, in {}; {} {}, {}. The host is ", cost_text(idle_ns),
        counted(all.times.count, "idle gap"),
        all.times.count == 1 ? "it takes" : "the longest takes", duration_text(longest.own_ns()),
        place_text(*longest.process, longest.start_ns));
    for (size_t i = 0; i < std::min(groups.size(), kMaxGroups); ++i) {
      const uint64_t ns = groups[i].times.total_ns;
      if (i != 0 && share_of(ns, idle_ns) < kLeastShare) break;
      text += (i == 0 ? "" : "; ") + doing_text(groups[i]);
      std::vector<std::string> remarks{sampled_text(groups[i])};
      if (groups.size() > 1) remarks.insert(remarks.begin(), duration_text(ns));
      std::erase(remarks, "");
      if (!remarks.empty()) text += fmt::format(" ({})", fmt::join(remarks, "; "));
    }
    const HostDoing& most = groups[0].longest.doing;
    findings.push_back({most.in_loader ? "starved_loader" : "idle_gaps", "", "",
                        steady_share(idle_ns), text + ". " + gap_advice(groups[0]),
                        moment_of(*longest.process, longest.start_ns, longest.end_ns),
                        source_of(most.line)});
  }

  void add_launch_bound() {
    const LaunchBurst& all = uses_.bursts;
    const LaunchBurst& worst = uses_.worst_burst;
    if (!matters(all.idle_ns, kLeastShareIfSevere)) return;
    const char* const advice =
        2 * all.graph_launches > all.gaps
            ? "These are small graphs: try putting several iterations in one."
        : is_python()
            ? "Try torch.compile with mode=\"reduce-overhead\", a CUDA graph, or a larger batch."
            : "Try a CUDA graph, fusing small kernels, or more work in each launch.";
    const auto latest = std::ranges::max_element(uses_.late_launch_ns, {},
                                                 [](const auto& each) { return each.second; });
    findings.push_back(
        {"launch_bound", "", "", steady_share(all.idle_ns),
         fmt::format("The GPU waits for the next launch for {}. In launch-bound "
                     "stretches, {} keep it busy for {} each, with {} between them; "
                     "the call itself takes {}. The worst stretch is {}. {}",
                     cost_text(all.idle_ns), counted(all.launches, "launch"),
                     duration_text(all.busy_ns / all.launches),
                     duration_text(all.idle_ns / all.launches),
                     duration_text(all.call_ns / all.gaps),
                     place_text(*worst.process, worst.start_ns), advice),
         moment_of(*worst.process, worst.start_ns, worst.end_ns),
         source_of(latest != uses_.late_launch_ns.end() ? latest->first : CodeLine())});
  }

  void add_syncs() {
    constexpr uint64_t kLeastSyncs = 20;
    const uint64_t idle_ns = uses_.all.idle(GapCause::kSync);
    if (uses_.syncs.empty()) return;
    const auto& [name, cost] = *std::ranges::max_element(
        uses_.syncs, {}, [](const auto& entry) { return entry.second.gaps.total_ns; });
    if (cost.gaps.count < kLeastSyncs ||
        !(matters(idle_ns, kLeastShareIfEasy) || matters(cost.dense_ns, kLeastShareIfSevere)))
      return;
    const char* const advice =
        2 * cost.after_results > cost.gaps.count
            ? "Most of these waits are for a copy to the host. Try leaving results on the GPU, and "
              "reading them less often or one step late."
            : "Most of these waits follow no copy to the host. A stream runs its work in order "
              "anyway, so try removing them, unless the host or another process needs the result.";
    std::map<CodeLine, uint64_t> on_lines;
    const Origin* worst = &model_.origins[cost.origins.begin()->first];
    for (const auto& [id, gaps] : cost.origins) {
      const Origin* const origin = &model_.origins[id];
      if ((on_lines[origin->line] += gaps.total_ns) >= on_lines[worst->line]) worst = origin;
    }
    const std::string& op = model_.names[worst->op];
    const std::string waiter = op == "aten::_local_scalar_dense"
                                   ? "Reading a tensor's value, as .item() does,"
                                   : call_text(model_, worst->op != 0 ? worst->op : name);
    findings.push_back(
        {"needless_syncs", "", "", steady_share(idle_ns),
         fmt::format("The GPU runs dry after syncs for {}. {} waited for it {}, and the next work "
                     "came only {} later on average. {}",
                     cost_text(idle_ns), waiter, counted(cost.gaps.count, "time"),
                     duration_text(cost.gaps.mean_ns()), advice),
         moment_of(*cost.longest.process, cost.longest.start_ns, cost.longest.end_ns),
         source_of(worst->line)});
  }

  void add_pageable_copies() {
    // Copies before the first kernel and after the last are made once, so they are weighed against
    // the run with its start-up.
    const Transfers& copies = summary_.transfers;
    const uint64_t ns = copies.pageable.total_ns;
    const double share = share_of(ns, uses_.all.span.duration_ns());
    if (!matters(copies.pageable_between_kernels_ns, kLeastShareIfEasy) &&
        !(ns >= kLeastCostNs && share >= kLeastShare)) {
      return;
    }
    const std::string pinned = copies.pinned_ns == 0
                                   ? ""
                                   : fmt::format(", against {} for this run's pinned ones",
                                                 rate_text(copies.pinned_bytes, copies.pinned_ns));
    findings.push_back(
        {"pageable_copies", "", "", steady_share(ns),
         fmt::format(
             "Copies from or to pageable memory take {}: {} of {} in all, at {}{}. They go "
             "through a staging buffer and hold the host up. Try pinned memory "
             "(cudaMallocHost; in PyTorch, pin_memory) and asynchronous copies.",
             cost_text(ns),
             copies.pageable.count == 1 ? "1 copy" : count_text(copies.pageable.count) + " copies",
             size_text(copies.pageable_bytes), rate_text(copies.pageable_bytes, ns), pinned),
         moment_of(*copies.longest.process, copies.longest.start_ns, copies.longest.end_ns)});
    // The same bytes would still take their time at the rate of the run's pinned copies.
    const double if_pinned_ns = static_cast<double>(copies.pageable_bytes) *
                                ratio(copies.pinned_ns, copies.pinned_bytes).value_or(0);
    findings.back().saving = Saving{std::max(static_cast<double>(ns) - if_pinned_ns, 0.0)};
  }

  void add_page_faults() {
    constexpr uint64_t kLeastFaults = 100;
    const Paging& paging = summary_.paging;
    if (paging.gpu_faults + paging.cpu_faults < kLeastFaults ||
        !matters(paging.serving_ns, kLeastShareIfSevere))
      return;
    std::string text = fmt::format(
        "Page faults on managed memory take {}: {} on the GPU and {} on the host moved {} to the "
        "GPU and {} back.",
        cost_text(paging.serving_ns), counted(paging.gpu_faults, "fault"),
        count_text(paging.cpu_faults), size_text(paging.to_device_bytes),
        size_text(paging.to_host_bytes));
    const auto [worst, worst_ns] = paging.worst_kernel();
    const std::string& kernel = model_.names[worst];
    if (worst != 0) {
      text += fmt::format(" Most time is lost in {}: faults are served during {} of it.",
                          summary_.labels.label(kernel), duration_text(worst_ns));
    }
    text += 2 * paging.to_host_bytes > paging.to_device_bytes
                ? " Pages go back and forth: try keeping the host off that data between kernels, "
                  "or moving it in bulk with cudaMemPrefetchAsync."
                : " Try cudaMemPrefetchAsync before the kernel, or filling the data on the GPU.";
    findings.push_back(
        {"page_faults", kernel, "", steady_share(paging.serving_ns), text,
         moment_of(*paging.longest.process, paging.longest.start_ns, paging.longest.end_ns)});
  }

  const TimelineSummary& summary_;
  const Timeline& model_;
  const GpuUses& uses_;
};

}  // namespace
}  // namespace timeline

std::vector<Finding> program_findings(const TimelineSummary& summary) {
  std::vector<Finding> findings = timeline::ProgramFindings(summary).findings;
  const auto steady_ns = static_cast<double>(summary.uses.all.steady_ns());
  for (Finding& finding : findings) {
    if (!finding.saving) finding.saving = {*finding.share * steady_ns, true};
  }
  std::stable_sort(findings.begin(), findings.end(),
                   [](const Finding& a, const Finding& b) { return a.share > b.share; });
  return findings;
}

}  // namespace warpglass::analysis
