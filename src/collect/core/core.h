#pragma once

#include <functional>

#include "collect/core/solo_runs.h"

namespace warpglass::collect {

// What the collector shares with the mode of one recording.
struct Core {
  Core(format::Settings given, Recording& file, cuda::Cupti opened, bool started_late);

  // Has CUPTI report these calls from now on. Each report costs the program a little.
  void watch(std::span<const CallKind> kinds);
  void watch(std::initializer_list<CallKind> kinds) { watch(std::span(kinds)); }
  void watch_if(const std::function<bool(std::string_view name)>& is_wanted);

  const format::Settings settings;
  Recording& recording;
  cuda::Cupti cupti;
  // CUDA was in use before, so its earlier modules, graphs and allocations are not known.
  const bool is_late;
  const std::vector<std::string> call_names;  // the driver's, by callback id
  const std::vector<CallKind> call_kinds;
  LoadedCode& code;  // outlives the recording, for the next one
  Graphs graphs{cupti};
  LaunchSelector selector{settings, recording};
  CallGate gate;
  SoloRuns solo{selector, graphs, code, gate, is_late, settings.kernels_end_alone};
};

}  // namespace warpglass::collect
