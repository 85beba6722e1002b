#include "view/server/api.h"

#include <charconv>

#include "base/error.h"
#include "base/text.h"
#include "view/page/assets.h"
#include "view/page/details.h"
#include "view/page/what_if.h"
#include "view/threads/pick.h"
#include "view/threads/spans.h"
#include "view/timeline/slice.h"

namespace warpglass::view {
namespace {

using profile::kWarpSize;
using view::LaunchView;
using view::Picture;

constexpr const char* kJson = "application/json";
constexpr const char* kBinary = "application/octet-stream";
constexpr double kLatestNs = 1e15;
constexpr double kShortestRangeNs = 1e-4;

Bytes bytes_of(std::string_view text) { return {text.begin(), text.end()}; }

const std::string& text_in(const Query& query, std::string_view name) {
  const auto found = query.find(name);
  if (found == query.end()) fail("the request has no '{}'", name);
  return found->second;
}

template <typename Number>
Number number_in(const Query& query, std::string_view name, Number least, Number most) {
  const std::string& text = text_in(query, name);
  Number number{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || stop != text.data() + text.size() ||
      !(number >= least && number <= most)) {
    fail("the request's '{}' is not a number from {} to {}", name, least, most);
  }
  return number;
}

view::Window window_in(const Query& query, LaunchView& launch) {
  const auto threads = launch.threads(view::order_named(text_in(query, "order")));
  const auto first = number_in<size_t>(query, "first", 0, threads.size() - 1);
  const auto count = number_in<size_t>(query, "count", 1, threads.size() - first);
  const double start_ns = number_in(query, "start", 0.0, kLatestNs);
  const double earliest_end_ns = start_ns * (1 + 1e-15) + kShortestRangeNs;
  return {threads.subspan(first, count), start_ns,
          number_in(query, "end", earliest_end_ns, kLatestNs)};
}

std::vector<view::Slot> node_slots_in(const Query& query, const LaunchView& launch) {
  const auto nodes = launch.index.nodes();
  if (query.contains("focus")) {
    return view::node_slots_in_focus(
        nodes, number_in<size_t>(query, "focus", 0, launch.slots.size() - 1), launch.slots);
  }
  return view::node_slots_at_depth(nodes, number_in(query, "depth", 0U, UINT32_MAX), launch.slots);
}

Bytes picture_answer(const Query& query, LaunchView& launch) {
  const view::Window window = window_in(query, launch);
  const uint32_t width = number_in(query, "width", 1U, Picture::kMaxSide);
  const Picture picture = view::draw_picture(launch.index, window, node_slots_in(query, launch),
                                             view::affordable_width(launch.index, window, width),
                                             number_in(query, "height", 1U, Picture::kMaxSide));
  return encode_picture(launch.index, window, picture);
}

Bytes pick_answer(const Query& query, LaunchView& launch) {
  const auto moment =
      view::pick_moment(launch.index, window_in(query, launch), node_slots_in(query, launch),
                        number_in<uint32_t>(query, "slot", 0, view::kOtherSlot));
  return bytes_of(
      moment ? fmt::format(R"({{"thread":{},"clock":{}}})", moment->thread, moment->clock_ns)
             : "null");
}

Bytes thread_answer(const Query& query, const LaunchView& launch) {
  const size_t last = launch.index.warps().size() * kWarpSize - 1;
  Bytes body;
  view::append_thread(body, launch.index, number_in<size_t>(query, "thread", 0, last),
                      number_in<uint64_t>(query, "clock", 0, UINT64_MAX));
  return body;
}

Bytes row_answer(const Query& query, LaunchView& launch) {
  const auto threads = launch.threads(view::order_named(text_in(query, "order")));
  const auto found = std::ranges::find(threads, number_in(query, "thread", 0U, UINT32_MAX));
  if (found == threads.end()) fail("the launch has no such thread");
  return bytes_of(fmt::to_string(found - threads.begin()));
}

Bytes handoffs_answer(const Query& query, const analysis::Report& report,
                      const LaunchView& launch) {
  return bytes_of(handoff_table(report, launch.launch, number_in(query, "block", 0U, UINT32_MAX)));
}

Bytes what_if_answer(const Query& query, const analysis::Report& report) {
  if (report.diagnoses().empty()) fail("the profile has no counters");
  const auto id = number_in<uint64_t>(query, "id", 0, UINT32_MAX);
  for (const analysis::Diagnosis& diagnosis : report.diagnoses()) {
    if (diagnosis.configuration->id == id) return bytes_of(view::what_if_tables(report, diagnosis));
  }
  fail("the profile has no verdict with id {}", id);
}

Bytes pair_answer(const Query& query, view::Viewer& viewer) {
  return bytes_of(pair_tables(viewer.comparison(), number_in<size_t>(query, "old", 0, UINT32_MAX),
                              number_in<size_t>(query, "new", 0, UINT32_MAX)));
}

Bytes host_answer(const Query& query, const analysis::Report& report) {
  constexpr uint64_t kLatest = profile::timeline::Process::kLatestNs;
  const auto start_ns = number_in<uint64_t>(query, "start", 0, kLatest);
  return bytes_of(
      host_tables_within(report.profile, start_ns, number_in(query, "end", start_ns, kLatest)));
}

Bytes timeline_answer(const Query& query, const view::TrackList& list) {
  constexpr size_t kMaxTracks = 1024;
  const auto start_ns = number_in<uint64_t>(query, "start", 0, UINT64_MAX);
  const auto end_ns = number_in<uint64_t>(query, "end", start_ns, UINT64_MAX);
  const uint32_t width = number_in(query, "width", 1U, Picture::kMaxSide);
  const auto first = number_in<uint32_t>(query, "first", 0, list.tracks().size());
  const auto count =
      number_in<uint32_t>(query, "count", 0, std::min(list.tracks().size() - first, kMaxTracks));
  return bytes_of(view::slice_tables(list, first, count,
                                     {start_ns, end_ns, (end_ns - start_ns) / width},
                                     text_in(query, "search")));
}

Bytes item_answer(const Query& query, const view::TrackList& list) {
  return bytes_of(view::item_tables(list, number_in<uint64_t>(query, "id", 0, UINT64_MAX)));
}

}  // namespace

std::optional<Answer> answer(view::Viewer& viewer, std::string_view name, const Query& query) {
  // A rank's page and its requests have the same names, below "rank/N/".
  if (constexpr std::string_view kRank = "rank/"; name.starts_with(kRank)) {
    const size_t end = name.find('/', kRank.size());
    const auto rank = parse_number<uint32_t>(name.substr(kRank.size(), end - kRank.size()));
    if (end == name.npos || !rank || name.find('/', end + 1) != name.npos) return std::nullopt;
    return answer(viewer.open_rank(*rank), name.substr(end + 1), query);
  }
  const auto launch = [&]() -> LaunchView& { return viewer.open(text_in(query, "launch")); };
  if (name.empty()) return Answer{"text/html; charset=utf-8", bytes_of(view::page_html())};
  if (name == "document") return Answer{kJson, bytes_of(viewer.summary().document)};
  if (name == "launch") return Answer{kJson, bytes_of(launch().description())};
  if (name == "picture") return Answer{kBinary, picture_answer(query, launch())};
  if (name == "pick") return Answer{kJson, pick_answer(query, launch())};
  if (name == "thread") return Answer{kBinary, thread_answer(query, launch())};
  if (name == "row") return Answer{kJson, row_answer(query, launch())};
  if (name == "handoffs") return Answer{kJson, handoffs_answer(query, viewer.report(), launch())};
  if (name == "what_if") return Answer{kJson, what_if_answer(query, viewer.report())};
  if (name == "pair") return Answer{kJson, pair_answer(query, viewer)};
  if (name == "host") return Answer{kJson, host_answer(query, viewer.report())};
  if (name == "timeline") return Answer{kJson, timeline_answer(query, viewer.timeline())};
  if (name == "timeline_item") return Answer{kJson, item_answer(query, viewer.timeline())};
  return std::nullopt;
}

}  // namespace warpglass::view
