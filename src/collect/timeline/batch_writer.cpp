#include "collect/timeline/batch_writer.h"

#include <algorithm>

#include "format/timeline/codec.h"

namespace warpglass::collect::timeline {

void BatchWriter::name_thread(uint32_t thread) {
  if (!threads_.insert(thread).second || nvtx_.has_named(thread)) return;
  std::ifstream file("/proc/self/task/" + std::to_string(thread) + "/comm");
  if (std::string name; std::getline(file, name)) nvtx_.names().label_thread(thread, name);
}

void BatchWriter::write_if_full() {
  if (record_count(batch_) >= kRecordsInBatch) write();
}

void BatchWriter::add(const format::timeline::Batch& more) {
  const auto add_list = [this](const auto& records, auto& list) {
    for (const auto& record : records) {
      list.push_back(record);
      write_if_full();
    }
  };
  add_list(more.calls, batch_.calls);
  add_list(more.ranges, batch_.ranges);
  add_list(more.syncs, batch_.syncs);
}

void BatchWriter::write() {
  if (editor_ != nullptr) editor_->edit(batch_);
  for (const auto& call : batch_.calls) name_thread(call.thread);
  for (const auto& range : batch_.ranges) name_thread(range.thread);
  const format::timeline::Definitions definitions = nvtx_.names().take_new();
  if (definitions != format::timeline::Definitions{definitions.first_name}) {
    recording_.write_chunk(format::ChunkType::kTimelineDefinitions, encode(definitions));
  }
  if (record_count(batch_) == 0) return;
  for_each_list(batch_, [](auto& records) {
    // An outer range stands before an inner one that starts with it.
    const auto earlier = [](const auto& one, const auto& other) {
      return std::pair(start_of(one), end_of(other)) < std::pair(start_of(other), end_of(one));
    };
    if (!std::is_sorted(records.begin(), records.end(), earlier)) {
      std::sort(records.begin(), records.end(), earlier);
    }
  });
  recording_.write_chunk(format::ChunkType::kTimelineBatch, encode(batch_), time_bounds(batch_));
  for_each_list(batch_, [](auto& records) { records.clear(); });
}

}  // namespace warpglass::collect::timeline
