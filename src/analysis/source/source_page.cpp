#include "analysis/source/source_page.h"

#include <algorithm>
#include <memory>
#include <set>

#include "base/error.h"
#include "base/names.h"
#include "profile/source/listings.h"
#include "profile/source/sources.h"

namespace warpglass::analysis {
namespace {

using binary::kInstructionBytes;

constexpr size_t kLinesWithText = 16;

// What all kernels of one cubin share.
struct SampledCode {
  explicit SampledCode(const Bytes& bytes)
      : hash(format::content_hash(bytes)), cubin(bytes), functions(cubin), lines(bytes) {}

  uint64_t hash;
  binary::Cubin cubin;
  binary::FunctionIndex functions;
  binary::LineTable lines;
};

SampleSum sum_of(const profile::SampledInstruction& sampled) {
  SampleSum sum{.executed = sampled.executed, .thread_executed = sampled.thread_executed};
  for (const auto& [reason, samples] : sampled.stalls) {
    sum.stalls[sampled_stall_index(reason)] += samples;
    sum.samples += samples;
  }
  return sum;
}

class PageBuilder {
 public:
  // `code` is nullptr where the profile lacks the kernel's cubin.
  PageBuilder(const SampledCode* code, const profile::Sources& sources)
      : code_(code), sources_(sources) {}

  SourcePage build(const profile::SampledKernel& kernel) {
    page_ = {kernel.kernel, kernel.launches, kernel.dropped_samples};
    std::set<const binary::FunctionRange*> sampled_functions;
    for (const profile::SampledInstruction& sampled : kernel.instructions) {
      const auto function = locate(sampled).first;
      if (function != nullptr) sampled_functions.insert(function);
    }
    for (const binary::FunctionRange* function : sampled_functions) add_function(*function);
    for (const profile::SampledInstruction& sampled : kernel.instructions) {
      const auto [function, offset] = locate(sampled);
      const size_t index = function != nullptr ? index_of(*function, offset) : add_stray(sampled);
      page_.instructions[index].sum.add(sum_of(sampled));
    }
    for (const binary::FunctionRange* function : sampled_functions) find_causes(*function);
    sum_instructions(page_);
    return std::move(page_);
  }

 private:
  [[nodiscard]] std::pair<const binary::FunctionRange*, uint32_t> locate(
      const profile::SampledInstruction& sampled) const {
    if (code_ == nullptr) return {};
    return profile::place_of(sampled, code_->functions);
  }

  [[nodiscard]] size_t index_of(const binary::FunctionRange& function, uint32_t offset) const {
    return first_indexes_.at(&function) + (offset - function.begin) / kInstructionBytes;
  }

  uint32_t place_number(const binary::SourceLine& source, const std::string& symbol, bool inlined) {
    const auto [known, is_new] = place_numbers_.try_emplace(
        {source.file, source.line, symbol, inlined}, page_.places.size());
    if (is_new) {
      page_.places.push_back({source, symbol.empty() ? "(unknown)" : demangle(symbol), inlined});
      const auto saved = sources_.files.find(source.file);
      const bool is_system = saved != sources_.files.end()
                                 ? saved->second.state == format::SourceText::State::kSystem
                                 : profile::is_system_header(source.file);
      of_user_.push_back(!is_system && source.line != 0);
    }
    return known->second;
  }

  std::vector<uint32_t> stack_at(uint32_t section, uint32_t offset, const std::string& symbol) {
    std::vector<uint32_t> stack;
    for (const binary::InlineFrame& frame : code_->lines.inline_stack(section, offset)) {
      const bool inlined = !frame.symbol.empty();
      stack.push_back(place_number(frame.source, inlined ? frame.symbol : symbol, inlined));
    }
    if (stack.empty()) return {place_number({}, symbol, false)};
    const auto own = std::ranges::find_if(stack, [&](uint32_t place) { return of_user_[place]; });
    if (own != stack.end()) stack.erase(stack.begin(), own);
    return stack;
  }

  const binary::StallCauses& section_code(uint32_t section) {
    if (!section_code_ || section != section_) {
      section_code_.emplace(code_->cubin.sm(),
                            code_->cubin.elf().section(section).entries<binary::Instruction>());
      section_ = section;
    }
    return *section_code_;
  }

  void add_function(const binary::FunctionRange& function) {
    first_indexes_[&function] = page_.instructions.size();
    const std::string& symbol = code_->cubin.symbols()[function.symbol].name;
    const auto listing = sources_.listings.find({code_->hash, function.section});
    const uint32_t holder = place_number({}, symbol, false);
    for (uint32_t offset = function.begin; offset < function.end; offset += kInstructionBytes) {
      SourceInstruction instruction{.function = holder,
                                    .offset = offset,
                                    .kind = kind_of(section_code(function.section).at(offset)),
                                    .stack = stack_at(function.section, offset, symbol),
                                    .sum = {.instructions = 1}};
      if (listing != sources_.listings.end()) {
        // With live registers, nvdisasm leaves out the padding at a section's end.
        const size_t index = offset / kInstructionBytes;
        const auto listed =
            index < listing->second.size() ? listing->second[index] : format::ListedInstruction{};
        instruction.sass = listed.sass;
        if (listed.call_line != 0 && !of_user_[instruction.stack.front()])
          instruction.stack = {place_number({listed.call_file, listed.call_line}, symbol, false)};
        if (listed.live_registers != 0) instruction.sum.live_registers = listed.live_registers - 1;
      }
      page_.instructions.push_back(std::move(instruction));
    }
  }

