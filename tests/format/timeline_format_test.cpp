#include <gmock/gmock.h>

#include <random>

#include "base/error.h"
#include "format/timeline/codec.h"

namespace warpglass::format::timeline {
namespace {

// It names each field itself, so that one without a column fails the test.
Batch random_batch(std::mt19937_64& random) {
  const bool varied = random() % 4 != 0;
  const auto wide = [&] { return varied ? random() >> random() % 64 : 7; };
  const auto word = [&] { return static_cast<uint32_t>(wide()); };
  const auto flag = [&] { return random() % 2 == 0; };
  const auto up_to = [&]<typename Enum>(Enum last) {
    return static_cast<Enum>(random() % (static_cast<uint64_t>(last) + 1));
  };
  Batch batch;
  for (auto left = random() % 40; left > 0; --left) {
    const uint64_t start = wide() >> 3;
    const uint64_t end = start + (wide() >> 3);
    const Work work{start, end, word(), word(), word(), word(), word(), wide()};
    batch.calls.push_back({start, end, word(), word(), word(), word(), flag()});
    batch.kernels.push_back({work,
                             word(),
                             {word(), word(), word()},
                             {word(), word(), word()},
                             word(),
                             word(),
                             word(),
                             word(),
                             wide()});
    if (flag()) continue;
    batch.copies.push_back({work, wide(), up_to(Direction::kPeerToPeer), up_to(Memory::kManaged),
                            up_to(Memory::kManaged), flag(), word(), word()});
    batch.memsets.push_back({work, wide(), word(), up_to(Memory::kManaged)});
    batch.syncs.push_back(
        {start, end, word(), up_to(Sync::Kind::kContext), word(), word(), word(), word()});
    batch.allocations.push_back(
        {start, word(), flag(), up_to(Memory::kManaged), word(), word(), wide(), wide()});
    batch.paging.push_back({start, end, up_to(Paging::Kind::kThrottling),
                            up_to(Paging::Cause::kAccessCounters), word(), wide(), wide(), word()});
    batch.ranges.push_back({start, end, up_to(Range::Kind::kLibrary), word(), word(), word(),
                            word(), flag(), flag() ? word() : 0, flag() ? word() : 0,
                            flag() ? word() : 0});
    batch.overheads.push_back(
        {start, end, up_to(Overhead::Kind::kCommandBufferFull), word(), word()});
  }
  return batch;
}

TEST(TimelineFormat, BatchesComeBackAsTheyWere) {
  std::mt19937_64 random(1);
  Batch decoded;
  for (int round = 0; round < 200; ++round) {
    const Batch batch = random_batch(random);
    const Bytes payload = encode(batch);
    decode_batch(payload, decoded);
    ASSERT_TRUE(decoded == batch) << "round " << round;
    EXPECT_EQ(count_kernels(payload), batch.kernels.size());
  }
}

TEST(TimelineFormat, ADamagedBatchIsRefusedOrKeepsItsPromises) {
  std::mt19937_64 random(2);
  int refused = 0;
  for (int round = 0; round < 400; ++round) {
    Bytes payload = encode(random_batch(random));
    payload[random() % payload.size()] = static_cast<uint8_t>(random());
    if (round % 4 == 0) payload.resize(random() % payload.size());
    try {
      Batch batch;
      decode_batch(payload, batch);
      for (const Kernel& kernel : batch.kernels) ASSERT_LE(kernel.start_ns, kernel.end_ns);
      for (const Range& range : batch.ranges) ASSERT_LE(range.kind, Range::Kind::kLibrary);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

TEST(TimelineFormat, DefinitionsAndWindowsComeBackAsTheyWere) {
  const Definitions definitions{5,
                                {"a", std::string(5000, '<')},
                                {{1, "H100", "GPU-1", 90, 132, 80}},
                                {{7, "main"}},
                                {{13, "copies"}}};
  EXPECT_TRUE(decode_definitions(encode(definitions)) == definitions);
  const Window window{10, 20, -3, 4, true, false};
  EXPECT_TRUE(decode_window(encode(window)) == window);
  EXPECT_THROW(decode_window(encode(Window{20, 10})), Error);
}

}  // namespace
}  // namespace warpglass::format::timeline
