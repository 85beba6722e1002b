#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "view/profiles/profiles.h"
#include "view/threads/pick.h"
#include "view/viewer.h"

namespace warpglass::test {
namespace {

using view::Order;

constexpr std::array kOrders{Order::kThread, Order::kSm, Order::kStart, Order::kDuration};

struct OpenedProfile {
  explicit OpenedProfile(const ProfileBuilder& builder) {
    builder.write(folder / "1.wgc");
    viewer.emplace(view::ViewerInput{folder.path()});
  }
  view::LaunchView& longest() { return viewer->open(viewer->summary().launches.at(0)); }

  ScratchFolder folder;
  std::optional<view::Viewer> viewer;
};

view::Window whole_of(view::LaunchView& launch, Order order) {
  return {launch.threads(order), 0, static_cast<double>(launch.index.duration_ns())};
}

view::Picture picture_of(const view::LaunchView& launch, const view::Window& window, uint32_t width,
                         uint32_t height) {
  return view::draw_picture(launch.index, window,
                            view::node_slots_at_depth(launch.index.nodes(), 1, launch.slots), width,
                            height);
}

void expect_report_totals(const std::string& path) {
  const analysis::Report report(path);
  view::Viewer viewer({path});
  view::LaunchView& launch = viewer.open(viewer.summary().launches.at(0));
  // The index has its own numbers for the nodes.
  profile::CallTree tree = report.trace().tree;
  std::vector<profile::NodeId> in_report;
  for (const view::IndexedNode& node : launch.index.nodes()) {
    in_report.push_back(
        tree.absorb({.call_site = node.call_site, .function = node.function},
                    node.parent == profile::kNoNode ? node.parent : in_report[node.parent]));
  }
  for (const Order order : kOrders) {
    const view::LaneTotals totals = picture_of(launch, whole_of(launch, order), 333, 41).totals;
    EXPECT_EQ(totals.waiting_ns, report.kernels()[0].totals->lane_time.path_wait_ns);
    EXPECT_EQ(totals.finished_ns, report.kernels()[0].totals->lane_time.finished_ns);
    for (const analysis::TreeRow& row : report.kernels()[0].tree) {
      const size_t node = std::ranges::find(in_report, row.node) - in_report.begin();
      EXPECT_EQ(totals.running_ns.at(node), row.active_ns) << row.function->name;
    }
  }
}

TEST(Picture, HasTheReportsTotalsForARealRecording) { expect_report_totals(EXAMPLE_RECORDING); }

TEST(Picture, HasAnIndexThatKeepsTheNumbersOfItsNodesWhenItIsMadeAgain) {
  view::Viewer viewer({EXAMPLE_RECORDING});
  const view::ViewableLaunch& launch = viewer.summary().launches.at(0);
  const auto first = viewer.open(launch).index.nodes();
  // No replay would find the last of the kernel's callees first.
  const auto callee =
      std::ranges::find(first.rbegin(), first.rend(), 0U, &view::IndexedNode::parent);
  ASSERT_NE(callee->call_site, first[1].call_site);
  Bytes bytes;
  write_launch_index(
      viewer.report().profile, launch.extent, [&](ByteView more) { append_bytes(bytes, more); },
      std::array{first[0], *callee});
  const view::LaunchIndex again({bytes});
  ASSERT_EQ(again.nodes().size(), first.size());
  EXPECT_EQ(again.nodes()[1].call_site, callee->call_site);
  EXPECT_EQ(again.nodes()[1].active_ns, callee->active_ns);
}

TEST(Picture, HasTheReportsTotalsForRandomCalls) {
  for (uint32_t seed = 1; seed <= 10; ++seed) {
    const OpenedProfile opened(random_profile(seed, 6, 40));
    expect_report_totals(opened.folder.path());
  }
}

TEST(Picture, TheTotalsOfTwoPartsAddUpToTheWhole) {
  for (uint32_t seed = 1; seed <= 12; ++seed) {
    OpenedProfile opened(random_profile(seed, 6, 40));
    view::LaunchView& launch = opened.longest();
    const view::Window whole = whole_of(launch, kOrders[seed % 4]);
    const double cut_ns = whole.end_ns * seed / 29;
    const auto totals = [&](double from_ns, double to_ns) {
      view::LaneTotals sums = picture_of(launch, {whole.threads, from_ns, to_ns}, 300, 20).totals;
      sums.running_ns.insert(sums.running_ns.end(), {sums.waiting_ns, sums.finished_ns});
      return sums.running_ns;
    };
    std::vector<uint64_t> parts = totals(0, cut_ns);
    std::ranges::transform(parts, totals(cut_ns, whole.end_ns), parts.begin(), std::plus());
    EXPECT_EQ(parts, totals(0, whole.end_ns)) << seed;
  }
}

// Keeps every stretch that every thread ran, in the picture's time.
class EveryStretch : public profile::ThreadObserver {
 public:
  using Stretches = std::vector<std::pair<double, double>>;

