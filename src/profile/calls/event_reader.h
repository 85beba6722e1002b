#pragma once

#include <future>
#include <memory>

#include "format/chunk_file.h"
#include "format/events.h"
#include "profile/profile.h"

namespace warpglass::profile {

// Gives a file's event chunks in order, while another thread decodes the next few. It stops at a
// damaged one, since the stacks of the warps that go on after it would be wrong.
class EventReader {
 public:
  explicit EventReader(const RecordedProcess& process, format::TimeBounds wanted = {0, UINT64_MAX})
      : process_(process), wanted_(wanted) {}

  // Valid until the next call; null at the end.
  const format::EventBlock* next();

  [[nodiscard]] uint64_t position() const { return current_.position; }
  [[nodiscard]] const std::string& damage() const { return current_.damage; }

 private:
  struct Batch {
    std::vector<format::EventBlock> blocks;  // those from `count` on only keep their memory
    size_t count = 0;
    uint64_t position = 0;
    bool is_last = false;
    std::string damage;
  };

  void fill(Batch& batch);
  bool decode_next(format::EventBlock& block);

  const RecordedProcess& process_;
  format::TimeBounds wanted_;
  std::unique_ptr<format::ChunkReader> reader_;
  Batch current_;
  size_t given_ = 0;
  Batch coming_;
  std::future<void> filling_;  // last, so that it is waited for before the rest is destroyed
};

}  // namespace warpglass::profile
