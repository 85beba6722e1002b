#include "view/page/static_page.h"

#include <zlib.h>

#include <set>

#include "analysis/wording.h"
#include "base/error.h"
#include "view/page/assets.h"
#include "view/page/what_if.h"
#include "view/threads/spans.h"
#include "view/timeline/slice.h"

// The data is a zlib stream in base 64. In it are the first view; the document; the timeline; a
// list of what-if tables, each after its id; and for each launch, its description and its warps.
// Each of these stands after its length.
namespace warpglass::view {
namespace {

constexpr std::string_view kDataMark = "@DATA@";
// As many as a browser draws in a few tenths of a second.
constexpr uint64_t kMaxSpans = 1'500'000;
constexpr uint64_t kMaxPageThreads = 1'000'000;
constexpr size_t kMaxThreadBytes = size_t{16} << 20;
constexpr size_t kMaxLaunches = 32;
constexpr size_t kMaxWhatIfs = 16;
constexpr size_t kMaxWhatIfBytes = size_t{1} << 20;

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

// Those of the kernels that take the most time, which come first.
void append_what_ifs(Bytes& out, const analysis::Report* report) {
  Bytes list;
  size_t count = 0;
  for (; report != nullptr && count < std::min(report->diagnoses().size(), kMaxWhatIfs); ++count) {
    const std::string tables = what_if_tables(*report, report->diagnoses()[count]);
    if (list.size() + tables.size() > kMaxWhatIfBytes) break;
    append_varint(list, report->diagnoses()[count].configuration->id);
    append_blob(list, view_of(tables));
  }
  append_varint(out, count);
  append_bytes(out, list);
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
                            std::string_view first_view) {
  const size_t kernels = put_kernels_first(launches);
  StaticPage page{std::string(page_html())};
  Bytes threads;
  uint64_t spans_left = kMaxSpans;
  size_t included = 0;
  size_t merged = 0;
  for (size_t at = 0; at < std::min(launches.size(), kMaxLaunches); ++at) {
    const ViewableLaunch& launch = *launches[at];
    const auto firsts_left = std::span(launches).first(std::min(kernels, kMaxLaunches));
    const uint64_t max_spans =
        at < kernels ? fair_share(spans_left, firsts_left.subspan(at)) : spans_left;
    const bool whole = launch.records <= max_spans;
    if (launch.threads > kMaxPageThreads ||
        (!whole && (at >= kernels || max_spans < launch.threads / 4)))
      continue;
    const size_t before = threads.size();
    const uint64_t spans = append_launch(threads, viewer.open(launch), max_spans);
    if (threads.size() > kMaxThreadBytes) {
      threads.resize(before);
      continue;
    }
    spans_left -= std::min(spans, spans_left);
    ++included;
    if (!whole) ++merged;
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
  append_what_ifs(data, viewer.report());
  append_bytes(data, threads);
  page.html.replace(page.html.find(kDataMark), kDataMark.size(), base64(deflated(data)));
  return page;
}

}  // namespace warpglass::view
