#include "view/threads/spans.h"

#include <algorithm>

namespace warpglass::view {
namespace {

struct Span {
  uint64_t start_ns;
  uint64_t end_ns;
  NodeId node;
  LaneMask lanes;
  uint64_t running_ns = 0;
  bool late = false;
};

struct Spans {
  uint64_t first_ns = 0;
  uint64_t last_ns = 0;
  uint64_t grain_ns = 0;
  std::vector<Span> list;
};

Spans exact_spans(const WarpData& data, std::span<const Run> runs, LaneMask lanes) {
  Spans spans{.last_ns = data.warp.clock_ns};
  for (const Run& run : runs) {
    if ((run.lanes & lanes) == 0) continue;
    data.for_each_step(run, [&](NodeId node, uint64_t from_ns, uint64_t to_ns) {
      spans.list.push_back({from_ns, to_ns, node, run.lanes & lanes});
    });
  }
  return spans;
}

// What lanes ran after they had finished is kept apart, so that the three totals stay exact.
Spans summed_spans(const WarpData& data, uint64_t stretches) {
  struct Sums {
    LaneMask lanes = 0;
    std::vector<uint64_t> running_ns;  // by node
  };
  const uint64_t clock_ns = data.warp.clock_ns;
  Spans spans{0, clock_ns, clock_ns / stretches + 1};
  std::vector<std::array<Sums, 2>> sums(stretches);
  for (const Run& run : data.runs) {
    LaneMask late = 0;
    profile::for_each_lane(run.lanes, [&](uint32_t lane) {
      late |= LaneMask{run.start_ns >= data.finish_ns(lane)} << lane;
    });
    const std::array<LaneMask, 2> lanes{run.lanes & ~late, late};
    size_t stretch = run.start_ns / spans.grain_ns;
    data.for_each_step(run, [&](NodeId node, uint64_t from_ns, uint64_t to_ns) {
      while (from_ns < to_ns) {
        if (from_ns >= (stretch + 1) * spans.grain_ns) ++stretch;
        const uint64_t until_ns = std::min(to_ns, (stretch + 1) * spans.grain_ns);
        for (size_t kind = 0; kind < lanes.size(); ++kind) {
          if (lanes[kind] == 0) continue;
          Sums& sum = sums[stretch][kind];
          sum.lanes |= lanes[kind];
          if (sum.running_ns.size() <= node) sum.running_ns.resize(node + 1);
          sum.running_ns[node] += (until_ns - from_ns) * profile::count_lanes(lanes[kind]);
        }
        from_ns = until_ns;
      }
    });
  }
  for (uint64_t stretch = 0; stretch < stretches; ++stretch) {
    const uint64_t start_ns = stretch * spans.grain_ns;
    for (size_t kind = 0; kind < 2; ++kind) {
      const Sums& sum = sums[stretch][kind];
      for (NodeId node = 0; node < sum.running_ns.size(); ++node) {
        if (sum.running_ns[node] == 0) continue;
        spans.list.push_back({start_ns, std::min(start_ns + spans.grain_ns, clock_ns), node,
                              sum.lanes, sum.running_ns[node], kind == 1});
      }
    }
  }
  return spans;
}

void append_spans(Bytes& out, const WarpData& data, const Spans& spans) {
  const IndexedWarp& warp = data.warp;
  append_varints(out, {warp.block, warp.warp, warp.sm, warp.launched, warp.start_ns,
                       warp.elapsed_ns, warp.clock_ns});
  profile::for_each_lane(warp.launched, [&](uint32_t lane) {
    append_varint(out, warp.clock_ns - data.finish_ns(lane));
  });
  append_varints(out, {spans.first_ns, spans.last_ns, spans.grain_ns, spans.list.size()});
  Span last{};
  for (const Span& span : spans.list) {
    append_varints(out, {span.start_ns - last.start_ns, span.end_ns - span.start_ns, span.node,
                         span.lanes ^ last.lanes});
    if (spans.grain_ns != 0) append_varint(out, span.running_ns * 2 + (span.late ? 1 : 0));
    last = span;
  }
}

}  // namespace

void append_thread(Bytes& out, const LaunchIndex& index, ThreadCode thread, uint64_t clock_ns) {
  const WarpData data = index.data(thread / profile::kWarpSize);
  const LaneMask lane = LaneMask{1} << thread % profile::kWarpSize;
  const auto steps_in = [&](const Run& run) {
    return (run.lanes & lane) != 0 ? data.steps_of(run).size() : 0;
  };
  const Run* const begin = data.runs.data();
  const Run* const end = begin + data.runs.size();
  const Run* first = data.run_at(clock_ns);
  const Run* last = first;
  for (uint64_t steps = 0; steps < kMaxThreadSpans && (first != begin || last != end);) {
    if (first != begin) steps += steps_in(*--first);
    if (last != end) steps += steps_in(*last++);
  }
  Spans spans = exact_spans(data, {first, last}, lane);
  if (first != begin) spans.first_ns = first->start_ns;
  if (last != end) spans.last_ns = last->start_ns;
  append_spans(out, data, spans);
}

uint64_t append_warp(Bytes& out, const WarpData& data, uint64_t max_spans) {
  Spans spans;
  if (data.warp.steps <= max_spans) {
    spans = exact_spans(data, data.runs, data.warp.launched);
  } else {
    // A stretch seldom has every node that the whole has, so a first try shows how many fit.
    constexpr uint64_t kMaxStretches = 4096;
    for (uint64_t stretches = std::clamp<uint64_t>(max_spans / 8, 1, kMaxStretches);;) {
      spans = summed_spans(data, stretches);
      if (spans.list.size() <= max_spans || stretches == 1) break;
      stretches = std::max<uint64_t>(stretches * max_spans / spans.list.size() * 9 / 10, 1);
    }
  }
  append_spans(out, data, spans);
  return spans.list.size();
}

}  // namespace warpglass::view
