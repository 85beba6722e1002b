#include "profile/calls/replay.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "base/ordered_jobs.h"
#include "base/progress.h"
#include "format/chunk_file.h"
#include "profile/calls/buffer_replay.h"

namespace warpglass::profile {
namespace {

// Buffers are replayed in this many groups, so no more threads can be of use.
constexpr uint32_t kGroups = 32;

// The buffers whose numbers leave this remainder.
struct Share {
  uint32_t remainder = 0;
  uint32_t of = 1;
};

// A process's wanted event chunks, up to the first that is damaged.
class EventChunks {
 public:
  explicit EventChunks(const RecordedProcess& process, format::TimeBounds wanted = {0, UINT64_MAX})
      : process_(process), wanted_(wanted) {}

  std::optional<Bytes> next(Share share = {}) try {
    if (!reader_) reader_.emplace(process_.file);
    while (const auto header = reader_->next()) {
      // A recording that is still going on has grown since its metadata was read.
      if (reader_->position() > process_.bytes) break;
      const auto [first_ns, last_ns] = header->times;
      if (header->type != format::ChunkType::kEvents ||
          (last_ns != 0 && (last_ns < wanted_.first_ns || first_ns > wanted_.last_ns))) {
        continue;
      }
      Bytes payload = reader_->payload();
      if (share.of == 1 || format::buffer_of_events(payload) % share.of == share.remainder)
        return payload;
    }
    return std::nullopt;
  } catch (const Error& error) {
    damage = error.what();
    return std::nullopt;
  }

  std::string damage;

 private:
  const RecordedProcess& process_;
  format::TimeBounds wanted_;
  std::optional<format::ChunkReader> reader_;
};

struct ProcessReplay {
  LaunchTracker launches;
  std::array<std::optional<BufferReplay>, kGroups> groups;
  WarpNews unended;

  void add_unended(const WarpNews& news) {
    unended.ended.insert(unended.ended.end(), news.ended.begin(), news.ended.end());
  }
  void finish() {
    launches.add(unended);
    launches.file_ended();
  }
};

class Replayer {
 protected:
  Replayer(const Profile& profile, unsigned threads) : profile_(profile), threads_(threads) {}

  void count_progress(const Bytes& payload) {
    read_bytes_ += payload.size();
    progress_.show(fmt::format("reading the trace: {}%", 100 * read_bytes_ / all_bytes_));
  }

  const Profile& profile_;
  unsigned threads_;
  Trace trace_;

 private:
  Progress progress_;
  uint64_t read_bytes_ = 0;
  uint64_t all_bytes_ = std::max<uint64_t>(profile_.bytes(), 1);
};

// Other threads only decode, and this one replays each chunk into the trace's own tree.
class InOrder : Replayer {
 public:
  InOrder(const Profile& profile, unsigned threads, ThreadObserver* observer,
          const LaunchExtent* only = nullptr, Share share = {})
      : Replayer(profile, std::min(threads, kMostThreads)),
        observer_(observer),
        only_(only),
        share_(share) {}

  Trace run() && {
    for (uint32_t index = 0; index < profile_.processes.size(); ++index) {
      if (profile_.processes[index].bytes != 0 && (only_ == nullptr || only_->process == index))
        add_process(index);
    }
    return std::move(trace_);
  }

 private:
  static constexpr unsigned kMostThreads = 3;  // decoding is less work than replaying

  struct Decoded {
    format::EventBlock block;
    std::string damage;
  };

  // It stops at a damaged chunk, since the stacks of the warps that go on after it would be wrong.
  void add_process(uint32_t index) {
    const RecordedProcess& process = profile_.processes[index];
    ProcessReplay replay{{process, index, trace_}};
    EventChunks chunks = only_ != nullptr ? EventChunks(process, {only_->start_ns, only_->end_ns})
                                          : EventChunks(process);
    std::string damage;
    // It holds one job less than there are slots, so each is free when its turn comes again.
    OrderedJobs jobs(threads_, slots_.size() - 1);
    for (unsigned count = 0; damage.empty(); ++count) {
      std::optional<Bytes> payload = chunks.next(share_);
      if (!payload) break;
      if (only_ == nullptr) count_progress(*payload);
      Decoded& slot = slots_[count % slots_.size()];
      jobs.add(
          count, [&slot, payload = *std::move(payload)] { decode(payload, slot); },
          [&, index] {
            if (damage.empty()) damage = slot.damage;
            if (!damage.empty()) return;
            std::optional<BufferReplay>& group = replay.groups[slot.block.buffer % kGroups];
            if (!group) group.emplace(profile_, index, trace_, observer_, only_);
            replay.launches.add(group->add(slot.block));
          });
    }
    jobs.finish_all();
    for (std::optional<BufferReplay>& group : replay.groups) {
      if (group) replay.add_unended(group->finish());
    }
    replay.finish();
    if (damage.empty()) damage = chunks.damage;
    if (!damage.empty()) trace_.damaged_events[index] = damage;
  }

  static void decode(const Bytes& payload, Decoded& into) try {
    into.damage.clear();
    format::decode_events(payload, into.block);
  } catch (const Error& error) {
    into.damage = error.what();
  }

