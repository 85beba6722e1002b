#include "view/threads/launch_index.h"

#include <gmock/gmock.h>

#include "view/viewer.h"

namespace warpglass::test {
namespace {

// All that an index says, in words that do not depend on its node ids or on the order of its data.
std::multiset<std::string> contents_of(const view::LaunchIndex& index) {
  std::vector<std::string> paths;
  std::multiset<std::string> contents;
  for (const view::IndexedNode& node : index.nodes()) {
    paths.push_back(fmt::format("{}/{}@{}", node.depth == 0 ? "" : paths.at(node.parent),
                                node.function, node.call_site));
    contents.insert(fmt::format("{} {}", paths.back(), node.active_ns));
  }
  for (uint32_t number = 0; number < index.warps().size(); ++number) {
    const view::WarpData data = index.data(number);
    std::string text =
        fmt::format("{} {} {} {}", number, data.warp.block, data.warp.start_ns, data.finish_ns(5));
    for (const view::Run& run : data.runs) {
      data.for_each_step(run, [&](view::NodeId node, uint64_t /*from_ns*/, uint64_t to_ns) {
        text += fmt::format(" {} {} {}", run.lanes, paths.at(node), to_ns);
      });
      for (const view::NodeSum& sum : data.sums_of(run))
        text += fmt::format(" {}={}", paths.at(sum.node), sum.ns);
    }
    contents.insert(text);
  }
  return contents;
}

TEST(LaunchIndex, IsTheSameWithAnyNumberOfThreads) {
  const std::string path = PROJECT_FOLDER "/tests/analysis/calls/light.wgp";
  const profile::Profile profile = profile::open_profile(path);
  const profile::LaunchExtent launch = view::Viewer({path}).summary().launches.at(0).extent;
  const auto made_with = [&](unsigned threads) {
    Bytes bytes;
    view::write_launch_index(
        profile, launch, [&](ByteView more) { append_bytes(bytes, more); }, {}, threads);
    return contents_of(view::LaunchIndex({bytes}));
  };
  const std::multiset<std::string> by_one = made_with(1);
  EXPECT_GT(by_one.size(), 64);
  EXPECT_TRUE(made_with(5) == by_one);
}

}  // namespace
}  // namespace warpglass::test
