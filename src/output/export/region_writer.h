#pragma once

#include "base/files.h"

namespace warpglass::output {

// Fills many regions of a file at once, each from its start, in bounded memory.
class RegionWriter {
 public:
  RegionWriter(OutputFile& file, const std::vector<uint64_t>& starts) : file_(file) {
    regions_.reserve(starts.size());
    for (const uint64_t start : starts) regions_.push_back({start, {}});
  }

  template <typename Record>
  void add(size_t region, const Record& record) {
    std::string& pending = regions_[region].pending;
    if (pending.empty()) with_pending_.push_back(region);
    pending.append(reinterpret_cast<const char*>(&record), sizeof record);
    pending_bytes_ += sizeof record;
    if (pending_bytes_ >= kMaxPendingBytes) flush();
  }

  void flush() {
    for (const size_t index : with_pending_) {
      Region& region = regions_[index];
      file_.write_at(region.offset, view_of(region.pending));
      region.offset += region.pending.size();
      std::string().swap(region.pending);
    }
    with_pending_.clear();
    pending_bytes_ = 0;
  }

 private:
  static constexpr size_t kMaxPendingBytes = size_t{96} << 20;

  struct Region {
    uint64_t offset;
    std::string pending;
  };

  OutputFile& file_;
  std::vector<Region> regions_;
  std::vector<size_t> with_pending_;
  size_t pending_bytes_ = 0;
};

// Calls `visit` with each of `count` records at `offset`.
template <typename Record, typename Visit>
void for_each_record(const OutputFile& file, uint64_t offset, uint64_t count, Visit visit) {
  constexpr uint64_t kBatch = 8192;
  std::vector<Record> records;
  for (uint64_t done = 0; done < count; done += records.size()) {
    records.resize(std::min(kBatch, count - done));
    file.read_at(offset + done * sizeof(Record),
                 {reinterpret_cast<uint8_t*>(records.data()), records.size() * sizeof(Record)});
    for (const Record& record : records) visit(record);
  }
}

}  // namespace warpglass::output
