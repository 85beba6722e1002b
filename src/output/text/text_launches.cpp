#include "output/text/text_launches.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "analysis/calls/untraced_time.h"
#include "analysis/counters/waves.h"
#include "analysis/kernel_labels.h"
#include "analysis/launches.h"
#include "analysis/wording.h"
#include "output/text/text_layout.h"

namespace warpglass::output {
namespace {

using analysis::count_text;
using analysis::counted;
using analysis::duration_text;
using analysis::KernelAnalysis;
using analysis::Report;
using analysis::short_name;
using profile::TracedLaunch;

constexpr size_t kMaxLaunches = 10;
constexpr size_t kMaxLaneKernels = 12;
constexpr size_t kMaxWaveKernels = 3;
constexpr size_t kWavesAtEachEnd = 3;

void add_kernel_column(TextTable& table, const std::vector<std::string_view>& names) {
  table.add_column("<kernel", analysis::short_names(names, table.room_left()));
}

// A launch's number, after its process and context if the profile has several.
std::string launch_label(const profile::Profile& profile, const TracedLaunch& launch) {
  if (profile.processes.size() == 1 && profile.processes[0].contexts.size() <= 1) {
    return std::to_string(launch.number);
  }
  return fmt::format("{}/{}/{}", launch.process, launch.context, launch.number);
}

std::string size_label(const std::array<uint32_t, 3>& size) {
  std::string text = analysis::dimensions_text(size);
  while (text.ends_with("x1")) text.resize(text.size() - 2);
  return text;
}

// In the order in which they started.
std::vector<const TracedLaunch*> longest_launches(const std::deque<TracedLaunch>& launches) {
  std::vector<const TracedLaunch*> longest;
  for (const TracedLaunch& launch : launches) {
    if (longest.size() == kMaxLaunches) {
      const auto shortest = std::ranges::min_element(longest, {}, &TracedLaunch::duration_ns);
      if ((*shortest)->duration_ns() >= launch.duration_ns()) continue;
      longest.erase(shortest);
    }
    longest.push_back(&launch);
  }
  return longest;
}

std::string share_text_if(bool known, double share) {
  return share_text(known ? std::optional(share) : std::nullopt);
}

void write_wave_table(std::vector<profile::Wave> waves, Sink& sink) {
  while (waves.size() > 2 * kWavesAtEachEnd + 1) {
    waves[kWavesAtEachEnd].merge(waves[kWavesAtEachEnd + 1]);
    waves.erase(waves.begin() + kWavesAtEachEnd + 1);
  }
  TextTable table({"  wave", "blocks", "first start", "last start", "last end"});
  for (const profile::Wave& wave : waves) {
    table.add({wave.last_number == wave.number
                   ? std::to_string(wave.number)
                   : fmt::format("{}-{}", wave.number, wave.last_number),
               count_text(wave.blocks), duration_text(wave.first_start_ns),
               duration_text(wave.last_start_ns), duration_text(wave.last_end_ns)});
  }
  table.write(sink);
}

}  // namespace

void write_launches(const Report& report, Sink& sink) {
  write_heading(sink, "Launches");
  const std::vector<const TracedLaunch*> launches = longest_launches(report.trace().launches);
  TextTable table({"launch", "start", "duration", "grid", "block", "threads", "records"});
  std::vector<std::string_view> names;
  bool any_incomplete = false;
  for (const TracedLaunch* launch : launches) {
    const bool timed = launch->records != 0;
    table.add(
        {(launch->complete ? "" : "!") + launch_label(report.profile, *launch),
         timed ? duration_text(analysis::start_in_profile(report.profile, launch->extent())) : "-",
         timed ? duration_text(launch->duration_ns()) : "-",
         launch->shape != nullptr ? size_label(launch->shape->grid) : "-",
         launch->shape != nullptr ? size_label(launch->shape->block) : "-",
         count_text(launch->threads), count_text(launch->records)});
    names.push_back(report.profile.code.function(launch->kernel).name);
    any_incomplete = any_incomplete || !launch->complete;
  }
  add_kernel_column(table, names);
  table.write(sink);
  write_omission(sink, report.trace().launches.size() - launches.size(), "shorter launch",
                 "launches");
  if (launch_label(report.profile, *launches[0]).find('/') != std::string::npos) {
    write_paragraph(sink, "A launch is named by process/context/number.");
  }
  if (any_incomplete) write_paragraph(sink, "! marks an incomplete launch.");
}

void write_lanes(const Report& report, Sink& sink) {
  write_heading(sink, "Lanes: where each kernel's lane time went");
  const auto kernels =
      std::span(report.kernels()).first(std::min(report.kernels().size(), kMaxLaneKernels));
  TextTable table({"time", "active", "finished early", "other path", "not launched", "SMs idle"});
  std::vector<std::string_view> names;
  bool any_without_calls = false;
  for (const KernelAnalysis& kernel : kernels) {
    const bool known = kernel.lanes.shares.has_value();
    const auto shares = kernel.lanes.shares.value_or(analysis::WarpShares{});
    const bool blind = known && !kernel.makes_calls();
    table.add({duration_text(kernel.totals->duration_ns),
               (blind ? "<=" : "") + share_text_if(known, shares.active),
               share_text_if(known, shares.finished_early),
               blind ? "?" : share_text_if(known, shares.path_wait),
               share_text_if(known, shares.never_launched), share_text(kernel.lanes.sm_idle)});
    names.push_back(kernel.name);
    any_without_calls = any_without_calls || blind;
  }
  add_kernel_column(table, names);
  table.write(sink);
  write_omission(sink, report.kernels().size() - kernels.size(), "shorter kernel", "lanes");
  if (any_without_calls) {
    write_paragraph(sink, "? marks a kernel without calls, whose paths cannot be seen.");
  }
  for (const KernelAnalysis& kernel : kernels) {
    const uint64_t untraced_ns = analysis::untraced_ns(report, kernel).value_or(0);
    if (const auto slowdown = analysis::ratio(kernel.totals->duration_ns, untraced_ns)) {
      write_paragraph(sink, fmt::format("Traced, {} takes {:.2f}x its untraced time of {}.",
                                        analysis::short_name(kernel.name, 50), *slowdown,
                                        duration_text(untraced_ns)));
    }
  }
}

void write_waves(const Report& report, Sink& sink) {
  write_heading(sink, "Waves: when blocks found room on an SM, in each kernel's longest launch");
  size_t scheduled = 0;
  for (const KernelAnalysis& kernel : report.kernels()) {
    if (kernel.totals->longest.empty() || ++scheduled > kMaxWaveKernels) continue;
    const profile::ScheduledLaunch& longest = kernel.totals->longest.front();
    const bool one_wave = longest.waves.size() == 1;
    write_paragraph(
        sink, fmt::format("{}, launch {}: {} on a GPU with {}{}", short_name(kernel.name),
                          launch_label(report.profile, longest.launch),
                          counted(longest.launch.shape->blocks(), "block"),
                          counted(longest.sm_count, "SM"), one_wave ? ", in one wave." : "."));
    if (!one_wave) write_wave_table(analysis::waves_from_start(longest), sink);
  }
  write_omission(sink, scheduled - std::min(scheduled, kMaxWaveKernels), "shorter kernel", "waves");
  if (scheduled != 0) return;
  write_paragraph(sink, report.profile.block_sampling() > 1
                            ? "Unknown: with --sample-blocks, most blocks are not seen."
                            : "Unknown: no launch was traced whole.");
}

}  // namespace warpglass::output