  // For code that the cubin does not hold, such as the driver's.
  size_t add_stray(const profile::SampledInstruction& sampled) {
    const uint32_t place = place_number({}, sampled.symbol, false);
    page_.instructions.push_back({.function = place,
                                  .offset = sampled.offset,
                                  .stack = {place},
                                  .sum = {.instructions = 1}});
    return page_.instructions.size() - 1;
  }

  void find_causes(const binary::FunctionRange& function) {
    for (uint32_t offset = function.begin; offset < function.end; offset += kInstructionBytes) {
      SourceInstruction& instruction = page_.instructions[index_of(function, offset)];
      for (size_t stall = 0; stall < kSampledStalls.size(); ++stall) {
        if (instruction.sum.stalls[stall] == 0) continue;
        const uint32_t cause = section_code(function.section).cause(offset, kSampledStalls[stall]);
        const auto* const holder = code_->functions.holding(function.section, cause);
        if (cause == offset || !first_indexes_.contains(holder)) continue;
        instruction.causes[stall] = index_of(*holder, cause);
      }
    }
  }

  const SampledCode* code_;
  const profile::Sources& sources_;
  SourcePage page_;
  std::map<std::tuple<std::string, uint32_t, std::string, bool>, uint32_t> place_numbers_;
  std::vector<bool> of_user_;  // by place
  std::map<const binary::FunctionRange*, size_t> first_indexes_;
  uint32_t section_ = 0;
  std::optional<binary::StallCauses> section_code_;
};

std::string missing_from(const SourcePage& page, bool has_code, const std::string& sass_problem) {
  if (page.instructions.empty()) return "No sample fell into this kernel: it ran too briefly.";
  if (!has_code) return "The profile lacks this kernel's code, so there are no lines and no SASS.";
  std::string note;
  if (std::ranges::all_of(page.lines, [](const auto& at) { return at.place.source.line == 0; })) {
    note = is_library_kernel(page.kernel) ? "The library has no source lines."
                                          : "There are no source lines: compile with -lineinfo.";
  }
  const auto has_sass = [](const SourceInstruction& each) { return each.sass.has_value(); };
  if (!sass_problem.empty() && std::ranges::none_of(page.instructions, has_sass)) {
    note += fmt::format("{}SASS text and live registers are missing: {}.", note.empty() ? "" : " ",
                        sass_problem);
  }
  return note;
}

std::string_view line_of_text(std::string_view text, uint32_t line) {
  for (; line > 1; --line) {
    const size_t end = text.find('\n');
    if (end == std::string_view::npos) return {};
    text.remove_prefix(end + 1);
  }
  return text.substr(0, text.find_first_of("\r\n"));
}

void add_texts(const SourcePage& page, const profile::Sources& sources, SourcePages& all) {
  for (const SourceTotal& file : page.files) {
    const std::string& path = file.place.source.file;
    if (!path.empty()) all.file_notes[path] = profile::source_caveat(sources, path);
  }
  for (size_t i = 0; i < std::min(page.lines.size(), kLinesWithText); ++i) {
    const auto& [path, line] = page.lines[i].place.source;
    const auto saved = sources.files.find(path);
    if (saved != sources.files.end())
      all.line_texts[{path, line}] = line_of_text(saved->second.text, line);
  }
}

}  // namespace

SourcePages source_pages(const profile::Profile& profile) {
  SourcePages all;
  const std::vector<profile::SampledKernel>& kernels = profile.measurements.sampled;
  if (kernels.empty()) return all;
  profile::Sources sources = profile::load_sources(profile.path);
  const std::string sass_problem = profile::add_listings(kernels, sources, sources);
  std::map<const Bytes*, std::unique_ptr<SampledCode>> cubins{};
  for (const profile::SampledKernel& kernel : kernels) {
    const auto [code, is_new] = cubins.try_emplace(kernel.cubin.get());
    try {
      if (is_new && kernel.cubin) code->second = std::make_unique<SampledCode>(*kernel.cubin);
    } catch (const Error&) {
      // The samples still count by function, and the page's note says that its code is lacking.
    }
    SourcePage& page =
        all.pages.emplace_back(PageBuilder(code->second.get(), sources).build(kernel));
    page.note = missing_from(page, code->second != nullptr, sass_problem);
    add_texts(page, sources, all);
  }
  std::ranges::stable_sort(all.pages, std::greater(),
                           [](const SourcePage& page) { return page.total.samples; });
  return all;
}

const SourcePage* find_page(const SourcePages& pages, std::string_view kernel) {
  const auto found = std::ranges::find(pages.pages, kernel, &SourcePage::kernel);
  return found == pages.pages.end() ? nullptr : &*found;
}

}  // namespace warpglass::analysis
