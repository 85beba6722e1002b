#include "view/page/saved_answers.h"

#include <fmt/format.h>

#include "analysis/timeline/summary.h"
#include "profile/host/host.h"
#include "view/page/details.h"
#include "view/page/what_if.h"

namespace warpglass::view {
namespace {

constexpr size_t kMaxAnswersOfAKind = 16;
constexpr size_t kMaxBytesOfAKind = size_t{1} << 20;

// The answers of one kind. viewer/src/data/embedded.ts words the questions in the same way.
struct SavedAnswers {
  Bytes list;
  size_t count = 0;

  // Gives whether there is room for more.
  bool add(std::string_view question, std::string_view answer) {
    if (list.size() + answer.size() > kMaxBytesOfAKind) return false;
    append_blob(list, view_of(question));
    append_blob(list, view_of(answer));
    return ++count < kMaxAnswersOfAKind;
  }
};

// The kernels that take the most time come first.
SavedAnswers saved_what_ifs(const analysis::Report& report) {
  SavedAnswers answers;
  for (const analysis::Diagnosis& diagnosis : report.diagnoses()) {
    if (!answers.add(fmt::format("what_if {}", diagnosis.configuration->id),
                     what_if_tables(report, diagnosis)))
      break;
  }
  return answers;
}

// Of the first kernels on each side that have no namesake.
SavedAnswers saved_pairs(const analysis::Comparison& comparison) {
  constexpr size_t kMaxOnASide = 4;
  std::vector<size_t> old_rows;
  std::vector<size_t> new_rows;
  for (size_t row = 0; row < comparison.kernels.size(); ++row) {
    const analysis::ComparedKernel& pair = comparison.kernels[row];
    if (pair.before && pair.after && !pair.is_guessed) continue;
    if (pair.before && old_rows.size() < kMaxOnASide) old_rows.push_back(row);
    if (pair.after && new_rows.size() < kMaxOnASide) new_rows.push_back(row);
  }
  SavedAnswers answers;
  for (const size_t old_row : old_rows) {
    for (const size_t new_row : new_rows) {
      if (old_row == new_row) continue;
      answers.add(fmt::format("pair {} {}", old_row, new_row),
                  pair_tables(comparison, old_row, new_row));
    }
  }
  return answers;
}

// Of the longest gaps.
SavedAnswers saved_host_trees(const analysis::Report& report) {
  using analysis::timeline::Gap;
  SavedAnswers answers;
  if (report.profile.part<profile::host::Host>().recordings.empty()) return answers;
  std::vector<Gap> gaps = report.part<analysis::TimelineSummary>().uses.long_gaps;
  std::ranges::stable_sort(gaps, std::greater(), &Gap::duration_ns);
  for (const Gap& gap : gaps) {
    if (!answers.add(fmt::format("host {} {}", gap.start_ns, gap.end_ns),
                     host_tables_within(report.profile, gap.start_ns, gap.end_ns)))
      break;
  }
  return answers;
}

// Of each launch's first block.
SavedAnswers saved_handoffs(const analysis::Report& report,
                            const std::vector<const ViewableLaunch*>& launches) {
  SavedAnswers answers;
  if (!report.profile.code.has_phases()) return answers;
  for (const ViewableLaunch* launch : launches) {
    if (!answers.add(fmt::format("handoffs {} 0", launch->key()),
                     handoff_table(report, *launch, 0)))
      break;
  }
  return answers;
}

}  // namespace

void append_saved_answers(Bytes& out, Viewer& viewer,
                          const std::vector<const ViewableLaunch*>& launches) {
  const std::array kinds{saved_what_ifs(viewer.report()), saved_pairs(viewer.comparison()),
                         saved_host_trees(viewer.report()),
                         saved_handoffs(viewer.report(), launches)};
  size_t count = 0;
  for (const SavedAnswers& answers : kinds) count += answers.count;
  append_varint(out, count);
  for (const SavedAnswers& answers : kinds) append_bytes(out, answers.list);
}

}  // namespace warpglass::view
