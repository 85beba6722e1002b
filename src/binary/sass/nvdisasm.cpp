#include "binary/sass/nvdisasm.h"

#include <fmt/ranges.h>
#include <sys/mman.h>
#include <unistd.h>

#include <charconv>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/python_packages.h"
#include "base/text.h"
#include "binary/sass/instruction.h"

namespace warpglass::binary {
namespace {

namespace fs = std::filesystem;
constexpr size_t kNowhere = std::string_view::npos;

// Takes from `text` all up to the next `mark`, and the mark.
std::string_view take_until(std::string_view& text, std::string_view mark) {
  const std::string_view taken = text.substr(0, text.find(mark));
  text.remove_prefix(std::min(text.size(), taken.size() + mark.size()));
  return taken;
}

std::optional<uint32_t> number_in(std::string_view text, int base) {
  uint32_t number = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return result.ec == std::errc() ? std::optional(number) : std::nullopt;
}

// Labels are not kept, so `(.L_x_3) becomes the offset that it stands for.
void replace_label(std::string& sass, const std::map<std::string_view, uint32_t>& labels) {
  const size_t start = sass.find("`(.L");
  const size_t end = sass.find(')', start);
  if (end == kNowhere) return;
  const auto label = labels.find(std::string_view(sass).substr(start + 2, end - start - 2));
  if (label != labels.end())
    sass.replace(start, end + 1 - start, fmt::format("{:#x}", label->second));
}

}  // namespace

std::optional<fs::path> find_nvdisasm() {
  if (auto found = find_program("nvdisasm")) return found;
  std::vector<fs::path> folders;
  std::error_code error;
  if (const auto nvcc = find_program("nvcc"))
    folders.push_back(fs::canonical(*nvcc, error).parent_path());
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    const fs::path toolkit = environment_value(variable);
    if (!toolkit.empty()) folders.push_back(toolkit / "bin");
  }
  folders.emplace_back("/usr/local/cuda/bin");
  for (const char* below : {"nvidia/cu13/bin", "bin", "triton/backends/nvidia/bin"}) {
    for (const fs::path& packages : own_python_folders()) folders.push_back(packages / below);
  }
  for (const fs::path& folder : folders) {
    if (auto found = find_program(folder / "nvdisasm")) return found;
  }
  return std::nullopt;
}

std::vector<std::string> disassembly_names(const ElfFile& cubin) {
  std::map<std::string_view, uint32_t> seen;
  std::vector<std::string> names(cubin.section_count());
  for (uint32_t i = 0; i < names.size(); ++i) {
    const std::string& name = cubin.section(i).name;
    const uint32_t earlier = seen[name]++;
    names[i] = earlier == 0 ? name : fmt::format("{}__{}", name, earlier);
  }
  return names;
}

Disassembly disassemble(const fs::path& nvdisasm, ByteView cubin,
                        const std::vector<uint32_t>& symbols, bool with_live_registers) {
  const Descriptor file(memfd_create("cubin", 0));  // the child inherits it, and opens it by name
  if (file.get() < 0 || !write_fully(file.get(), cubin)) {
    fail("the code cannot be handed to nvdisasm ({})", system_error_text());
  }
  const std::string path = fmt::format("/proc/self/fd/{}", file.get());
  const std::string functions = fmt::to_string(fmt::join(symbols, ","));
  const auto run_with = [&](const char* mode) {
    return run_captured({{nvdisasm, "--print-code", mode, "-fun", functions, path}});
  };
  // Its analysis of registers fails on some code that it can still print.
  Captured run{.status = {.code = 1}};
  if (with_live_registers) run = run_with("--life-range-mode=count");
  if (run.status.code != 0) run = run_with("--no-dataflow");
  if (run.status.code == 0) return parse_disassembly(run.out);
  std::string_view message = run.err;
  fail("nvdisasm failed with status {} ({})", run.status.code, trimmed(take_until(message, "\n")));
}

Disassembly parse_disassembly(std::string_view text) {
  Disassembly sections;
  std::vector<Disassembled>* code = nullptr;
  std::map<std::string_view, uint32_t> labels;
  while (!text.empty()) {
    std::string_view remark = take_until(text, "\n");
    std::string_view line = trimmed(take_until(remark, "// "));
    if (line.substr(0, line.find_first_of(" \t")) == ".section") {  // not .sectionflags
      line = trimmed(line.substr(sizeof ".section" - 1));
      code = &sections[std::string(take_until(line, ","))];
    }
    if (code == nullptr) continue;
    const auto here = static_cast<uint32_t>(code->size() * kInstructionBytes);
    if (line.starts_with(".L") && line.ends_with(':'))
      labels[line.substr(0, line.size() - 1)] = here;
    if (!line.starts_with("/*") || number_in(take_until(line, "*/").substr(2), 16) != here)
      continue;
    if (line.ends_with(';')) line.remove_suffix(1);
    // "|  12  |  1  |": the general registers come first, and none is a blank.
    const bool counted = remark.starts_with('|');
    take_until(remark, "|");
    const uint32_t live = number_in(trimmed(take_until(remark, "|")), 10).value_or(0);
    code->push_back({std::string(trimmed(line)), counted ? std::optional(live) : std::nullopt});
  }
  for (auto& section : sections) {
    for (Disassembled& instruction : section.second) replace_label(instruction.sass, labels);
  }
  return sections;
}

}  // namespace warpglass::binary
