#include "view/page/static_page.h"

#include <zlib.h>

#include <set>

#include "analysis/wording.h"
#include "base/error.h"
#include "view/page/assets.h"
#include "view/page/saved_answers.h"
#include "view/threads/spans.h"
#include "view/timeline/slice.h"

// The data is a zlib stream in base 64. In it are the first view; the document; the timeline; the
// saved answers; and for each launch, its description and its warps. Each of these stands after its
// length. A launch without warps goes on with an order, a depth and one picture.
namespace warpglass::view {
namespace {

constexpr std::string_view kDataMark = "@DATA@";
// As many as a browser draws in a few tenths of a second.
constexpr uint64_t kMaxSpans = 1'500'000;
constexpr uint64_t kMaxPageThreads = 1'000'000;
constexpr size_t kMaxThreadBytes = size_t{16} << 20;
constexpr size_t kMaxLaunches = 32;
constexpr uint32_t kStillWidth = 800, kStillHeight = 400;
constexpr size_t kMaxStillBytes = size_t{4} << 20;

std::string base64(ByteView bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const size_t count = std::min<size_t>(3, bytes.size() - at);
    uint32_t bits = 0;
    for (size_t i = 0; i < count; ++i) bits |= uint32_t{bytes[at + i]} << (16 - 8 * i);
    for (size_t i = 0; i < 4; ++i) text += i <= count ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

Bytes deflated(ByteView raw) {
  uLongf size = compressBound(raw.size());
  Bytes packed(size);
  if (compress(packed.data(), &size, raw.data(), raw.size()) != Z_OK)
    fail("cannot compress the page's data");
  packed.resize(size);
  return packed;
}

// Gives how many are each kernel's first.
size_t put_kernels_first(std::vector<const ViewableLaunch*>& launches) {
  std::set<FunctionId> kernels;
  std::vector<const ViewableLaunch*> firsts;
  std::vector<const ViewableLaunch*> others;
  for (const ViewableLaunch* launch : launches) {
    (kernels.insert(launch->kernel).second ? firsts : others).push_back(launch);
  }
  launches = firsts;
  launches.insert(launches.end(), others.begin(), others.end());
  return firsts.size();
}

// The first launch's part of `spans`: what is left once each other has an equal share, or all it
// needs.
uint64_t fair_share(uint64_t spans, std::span<const ViewableLaunch* const> launches) {
  const uint64_t equal = spans / launches.size();
  for (const ViewableLaunch* other : launches.subspan(1)) spans -= std::min(other->records, equal);
  return spans;
}

// Each warp gets its share of `max_spans`. Gives the number of spans.
uint64_t append_launch(Bytes& out, const LaunchView& view, uint64_t max_spans) {
  const double share = static_cast<double>(max_spans) / static_cast<double>(view.launch.records);
  Bytes warps;
  uint64_t spans = 0;
  for (uint32_t place = 0; place < view.index.warps().size(); ++place) {
    const WarpData data = view.index.data(place);
    spans += append_warp(warps, data, static_cast<uint64_t>(data.warp.steps * share));
  }
  append_blob(out, view_of(view.description()));
  append_blob(out, warps);
  return spans;
}

void append_still(Bytes& out, LaunchView& view, const ThreadLook& look) {
  const uint32_t depth = look.depth_in(view.index.nodes());
  const Window window = view.whole(look.order);
  const Picture picture =
      draw_picture(view.index, window, node_slots_at_depth(view.index.nodes(), depth, view.slots),
                   kStillWidth, kStillHeight);
  append_blob(out, view_of(view.description()));
  append_blob(out, {});
  append_blob(out, view_of(kOrderNames[static_cast<size_t>(look.order)]));
  append_varint(out, depth);
  append_bytes(out, encode_picture(view.index, window, picture));
}

// Of kernels whose threads have no room. Gives how many have a picture.
size_t append_stills(Bytes& out, Viewer& viewer, const std::vector<const ViewableLaunch*>& launches,
                     const ThreadLook& look) {
  const size_t before = out.size();
  size_t count = 0;
  for (const ViewableLaunch* launch : launches) {
    if (out.size() - before > kMaxStillBytes) break;
    if (launch->threads > LaunchIndex::kMaxThreads) continue;
    append_still(out, viewer.open(*launch), look);
    ++count;
  }
  return count;
}

void append_timeline(Bytes& out, const TrackList& list, std::vector<std::string>& caveats) {
  const SavedTimeline saved = save_timeline(list);
  append_blob(out, view_of(saved.tables));
  if (saved.merged_ns != 0) {
    caveats.push_back(fmt::format(
        "To fit, the page's timeline merges events within {}. The server shows each event.",
        analysis::duration_text(saved.merged_ns)));
  }
  if (saved.tracks < list.tracks().size()) {
    caveats.push_back(fmt::format("The page has room for {} of the timeline's {}.", saved.tracks,
                                  analysis::counted(list.tracks().size(), "track")));
  }
}

}  // namespace

StaticPage make_static_page(Viewer& viewer, std::vector<const ViewableLaunch*> launches,
                            std::string_view first_view, const ThreadLook& look) {
  const size_t kernels = put_kernels_first(launches);
  StaticPage page{std::string(page_html())};
  Bytes threads;
  uint64_t spans_left = kMaxSpans;
  size_t included = 0;
  size_t merged = 0;
  std::vector<const ViewableLaunch*> too_large;  // of each kernel's first
  for (size_t at = 0; at < std::min(launches.size(), kMaxLaunches); ++at) {
    const ViewableLaunch& launch = *launches[at];
    const auto firsts_left = std::span(launches).first(std::min(kernels, kMaxLaunches));
    const uint64_t max_spans =
        at < kernels ? fair_share(spans_left, firsts_left.subspan(at)) : spans_left;
    const bool whole = launch.records <= max_spans;
    if (launch.threads > kMaxPageThreads ||
        (!whole && (at >= kernels || max_spans < launch.threads / 4))) {
      if (at < kernels) too_large.push_back(&launch);
      continue;
    }
    const size_t before = threads.size();
    const uint64_t spans = append_launch(threads, viewer.open(launch), max_spans);
    if (threads.size() > kMaxThreadBytes) {
      threads.resize(before);
      if (at < kernels) too_large.push_back(&launch);
      continue;
    }
    spans_left -= std::min(spans, spans_left);
    ++included;
    if (!whole) ++merged;
  }
  const size_t stills = append_stills(threads, viewer, too_large, look);
  included += stills;
  if (stills != 0) {
    page.caveats.push_back(fmt::format(
        "To fit, the page has only a summed picture of {}; --order and --depth choose its look.\n"
        "  The server shows each thread.",
        analysis::counted(stills, "launch")));
  }
  if (included < launches.size()) {
    page.caveats.push_back(fmt::format(
        "The page has room for the threads of {} of {}; --kernel and --launch choose which.\n"
        "  The server shows them all.",
        included, analysis::counted(launches.size(), "launch")));
  }
  if (merged != 0) {
    page.caveats.push_back(fmt::format(
        "To fit, the page sums the calls of {} over stretches of time. The server shows each call.",
        analysis::counted(merged, "launch")));
  }
  Bytes data;
  append_blob(data, view_of(first_view));
  append_blob(data, view_of(viewer.summary().document));
  append_timeline(data, viewer.timeline(), page.caveats);
  append_saved_answers(data, viewer, launches);
  append_bytes(data, threads);
  page.html.replace(page.html.find(kDataMark), kDataMark.size(), base64(deflated(data)));
  return page;
}

}  // namespace warpglass::view
