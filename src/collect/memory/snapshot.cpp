#include "collect/memory/snapshot.h"

#include <algorithm>
#include <thread>

#include "collect/memory/pageable_memory.h"
#include "collect/memory/program_threads.h"
#include "collect/memory/reach.h"
#include "cuda/driver.h"
#include "format/capture/arguments.h"

namespace warpglass::collect {
namespace {

using Kind = Region::Kind;

constexpr size_t kMostSavedOnHost = size_t{4} << 30;
constexpr size_t kMostFollowingBytes = size_t{4} << 30;
constexpr const char* kPageableMemory =
    "ordinary memory of the host, which the host may be writing";

size_t bytes_of_kind(const std::vector<Region>& regions, Kind kind) {
  size_t bytes = 0;
  for (const Region& region : regions) bytes += region.kind == kind ? region.size : 0;
  return bytes;
}

// Empty if it may be restored.
std::string obstacle_to_managed_memory(const std::vector<Region>& regions) {
  const size_t bytes = bytes_of_kind(regions, Kind::kManaged);
  if (bytes == 0) return "";
  if (program_has_other_threads()) return "managed memory, which other threads may be writing";
  return bytes > cuda::free_gpu_memory()
             ? "managed memory, of which there is more than the GPU has free"
             : "";
}

[[noreturn]] void refuse_reach(const std::string& memory) {
  throw Unrestorable("it can reach " + memory);
}

void check_kinds(const std::vector<Region>& reached, const std::string& managed_obstacle) {
  for (const auto& [kind, words] :
       {std::pair(Kind::kPinned, "pinned memory, which the host may be writing"),
        {Kind::kShared, "memory that is shared with another process or device"},
        {Kind::kForeign, "the memory of another GPU or context"}}) {
    if (bytes_of_kind(reached, kind) != 0) refuse_reach(words);
  }
  if (!managed_obstacle.empty() && bytes_of_kind(reached, Kind::kManaged) != 0) {
    refuse_reach(managed_obstacle);
  }
}

// Gives the room that is left.
size_t check_room(const std::vector<Region>& reached, size_t room) {
  const size_t bytes = bytes_of_kind(reached, Kind::kOwn) + bytes_of_kind(reached, Kind::kManaged);
  if (bytes > room) refuse_reach("more memory than there is room to copy");
  return room - bytes;
}

// Others may write it, but our kernel can read it and change nothing.
bool can_be_watched(const Region& region) {
  return (region.kind == Kind::kPinned || region.kind == Kind::kShared) && region.is_mapped;
}

bool can_use_pageable_memory() {
  CUdevice device = 0;
  cuda::check(cuda::driver().cuCtxGetDevice(&device), "ask about the GPU");
  return cuda::device_attribute(device, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS) != 0;
}

}  // namespace

void check_restorable(const std::vector<Region>& regions) {
  if (can_use_pageable_memory()) refuse_reach(kPageableMemory);
  check_kinds(regions, obstacle_to_managed_memory(regions));
  check_room(regions, MemoryCopy::room(kMostSavedOnHost));
}

void Snapshot::Roots::add_arguments(const format::capture::Launch& launch) {
  for (const Bytes& argument : launch.arguments) {
    std::ranges::copy(format::capture::words_of(argument), std::back_inserter(words));
    if (argument.size() == sizeof(uint64_t)) pointers.push_back(words.back());
  }
}

Snapshot::Snapshot(std::vector<Region> regions, const Roots& roots, MemorySurvey& survey)
    : survey_(survey) {
  const std::string managed_obstacle = obstacle_to_managed_memory(regions);
  if (can_use_pageable_memory()) regions = with_pageable_memory(regions);
  const auto is_ours = [&](const Region& region) {
    return region.kind == Kind::kOwn || (region.kind == Kind::kManaged && managed_obstacle.empty());
  };
  std::vector<uint64_t> pointers = find_reach(
      regions, roots.words,
      [&](const Region& region) { return is_ours(region) || region.kind == Kind::kReadOnly; },
      [&](std::span<const Region> scanned) { return survey.pointers(scanned, regions); });

  std::vector<Region> reached;
  for (size_t index = 0; index < regions.size(); ++index) {
    if (pointers[index] == 0) continue;
    const Region& region = reached.emplace_back(regions[index]);
    if (region.kind == Kind::kPageable) watch_pageable(region, pointers[index], roots);
  }
  check_kinds(reached, managed_obstacle);
  const auto is_out_of_sight = [&](const Region& region) {
    return !is_ours(region) && region.kind != Kind::kReadOnly && !can_be_watched(region);
  };
  if (may_be_shifted_into(regions, is_out_of_sight, roots.words, roots.pointers))
    throw Unrestorable(kShifted);
  may_reach_others_ = may_be_shifted_into(regions, can_be_watched, roots.words, roots.pointers);
  const size_t spare_bytes = check_room(reached, MemoryCopy::room(kMostSavedOnHost));
  reach_following_mappings(regions, std::min(spare_bytes / 2, kMostFollowingBytes), pointers);

  for (size_t index = 0; index < regions.size(); ++index) {
    if (is_ours(regions[index]))
      (pointers[index] != 0 ? saved_ : unreached_).push_back(regions[index]);
    if (can_be_watched(regions[index])) of_others_.push_back(regions[index]);
  }
  unreached_checksums_ = survey.checksums(unreached_);
  copy_.emplace(saved_, CU_STREAM_LEGACY, kMostSavedOnHost);
  saved_checksums_ = survey.checksums(saved_);
}

// Structures often hold stale pointers to the caller's stack, in their padding too. That stands
// still during the call, so such a pointer counts only if the first run changes the stack.
void Snapshot::watch_pageable(const Region& region, uint64_t pointer, const Roots& roots) {
  const auto is_inside = [&](uint64_t word) { return word >= region.begin && word < region.end(); };
  const bool is_argument = std::ranges::any_of(roots.pointers, is_inside);
  if (is_argument || !is_inside(roots.callers_stack)) refuse_reach(kPageableMemory);
  // Below the caller's frames it changes with each call that we make.
  stack_address_ = region.end();
  const auto watch_from = [&](uint64_t word) {
    if (word >= roots.callers_stack) stack_address_ = std::min(stack_address_, word);
  };
  watch_from(pointer);
  std::ranges::for_each(roots.words, watch_from);
  stack_ = read_own_memory(stack_address_, region.end() - stack_address_);
}

void Snapshot::watch_memory_of_others() {
  watched_since_ = std::chrono::steady_clock::now();
  checksums_of_others_ = survey_.checksums(of_others_);
}

// A checksum cannot tell who wrote. But where others did, the memory goes on changing while the GPU
// is idle, and where it does not, the kernel may have.
void Snapshot::check_memory_of_others() {
  using namespace std::chrono;
  if (checksums_of_others_.empty()) return;
  const std::vector<uint64_t> after_run = survey_.checksums(of_others_);
  if (may_reach_others_ && after_run != checksums_of_others_) throw Unrestorable(kShifted);
  const auto now = steady_clock::now();
  const auto deadline = now + std::clamp<nanoseconds>(2 * (now - watched_since_), 100ms, 3s);
  for (size_t at = 0; at < of_others_.size(); ++at) {
    while (after_run[at] != checksums_of_others_[at] &&
           survey_.checksums({&of_others_[at], 1})[0] == after_run[at]) {
      if (steady_clock::now() > deadline) {
        throw Unrestorable(
            "it may have written to pinned or shared memory to which none of its pointers leads");
      }
      std::this_thread::sleep_for(1ms);
    }
  }
}

void Snapshot::check_nothing_else_changed() {
  check_memory_of_others();
  if (!stack_.empty() && read_own_memory(stack_address_, stack_.size()) != stack_) {
    refuse_reach("the host's stack, which changed while it ran");
  }
  if (survey_.checksums(unreached_) != unreached_checksums_) {
    throw Unrestorable("it wrote to memory to which none of its pointers leads");
  }
}

void Snapshot::restore() {
  const std::vector<uint64_t> checksums = survey_.checksums(saved_);
  std::vector<size_t> changed;
  for (size_t index = 0; index < saved_.size(); ++index) {
    if (checksums[index] != saved_checksums_[index]) changed.push_back(index);
  }
  copy_->restore(changed);
}

}  // namespace warpglass::collect
