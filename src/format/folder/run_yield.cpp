#include "format/folder/run_yield.h"

#include <algorithm>
#include <csignal>

#include "base/error.h"
#include "base/process.h"
#include "format/chunk_file.h"
#include "format/host/records.h"
#include "format/limiter/limiter_records.h"
#include "format/replay/records.h"
#include "format/sensors/records.h"

namespace warpglass::format {
namespace {

// Any type that is not named here counts as a measurement, so that none is ever thrown away.
bool is_measurement(ChunkType type, ChunkReader& reader) {
  if (type == ChunkType::kLimiter) return decode_limiter_run(reader.payload()).declined.empty();
  if (type == ChunkType::kReplay) return decode_replay(reader.payload()).has_run();
  using enum ChunkType;
  const std::array descriptions{
      kProcess, kContext,        kModule,       kLoss,    kKernelSeen,         kEnd,
      kCubin,   kTimelineWindow, kProbedModule, kSensors, kTimelineDefinitions};
  return std::ranges::find(descriptions, type) == descriptions.end();
}

Yield yield_of_file(const std::filesystem::path& file) {
  const bool is_of_host = file.extension() == host::kExtension;
  if (!is_of_host && file.extension() != kFileExtension) return Yield::kNothing;
  try {
    ChunkReader reader(file);
    while (const auto header = reader.next()) {
      if (is_of_host && header->type == ChunkType::kHostEvents) return Yield::kHost;
      if (!is_of_host && is_measurement(header->type, reader)) return Yield::kMeasurements;
    }
  } catch (const Error&) {
    // It may be a later release's, or be whole once it can be read.
    if (std::error_code ignored; std::filesystem::exists(file, ignored))
      return Yield::kMeasurements;
  }
  return Yield::kCauses;
}

}  // namespace

Yield yield_of(const std::vector<std::filesystem::path>& files) {
  Yield most = Yield::kNothing;
  for (const std::filesystem::path& file : files) {
    most = std::max(most, yield_of_file(file));
    if (most == Yield::kMeasurements) break;
  }
  return most;
}

bool is_still_written(const std::filesystem::path& file) {
  try {
    ChunkReader reader(file);
    const auto first = reader.next();
    if (!first || first->type != ChunkType::kProcess) return false;
    const Process process = decode_process(reader.payload());
    while (const auto header = reader.next()) {
      if (header->type == ChunkType::kEnd) return false;
    }
    return process.host == this_host() && kill(static_cast<pid_t>(process.pid), 0) == 0;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace warpglass::format
