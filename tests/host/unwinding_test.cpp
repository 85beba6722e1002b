// Our reader of unwind tables against libdw's, on the code of this program and its libraries.
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <gtest/gtest.h>
#include <link.h>

#include <random>

#include "host/module_file.h"
#include "host/perf_decoder.h"
#include "support/scratch_folder.h"

namespace warpglass::host {
namespace {

// In words from the frame's base, where libdw has the register saved at a constant offset.
int slot_by_libdw(Dwarf_Frame* frame, int column) {
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* steps = nullptr;
  size_t count = 0;
  dwarf_frame_register(frame, column, room.data(), &steps, &count);
  if (count != 2 || steps[1].atom != DW_OP_plus_uconst) return FrameRule::kNotSaved;
  return static_cast<int>(static_cast<int64_t>(steps[1].number) / 8);
}

int compare_with_libdw(const std::string& path, uint64_t start, uint64_t size) {
  ModuleFile file(path, version_of(path));
  elf_version(EV_CURRENT);
  Elf* const elf = elf_begin(file.unchanged_descriptor(), ELF_C_READ, nullptr);
  Dwarf_CFI* const tables = dwarf_getcfi_elf(elf);
  std::mt19937_64 random(6);
  int compared = 0;
  for (int round = 0; round < 4000 && !testing::Test::HasFailure(); ++round) {
    const uint64_t address = start + random() % size;
    SCOPED_TRACE(testing::Message() << path << " at " << address);
    const FrameRule rule = file.rule_at(address);
    Dwarf_Frame* frame = nullptr;
    if (dwarf_cfi_addrframe(tables, address, &frame) != 0) {
      EXPECT_EQ(rule.kind, FrameRule::Kind::kUnknown);
      continue;
    }
    Dwarf_Op* base = nullptr;
    size_t count = 0;
    dwarf_frame_cfa(frame, &base, &count);
    if (count == 1 && base->atom == DW_OP_bregx && slot_by_libdw(frame, 16) == -1) {
      EXPECT_EQ(rule.kind, FrameRule::Kind::kPlain);
      EXPECT_EQ(rule.base_register, base->number);
      EXPECT_EQ(rule.offset, static_cast<int64_t>(base->number2));
      EXPECT_EQ(rule.rbp_slot, slot_by_libdw(frame, kRbp));
      EXPECT_EQ(rule.rbx_slot, slot_by_libdw(frame, kRbx));
      ++compared;
    }
    std::free(frame);
  }
  dwarf_cfi_end(tables);
  elf_end(elf);
  return compared;
}

TEST(FrameRule, AgreesWithLibdw) {
  int compared = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* module, size_t, void* sum) {
        const std::string path = *module->dlpi_name == 0 ? "/proc/self/exe" : module->dlpi_name;
        for (const Elf64_Phdr& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
          if (path[0] != '/' || segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0)
            continue;
          *static_cast<int*>(sum) += compare_with_libdw(path, segment.p_vaddr, segment.p_memsz);
        }
        return 0;
      },
      &compared);
  EXPECT_GT(compared, 8000);
}

// The index leads to one entry, whose description and instructions are random.
TEST(FrameRule, EndsSoonOnDamagedTables) {
  struct Table {
    Bytes bytes;
    uint64_t reads = 0;
  };
  const auto at = [](void* module, uint64_t address) -> uint8_t {
    Table& table = *static_cast<Table*>(module);
    ++table.reads;
    return address < table.bytes.size() ? table.bytes[address] : 0;
  };
  std::mt19937 random(6);
  int understood = 0;
  for (int round = 0; round < 3000; ++round) {
    Table table{Bytes(8)};
    for (const uint32_t word : {0x3b031b01U, 0U, 1U, 0U, 44U, 20U, 0U, 0x00527a01U, 0x01107801U,
                                0x08070c03U, 0x0190U, 60U, 28U, 8U, 100U}) {
      append(table.bytes, word);
    }
    table.bytes.resize(128);
    for (int change = 0; change < round % 8; ++change) table.bytes[8 + random() % 110] = random();
    const FrameRule rule = find_frame_rule({at, &table}, 8, 50);
    if (round % 8 == 0) {
      ASSERT_EQ(rule.offset, 8);
    }
    if (rule.kind == FrameRule::Kind::kPlain) {
      EXPECT_LT(rule.base_register, kRegisterCount);
      ++understood;
    }
    ASSERT_LT(table.reads, 20'000'000);
  }
  EXPECT_GT(understood, 375);
}

TEST(StackTable, CompletesAStackOnlyAsFarAsAllWholeOnesAgree) {
  using Frames = std::vector<WalkedFrame>;
  const auto frame = [](uint64_t address, uint64_t depth) {
    return WalkedFrame{make_frame(3, address), 9000 - depth};
  };
  const Frames inner{frame(40, 3), frame(30, 2)};
  const Frames by_one{inner[0], inner[1], frame(20, 1), frame(10, 0)};
  const Frames by_other{inner[0], inner[1], frame(21, 1), frame(10, 0)};
  StackTable table;
  const auto under_cut = [&](uint32_t outer) {
    const uint32_t cut = table.callee_of(outer, make_frame(format::host::kCutModule, 0));
    return table.callee_of(table.callee_of(cut, inner[1].code), inner[0].code);
  };
  const uint32_t whole = table.stack_of(1, by_one, true);
  EXPECT_EQ(table.stack_of(1, inner, false), whole);
  EXPECT_EQ(table.stack_of(2, inner, false), under_cut(0)) << "another process";
  EXPECT_EQ(table.stack_of(1, Frames{frame(40, 8), frame(30, 7)}, false), under_cut(0));
  table.stack_of(1, by_other, true);
  EXPECT_EQ(table.stack_of(1, inner, false), under_cut(table.callee_of(0, by_one[3].code)));
  EXPECT_EQ(table.completed_stacks(), 1);
}

TEST(CodeMap, KeepsWhatANewMappingLeavesOfOlderOnes) {
  const test::ScratchFolder folder;
  HostWriter writer(folder / "a.wgh", {}, {});
  const uint32_t first = writer.module_number("/first", {});
  const uint32_t second = writer.module_number("/second", {});
  CodeMap code;
  code.add(0x1000, {0x9000, 0x100, first});
  code.add(0x3000, {0x4000, 0, second});
  code.add(0x8000, {0xa000});
  EXPECT_EQ(code.find(0xfff, writer).frame, kNoFrame);
  EXPECT_EQ(code.find(0x2fff, writer).frame, make_frame(first, 0x20ff));
  EXPECT_EQ(code.find(0x3000, writer).frame, make_frame(second, 0));
  EXPECT_EQ(code.find(0x4000, writer).frame, make_frame(first, 0x3100));
  EXPECT_EQ(code.find(0x8000, writer).frame, kNoFrame);
}

}  // namespace
}  // namespace warpglass::host
