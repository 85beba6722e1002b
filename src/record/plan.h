#pragma once

#include <string>
#include <vector>

#include "format/settings.h"

namespace warpglass::record {

constexpr uint32_t kDefaultSamplingInterval = 8;
constexpr uint32_t kDefaultCaptureMib = 8192;

struct RecordOptions {
  std::vector<std::string> command;
  std::string profile = "run.wgp";
  bool timeline = false;
  bool cpu = false;
  bool python = false;
  bool is_for_caller = false;  // see run_in_caller()
  std::string delay;           // these two in seconds; empty if not given
  std::string duration;
  uint32_t live_interval_ns = 0;  // 0 for the default
  std::string graphs = "nodes";
  bool no_mpi = false;
  std::string calls;  // "full" or "light"; empty for none
  bool phases = false;
  bool no_inlined = false;
  bool needs_inlined = false;  // also those that a light trace would leave out
  std::string function;
  std::string fold;
  std::string keep;
  std::vector<std::string> probes;
  bool auto_detach = false;
  bool limiter = false;
  std::string counters;  // the name of a set; empty for none
  std::vector<std::string> metrics;
  bool samples = false;
  std::string kernel;
  std::string exclude;
  std::string nvtx;
  std::string from_start = "on";
  uint32_t launch_skip = 0;
  uint32_t launch_count = 0;  // 0 for all
  uint32_t sample_blocks = 1;
  uint32_t buffer_kib = 0;  // 0 to suit the GPU
  std::string replay = "kernel";
  std::vector<std::string> rules;
  uint32_t sampling_interval = kDefaultSamplingInterval;
  uint32_t capture_mib = kDefaultCaptureMib;  // of memory, in one capture
};

// Each way of measuring would distort the others, or cannot share the hardware with them, so the
// program runs once for each task.
struct RecordPlan {
  std::vector<format::Task> tasks;
  format::Settings settings;  // without the profile and the task
  bool replays_program = false;
  bool is_for_caller = false;
  uint32_t capture_mib = 0;
};

// In ns; 0 for an empty text. Throws Error, which names the flag, unless it is `least` or more.
uint64_t parse_seconds(const char* flag, const std::string& text, double least);

// Throws Error for options that cannot work.
RecordPlan plan_recording(const RecordOptions& options);

}  // namespace warpglass::record
