#pragma once

#include "format/capture/records.h"
#include "format/events.h"
#include "format/host/records.h"
#include "format/limiter/limiter_records.h"
#include "format/live/records.h"
#include "format/measurement_records.h"
#include "format/probes/probe_records.h"
#include "format/python/records.h"
#include "format/replay/records.h"
#include "format/sensors/records.h"
#include "format/timeline/codec.h"

namespace warpglass::format {

template <typename Record>
Bytes recoded_by(void (*decode)(ByteView, Record&), ByteView payload) {
  Record record;
  decode(payload, record);
  return encode(record);
}

// The payload, decoded and encoded again. Throws Error if it is damaged.
inline Bytes recoded(ChunkType type, ByteView payload) {
  using enum ChunkType;
  // clang-format off
  switch (type) {
    case kProcess: return encode(decode_process(payload));
    case kContext: return encode(decode_context(payload));
    case kModule: return encode(decode_module(payload));
    case kLaunches: return encode(decode_launches(payload));
    case kEvents: return recoded_by(decode_events, payload);
    case kLoss: return encode(decode_loss(payload));
    case kKernelSeen: return encode(decode_kernel_seen(payload));
    case kFolded: return encode(decode_folded(payload));
    case kCounters: return encode(decode_counters(payload));
    case kCubin: return encode(decode_sampled_cubin(payload));
    case kSamples: return encode(decode_samples(payload));
    case kSmCounts: return encode(decode_sm_counts(payload));
    case kTimelineWindow: return encode(timeline::decode_window(payload));
    case kTimelineDefinitions: return encode(timeline::decode_definitions(payload));
    case kTimelineBatch: return recoded_by(timeline::decode_batch, payload);
    case kSensors: return encode(decode_sensor_readings(payload));
    case kLiveSetUp: return encode(decode_live_set_up(payload));
    case kLiveSamples: return encode(decode_live_samples(payload));
    case kHostRun: return encode(host::decode_run(payload));
    case kHostDefinitions: return encode(host::decode_definitions(payload));
    case kHostEvents: return encode(host::decode_events(payload));
    case kHostSymbols: return encode(host::decode_symbols(payload));
    case kHostLost: return encode(host::decode_lost(payload));
    case kProbedModule: return encode(decode_probed_kernel(payload));
    case kProbeResults: return encode(decode_probe_results(payload));
    case kProbeRecords: return encode(decode_probe_records(payload));
    case kLimiter: return encode(decode_limiter_run(payload));
    case kReplay: return encode(decode_replay(payload));
    case kTrial: return encode(decode_trial(payload));
    case kCodeFacts: return encode(decode_code_facts(payload));
    case kPython: return encode(python::decode_batch(payload));
    case kCapture: return encode(capture::decode_capture(payload));
    case kEnd:
    case kSummary:
    case kCaptureCode:
    case kBlockBefore:
    case kBlockAfter:
    case kSourceFile:  // an archive is read and written as a whole
    case kListing: break;
  }
  // clang-format on
  return {};
}

}  // namespace warpglass::format
