#include <fmt/format.h>

#include <set>
#include <utility>

#include "analysis/source/helpers.h"
#include "binary/elf/cubin.h"
#include "binary/lines/line_table.h"
#include "binary/sass/instruction_kind.h"
#include "binary/sass/nvdisasm.h"
#include "profile/counters/measurement_reader.h"
#include "support/tools.h"

namespace warpglass::test {
namespace {

using binary::InstructionKind;

InstructionKind kind_by_name(const std::string& mnemonic) {
  const std::set<std::string> global{"LD", "ST", "LDG", "STG", "ATOM", "ATOMG", "RED", "REDG"};
  if (global.contains(mnemonic)) return InstructionKind::kGlobal;
  if (mnemonic == "LDS" || mnemonic == "STS" || mnemonic == "ATOMS")
    return InstructionKind::kShared;
  if (mnemonic == "LDL" || mnemonic == "STL") return InstructionKind::kLocal;
  if (mnemonic == "BRA" || mnemonic == "BRX") return InstructionKind::kBranch;
  return mnemonic == "BAR" ? InstructionKind::kBarrier : InstructionKind::kOther;
}

// Gives how many instructions were inlined.
int compare_with_nvdisasm(const std::string& path) {
  const Bytes bytes = read_file(path);
  const binary::Cubin cubin(bytes);
  const binary::LineTable table(bytes);
  const std::vector<std::string> names = binary::disassembly_names(cubin.elf());
  uint32_t section = 0;
  std::string expected;
  bool chain_ended = true;
  bool announced = false;
  int inlined = 0;
  for (const std::string& line : lines_of(run_captured({{"nvdisasm", "-gi", "-c", path}}).out)) {
    if (line.starts_with("\t.section\t")) {
      section =
          std::find(names.begin(), names.end(), between(line, ".section\t", ",")) - names.begin();
      expected.clear();
    } else if (line.starts_with("\t//## File")) {
      announced = true;
      // Where several chains stand at one instruction, the last counts.
      if (chain_ended) expected.clear();
      expected += between(line, "\"", "\"") + ":" + between(line, ", line ", " ") + " ";
      chain_ended = line.find("inlined at") == std::string::npos;
    } else if (line.starts_with("        /*")) {
      const auto offset = static_cast<uint32_t>(std::stoul(between(line, "/*", "*/"), nullptr, 16));
      const auto stack = table.inline_stack(section, offset);
      std::string found;
      for (const auto& frame : stack)
        found += fmt::format("{}:{} ", frame.source.file, frame.source.line);
      // nvdisasm is silent where only the outer lines change.
      const size_t compared =
          std::exchange(announced, false) ? std::string::npos : expected.find(' ');
      EXPECT_EQ(found.substr(0, compared), expected.substr(0, compared)) << path << line;
      inlined += stack.size() > 1 ? 1 : 0;

      const size_t start = line.find_first_not_of(' ', 34);
      const std::string mnemonic = line.substr(start, line.find_first_of(" .;", start) - start);
      EXPECT_EQ(kind_of(load<binary::Instruction>(cubin.elf().section(section).data, offset)),
                kind_by_name(mnemonic))
          << path << line;
      if (testing::Test::HasFailure()) break;
    }
  }
  return inlined;
}

TEST(Instructions, HaveTheKindsAndInlinedLinesThatNvdisasmGives) {
  REQUIRE_TOOL("nvdisasm");
  const ScratchFolder folder;
  profile::visit_cubins(kExampleRecording,
                        [&](ByteView cubin) { write_file(folder / "t.cubin", cubin); });
  for (const std::string& path :
       {resources_cubin(80).path, image("linked.cubin"), folder / "t.cubin"}) {
    EXPECT_GT(compare_with_nvdisasm(path), 5) << path;
  }
}

TEST(Disassembly, KeepsTextAndLiveRegistersAndResolvesLabels) {
  const auto sections = binary::parse_disassembly(
      "\t.section\t.text.k,\"ax\",@progbits\n"
      "k:                                       // |     |    |\n"
      "        /*0000*/        S2R R0, SR_TID.X ; // |  12 |  1 |\n"
      ".L_x_1:                                  // +.....+....+\n"
      "        /*0010*/    @P0 BRA `(.L_x_1);     // |     |  1 |\n"
      "        /*0020*/        CALL.REL `(f) ;\n");
  using testing::FieldsAre;
  EXPECT_THAT(
      sections.at(".text.k"),
      testing::ElementsAre(FieldsAre("S2R R0, SR_TID.X", 12U), FieldsAre("@P0 BRA 0x10", 0U),
                           FieldsAre("CALL.REL `(f)", std::nullopt)));
}

TEST(Disassembly, OfDamagedTextHasNoMoreInstructionsThanTheWhole) {
  REQUIRE_TOOL("nvdisasm");
  const std::string text =
      run_captured({{"nvdisasm", "-c", "-lrm", "count", resources_cubin(90).path}}).out;
  const auto count = [](const binary::Disassembly& sections) {
    size_t instructions = 0;
    for (const auto& section : sections) instructions += section.second.size();
    return instructions;
  };
  const size_t whole = count(binary::parse_disassembly(text));
  ASSERT_GT(whole, 500U);
  for (uint32_t seed = 0; seed < 100; ++seed) {
    const Bytes bytes = damaged({text.begin(), text.end()}, seed);
    EXPECT_LE(count(binary::parse_disassembly(std::string(bytes.begin(), bytes.end()))), whole);
  }
}

}  // namespace
}  // namespace warpglass::test
