#include "view/viewer.h"

#include "analysis/wording.h"
#include "base/error.h"
#include "view/timeline/shown_timeline.h"

namespace warpglass::view {
namespace {

// Fewer are replayed in about a tenth of a second.
constexpr uint64_t kRecordsWorthKeeping = 1'000'000;

std::vector<std::filesystem::path> files_of(const ViewerInput& input) {
  std::vector<std::filesystem::path> files(input.rule_folders.begin(), input.rule_folders.end());
  files.emplace_back(input.profile);
  if (!input.baseline.empty()) files.emplace_back(input.baseline);
  return files;
}

bool is_worth_keeping(const analysis::Report& report) {
  uint64_t records = 0;
  for (const profile::TracedLaunch& launch : report.trace().launches) records += launch.records;
  return records >= kRecordsWorthKeeping && report.diagnoses().empty();
}

}  // namespace

Viewer::Viewer(const ViewerInput& input)
    : input_(input),
      cache_(files_of(input), input.ranks.text),
      report_(input.profile, input.rule_folders, {.ranks = input.ranks}),
      timeline_(shown_timeline(report_)) {
  const MappedBytes entry = cache_.get("summary", [&](const ByteSink& sink) {
    sink(encode(summarize(report_, baseline())));
    return is_worth_keeping(report_);
  });
  summary_ = decode_summary(entry.bytes);
}

const analysis::Report* Viewer::baseline() {
  if (!baseline_ && !input_.baseline.empty())
    baseline_.emplace(input_.baseline, input_.rule_folders,
                      profile::LaunchChoice{.ranks = input_.ranks});
  return baseline_ ? &*baseline_ : nullptr;
}

const analysis::Comparison& Viewer::comparison() {
  if (comparison_) return *comparison_;
  const analysis::Report* const old = baseline();
  return comparison_.emplace(old != nullptr ? analysis::compare(*old, report_)
                                            : analysis::Comparison());
}

Viewer& Viewer::open_rank(uint32_t rank) {
  const profile::RankChoice choice{std::to_string(rank), {rank, rank}};
  if (!input_.ranks.has(rank)) fail("rank {} is not among those of --rank", rank);
  if (!open_rank_ || open_rank_->input_.ranks.text != choice.text) {
    open_rank_.reset();
    open_rank_ =
        std::make_unique<Viewer>(ViewerInput{input_.profile, input_.rule_folders, "", choice});
  }
  return *open_rank_;
}

LaunchView& Viewer::open(const ViewableLaunch& launch) {
  const auto known =
      std::ranges::find_if(open_, [&](const LaunchView& view) { return &view.launch == &launch; });
  if (known != open_.end()) {
    open_.splice(open_.begin(), open_, known);
    return open_.front();
  }
  if (launch.threads > LaunchIndex::kMaxThreads) {
    fail(
        "this launch has {} threads, and the thread view holds {}.\n  Record it with "
        "--sample-blocks.",
        analysis::count_text(launch.threads), analysis::count_text(LaunchIndex::kMaxThreads));
  }
  if (open_.size() == kMaxOpenLaunches) open_.pop_back();
  std::vector<IndexedNode>& nodes = nodes_by_launch_[&launch];
  MappedBytes index = cache_.get(launch.key(), [&](const ByteSink& sink) {
    return write_launch_index(report_.profile, launch.extent, sink, nodes) >= kRecordsWorthKeeping;
  });
  LaunchView& view = open_.emplace_front(report_, summary_, launch, std::move(index));
  nodes.assign(view.index.nodes().begin(), view.index.nodes().end());
  return view;
}

LaunchView& Viewer::open(std::string_view key) {
  for (const LaunchView& view : open_) {
    if (view.launch.key() == key) return open(view.launch);
  }
  const auto found = std::ranges::find(summary_.launches, key, &ViewableLaunch::key);
  if (found == summary_.launches.end())
    fail("the profile has no threads of launch {}", analysis::printable(key));
  return open(*found);
}

}  // namespace warpglass::view
