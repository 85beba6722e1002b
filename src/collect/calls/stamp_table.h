#pragma once

#include <shared_mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "instrument/calls/channel_layout.h"

namespace warpglass::collect {

// Knows which records have stamps behind them, and makes records of those. Safe to share between
// threads.
class StampTable {
 public:
  // `stamped` are the sites whose stamps follow each record of `site`.
  void add(uint32_t site, std::vector<uint32_t> stamped);
  [[nodiscard]] bool is_empty() const;

  // Appends the records for a stream's next slots, in the order of time. `last_ns` is the time of
  // the stream's last record. Returns how many slots it used: the others need later ones.
  size_t expand(std::span<const instrument::Record> slots, uint64_t& last_ns,
                std::vector<instrument::Record>& records) const;

 private:
  mutable std::shared_mutex mutex_;
  std::unordered_map<uint32_t, std::vector<uint32_t>> stamped_;
};

}  // namespace warpglass::collect
