#pragma once

#include <cstdint>

namespace warpglass::format {

// Every type of chunk, with what its payload holds. The numbers are stored in profiles, so none may
// change or be used again. See docs/contributing/format.md.
enum class ChunkType : uint32_t {
  // records.h and events.h
  kProcess = 1,     // Process
  kContext = 2,     // Context
  kModule = 3,      // Module
  kLaunches = 4,    // a list of Launch
  kEvents = 5,      // EventBlock
  kLoss = 6,        // Loss
  kKernelSeen = 7,  // KernelSeen
  kFolded = 53,     // Folded
  kEnd = 8,  // nothing: the process ended in order, and all that it recorded stands before this

  // measurement_records.h
  kCounters = 9,   // Counters
  kCubin = 10,     // SampledCubin
  kSamples = 11,   // Samples
  kSmCounts = 27,  // SmCounts

  // timeline/records.h
  kTimelineWindow = 12,       // Window
  kTimelineDefinitions = 13,  // Definitions
  kTimelineBatch = 14,        // Batch

  // sensors/records.h and live/records.h
  kSensors = 24,      // SensorReadings
  kLiveSetUp = 25,    // LiveSetUp
  kLiveSamples = 26,  // LiveSamples

  // host/records.h, in the file that `record --cpu` adds
  kHostRun = 28,          // Run
  kHostDefinitions = 29,  // Definitions
  kHostEvents = 30,       // a list of Event
  kHostSymbols = 31,      // a list of Symbol
  kHostLost = 32,         // Lost

  // probes/probe_records.h
  kProbedModule = 36,  // ProbedKernel
  kProbeResults = 37,  // ProbeResults
  kProbeRecords = 38,  // ProbeRecords

  // limiter/limiter_records.h
  kLimiter = 44,  // LimiterRun

  // replay/records.h
  kReplay = 45,     // Replay
  kTrial = 46,      // Trial
  kCodeFacts = 47,  // CodeFacts

  // capture/records.h, in a capture and never in a profile
  kCapture = 48,      // Capture
  kCaptureCode = 49,  // the cubin
  kBlockBefore = 50,  // an address of eight bytes, and what memory held there before the launch
  kBlockAfter = 51,   // the same, after the launch

  // python/records.h
  kPython = 52,  // Batch

  // source_archive.h, in files of their own
  kSourceFile = 64,  // a path and its SourceText
  kListing = 65,     // a ListingKey and its Listing

  // analysis/job/summary_files.h, in a file of its own that no other build reads
  kSummary = 66,
};

}  // namespace warpglass::format
