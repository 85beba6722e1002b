#include "binary/lines/line_table.h"

#include <elf.h>
#include <gmock/gmock.h>

#include <random>
#include <set>
#include <sstream>

#include "analysis/calls/profile_builder.h"
#include "base/files.h"
#include "base/process.h"
#include "support/tools.h"

namespace warpglass::test {
namespace {

using binary::LineTable;
using binary::SourceLine;
using testing::EndsWith;
using testing::FieldsAre;

constexpr uint32_t kInstructionBytes = 16;

std::string cubin_path(const std::string& name) { return LINE_CUBINS "/" + name + ".cubin"; }

std::map<std::string, std::pair<uint32_t, Elf64_Shdr>> sections_of(const Bytes& cubin) {
  const auto header = load<Elf64_Ehdr>(cubin, 0);
  const auto section = [&](uint32_t index) {
    return load<Elf64_Shdr>(cubin, header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  const auto* names = reinterpret_cast<const char*>(&cubin[section(header.e_shstrndx).sh_offset]);
  std::map<std::string, std::pair<uint32_t, Elf64_Shdr>> sections;
  for (uint32_t i = 0; i < header.e_shnum; ++i)
    sections[names + section(i).sh_name] = {i, section(i)};
  return sections;
}

std::string between(const std::string& text, const std::string& before, const std::string& after) {
  const size_t first = text.find(before) + before.size();
  return text.substr(first, text.find(after, first) - first);
}

class LineTableOf : public testing::TestWithParam<const char*> {};

TEST_P(LineTableOf, AgreesWithNvdisasmOnEveryInstruction) {
  REQUIRE_TOOL("nvdisasm");
  const Bytes cubin = read_file(cubin_path(GetParam()));
  const auto sections = sections_of(cubin);
  const LineTable table(cubin);
  std::istringstream listing(run_captured({{"nvdisasm", "-g", "-c", cubin_path(GetParam())}}).out);
  uint32_t section = 0;
  SourceLine expected;
  std::map<std::string, int> compared;
  for (std::string text; std::getline(listing, text);) {
    if (text.starts_with("\t.section\t")) {
      section = sections.at(between(text, ".section\t", ",")).first;
      expected = {};
    } else if (text.starts_with("\t//## File")) {
      expected = {between(text, "\"", "\""),
                  static_cast<uint32_t>(std::stoul(between(text, ", line ", " ")))};
    } else if (text.starts_with("        /*") && text.find(" NOP") == std::string::npos) {
      const uint32_t offset = std::stoul(between(text, "/*", "*/"), nullptr, 16);
      const SourceLine found = table.instruction_line(section, offset);
      ASSERT_EQ(found.line, expected.line) << text;
      ASSERT_EQ(found.file, expected.file) << text;
      ++compared[std::filesystem::path(found.file).filename()];
    }
  }
  EXPECT_GT(compared["kernels.cu"], 20);
  EXPECT_GT(compared["helpers.cuh"], 5);
}

INSTANTIATE_TEST_SUITE_P(Cubins, LineTableOf,
                         testing::Values("whole_80", "whole_90", "debug_80", "debug_90",
                                         "linked_80", "linked_90", "linked_debug", "newest"),
                         [](const auto& info) { return info.param; });

TEST(LineTable, GivesTheOutermostLineWhereAFunctionStarts) {
  const Bytes cubin = read_file(cubin_path("whole_90"));
  const auto [section, header] = sections_of(cubin).at(".text.second");
  const LineTable table(cubin);
  uint32_t callee = 0;
  while (callee < header.sh_size &&
         !table.instruction_line(section, callee).file.ends_with(".cuh")) {
    callee += kInstructionBytes;
  }
  EXPECT_THAT(table.starting_line(section, callee), FieldsAre(EndsWith("/kernels.cu"), 4));
}

TEST(LineTable, PlacesAFunctionThatStartsWithInlinedCodeByItsReturn) {
  const Bytes cubin = read_file(cubin_path("linked_90"));
  const auto [section, header] = sections_of(cubin).at(".text._Z14starts_inlinedf");
  const auto last = static_cast<uint32_t>(header.sh_size - kInstructionBytes);
  profile::Code code;
  const auto probes =
      code.add_module({1, {{"f", FunctionKind::kDevice, section}}, {{SiteKind::kReturn, 0, last}}},
                      LineTable(cubin));
  EXPECT_THAT(code.function(probes[0].function).definition, FieldsAre(EndsWith("/kernels.cu"), 4));
}

TEST(LineTable, NamesTheInlinedFunctionsOfEachLinkedUnit) {
  const Bytes cubin = read_file(cubin_path("linked_90"));
  const LineTable table(cubin);
  const auto inlined_in = [&](const char* kernel) {
    const auto [section, header] = sections_of(cubin).at(kernel);
    std::set<std::string> symbols;
    for (uint32_t offset = 0; offset < header.sh_size; offset += kInstructionBytes) {
      for (const auto& frame : table.inline_stack(section, offset)) symbols.insert(frame.symbol);
    }
    return symbols;
  };
  EXPECT_THAT(inlined_in(".text.first"), testing::ElementsAre("", "_Z10polynomialf", "_Z6squaref"));
  EXPECT_THAT(inlined_in(".text.fourth"), testing::ElementsAre("", "_Z6halvedf"));
}

TEST(LineTable, GivesTheReportItsLines) {
  ProfileBuilder builder;
  builder.launch_warp({{0, start("second")}, {1, call("second", "f")}, {2, exit_in("f")}});
  builder.module.cubin = read_file(cubin_path("whole_90"));
  builder.module.sites.functions[0].section =
      sections_of(builder.module.cubin).at(".text.second").first;
  const analysis::Report report = report_of(builder);
  EXPECT_EQ(node_at(report, "second").function->definition.line, 18U);
  EXPECT_EQ(node_at(report, "second/f").call_site->source.line, 19U);
}

TEST(LineTable, IsEmptyWithoutLineInformation) {
  const Bytes cubin = read_file(cubin_path("without_lines"));
  EXPECT_EQ(LineTable(cubin).instruction_line(sections_of(cubin).at(".text.first").first, 0).line,
            0U);
  EXPECT_EQ(LineTable({}).instruction_line(1, 0).line, 0U);
}

TEST(LineTable, SurvivesDamage) {
  std::mt19937 random(1);
  for (const char* name : {"whole_80", "linked_debug"}) {
    const Bytes whole = read_file(cubin_path(name));
    const auto sections = sections_of(whole);
    const uint32_t code = sections.at(".text.first").first;
    const Elf64_Shdr program = sections.at(".debug_line").second;
    std::map<bool, int> has_line;
    for (int round = 0; round < 1500; ++round) {
      Bytes cubin = whole;
      for (int i = 0; i < 8; ++i) cubin[random() % cubin.size()] = random();
      cubin[program.sh_offset + random() % program.sh_size] = random();
      if (round % 10 == 0) cubin.resize(random() % cubin.size());
      ++has_line[LineTable(cubin).instruction_line(code, 0).line != 0];
    }
    EXPECT_GT(has_line[true], 0);
    EXPECT_GT(has_line[false], 0);
  }
}

}  // namespace
}  // namespace warpglass::test
