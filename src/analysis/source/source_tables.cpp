#include "analysis/source/source_tables.h"

#include <fmt/format.h>

#include "analysis/wording.h"

namespace warpglass::analysis {
namespace {

// A table whose rows go on, after their own columns, with those of a SampleSum.
template <typename VisitPage>
Table sample_table(std::string_view name, std::vector<std::string_view> columns,
                   const SourcePages& all, VisitPage visit_page) {
  static const std::vector<std::string> stall_columns = [] {
    std::vector<std::string> names;
    names.reserve(kSampledStalls.size());
    for (const auto reason : kSampledStalls) names.push_back(fmt::format("stall_{}", reason));
    return names;
  }();
  columns.insert(columns.end(), {"samples", "executed", "thread_executed", "live_registers"});
  columns.insert(columns.end(), stall_columns.begin(), stall_columns.end());
  return {name, std::move(columns), [&all, visit_page](const RowVisitor& visit) {
            for (const SourcePage& page : all.pages) visit_page(page, visit);
          }};
}

template <typename... Own>
void visit_sum(const RowVisitor& visit, const SampleSum& sum, const Own&... own) {
  std::apply(
      [&](auto... stalls) {
        visit({own..., sum.samples, cell_of(sum.executed), cell_of(sum.thread_executed),
               cell_of(sum.live_registers), stalls...});
      },
      sum.stalls);
}

Cell file_cell(const SourcePlace& place) {
  return cell_if(place.source.line != 0, place.source.file);
}
Cell line_cell(const SourcePlace& place) {
  return cell_if(place.source.line != 0, place.source.line);
}

// "helpers.cuh:4 < kernels.cu:14"; empty for code that was not inlined.
std::string inline_chain(const SourcePage& page, const SourceInstruction& instruction) {
  std::string chain;
  for (const uint32_t place : instruction.stack) {
    chain += (chain.empty() ? "" : " < ") + source_text(page.places[place].source);
  }
  return instruction.stack.size() > 1 ? chain : "";
}

// The cause of its commonest stall that has one.
std::optional<uint32_t> awaited_offset(const SourcePage& page,
                                       const SourceInstruction& instruction) {
  std::optional<uint32_t> offset;
  uint64_t most = 0;
  for (const auto& [stall, cause] : instruction.causes) {
    if (instruction.sum.stalls[stall] <= most) continue;
    most = instruction.sum.stalls[stall];
    offset = page.instructions[cause].offset;
  }
  return offset;
}

void visit_instructions(const SourcePage& page, const RowVisitor& visit) {
  for (const SourceInstruction& instruction : page.instructions) {
    if (instruction.sass == "" && instruction.sum.samples == 0) continue;  // padding
    const SourcePlace& place = page.place(instruction);
    const std::string chain = inline_chain(page, instruction);
    visit_sum(visit, instruction.sum, page.kernel, page.places[instruction.function].function,
              instruction.offset, cell_of(instruction.sass), file_cell(place), line_cell(place),
              cell_if(place.inlined, place.function), cell_if(!chain.empty(), chain),
              cell_of(awaited_offset(page, instruction)));
  }
}

void visit_lines(const SourcePage& page, const RowVisitor& visit) {
  for (const auto& [place, self, inclusive] : page.lines) {
    visit_sum(visit, self, page.kernel, file_cell(place), line_cell(place), place.function,
              self.instructions, inclusive);
  }
}

void visit_source_functions(const SourcePage& page, const RowVisitor& visit) {
  for (const auto& [place, self, inclusive] : page.functions) {
    visit_sum(visit, self, page.kernel, place.function, place.inlined, file_cell(place),
              line_cell(place), self.instructions, inclusive);
  }
}

}  // namespace

std::vector<Table> source_tables(const SourcePages& pages) {
  const auto visit_kernel = [](const SourcePage& page, const RowVisitor& visit) {
    visit_sum(visit, page.total, page.kernel, page.launches, page.dropped_samples, page.note);
  };
  const auto visit_files = [&pages](const SourcePage& page, const RowVisitor& visit) {
    for (const auto& [place, self, inclusive] : page.files) {
      const auto note = pages.file_notes.find(place.source.file);
      visit_sum(visit, self, page.kernel, file_cell(place),
                note != pages.file_notes.end() ? note->second : "", self.instructions, inclusive);
    }
  };
  return {
      sample_table("source_kernels", {"kernel", "launches", "dropped_samples", "note"}, pages,
                   visit_kernel),
      sample_table(
          "source_functions",
          {"kernel", "function", "inlined", "file", "line", "instructions", "inclusive_samples"},
          pages, visit_source_functions),
      sample_table("source_files", {"kernel", "file", "note", "instructions", "inclusive_samples"},
                   pages, visit_files)};
}

std::vector<Table> source_detail_tables(const SourcePages& pages) {
  return {sample_table("source_lines",
                       {"kernel", "file", "line", "function", "instructions", "inclusive_samples"},
                       pages, visit_lines),
          sample_table("source_instructions",
                       {"kernel", "function", "offset", "sass", "file", "line", "inlined_function",
                        "inline_chain", "waits_for"},
                       pages, visit_instructions)};
}

}  // namespace warpglass::analysis