  void on_lanes_ran(const profile::WarpPlace& warp, profile::LaneMask lanes,
                    profile::NodeId /*node*/, uint64_t clock_ns, uint64_t duration_ns) override {
    profile::for_each_lane(lanes, [&](uint32_t lane) {
      running[code(warp, lane)].emplace_back(clock_ns, clock_ns + duration_ns);
    });
  }

  void on_warp_end(const profile::WarpPlace& warp, const profile::WarpTotals& totals) override {
    profile::for_each_lane(totals.launched, [&](uint32_t lane) {
      alive[code(warp, lane)] = {{totals.start_ns, totals.start_ns + totals.elapsed_ns}};
      const double stretch = totals.clock_ns != 0 ? 1.0 * totals.elapsed_ns / totals.clock_ns : 1;
      for (auto& [from, to] : running[code(warp, lane)]) {
        from = totals.start_ns + from * stretch;
        to = totals.start_ns + to * stretch;
      }
      if (totals.clock_ns == 0) running[code(warp, lane)] = alive[code(warp, lane)];
    });
  }

  std::map<view::ThreadCode, Stretches> running;
  std::map<view::ThreadCode, Stretches> alive;

 private:
  static view::ThreadCode code(const profile::WarpPlace& warp, uint32_t lane) {
    return (warp.block * 2 + warp.warp) * 32 + lane;
  }
};

double share_covered(const std::map<view::ThreadCode, EveryStretch::Stretches>& stretches,
                     const view::Window& pixel) {
  double covered = 0;
  for (const view::ThreadCode thread : pixel.threads) {
    for (const auto& [from, to] : stretches.at(thread)) {
      covered += std::max(std::min(to, pixel.end_ns) - std::max(from, pixel.start_ns), 0.0);
    }
  }
  return covered / (pixel.end_ns - pixel.start_ns) / pixel.threads.size();
}

TEST(Picture, EveryPixelOfRandomWindowsAgreesWithAPlainSum) {
  for (uint32_t seed = 1; seed <= 24; ++seed) {
    OpenedProfile opened(random_profile(seed, 3, 20));
    EveryStretch truth;
    profile::replay(profile::open_profile(opened.folder.path()), &truth);
    view::LaunchView& launch = opened.longest();

    std::mt19937 random(seed);
    view::Window window = whole_of(launch, kOrders[seed % 4]);
    window.threads = window.threads.subspan(random() % 60).first(1 + random() % 70);
    window.start_ns = static_cast<double>(random() % launch.index.duration_ns()) / 2;
    window.end_ns =
        window.start_ns + (seed % 3 == 0 ? 20 : 1 + random() % launch.index.duration_ns());
    const view::Picture picture = picture_of(launch, window, 70, 9);
    const double column_ns = (window.end_ns - window.start_ns) / picture.width;
    for (uint32_t at = 0; at < picture.pixels.size(); ++at) {
      const double start_ns = window.start_ns + at % picture.width * column_ns;
      const view::Window area{view::threads_in_row(window, at / picture.width, picture.height),
                              start_ns, start_ns + column_ns};
      const view::Pixel pixel = picture.pixels[at];
      ASSERT_NEAR(pixel.running, 255 * share_covered(truth.running, area), 1.01)
          << seed << " " << at;
      ASSERT_NEAR(pixel.running + pixel.waiting + pixel.finished,
                  255 * share_covered(truth.alive, area), 3)
          << seed << " " << at;
    }
  }
}

TEST(Picture, ColoursCoverAreasInProportionToTheirShares) {
  ProfileBuilder builder;
  builder.launch("k", 200);
  for (uint32_t block = 0; block < 200; ++block) {
    const std::string callee = block % 4 == 0 ? "rare" : "common";
    builder.warp(
        {{0, start("k")}, {0, call("k", callee)}, {1000, ret(callee)}, {1000, exit_in("k")}},
        block);
  }
  OpenedProfile opened(builder);
  view::LaunchView& launch = opened.longest();
  const view::Picture picture = picture_of(launch, whole_of(launch, Order::kThread), 100, 50);
  const view::Slot rare = launch.slots[launch.index.nodes()[1].function];
  EXPECT_NEAR(std::ranges::count(picture.pixels, rare, &view::Pixel::slot), 1250, 50);
}

TEST(Picture, KeepsOneSlowThreadAmongAHundredThousand) {
  OpenedProfile opened(straggler_profile());
  view::LaunchView& launch = opened.longest();
  const view::Window window = whole_of(launch, Order::kThread);
  ASSERT_EQ(window.threads.size(), 100'000);
  const view::Picture picture = picture_of(launch, window, 100, 100);
  for (uint32_t row = 0; row < 100; ++row) {
    EXPECT_EQ(picture.pixels[row * 100 + 50].running, row == kStraggler / 1000 ? 1 : 0) << row;
  }
  const auto slots = view::node_slots_at_depth(launch.index.nodes(), 1, launch.slots);
  const view::Window pixel{view::threads_in_row(window, kStraggler / 1000, 100), 50'000, 51'000};
  EXPECT_EQ(view::pick_moment(launch.index, pixel, slots, 0).value().thread, kStraggler);
  EXPECT_EQ(launch.threads(Order::kDuration).front(), kStraggler);
}

TEST(Picture, ShowsAWarpWhoseTimeAllWentToTheProbes) {
  ProfileBuilder builder;
  builder.context.probe_cost_ns = {300};
  builder.launch_warp({{0, start("k")}, {200, exit_in("k")}});
  OpenedProfile opened(builder);
  const view::Picture picture =
      picture_of(opened.longest(), whole_of(opened.longest(), Order::kThread), 10, 1);
  EXPECT_THAT(picture.pixels, testing::Each(testing::Field(&view::Pixel::running, 255)));
  EXPECT_THAT(picture.totals.running_ns, testing::ElementsAre(0));
}

TEST(Picture, ALaunchHasNoneOfTheOthersThreads) {
  ProfileBuilder builder;
  builder.launch_warp(
      {{0, start("a"), 3}, {10, call("a", "f"), 3}, {20, ret("f"), 3}, {500, exit_in("a"), 3}});
  builder.launch_warp({{100, start("b"), 7}, {200, exit_in("b"), 7}});
  OpenedProfile opened(builder);
  view::LaunchView& second = opened.viewer->open("0.1.2");
  EXPECT_EQ(second.index.duration_ns(), 100);
  EXPECT_THAT(picture_of(second, whole_of(second, Order::kStart), 10, 10).totals.running_ns,
              testing::ElementsAre(300));
  EXPECT_EQ(opened.viewer->open("0.1.1").index.threads(), 2);
}

TEST(RowOrder, SortsByWhatItsNameSays) {
  OpenedProfile opened(random_profile(5, 9, 30));
  view::LaunchView& launch = opened.longest();
  const auto warp_of = [&](view::ThreadCode thread) { return launch.index.warps()[thread / 32]; };
  EXPECT_TRUE(std::ranges::is_sorted(launch.threads(Order::kThread), {}, [&](auto thread) {
    return std::tuple(warp_of(thread).block, warp_of(thread).warp, thread);
  }));
  EXPECT_TRUE(std::ranges::is_sorted(launch.threads(Order::kSm), {},
                                     [&](auto thread) { return warp_of(thread).sm; }));
  EXPECT_TRUE(std::ranges::is_sorted(launch.threads(Order::kStart), {},
                                     [&](auto thread) { return warp_of(thread).start_ns; }));
  EXPECT_TRUE(
      std::ranges::is_sorted(launch.threads(Order::kDuration), std::greater(), [&](auto thread) {
        const view::WarpData data = launch.index.data(thread / 32);
        return static_cast<float>(data.finish_ns(thread % 32) * data.stretch());
      }));
  for (const Order order : kOrders) EXPECT_EQ(launch.threads(order).size(), 9 * 45);
}

}  // namespace
}  // namespace warpglass::test
