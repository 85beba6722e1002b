#include "collect/core/names.h"

#include <algorithm>
#include <utility>

namespace warpglass::collect {
namespace {

constexpr size_t kMostKnownBytes = 8 << 20;
constexpr size_t kBytesOfAnEntry = 80;

void set_label(std::vector<format::timeline::Label>& labels, uint32_t id, std::string name) {
  std::erase_if(labels, [id](const format::timeline::Label& label) { return label.id == id; });
  name.resize(std::min(name.size(), Names::kLongestName));
  labels.push_back({id, std::move(name)});
}

}  // namespace

NameId Names::id_of(std::string_view text) {
  if (text.empty()) return 0;
  text = text.substr(0, kLongestName);
  const std::lock_guard lock(mutex_);
  if (const auto found = known_.find(text); found != known_.end()) return found->second;
  if (known_bytes_ > kMostKnownBytes) {
    known_.clear();
    known_bytes_ = 0;
  }
  const auto id = static_cast<NameId>(new_.first_name + new_.names.size());
  new_.names.emplace_back(text);
  known_.emplace(text, id);
  known_bytes_ += text.size() + kBytesOfAnEntry;
  return id;
}

void Names::label_thread(uint32_t thread, std::string name) {
  const std::lock_guard lock(mutex_);
  set_label(new_.threads, thread, std::move(name));
}

void Names::label_stream(uint32_t stream, std::string name) {
  const std::lock_guard lock(mutex_);
  set_label(new_.streams, stream, std::move(name));
}

void Names::add_gpu(format::timeline::Gpu gpu, format::timeline::GpuSpeed speed) {
  const std::lock_guard lock(mutex_);
  new_.gpus.push_back(std::move(gpu));
  new_.speeds.push_back(speed);
}

void Names::clear() {
  const std::lock_guard lock(mutex_);
  known_.clear();
  known_bytes_ = 0;
  new_ = {};
}

format::timeline::Definitions Names::take_new() {
  const std::lock_guard lock(mutex_);
  return std::exchange(new_, {static_cast<NameId>(new_.first_name + new_.names.size())});
}

}  // namespace warpglass::collect
