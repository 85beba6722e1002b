// Which memory a kernel can reach, with the scan done on the host.
#include "collect/memory/reach.h"

#include <gmock/gmock.h>

#include <bit>
#include <future>
#include <map>
#include <random>
#include <set>
#include <thread>

#include "collect/core/worker_pool.h"
#include "collect/memory/pageable_memory.h"
#include "collect/memory/program_threads.h"

namespace warpglass::collect {
namespace {

using Kind = Region::Kind;

struct Heap {
  std::vector<Region> regions;
  std::multimap<uint64_t, uint64_t> words;  // by the address of the region that holds them

  [[nodiscard]] std::set<size_t> reach(const std::vector<uint64_t>& roots) const {
    const auto scan = [&](std::span<const Region> scanned) {
      std::vector<uint64_t> found(regions.size());
      for (const auto& [holder, word] : words) {
        if (std::ranges::count(scanned, holder, &Region::begin) == 0) continue;
        for (size_t at = 0; at < regions.size(); ++at) {
          if (regions[at].begin <= word && word < regions[at].end()) found[at] = word;
        }
      }
      return found;
    };
    return reached(find_reach(
        regions, roots, [](const Region& region) { return region.kind == Kind::kOwn; }, scan));
  }

  static std::set<size_t> reached(const std::vector<uint64_t>& pointers) {
    std::set<size_t> indexes;
    for (size_t at = 0; at < pointers.size(); ++at) {
      if (pointers[at] != 0) indexes.insert(at);
    }
    return indexes;
  }
};

TEST(Reach, FollowsPointersButNotThroughMemoryThatOthersWrite) {
  const Heap heap{{{1000, 100}, {1100, 100}, {2000, 100}, {3000, 100, Kind::kPinned}, {4000, 100}},
                  {{1000, 2050}, {2000, 1000}, {2000, 3000}, {3000, 4000}}};
  EXPECT_THAT(heap.reach({7, 1099}), testing::ElementsAre(0, 2, 3));
  EXPECT_THAT(heap.reach({1100}), testing::ElementsAre(1)) << "a start is no other array's end";
  EXPECT_THAT(heap.reach({1200}), testing::ElementsAre(1)) << "an array's end";
  EXPECT_THAT(heap.reach({0, 999, 1201, UINT64_MAX}), testing::IsEmpty());
}

TEST(Reach, IsTheClosureOfRandomGraphs) {
  std::mt19937 random(17);
  constexpr size_t kRegions = 30;
  const auto address_of = [](size_t index) { return 1000 * (index + 1); };
  for (int round = 0; round < 100; ++round) {
    Heap heap;
    std::vector<std::pair<size_t, size_t>> edges;
    for (size_t index = 0; index < kRegions; ++index) {
      heap.regions.push_back({address_of(index), 100});
      const auto [from, to] = edges.emplace_back(random() % kRegions, random() % kRegions);
      heap.words.emplace(address_of(from), address_of(to) + random() % 100);
    }
    std::set<size_t> expected{0};
    for (size_t step = 0; step < kRegions; ++step) {
      for (const auto& [from, to] : edges) {
        if (expected.contains(from)) expected.insert(to);
      }
    }
    ASSERT_EQ(heap.reach({address_of(0)}), expected) << round;
  }
}

TEST(Reach, SuspectsShiftedPointersOnlyWhereOthersCanWrite) {
  constexpr uint64_t kOwn = 0x7f00'0000'0000;
  constexpr uint64_t kPinned = kOwn + (1 << 30);
  const auto suspects = [](Kind kind, uint64_t word, bool is_whole_argument) {
    const std::vector<Region> regions{{kOwn, 100}, {kPinned, 100, kind}};
    const std::span words(&word, 1);
    return may_be_shifted_into(
        regions, [](const Region& each) { return each.kind != Kind::kOwn; }, words,
        words.first(is_whole_argument ? 1 : 0));
  };
  EXPECT_TRUE(suspects(Kind::kPinned, kPinned - 8, false));
  EXPECT_TRUE(suspects(Kind::kPinned, kPinned - (1ULL << 40), true));
  EXPECT_FALSE(suspects(Kind::kPinned, kPinned - (1ULL << 40), false));
  EXPECT_FALSE(suspects(Kind::kOwn, kPinned - 8, true));
  for (const uint64_t ordinary :
       {kOwn, kOwn + 100, uint64_t{1} << 33, std::bit_cast<uint64_t>(0.5)}) {
    EXPECT_FALSE(suspects(Kind::kPinned, ordinary, true)) << ordinary;
  }
}

TEST(Reach, RunsOnIntoTheNextMappingsOfAReservationAsFarAsThereIsRoom) {
  const std::vector<Region> regions{{100, 100, Kind::kOwn, 100},
                                    {200, 100, Kind::kOwn, 100},
                                    {300, 100, Kind::kOwn, 100},
                                    {400, 100, Kind::kOwn, 100},
                                    {500, 100, Kind::kOwn, 500}};
  const auto reach_with = [&](size_t spare_bytes) {
    std::vector<uint64_t> pointers{0, 250, 0, 0, 0};
    reach_following_mappings(regions, spare_bytes, pointers);
    return Heap::reached(pointers);
  };
  EXPECT_THAT(reach_with(1000), testing::ElementsAre(1, 2, 3));
  EXPECT_THAT(reach_with(150), testing::ElementsAre(1, 2));
}

class IdleThread {
 public:
  explicit IdleThread(const char* name) { pthread_setname_np(thread_.native_handle(), name); }
  IdleThread(const IdleThread&) = delete;
  IdleThread& operator=(const IdleThread&) = delete;
  ~IdleThread() { done_.set_value(); }

 private:
  std::promise<void> done_;
  std::jthread thread_{[ended = done_.get_future()] { ended.wait(); }};
};

TEST(ProgramThreads, CountsTheProgramsThreadsAndNotOursOrTheDrivers) {
  const IdleThread ours(kCollectorThreadName);
  const IdleThread drivers("cuda00001400006");
  EXPECT_FALSE(program_has_other_threads());
  const IdleThread programs("cuda_loader");
  EXPECT_TRUE(program_has_other_threads());
}

TEST(PageableMemory, FillsInOrdinaryMemoryAroundWhatTheDriverKnows) {
  const std::vector<char> buffer(300);
  const auto start = reinterpret_cast<uint64_t>(buffer.data());
  const std::vector<Region> all = with_pageable_memory({{start + 100, 100, Kind::kPinned}});
  const auto kinds_at = [&](uint64_t address) {
    std::vector<Kind> kinds;
    for (const Region& region : all) {
      if (region.begin <= address && address < region.end()) kinds.push_back(region.kind);
    }
    return kinds;
  };
  EXPECT_THAT(kinds_at(start + 99), testing::ElementsAre(Kind::kPageable));
  EXPECT_THAT(kinds_at(start + 100), testing::ElementsAre(Kind::kPinned));
  EXPECT_THAT(kinds_at(start + 200), testing::ElementsAre(Kind::kPageable));
  EXPECT_EQ(read_own_memory(start, 300), Bytes(300));
  EXPECT_THAT(read_own_memory(8, 300), testing::IsEmpty());
}

}  // namespace
}  // namespace warpglass::collect
