#include "output/text/source_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/kernel_labels.h"
#include "analysis/wording.h"
#include "output/text/text_layout.h"

namespace warpglass::output {
namespace {

constexpr size_t kMaxSampledKernels = 5;
constexpr size_t kMaxHotLines = 6;
constexpr uint64_t kFewSamples = 100;

std::string sample_share(uint64_t part, uint64_t whole) {
  return fmt::format("{:.0f}%", 100.0 * static_cast<double>(part) / static_cast<double>(whole));
}

std::string commonest_stall(const analysis::SampleSum& sum) {
  const auto* const most = std::ranges::max_element(sum.stalls);
  return fmt::format("{} {}", kSampledStalls[most - sum.stalls.begin()],
                     sample_share(*most, sum.samples));
}

// The line's text or, without that, its function.
std::string hot_code(const analysis::SourcePages& all, const analysis::SourcePlace& place,
                     size_t width) {
  const auto found = all.line_texts.find({place.source.file, place.source.line});
  std::string text = found != all.line_texts.end() ? found->second : "";
  std::ranges::replace(text, '\t', ' ');
  text.erase(0, text.find_first_not_of(' '));
  return text.empty() ? "in " + analysis::short_name(place.function, width - 3)
                      : analysis::shortened(analysis::printable(text), width);
}

void write_page(const analysis::SourcePages& all, const analysis::SourcePage& page, Sink& sink) {
  const uint64_t samples = page.total.samples;
  std::string summary =
      fmt::format("{}: {} in {}", analysis::short_name(page.kernel),
                  analysis::counted(samples, "sample"), analysis::counted(page.launches, "launch"));
  if (page.dropped_samples != 0) {
    summary += fmt::format(", and {} dropped", analysis::count_text(page.dropped_samples));
  }
  summary += samples < kFewSamples ? ", too few for firm shares. " : ". ";
  write_paragraph(sink, summary + analysis::printable(page.note));

  TextTable table({"samples", "<commonest stall", "<line"});
  size_t shown = 0;
  for (; shown < std::min(page.lines.size(), kMaxHotLines); ++shown) {
    const analysis::SourceTotal& line = page.lines[shown];
    if (line.self.samples <= samples / 100) break;
    table.add({sample_share(line.self.samples, samples), commonest_stall(line.self),
               analysis::source_text(line.place.source)});
  }
  std::vector<std::string> code(shown);
  for (size_t i = 0; i < shown; ++i)
    code[i] = hot_code(all, page.lines[i].place, table.room_left());
  table.add_column("<code", code);
  if (shown != 0) table.write(sink);
}

}  // namespace

void write_hot_lines(const analysis::SourcePages& pages, Sink& sink) {
  size_t sampled = 0;
  for (const analysis::SourcePage& page : pages.pages) {
    if (page.total.samples == 0 || ++sampled > kMaxSampledKernels) continue;
    if (sampled == 1) write_heading(sink, "Hottest lines");
    if (sampled > 1) sink.write("\n");
    write_page(pages, page, sink);
  }
  write_omission(sink, sampled - std::min(sampled, kMaxSampledKernels), "more sampled kernel",
                 "source_lines");
}

}  // namespace warpglass::output
