#include "binary/lines/host_lines.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>
#include <sstream>

#include "base/files.h"
#include "base/process.h"
#include "binary/lines/sections.h"
#include "support/scratch_folder.h"
#include "support/tools.h"

namespace warpglass::test {
namespace {

// It has several sequences, and lines of the system's headers.
std::string build_library(const ScratchFolder& folder) {
  const std::string path = folder / "library.so";
  const std::string sources = PROJECT_FOLDER "/src/base/";
  const Captured built = run_captured({{"g++", "-std=c++20", "-O2", "-gdwarf-5", "-fPIC", "-shared",
                                        "-I", sources + "..", sources + "bytes.cpp", "-o", path}});
  EXPECT_EQ(built.status.code, 0) << built.err;
  return path;
}

TEST(HostLines, AreThoseOfAddr2lineAndSurviveDamage) {
  REQUIRE_TOOL("addr2line");
  const ScratchFolder folder;
  const std::string path = build_library(folder);
  const Bytes whole = read_file(path);
  const binary::Sections sections(whole);
  const Elf64_Shdr code = sections.at(sections.find(".text"));
  std::vector<uint64_t> addresses;
  std::vector<std::string> command{"addr2line", "-e", path};
  for (uint64_t offset = 0; offset < code.sh_size; offset += code.sh_size / 500 + 1)
    command.push_back(fmt::format("{:#x}", addresses.emplace_back(code.sh_addr + offset)));
  std::istringstream answers(run_captured({command}).out);
  const binary::HostLines lines(whole);
  int known = 0;
  for (const uint64_t address : addresses) {
    std::string file;
    std::string line;
    getline(getline(answers, file, ':'), line);
    if (line.starts_with('?') || line == "0") continue;
    EXPECT_EQ(lines.line_at(address).line, std::stoul(line)) << address;
    ++known;
  }
  EXPECT_GT(known, 200);

  std::mt19937 random(1);
  const Elf64_Shdr program = sections.at(sections.find(".debug_line"));
  std::map<bool, int> has_line;
  for (int round = 0; round < 1000; ++round) {
    Bytes file = whole;
    file[program.sh_offset + random() % 400] = random();
    for (int i = 0; i < 4; ++i) file[program.sh_offset + random() % program.sh_size] = random();
    if (round % 10 == 0) file.resize(random() % file.size());
    ++has_line[binary::HostLines(file).line_at(addresses[addresses.size() / 2]).line != 0];
  }
  EXPECT_GT(has_line[true], 0);
  EXPECT_GT(has_line[false], 0);
}

}  // namespace
}  // namespace warpglass::test
