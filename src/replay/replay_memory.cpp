#include "replay/replay_memory.h"

#include <algorithm>

#include "base/names.h"
#include "cuda/more_driver.h"
#include "replay/address_space.h"

namespace warpglass::replay {
namespace {

using format::capture::Moment;
using Kind = format::capture::Region::Kind;

constexpr size_t kCopyAlignment = 256;
constexpr const char* kRestoreAction = "restore the launch's memory";

}  // namespace

ReplayMemory::ReplayMemory(const format::capture::CaptureReader& file, const LoadedModule& original)
    : file_(file) {
  lay_out();
  variables_.emplace(file.capture(), original.variables(), values_with_addresses(original));
  moves_ = variables_->moves_to(original.variables());
  upload();
  find_set_variables(original);
}

void ReplayMemory::lay_out() {
  size_t bytes = 0;
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const auto& [address, size, region] = blocks_[index];
    if (address == regions_[region].address) bytes = round_up(bytes, kCopyAlignment);
    live_.push_back(address);
    before_.push_back(std::exchange(bytes, bytes + size));
    if (regions_[region].kind == Kind::kVariable) moving_[index].before.resize(size);
  }
  const CUdeviceptr copy = lasting_memory(bytes);
  cuda::check(cuda::driver().cuMemsetD8Async(copy, 0, bytes, nullptr), kRestoreAction);
  for (CUdeviceptr& offset : before_) offset += copy;
  after_ = before_;
  is_changed_.resize(blocks_.size());
}

// Few modules have such variables, so the file is seldom read for this.
std::map<std::string, Bytes> ReplayMemory::values_with_addresses(
    const LoadedModule& original) const {
  std::map<std::string, Bytes> values;
  for (const format::capture::Region& region : regions_) {
    const auto* const variable = CapturedVariables::find(region, original.variables());
    if (variable != nullptr && CapturedVariables::holds_addresses(*variable))
      values[region.name].resize(region.size);
  }
  if (values.empty()) return values;
  file_.read_blocks([&](size_t index, Moment moment, ByteView bytes) {
    const format::capture::Region& region = regions_[blocks_[index].region];
    if (const auto value = values.find(region.name);
        value != values.end() && moment == Moment::kBefore)
      std::ranges::copy(bytes, &value->second.at(blocks_[index].address - region.address));
  });
  return values;
}

CUdeviceptr ReplayMemory::spare_block(size_t index) {
  constexpr size_t kSlabBytes = 64 << 20;
  const size_t size = round_up(blocks_[index].size, kCopyAlignment);
  if (size > spare_bytes_) spare_ = lasting_memory(spare_bytes_ = kSlabBytes);
  spare_bytes_ -= size;
  return std::exchange(spare_, spare_ + size);
}

void ReplayMemory::upload() {
  CUcontext context = nullptr;
  cuda::check(cuda::driver().cuCtxGetCurrent(&context), kRestoreAction);
  file_.read_blocks([&](size_t index, Moment moment, ByteView bytes) {
    const cuda::ContextScope scope(context);
    const bool moves = regions_[blocks_[index].region].kind == Kind::kVariable ||
                       moves_.has_pointers(bytes, blocks_[index].address);
    std::unique_lock lock(mutex_);
    if (moment == Moment::kAfter) {
      after_[index] = spare_block(index);
      is_changed_[index] = true;
    }
    if (moves)
      append_bytes(moment == Moment::kAfter ? moving_[index].after : moving_[index].before = {},
                   bytes);
    const CUdeviceptr to = moment == Moment::kAfter ? after_[index] : before_[index];
    lock.unlock();
    cuda::write_to_gpu(bytes, to, nullptr);
  });
}

void ReplayMemory::find_set_variables(const LoadedModule& original) {
  is_set_.resize(regions_.size());
  for (const auto& [index, block] : moving_) {
    const auto& [address, size, region] = blocks_[index];
    const auto* const variable = CapturedVariables::find(regions_[region], original.variables());
    if (variable != nullptr &&
        !std::ranges::equal(moves_.applied_to(block.before, address),
                            slice(variable->loaded, address - regions_[region].address, size))) {
      is_set_[region] = true;
    }
  }
}

