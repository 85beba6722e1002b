// Random traces, replayed both by the real thing and by a plain model of each thread.

#include <fmt/format.h>

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

#include "analysis/calls/profile_builder.h"
#include "profile/calls/replay.h"

namespace warpglass::test {
namespace {

constexpr uint32_t kProbeCostNs = 7;

// A frame is a callee and the site that called it.
using Stack = std::vector<std::pair<std::string, Where>>;

struct Totals {
  uint64_t calls = 0;
  uint64_t inclusive_ns = 0;
  uint64_t exclusive_ns = 0;
  uint64_t active_ns = 0;

  auto operator<=>(const Totals&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Model {
  std::map<Stack, Totals> contexts;
  std::map<std::string, Totals> functions;
  uint64_t active_ns = 0;
  uint64_t finished_ns = 0;
  uint64_t path_wait_ns = 0;
};

struct Thread {
  Stack stack;  // empty once it has exited
  std::optional<Where> pointer_call;
  std::set<Stack> visited;
  bool in_last_record = true;
  bool others_repeated = false;
  uint64_t pending_ns = 0;
  uint64_t tentative_ns = 0;
};

// Makes up one warp's records, and charges every thread for every interval as it goes.
class RandomWarp {
 public:
  RandomWarp(std::mt19937& random, size_t max_depth, Model& model)
      : random_(random), max_depth_(max_depth), model_(model), threads_(1 + random() % 32) {
    for (Thread& thread : threads_) push(thread, "k", start("k"));
    steps_.push_back({0, start("k"), kAllLanes >> (32 - threads_.size())});
  }

  std::vector<Step> run() {
    while (std::ranges::any_of(threads_, [](const Thread& one) { return !one.stack.empty(); })) {
      const Thread leader = threads_[random_() % threads_.size()];
      if (leader.stack.empty()) continue;
      choose_lanes(leader);
      step(leader);
    }
    for (const Thread& thread : threads_) {
      model_.finished_ns += thread.pending_ns + thread.tentative_ns;
    }
    return steps_;
  }

 private:
  // Threads can run together if they are in one function, however they got there.
  void choose_lanes(const Thread& leader) {
    chosen_.clear();
    while (chosen_.empty()) {
      for (Thread& thread : threads_) {
        if (!thread.stack.empty() && thread.stack.back().first == leader.stack.back().first &&
            thread.pointer_call.has_value() == leader.pointer_call.has_value() &&
            random_() % 4 != 0) {
          chosen_.insert(&thread);
        }
      }
    }
  }

  void step(const Thread& leader) {
    const std::string here = leader.stack.back().first;
    const std::string callee(1, static_cast<char>('a' + random_() % 3));
    const int nth = static_cast<int>(random_() % 2);
    const uint32_t choice = random_() % 100;
    const bool may_call = std::ranges::all_of(
        chosen_, [&](const Thread* thread) { return thread->stack.size() < max_depth_; });
    if (leader.pointer_call) {
      enter(callee, {});
      record(entry(callee));
    } else if (steps_.size() > 400 || choice < 1 || (!may_call && here == "k")) {
      record(exit_in(here));
      for (Thread* thread : chosen_) thread->stack.clear();
    } else if (here != "k" && (choice < 35 || !may_call)) {
      record(ret(here));
      for (Thread* thread : chosen_) thread->stack.pop_back();
    } else if (choice < 85) {
      record(call(here, callee, nth));
      enter(callee, call(here, callee, nth));
    } else {
      record(call_pointer(here, nth));
      for (Thread* thread : chosen_) thread->pointer_call = call_pointer(here, nth);
    }
  }

  void record(const Where& where) {
    const uint64_t elapsed_ns = 1 + random_() % 50;  // a fine timer never stands still
    const uint64_t time_ns = std::max<uint64_t>(elapsed_ns, kProbeCostNs) - kProbeCostNs;
    uint32_t lanes = 0;
    for (Thread& thread : threads_) {
      const bool chosen = chosen_.contains(&thread);
      const bool beside = std::ranges::any_of(
          chosen_, [&](const Thread* other) { return other->stack == thread.stack; });
      charge(thread, time_ns, chosen || (thread.in_last_record && beside));
      thread.in_last_record = chosen;
      if (chosen) lanes |= 1U << (&thread - threads_.data());
    }
    steps_.push_back({steps_.back().time_ns + elapsed_ns, where, lanes});
  }

  void charge(Thread& thread, uint64_t time_ns, bool active) {
    (active ? model_.active_ns : thread.pending_ns) += time_ns;
    if (thread.stack.empty()) return;
    model_.contexts[thread.stack].exclusive_ns += time_ns;
    model_.contexts[thread.stack].active_ns += active ? time_ns : 0;
    model_.functions[thread.stack.back().first].exclusive_ns += time_ns;
    std::set<std::string> on_stack;
    for (const auto& frame : thread.stack) on_stack.insert(frame.first);
    for (const std::string& name : on_stack) model_.functions[name].inclusive_ns += time_ns;
  }

  void enter(const std::string& callee, const Where& site) {
    bool any_repeated = false;
    for (Thread* thread : chosen_) {
      const bool recursive =
          std::ranges::count(thread->stack, callee, &Stack::value_type::first) != 0;
      push(*thread, callee, std::exchange(thread->pointer_call, {}).value_or(site));
      const bool repeats = !thread->visited.insert(thread->stack).second || recursive;
      (thread->others_repeated && !repeats ? thread->tentative_ns : model_.path_wait_ns) +=
          std::exchange(thread->pending_ns, 0);
      if (repeats) model_.path_wait_ns += std::exchange(thread->tentative_ns, 0);
      thread->others_repeated = false;
      any_repeated = any_repeated || repeats;
    }
    for (Thread& thread : threads_) {
      if (any_repeated && !chosen_.contains(&thread)) thread.others_repeated = true;
    }
  }

  void push(Thread& thread, const std::string& callee, const Where& site) {
    thread.stack.emplace_back(callee, site);
    ++model_.contexts[thread.stack].calls;
    ++model_.functions[callee].calls;
  }

  std::mt19937& random_;
  size_t max_depth_;
  Model& model_;
  std::vector<Thread> threads_;
  std::set<Thread*> chosen_;
  std::vector<Step> steps_;
};

analysis::Report report_of_random_warps(uint32_t seed, size_t max_depth, Model& model) {
  std::mt19937 random(seed);
  ProfileBuilder builder;
  builder.context.probe_cost_ns = {kProbeCostNs};
  builder.events_in_run = 1 + random() % 100;
  builder.buffers = 1 + seed % 2;
  for (int i = 0; i < 2; ++i) builder.launch_warp(RandomWarp(random, max_depth, model).run());
  return report_of(builder);
}

void expect_same_functions(const analysis::Report& report, const Model& model) {
  std::map<std::string, Totals> found;
  for (const analysis::FunctionRow& row : report.kernels().at(0).functions) {
    found[row.function->name] = {row.calls, row.inclusive_ns, row.exclusive_ns};
  }
  EXPECT_EQ(found, model.functions);
  EXPECT_TRUE(report.losses().empty());
}

TEST(Replay, AgreesWithAModelOfEachThread) {
  for (uint32_t seed = 1; seed <= 12; ++seed) {
    SCOPED_TRACE(seed);
    Model model;
    const analysis::Report report = report_of_random_warps(seed, 2 + seed % 4, model);
    expect_same_functions(report, model);

    std::multiset<std::tuple<size_t, std::string, Totals>> expected;
    std::multiset<std::tuple<size_t, std::string, Totals>> found;
    for (const auto& [stack, totals] : model.contexts) {
      expected.insert({stack.size() - 1, stack.back().first, totals});
    }
    for (const analysis::TreeRow& row : report.kernels()[0].tree) {
      found.insert(
          {row.depth, row.function->name, {row.calls, 0, row.exclusive_ns, row.active_ns}});
    }
    EXPECT_EQ(found, expected);

    const profile::LaneTime& lanes = report.kernels()[0].totals->lane_time;
    EXPECT_EQ(lanes.active_ns, model.active_ns);
    EXPECT_EQ(lanes.finished_ns, model.finished_ns);
    EXPECT_EQ(lanes.path_wait_ns, model.path_wait_ns);
    EXPECT_EQ(report.kernels()[0].tree[0].inclusive_warp_ns, lanes.warp_ns);
  }
}

std::string described(const profile::Trace& trace) {
  std::string text = fmt::format("{} {} {}\n", trace.tree.folded_recursion(),
                                 trace.losses.stray_records, trace.damaged_events.size());
  for (profile::NodeId id = 0; id < trace.tree.size(); ++id) {
    const profile::Node& node = trace.tree[id];
    text += fmt::format("{} {} {} {} {} {} {} {} {} {} {}\n", node.parent, node.call_site,
                        node.function, node.inlined, node.calls, node.warp_calls,
                        node.shared_warp_calls, node.thread_ns, node.active_ns, node.warp_ns,
                        node.probe_ns);
  }
  for (const profile::TracedLaunch& launch : trace.launches)
    text += fmt::format("{} {} {}\n", launch.duration_ns(), launch.records, launch.complete);
  for (const auto& [id, kernel] : trace.kernels) {
    text += fmt::format("{} {} {}\n", kernel.lane_time.path_wait_ns, kernel.mean_idle_ns,
                        kernel.balance.compacted_ns());
  }
  return text;
}

void expect_one_result(const profile::Profile& profile) {
  const std::string in_order = described(profile::replay(profile, nullptr, 1));
  for (const unsigned threads : {2, 5, 16})
    EXPECT_EQ(described(profile::replay(profile, nullptr, threads)), in_order) << threads;
}

TEST(Replay, GivesTheSameOnAnyNumberOfThreads) {
  for (const char* name : {"transport.wgp", "transport-inlined.wgp", "transport-balanced.wgp"})
    expect_one_result(
        profile::open_profile(std::filesystem::path(EXAMPLE_RECORDING).replace_filename(name)));
  // These have deep recursion, and all but the first a chunk that is missing, wrong or the last.
  for (uint32_t seed = 0; seed < 4; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Model model;
    ProfileBuilder builder;
    builder.context.probe_cost_ns = {kProbeCostNs};
    builder.events_in_run = 40;
    builder.buffers = 5;
    for (int warp = 0; warp < 8; ++warp) builder.launch_warp(RandomWarp(random, 20, model).run());
    std::vector<Chunk> chunks = builder.chunks();
    const auto middle = chunks.begin() + std::ssize(chunks) / 2;
    if (seed == 1) chunks.erase(middle);
    if (seed == 2) middle->payload.resize(middle->payload.size() / 2);
    if (seed == 3) chunks.erase(middle, chunks.end());
    const ScratchFolder folder;
    write_chunks(folder / "1.wgc", chunks);
    write_chunks(folder / "2.wgc", builder.chunks());
    expect_one_result(profile::open_profile(folder.path()));
  }
}

TEST(Replay, KeepsEachFunctionsTotalsWhenItFoldsRecursion) {
  int folded = 0;
  for (uint32_t seed = 1; seed <= 4; ++seed) {
    SCOPED_TRACE(seed);
    Model model;
    const analysis::Report report = report_of_random_warps(seed, 24, model);
    expect_same_functions(report, model);
    folded += report.trace().tree.folded_recursion() ? 1 : 0;
  }
  EXPECT_GT(folded, 0);
}

}  // namespace
}  // namespace warpglass::test
