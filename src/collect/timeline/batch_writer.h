#pragma once

#include <set>

#include "collect/core/nvtx_log.h"
#include "collect/core/recording.h"
#include "collect/timeline/record_editor.h"

namespace warpglass::collect::timeline {

// Writes batches, each after the definitions that it needs. For one thread at a time.
class BatchWriter {
 public:
  // More records than this compress no better, and cost readers their caches.
  static constexpr size_t kRecordsInBatch = 16384;

  BatchWriter(Recording& recording, NvtxLog& nvtx, RecordEditor* editor)
      : recording_(recording), nvtx_(nvtx), editor_(editor) {}

  format::timeline::Batch& batch() { return batch_; }
  void write_if_full();
  void write();
  // Its calls, ranges and synchronisations, however many.
  void add(const format::timeline::Batch& more);

 private:
  void name_thread(uint32_t thread);

  Recording& recording_;
  NvtxLog& nvtx_;
  RecordEditor* editor_;  // may be null
  format::timeline::Batch batch_;
  std::set<uint32_t> threads_;
};

}  // namespace warpglass::collect::timeline
