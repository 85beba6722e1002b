#pragma once

#include <mutex>
#include <string_view>
#include <unordered_map>

#include "format/timeline/records.h"

namespace warpglass::collect {

using format::timeline::NameId;

// Numbers texts, and gathers the definitions that the file does not have yet. A program may make
// up names without end, so it forgets all of them when it holds many. Safe to share.
class Names {
 public:
  static constexpr size_t kLongestName = 64 << 10;  // the rest of a name is cut off

  NameId id_of(std::string_view text);
  void label_thread(uint32_t thread, std::string name);
  void label_stream(uint32_t stream, std::string name);
  void add_gpu(format::timeline::Gpu gpu, format::timeline::GpuSpeed speed);

  void clear();

  // What was added since the last call.
  format::timeline::Definitions take_new();

  // To hold across a fork.
  std::mutex& mutex() { return mutex_; }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::mutex mutex_;
  std::unordered_map<std::string, NameId, Hash, std::equal_to<>> known_;
  size_t known_bytes_ = 0;
  format::timeline::Definitions new_;
};

}  // namespace warpglass::collect
