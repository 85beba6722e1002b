#include "output/text/text_probes.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/kernel_labels.h"
#include "analysis/probes/probe_report.h"
#include "analysis/wording.h"
#include "output/text/text_layout.h"

namespace warpglass::output {
namespace {

using analysis::count_text;
using analysis::FigureSums;
using analysis::printable;
using analysis::ProbeSums;

constexpr size_t kMostProbedLines = 8;
constexpr size_t kMostProbedKernels = 4;  // for each probe

// The keys with the largest shares of any figure come first.
template <typename Key>
std::vector<Key> largest_first(const std::vector<const FigureSums*>& figures,
                               std::map<Key, analysis::Buckets> FigureSums::*rows) {
  std::map<Key, double> shares;
  for (const FigureSums* figure : figures) {
    for (const auto& [key, buckets] : figure->*rows) {
      shares[key] += analysis::ratio(analysis::bucket_sum(buckets), figure->sum()).value_or(0);
    }
  }
  std::vector<Key> keys;
  keys.reserve(shares.size());
  for (const auto& [key, share] : shares) keys.push_back(key);
  std::ranges::stable_sort(keys, std::greater{}, [&](const Key& key) { return shares.at(key); });
  return keys;
}

void write_probed_lines(const std::vector<const FigureSums*>& figures, Sink& sink) {
  std::vector<std::string> titles{"<line"};
  std::vector<std::string> totals{"all"};
  for (const FigureSums* each : figures) {
    titles.push_back(" " + analysis::shortened(printable(each->figure->name), 24));
    totals.push_back(count_text(each->sum()));
  }
  TextTable table(titles);
  table.add(totals);
  const auto lines = largest_first(figures, &FigureSums::by_line);
  const size_t shown = std::min(lines.size(), kMostProbedLines);
  for (size_t i = 0; i < shown; ++i) {
    std::vector<std::string> row{lines[i].second == 0
                                     ? "(no line)"
                                     : analysis::source_text({lines[i].first, lines[i].second})};
    for (const FigureSums* each : figures) row.push_back(count_text(each->on_line(lines[i])));
    table.add(row);
  }
  table.write(sink);
  write_omission(sink, lines.size() - shown, "more line", "probe_lines");
}

std::string opcodes_text(const FigureSums& sums) {
  std::vector<std::string> parts;
  for (const std::string_view opcode : largest_first({&sums}, &FigureSums::by_opcode)) {
    if (parts.size() == kMostProbedLines) break;
    const auto share = analysis::ratio(analysis::bucket_sum(sums.by_opcode.at(opcode)), sums.sum());
    parts.push_back(
        fmt::format("{} {}", printable(opcode), analysis::percent_text(share.value_or(0))));
  }
  return fmt::format("by opcode, {}", fmt::join(parts, ", "));
}

std::string buckets_text(const FigureSums& sums) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < sums.total.size(); ++i) {
    if (sums.total[i] != 0) parts.push_back(fmt::format("[{}] {}", i, count_text(sums.total[i])));
  }
  return parts.empty() ? "none" : fmt::to_string(fmt::join(parts, "  "));
}

std::string units_text(const FigureSums& sums) {
  const auto& values = sums.rows->values;
  if (values.empty()) return "0";
  const auto by_value = [](const auto& a, const auto& b) { return a.second < b.second; };
  const auto [least, most] = std::minmax_element(values.begin(), values.end(), by_value);
  const std::string_view unit =
      sums.figure->rows == FigureRows::kSm ? "SM" : analysis::rows_name(*sums.figure);
  const std::string mean =
      sums.figure->kind == FigureKind::kMaximum
          ? ""
          : fmt::format("{} in all, and a mean of {} ", count_text(sums.sum()),
                        count_text((sums.sum() + values.size() / 2) / values.size()));
  return fmt::format("{}over {}, from {} to {} ({} {})", mean,
                     analysis::counted(values.size(), unit), count_text(least->second),
                     count_text(most->second), unit, most->first);
}

// What the table of lines does not show; "" if there is nothing.
std::string figure_text(const FigureSums& sums, bool is_first) {
  const Figure& figure = *sums.figure;
  if (figure.kind == FigureKind::kRecords) {
    return fmt::format("{} of {}; `warpglass export --format csv --table probe_records` lists them",
                       analysis::counted(sums.sum(), "record"), printable(figure.fields));
  }
  if (figure.kind == FigureKind::kHistogram) return buckets_text(sums);
  if (!figure.is_by_site()) return units_text(sums);
  const bool counts_instructions =
      figure.rows == FigureRows::kInstruction && figure.kind == FigureKind::kCounter;
  return is_first && counts_instructions && sums.sum() != 0 ? opcodes_text(sums) : "";
}

bool counted_nothing(const ProbeSums* sums) {
  return std::ranges::all_of(sums->figures,
                             [](const FigureSums& each) { return each.rows->values.empty(); });
}

void write_probe(const ProbeSums& sums, Sink& sink) {
  const profile::probes::KernelFigures& kernel = *sums.kernel;
  const uint64_t launches = kernel.probed_launches + kernel.detached_launches;
  write_paragraph(sink, fmt::format("{}, {}{}:", analysis::short_name(kernel.name, 64),
                                    launches == kernel.probed_launches
                                        ? ""
                                        : count_text(kernel.probed_launches) + " of ",
                                    analysis::counted(launches, "launch")));
  std::vector<const FigureSums*> by_site;
  for (const FigureSums& each : sums.figures) {
    if (each.figure->is_by_site() && each.figure->kind != FigureKind::kRecords)
      by_site.push_back(&each);
  }
  if (!by_site.empty()) write_probed_lines(by_site, sink);
  for (const FigureSums& each : sums.figures) {
    const std::string text = figure_text(each, &each == sums.figures.data());
    if (!text.empty())
      write_paragraph(sink, fmt::format("{}: {}.", printable(each.figure->name), text));
  }
}

}  // namespace

void write_probes(const analysis::Report& report, Sink& sink) {
  std::map<std::string_view, std::vector<const ProbeSums*>> by_probe;
  for (const ProbeSums& sums : report.part<analysis::ProbeReport>().sums()) {
    by_probe[sums.file->name].push_back(&sums);
  }
  for (auto& [probe, kernels] : by_probe) {
    write_heading(sink, "Probe " + analysis::shortened(printable(probe), 80));
    const auto idle = std::erase_if(kernels, counted_nothing);
    std::ranges::stable_sort(kernels, std::greater{},
                             [](const ProbeSums* sums) { return sums->figures[0].sum(); });
    const size_t shown = std::min(kernels.size(), kMostProbedKernels);
    for (size_t i = 0; i < shown; ++i) {
      if (i > 0) sink.write("\n");
      write_probe(*kernels[i], sink);
    }
    write_omission(sink, kernels.size() - shown, "more kernel", "probe_totals");
    if (idle > 0)
      write_paragraph(sink,
                      fmt::format("It counted nothing in {}.",
                                  analysis::counted(idle, shown > 0 ? "other kernel" : "kernel")));
  }
}

}  // namespace warpglass::output
