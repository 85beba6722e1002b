#include "analysis/advice/advice.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "analysis/tables/recordings.h"
#include "base/files.h"
#include "output/json.h"
#include "output/text/explanation.h"
#include "output/text/text.h"
#include "output/text/text_advice.h"
#include "support/scratch_folder.h"
#include "view/threads/summary.h"

namespace warpglass::test {
namespace {

using analysis::Change;
using analysis::Report;

std::string text_written_by(const std::function<void(output::Sink&)>& write) {
  const ScratchFolder folder;
  output::Sink sink(folder / "out");
  write(sink);
  sink.finish();
  const Bytes bytes = read_file(folder / "out");
  return {bytes.begin(), bytes.end()};
}

std::string without_blanks(std::string text) {
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n'; });
  return text;
}

// Each of the first changes must follow the one before, under its own number if they are numbered.
void expect_listed(const std::string& output, const std::vector<Change>& changes, size_t most,
                   bool numbered) {
  const std::string text = without_blanks(output);
  size_t at = 0;
  for (size_t rank = 0; rank < std::min(most, changes.size()); ++rank) {
    const std::string title = (numbered ? fmt::format("{}.", rank + 1) : "") + changes[rank].name();
    at = text.find(without_blanks(changes[rank].text), text.find(without_blanks(title), at));
    ASSERT_NE(at++, std::string::npos) << title << " is missing or misplaced in\n" << output;
  }
}

void expect_one_ranking(const Report& report) {
  const std::vector<Change>& changes = report.part<analysis::Advice>().changes;
  EXPECT_TRUE(std::ranges::is_sorted(changes, std::greater(), [](const Change& change) {
    return change.saving ? change.saving->ns : -1;
  }));
  expect_listed(text_written_by([&](auto& sink) { output::write_text(report, sink); }), changes, 8,
                true);
  expect_listed(text_written_by([&](auto& sink) {
                  output::write_explanation_screen(
                      report, [](const auto&) { return true; }, "", sink);
                }),
                changes, 5, true);
  expect_listed(text_written_by([&](auto& sink) { output::write_for_editor(report, sink); }),
                changes, SIZE_MAX, false);

  const auto json = nlohmann::json::parse(
      text_written_by([&](auto& sink) { output::write_json(report, sink); }))["advice"];
  const auto page = nlohmann::json::parse(view::summarize(report, nullptr).document);
  const auto& [columns, rows] =
      std::tie(page["tables"]["advice"]["columns"], page["tables"]["advice"]["rows"]);
  const auto text_column = std::find(columns.begin(), columns.end(), "text") - columns.begin();
  ASSERT_EQ(json.size(), changes.size());
  ASSERT_EQ(rows.size(), changes.size());
  for (size_t at = 0; at < changes.size(); ++at) {
    EXPECT_EQ(json[at]["rank"], at + 1);
    EXPECT_EQ(json[at]["text"], changes[at].text);
    EXPECT_EQ(page["texts"][std::stoi(rows[at][text_column].get<std::string>())], changes[at].text);
  }
}

TEST(Advice, IsOneListInEveryOutputOnAllRecordings) {
  size_t with_several = 0;
  for (const std::string& path : all_recordings()) {
    SCOPED_TRACE(path);
    const Report report(in_repository(path));
    expect_one_ranking(report);
    with_several += report.part<analysis::Advice>().changes.size() > 1 ? 1 : 0;
  }
  EXPECT_GE(with_several, 6);
}

TEST(Advice, RanksTheProgramsFindingsAmongTheKernelsChanges) {
  const ScratchFolder profile;
  join_examples({"timeline", "transport", "bottlenecks"}, profile.path());
  const Report report(profile.path());
  expect_one_ranking(report);
  std::vector<std::string> first;
  for (const Change& change : report.part<analysis::Advice>().changes) {
    first.push_back(fmt::format("{} {}", change.kind, change.saving->is_measured));
  }
  EXPECT_THAT(first, testing::Contains("lane_imbalance false"));
  first.resize(6);
  EXPECT_THAT(first,
              testing::ElementsAre("idle_gaps true", "pageable_copies false", "page_faults true",
                                   "launch_bound true", "needless_syncs true", "spills false"));
}

TEST(Advice, HasTheTimeThatTheTimelineShowsAsMeasured) {
  const std::string profile = in_repository("examples/recordings/timeline.wgp");
  const auto json = nlohmann::json::parse(warpglass_says({"report", profile, "--json"}).out);
  EXPECT_EQ(json["advice"][0]["basis"], "measured");
  EXPECT_EQ(json["advice"][0]["saved_ns"], json["tables"]["gpus"][0]["host_idle_ns"]);
  EXPECT_EQ(json["advice"][1]["basis"], "estimated");
  EXPECT_THAT(warpglass_says({"report", profile}).out,
              testing::HasSubstr("1. idle gaps: up to 133 ms less (measured)\n"));
}

TEST(Advice, TellsOneWasteOnce) {
  const Report report(in_repository("examples/recordings/transport.wgp"));
  const std::vector<Change>& changes = report.part<analysis::Advice>().changes;
  ASSERT_THAT(changes, testing::ElementsAre(testing::Field(&Change::kind, "lane_imbalance"),
                                            testing::Field(&Change::kind, "late_wave")));
  EXPECT_THAT(changes[0].text, testing::ContainsRegex("between tasks.*The long case.*balance.cuh"));
}

TEST(Advice, CountsOnlyTheLaunchesThatACureAppliesTo) {
  const Report full(in_repository("examples/recordings/bottlenecks.wgp"));
  const auto& launches = full.profile.measurements.launches;
  const auto named = [&](const std::string& name) {
    return *std::ranges::find_if(launches, [&](const auto& one) {
      return one.kernel.find(name + "(") != std::string::npos;
    });
  };
  // One kernel has a launch with too small a grid, and a longer one with another fault.
  Report report;
  report.rules = rules::load_rules({});
  report.profile.measurements.launches = {named("chains_on_few_sms"), named("chains_spilled")};
  for (auto& launch : report.profile.measurements.launches) launch.kernel = "k";
  const double small_ns =
      report.profile.measurements.launches[0].metrics.find(analysis::kDurationMetric).value();
  const std::vector<Change>& changes = report.part<analysis::Advice>().changes;
  const auto small_grid = std::ranges::find(changes, "small_grid", &Change::kind);
  ASSERT_NE(small_grid, changes.end());
  EXPECT_NEAR(small_grid->saving.value().ns, small_ns - small_ns / small_grid->gain.value(), 1);
}

}  // namespace
}  // namespace warpglass::test