  ThreadObserver* observer_;
  const LaunchExtent* only_;
  Share share_;
  std::array<Decoded, 2 * kMostThreads + 1> slots_;
};

// Each group of buffers is replayed into a tree of its own, on any thread. The trees are then
// merged in the order in which one replay would have made their nodes, so that the ids are the
// same.
class InGroups : Replayer {
 public:
  InGroups(const Profile& profile, unsigned threads)
      : Replayer(profile, std::min(threads, kGroups)) {}

  // Throws Error where the result depends on the order of all chunks.
  Trace run() && {
    {
      constexpr size_t kJobsForThread = 16;
      OrderedJobs jobs(threads_, kJobsForThread * threads_);
      for (uint32_t index = 0; index < profile_.processes.size(); ++index) {
        if (profile_.processes[index].bytes != 0) add_process(index, jobs);
      }
      jobs.finish_all();
    }
    merge();
    return std::move(trace_);
  }

 private:
  struct Group {
    ReplaySums sums;
    std::vector<NodeId> merged_ids;
  };
  struct Outcome {
    WarpNews news;
    NodeId nodes = 0;  // in the group's tree afterwards
  };

  void add_process(uint32_t index, OrderedJobs& jobs) {
    const RecordedProcess& process = profile_.processes[index];
    const auto replay = std::make_shared<ProcessReplay>(ProcessReplay{{process, index, trace_}});
    EventChunks chunks(process);
    while (std::optional<Bytes> payload = chunks.next()) {
      count_progress(*payload);
      const uint32_t group = format::buffer_of_events(*payload) % kGroups;
      ReplaySums& sums = groups_[group].sums;
      std::optional<BufferReplay>& buffers = replay->groups[group];
      if (!buffers) buffers.emplace(profile_, index, sums, nullptr, nullptr);
      const auto outcome = std::make_shared<Outcome>();
      auto work = [&buffers, &sums, outcome, payload = *std::move(payload)] {
        thread_local format::EventBlock block;
        format::decode_events(payload, block);
        *outcome = {buffers->add(block), sums.tree.size()};
        if (sums.debts.saw_coarse_timer()) fail("any warp may pay for another's probes");
      };
      jobs.add(group, std::move(work), [this, replay, outcome, group] {
        replay->launches.add(outcome->news);
        note_nodes(group, outcome->nodes);
      });
    }
    for (uint32_t group = 0; group < kGroups; ++group) {
      if (!replay->groups[group]) continue;
      const auto news = std::make_shared<WarpNews>();
      jobs.add(
          group, [=] { *news = replay->groups[group]->finish(); },
          [=] { replay->add_unended(*news); });
    }
    jobs.add(
        0, [] {}, [replay] { replay->finish(); });
    if (!chunks.damage.empty()) trace_.damaged_events[index] = chunks.damage;
  }

  void note_nodes(uint32_t group, NodeId nodes) {
    std::vector<NodeId>& ids = groups_[group].merged_ids;
    makers_of_nodes_.resize(makers_of_nodes_.size() + nodes - ids.size(), group);
    ids.resize(nodes, kNoNode);
    if (makers_of_nodes_.size() > CallTree::kMaxNodes) fail("the trees take too much memory");
  }

  void merge() {
    std::array<NodeId, kGroups> next{};
    for (const uint32_t maker : makers_of_nodes_) {
      auto& [sums, ids] = groups_[maker];
      const Node& node = sums.tree[next[maker]];
      ids[next[maker]++] =
          trace_.tree.absorb(node, node.parent == kNoNode ? kNoNode : ids[node.parent]);
      if (trace_.tree.size() >= CallTree::kMaxNodesWithRecursion)
        fail("so large a tree folds calls by what it holds already");
    }
    for (const auto& [sums, ids] : groups_) {
      if (sums.tree.folded_recursion()) trace_.tree.note_folded_recursion();
      trace_.losses += sums.losses;
    }
  }

  std::vector<Group> groups_ = std::vector<Group>(kGroups);
  std::vector<uint32_t> makers_of_nodes_;  // the group of each, in the order of the chunks
};

Trace replay_unsorted(const Profile& profile, ThreadObserver* observer, unsigned threads) {
  try {
    if (observer == nullptr && threads > 1) return InGroups(profile, threads).run();
  } catch (const Error&) {
    // Damage, a coarse timer or a huge tree needs the chunks in order.
  }
  return InOrder(profile, threads, observer).run();
}

}  // namespace

Trace replay(const Profile& profile, ThreadObserver* observer, unsigned threads) {
  Trace trace = replay_unsorted(profile, observer, threads);
  std::ranges::sort(trace.launches, {}, [](const TracedLaunch& launch) {
    return std::tuple(launch.start_ns, launch.process, launch.context, launch.number);
  });
  return trace;
}

std::vector<CallTree> replay_launch(const Profile& profile, const LaunchExtent& launch,
                                    std::span<ThreadObserver* const> observers) {
  const auto count = static_cast<uint32_t>(observers.size());
  std::vector<CallTree> trees(count);
  OrderedJobs jobs(count, count);
  for (uint32_t index = 0; index < count; ++index) {
    const auto replay_share = [&, index] {
      trees[index] = InOrder(profile, 1, observers[index], &launch, {index, count}).run().tree;
    };
    jobs.add(index, replay_share, [] {});
  }
  jobs.finish_all();
  return trees;
}

}  // namespace warpglass::profile
