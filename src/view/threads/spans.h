#pragma once

#include "view/threads/row_order.h"

// A warp's steps as the page takes them. viewer/src/threads/warp.ts reads this; all are varints:
//   block, warp, SM, launched lanes, start, elapsed, clock; for each lane, clock less its finish;
//   the first and last time that the spans cover; the grain; the number of spans;
//   for each span: its start less the last one's, its length, its node, its lanes xor the last
//   one's; and, if there is a grain, twice the time that its lanes ran in it, plus 1 if they had
//   finished by then.
namespace warpglass::view {

// One thread's steps: all, or else the kMaxThreadSpans around `clock_ns`.
constexpr uint64_t kMaxThreadSpans = 500'000;
void append_thread(Bytes& out, const LaunchIndex& index, ThreadCode thread, uint64_t clock_ns);

// All of a warp's steps. If they are more than `max_spans`, those of each node are summed over
// stretches of one length, the grain. Gives the number of spans, which is more than `max_spans`
// only if the warp was in more nodes than that.
uint64_t append_warp(Bytes& out, const WarpData& data, uint64_t max_spans);

}  // namespace warpglass::view
