#include "output/export/perfetto.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/kernel_labels.h"
#include "analysis/launches.h"
#include "analysis/phases/launch_phases.h"
#include "analysis/wording.h"
#include "base/names.h"
#include "output/export/perfetto_handoffs.h"

namespace warpglass::output {
namespace {

class PerfettoWriter {
 public:
  PerfettoWriter(const analysis::Report& report, const analysis::TimelineCut& cut,
                 PerfettoPackets::Id root, PerfettoPackets& packets)
      : report_(report),
        profile_(report.profile),
        tree_(report.trace().tree),
        cut_(cut),
        packets_(packets),
        root_(root),
        names_(profile_.code.function_count()),
        places_(tree_.size()) {
    if (!profile_.code.has_phases()) return;
    for (const profile::TracedLaunch& launch : report.trace().launches)
      extents_[{launch.process, launch.context, launch.number}] = launch.extent();
  }

  // Slices of one track must nest, so launches that overlap get tracks of one name.
  void write_launches(const std::vector<const profile::TracedLaunch*>& launches) {
    std::multimap<uint64_t, Id> free_from;
    const analysis::Range& window = cut_.ranges().time_ns;
    for (const profile::TracedLaunch* launch : launches) {
      const uint64_t start_ns = analysis::start_in_profile(profile_, launch->extent());
      const uint64_t from_ns = std::max(start_ns, window.first);
      const uint64_t to_ns = std::min(start_ns + launch->duration_ns(), window.last);
      const bool reuse = !free_from.empty() && free_from.begin()->first <= from_ns;
      const Id track = reuse ? free_from.extract(free_from.begin()).mapped()
                             : packets_.add_track(root_, "Launches");
      free_from.emplace(to_ns, track);
      const profile::LaunchShape* shape = launch->shape;
      packets_.begin(track, from_ns, name_of(launch->kernel), kNone,
                     {{"launch", analysis::launch_name(profile_, launch->process, launch->context,
                                                       launch->number)},
                      {"grid", shape != nullptr ? analysis::dimensions_text(shape->grid) : ""},
                      {"block", shape != nullptr ? analysis::dimensions_text(shape->block) : ""},
                      {"threads", launch->threads}});
      packets_.end(track, to_ns);
    }
  }

  void write_threads() {
    const std::vector<Id> tracks = add_thread_tracks();
    std::vector<profile::NodeId> current(tracks.size(), profile::kNoNode);
    cut_.replay([&](size_t thread, uint64_t time_ns, profile::NodeId node) {
      move(tracks[thread], time_ns, std::exchange(current[thread], node), node);
    });
  }

 private:
  using Id = PerfettoPackets::Id;
  static constexpr Id kNone = PerfettoPackets::kNone;

  using LaunchKey = std::tuple<uint32_t, uint32_t, uint32_t>;
  using Threads = std::span<const analysis::CutThread>;

  static LaunchKey launch_of(const analysis::CutThread& thread) {
    return {thread.warp.process, thread.warp.context, thread.warp.launch};
  }

  std::vector<Id> add_thread_tracks() {
    std::vector<Id> tracks;
    for (Threads rest = cut_.threads(); !rest.empty();) {
      const Threads launch = std::ranges::equal_range(rest, launch_of(rest[0]), {}, launch_of);
      add_launch(launch, tracks);
      rest = rest.subspan(launch.size());
    }
    return tracks;
  }

