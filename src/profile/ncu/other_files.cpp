#include "profile/ncu/other_files.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "profile/ncu/csv_records.h"

namespace warpglass::profile {
namespace {

constexpr std::string_view kOfNvprof =
    "it is nvprof's output, whose metrics are not Nsight Compute's.\n  Record the program with "
    "`warpglass record`, or with `ncu --set full`";
constexpr std::string_view kOfNsys =
    "it is Nsight Systems' output, which has no counters of kernels.\n  For a timeline, record the "
    "program with `warpglass record`";
constexpr std::string_view kSourcePage =
    "it is Nsight Compute's source page, which has lines and instructions but no launches.\n  "
    "Export the report again with `--page raw`";
constexpr std::string_view kSessionPage =
    "it is Nsight Compute's session page, which has settings but no launches.\n  Export the report "
    "again with `--page raw`";
constexpr std::string_view kNoKernel =
    "Nsight Compute profiled no kernel in this run.\n  Check its filters, and that the program "
    "launches one";

using Sign = std::pair<std::string_view, std::string_view>;

constexpr auto kFileStarts = std::to_array<Sign>({
    {std::string_view("NVR\0", 4),
     "it is a binary report of Nsight Compute's.\n  Try `ncu --import FILE --page raw --csv | "
     "warpglass report -`"},
    {"SQLite format 3",
     "it is an SQLite database, as nvprof and Nsight Systems write.\n  Record the program with "
     "`warpglass record`, or with `ncu --set full`"},
    {"NVIDIA Tegra Profiler Report", kOfNsys},
});

// How lines start, in lower case, with one space for each run of quotes, separators and spaces.
constexpr auto kLineStarts = std::to_array<Sign>({
    {"type time(%) time calls", kOfNvprof},
    {"time(%) time calls", kOfNvprof},
    {"start duration grid ", kOfNvprof},
    {"device kernel invocations", kOfNvprof},
    {"device context stream kernel", kOfNvprof},
    {"invocations metric name metric description", kOfNvprof},
    {"time (%) total time (ns)", kOfNsys},
    {"start (ns) duration (ns)", kOfNsys},
    {"address source", kSourcePage},
    {"line no source", kSourcePage},
    {"# address source", kSourcePage},
    {"launch attribute value", kSessionPage},
    {"==warning== no kernels were profiled", kNoKernel},
});

std::string plain_start(std::string_view line) {
  constexpr size_t kLongestStart = 1000;
  std::string plain;
  for (const char c : lower_case(line.substr(0, kLongestStart))) {
    if (std::string_view(" \t\",;|").find(c) == std::string_view::npos) {
      plain += c;
    } else if (!plain.empty() && plain.back() != ' ') {
      plain += ' ';
    }
  }
  return plain;
}

}  // namespace

std::string ncu_errors_in(std::string_view text) {
  constexpr std::string_view kMark = "==ERROR== ";
  constexpr size_t kMostErrors = 2;
  constexpr size_t kLongestError = 300;
  std::vector<std::string> errors;
  for (size_t at = 0; errors.size() < kMostErrors && (at = text.find(kMark, at)) != text.npos;) {
    at += kMark.size();
    std::string error(without_blanks(CsvCursor(text.substr(at, kLongestError)).line()));
    std::ranges::replace_if(
        error, [](char c) { return c < ' ' || c > '~'; }, '?');
    if (error.ends_with('.')) error.pop_back();
    errors.push_back('"' + error + '"');
  }
  return fmt::to_string(fmt::join(errors, " and "));
}

std::string describe_other_file(std::string_view text) {
  if (text.find_first_not_of(" \t\r\n") == text.npos) return "it is empty";
  for (const auto& [start, kind] : kFileStarts) {
    if (text.starts_with(start)) return std::string(kind);
  }
  if (const std::string errors = ncu_errors_in(text); !errors.empty()) {
    return "it is the log of a run of Nsight Compute that failed, and it holds no results.\n  "
           "It says " +
           errors;
  }
  for (CsvCursor cursor(text); !cursor.at_end(); cursor.skip_line()) {
    const std::string plain = plain_start(cursor.line());
    if (plain.find("== nvprof is profiling") != plain.npos) return std::string(kOfNvprof);
    for (const auto& [start, kind] : kLineStarts) {
      if (plain.starts_with(start)) return std::string(kind);
    }
  }
  if (text.find("==PROF== ") == text.npos) return "";
  return "it has Nsight Compute's messages, but none of its results.\n  If ncu was given `-o "
         "FILE`, try `ncu --import FILE.ncu-rep --page raw --csv | warpglass report -`";
}

}  // namespace warpglass::profile
