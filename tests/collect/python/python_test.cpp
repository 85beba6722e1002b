// The stacks of real interpreters are tested in tests/python.
#include <gmock/gmock.h>

#include <random>

#include "collect/python/forward_frames.h"
#include "collect/python/frame_tree.h"
#include "collect/python/line_tables.h"

namespace warpglass::collect::python {
namespace {

TEST(PythonLineTables, PairsMoveBothWaysAndCanHaveNoLine) {
  const Bytes table{4, 1, 0, 127, 6, 3, 2, 0x80, 2, 0xfe};
  std::vector<uint32_t> lines;
  for (int offset = 0; offset < 16; offset += 2) lines.push_back(line_in_pairs(table, 10, offset));
  EXPECT_THAT(lines, testing::ElementsAre(11, 11, 141, 141, 141, 0, 139, 0));
}

TEST(PythonLineTables, LocationsHaveAllTheirForms) {
  // The same line twice, the next, 100 further with no columns, none, and 3 back in the long form.
  const Bytes table{0x81, 0, 0xd8, 4, 9, 0xe8, 0x48, 3, 0xf8, 0xf0, 7, 0, 1, 1};
  std::vector<uint32_t> lines;
  for (int offset = 0; offset < 14; offset += 2)
    lines.push_back(line_in_locations(table, 10, offset));
  EXPECT_THAT(lines, testing::ElementsAre(10, 10, 11, 111, 0, 108, 0));
}

TEST(PythonLineTables, AnyBytesGiveNoLineBeyondTheirEnd) {
  std::mt19937 random(20);
  for (int round = 0; round < 20'000; ++round) {
    Bytes table(random() % 40);
    for (uint8_t& byte : table) byte = random();
    const auto beyond = static_cast<int64_t>(256 * table.size());
    for (const auto find : {line_in_pairs, line_in_locations}) {
      ASSERT_LE(find(table, INT32_MAX, static_cast<int64_t>(random() % 64)), uint32_t{INT32_MAX});
      ASSERT_EQ(find(table, 1, beyond), 0U);
    }
  }
}

TEST(FrameTree, AFileDefinesOnlyWhatItUsesAndEachFrameOnce) {
  FrameTree tree;
  const auto below = [&](FrameId caller, const char* name) {
    return tree.child(caller, tree.symbol({.name = name}));
  };
  const FrameId main = below(0, "main");
  below(main, "unused");
  const FrameId step = below(main, "step");
  EXPECT_EQ(below(step, ""), step);
  for (int file = 0; file < 2; ++file) {
    tree.begin_file();
    format::python::Batch first{.calls = {{7, step}}};
    format::python::Batch second{.calls = {{8, step}, {9, below(step, "inner")}}};
    tree.renumber(first);
    tree.renumber(second);
    EXPECT_THAT(first.frames,
                testing::ElementsAre(Frame{.name = "main"}, Frame{.caller = 1, .name = "step"}));
    EXPECT_THAT(second.frames, testing::ElementsAre(Frame{.caller = 2, .name = "inner"}));
    EXPECT_EQ(second.calls[0].frame, 2U);
    EXPECT_EQ(format::python::decode_batch(encode(second)), second);
  }
}

TEST(ForwardFrames, ANodeThatWasPushedOutIsUnknownAndNeverAnothers) {
  ForwardFrames frames;
  frames.set(1, 5, 100);
  frames.set(2, 5, 200);
  EXPECT_EQ(frames.find(1, 5), 100U);
  EXPECT_EQ(frames.find(2, 5), 200U);
  for (uint64_t node = 6; node < 1'000'000; ++node) frames.set(1, node, 300);
  EXPECT_EQ(frames.find(1, 5), 0U);
  EXPECT_EQ(frames.find(2, 5), 0U);
}

}  // namespace
}  // namespace warpglass::collect::python