  void add_launch(Threads threads, std::vector<Id>& thread_tracks) {
    const analysis::LaunchPhases phases = phases_of(threads);
    const Id launch = packets_.add_track(root_, launch_title(threads[0].warp));
    std::map<uint32_t, Id> blocks;
    WarpTracks warps;
    for (const analysis::CutThread& thread : threads) {
      const profile::WarpPlace& place = thread.warp;
      Id& block = blocks[place.block];
      if (block == kNone)
        block = packets_.add_track(launch, fmt::format("Block {} (SM {})", place.block, place.sm));
      Id& warp = warps[{place.block, place.warp}];
      if (warp == kNone) {
        const std::string_view role = phases.role_of(place.block, place.warp);
        warp = packets_.add_track(block, fmt::format("Warp {} of block {}{}{}", place.warp,
                                                     place.block, role.empty() ? "" : ": ", role));
      }
      thread_tracks.push_back(
          packets_.add_track(warp, fmt::format("Thread {} (lane {})", thread.number, thread.lane)));
    }
    write_perfetto_handoffs(phases.handoffs(), warps, cut_.ranges().time_ns, packets_);
  }

  analysis::LaunchPhases phases_of(Threads threads) {
    std::set<uint32_t> blocks;
    for (const analysis::CutThread& thread : threads) blocks.insert(thread.warp.block);
    return {report_, extents_[launch_of(threads[0])], blocks};
  }

  [[nodiscard]] std::string launch_title(const profile::WarpPlace& place) const {
    return fmt::format("Launch {}: {}",
                       analysis::launch_name(profile_, place.process, place.context, place.launch),
                       analysis::short_name(profile_.code.function(place.kernel).name));
  }

  // Ends the slices up to the two nodes' common ancestor, and begins those from there down.
  void move(Id track, uint64_t time_ns, profile::NodeId from, profile::NodeId to) {
    while (from != to) {
      // A node's id is greater than its ancestors'; kNoNode + 1 wraps to stand above all.
      if (from + 1 > to + 1) {
        packets_.end(track, time_ns);
        from = tree_[from].parent;
      } else {
        entered_.push_back(std::exchange(to, tree_[to].parent));
      }
    }
    for (; !entered_.empty(); entered_.pop_back()) {
      const profile::NodeId node = entered_.back();
      packets_.begin(track, time_ns, name_of(tree_[node].function), place_of(node));
    }
  }

  Id name_of(profile::FunctionId function) {
    Id& name = names_[function];
    if (name == kNone) {
      name = packets_.add_name(without_signature(profile_.code.function(function).name));
    }
    return name;
  }

  // The full name, with the call site; as in the tree table, a kernel has its definition.
  Id place_of(profile::NodeId id) {
    Id& place = places_[id];
    if (place != kNone) return place;
    const profile::Node& node = tree_[id];
    const profile::SourceFunction& function = profile_.code.function(node.function);
    return place = packets_.add_place(function.name,
                                      node.call_site == profile::kNoCallSite
                                          ? function.definition
                                          : profile_.code.call_site(node.call_site).source);
  }

  const analysis::Report& report_;
  const profile::Profile& profile_;
  const profile::CallTree& tree_;
  const analysis::TimelineCut& cut_;
  PerfettoPackets& packets_;
  Id root_;
  std::vector<Id> names_;   // by function
  std::vector<Id> places_;  // by node
  std::vector<profile::NodeId> entered_;
  std::map<LaunchKey, profile::LaunchExtent> extents_;  // only needed for phases
};

}  // namespace

void write_perfetto_notes(const std::vector<std::string>& notes, uint64_t time_ns,
                          PerfettoPackets::Id parent, PerfettoPackets& packets) {
  if (notes.empty()) return;
  const PerfettoPackets::Id track = packets.add_track(parent, "Notes");
  for (const std::string& note : notes) {
    packets.begin(track, time_ns, packets.add_name(note.substr(0, note.find('\n'))),
                  PerfettoPackets::kNone, {{"text", note}});
    packets.end(track, time_ns);
  }
}

void write_perfetto_calls(const analysis::Report& report, const analysis::TimelineCut& cut,
                          const std::vector<const profile::TracedLaunch*>& launches,
                          PerfettoPackets::Id root, PerfettoPackets& packets) {
  PerfettoWriter writer(report, cut, root, packets);
  writer.write_launches(launches);
  writer.write_threads();
}

}  // namespace warpglass::output