void ReplayMemory::bind(const LoadedModule& module) {
  if (std::exchange(module_, &module) == &module) return;
  moves_ = variables_->moves_to(module.variables());
  for (const auto& [index, block] : moving_) {
    const auto& [address, size, number] = blocks_[index];
    const format::capture::Region& region = regions_[number];
    Bytes before = moves_.applied_to(block.before, address);
    if (region.kind == Kind::kVariable) {
      const auto* const variable = CapturedVariables::find(region, module.variables());
      if (variable == nullptr && is_set_[number] && module.variables().contains(region.name))
        fail("the program gave {} a value, so it must keep its size of {} bytes",
             demangle(region.name), region.size);
      const uint64_t offset = address - region.address;
      live_[index] = variable != nullptr ? variable->address + offset : 0;
      // So an edit of a value in the source takes effect.
      if (variable != nullptr && !is_set_[number])
        std::ranges::copy(slice(variable->loaded, offset, size), before.begin());
    }
    if (!before.empty()) cuda::write_to_gpu(before, before_[index], nullptr);
    if (!block.after.empty())
      cuda::write_to_gpu(moves_.applied_to(block.after, address), after_[index], nullptr);
  }
  new_variables_.clear();
  for (const auto& [name, variable] : module.variables()) {
    if (std::ranges::count(live_, variable.address) == 0) new_variables_.push_back(&variable);
  }
}

void ReplayMemory::restore(const std::vector<bool>& which) const {
  for (size_t first = 0, end = 0; first < blocks_.size(); first = end) {
    size_t bytes = blocks_[first].size;
    for (end = first + 1; end < blocks_.size() && which[end] == which[first] &&
                          blocks_[end].region == blocks_[first].region;
         ++end) {
      bytes += blocks_[end].size;
    }
    if (which[first] && live_[first] != 0)
      cuda::check(cuda::more_driver().cuMemcpyAsync(live_[first], before_[first], bytes, nullptr),
                  kRestoreAction);
  }
  for (const LoadedModule::Variable* variable : new_variables_)
    cuda::write_to_gpu(variable->loaded, variable->address, nullptr);
}

void ReplayMemory::restore_all() { restore(std::vector(blocks_.size(), true)); }

void ReplayMemory::restore_changed() { restore(is_changed_); }

std::vector<ComparedBytes> ReplayMemory::compared_with(const MemoryState& state,
                                                       GpuAids& aids) const {
  std::vector<ComparedBytes> pairs;
  pairs.reserve(blocks_.size());
  for (size_t index = 0; index < blocks_.size(); ++index)
    pairs.push_back({live_[index], state[index], live_[index] != 0 ? blocks_[index].size : 0});
  aids.compare(pairs);
  return pairs;
}

std::vector<Distance> ReplayMemory::distances_from(const MemoryState& state, GpuAids& aids) {
  const std::vector<ComparedBytes> pairs = compared_with(state, aids);
  std::vector<Distance> distances(regions_.size());
  for (size_t index = 0; index < blocks_.size(); ++index) {
    distances[blocks_[index].region].words += pairs[index].words;
    distances[blocks_[index].region].bits += pairs[index].distance;
    if (pairs[index].words != 0 && state[index] == before_[index]) is_changed_[index] = true;
  }
  return distances;
}

MemoryState ReplayMemory::copy_of_now(GpuAids& aids) {
  const std::vector<ComparedBytes> pairs = compared_with(before_, aids);
  MemoryState state = before_;
  for (size_t index = 0; index < blocks_.size(); ++index) {
    if (pairs[index].words == 0) continue;
    state[index] = spare_block(index);
    cuda::check(
        cuda::more_driver().cuMemcpyAsync(state[index], live_[index], blocks_[index].size, nullptr),
        "copy the replay's output");
  }
  return state;
}

void ReplayMemory::visit_differences(size_t region, const MemoryState& state, GpuAids& aids,
                                     const std::function<void(ByteView, ByteView)>& visit) {
  const std::vector<ComparedBytes> pairs = compared_with(state, aids);
  Bytes now;
  Bytes kept;
  for (size_t index = 0; index < blocks_.size(); ++index) {
    if (blocks_[index].region != region || pairs[index].words == 0) continue;
    now.resize(blocks_[index].size);
    kept.resize(blocks_[index].size);
    cuda::read_from_gpu(live_[index], now, nullptr);
    cuda::read_from_gpu(state[index], kept, nullptr);
    visit(now, kept);
  }
}

}  // namespace warpglass::replay
