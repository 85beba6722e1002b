#include "collect/probes/figure_layout.h"

#include <algorithm>
#include <bit>

namespace warpglass::collect {
namespace {

constexpr size_t kLineWords = 16;
constexpr size_t kSmRows = 512;
// Atomics on one word take turns, so each SM should have a copy; but each launch fetches them all.
constexpr size_t kWordsForCopies = size_t{1} << 17;
constexpr size_t kMostCopies = 128;

}  // namespace

size_t FigureRegion::row_words() const {
  if (figure->kind == FigureKind::kRecords) return figure->size + 1;
  return figure->size;
}

size_t FigureRegion::words() const {
  return (figure->kind == FigureKind::kRecords ? 1 : 0) + size_t{rows} * copies * row_words();
}

size_t FigureRegion::cleared_words() const {
  return figure->kind == FigureKind::kRecords ? 1 : words();
}

uint64_t FigureRegion::add_to(std::span<const uint64_t> fetched, std::vector<uint64_t>& totals,
                              uint64_t& lost) const {
  const bool is_span = figure->kind == FigureKind::kSpan;
  std::vector<uint64_t> values(fetched.begin(),
                               fetched.begin() + static_cast<ptrdiff_t>(fetched.size() / copies));
  for (size_t i = values.size(); i < fetched.size(); i += values.size()) {
    for (size_t word = 0; word < values.size(); ++word) {
      if (is_span) values[word] = std::max(values[word], fetched[i + word]);
      if (!is_span) figure->merge(values[word], fetched[i + word]);
    }
  }
  if (figure->kind == FigureKind::kRecords) {
    lost += values[0] - std::min<uint64_t>(values[0], rows);
    values[0] = std::min<uint64_t>(values[0], rows);
  } else if (!figure->is_by_site()) {
    const auto beyond = values.end() - static_cast<ptrdiff_t>(row_words());
    lost += std::any_of(beyond, values.end(), [](uint64_t word) { return word != 0; }) ? 1 : 0;
    values.erase(beyond, values.end());
  }
  // A span's words are the complement of its smallest value, and its largest.
  for (size_t row = 0; is_span && row < values.size() / 2; ++row) {
    const uint64_t smallest = ~values[2 * row];
    values[row] = values[2 * row + 1] - std::min(smallest, values[2 * row + 1]);
  }
  if (is_span) values.resize(values.size() / 2);
  totals.resize(std::max(totals.size(), values.size()));
  uint64_t total = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    figure->merge(totals[i], values[i]);
    figure->merge(total, values[i]);
  }
  return total;
}

std::vector<FigureRegion> lay_out_figures(std::span<const format::ProbedFile> files,
                                          LaunchSize size, size_t record_bytes, size_t start) {
  std::vector<FigureRegion> regions;
  for (const format::ProbedFile& file : files) {
    for (const Figure& figure : file.figures) {
      FigureRegion region{&figure, start};
      size_t rows = kSmRows;
      if (figure.kind == FigureKind::kRecords) {
        rows = std::min<size_t>(record_bytes / sizeof(uint64_t) / region.row_words(), UINT32_MAX);
      } else if (figure.is_by_site()) {
        rows = round_up(file.sites.spans.size() + 1, kLineWords);
        region.copies = static_cast<uint32_t>(std::bit_floor(
            std::clamp<size_t>(kWordsForCopies / rows / region.row_words(), 1, kMostCopies)));
      } else if (figure.rows != FigureRows::kSm) {
        rows = 1 + std::min(figure.rows == FigureRows::kWarp ? size.warps : size.blocks,
                            kMostFigureWords / figure.buckets());
      }
      region.rows = static_cast<uint32_t>(rows);
      regions.push_back(region);
      start = round_up(start + region.words(), kLineWords);
    }
  }
  return regions;
}

}  // namespace warpglass::collect
