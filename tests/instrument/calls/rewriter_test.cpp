#include "instrument/calls/rewriter.h"

#include <gmock/gmock.h>

#include <map>
#include <random>
#include <set>

#include "base/error.h"
#include "base/names.h"
#include "binary/elf/cubin.h"
#include "binary/elf/fatbin.h"
#include "binary/sass/instruction.h"
#include "images/images.h"
#include "instrument/calls/image_file.h"
#include "instrument/calls/moved_code.h"
#include "support/tools.h"

namespace warpglass::instrument {
namespace {

using binary::Cubin;
using binary::kInstructionBytes;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

bool mentions(const std::string& text, const char* word) {
  return text.find(word) != std::string::npos;
}

// The lines of a listing that mention a word, without their addresses and labels.
std::multiset<std::string> lines_with(const std::string& listing, const char* word) {
  std::multiset<std::string> found;
  std::istringstream lines(listing);
  for (std::string line; std::getline(lines, line);) {
    if (mentions(line, word)) found.insert(line.substr(line.find(word)));
  }
  return found;
}

std::set<std::string> names_at(const SiteTable& table, SiteKind kind, uint32_t Site::*which) {
  std::set<std::string> names;
  for (const Site& site : table.sites) {
    if (site.kind != kind) continue;
    names.insert(without_signature(demangle(table.functions.at(site.*which).symbol)));
  }
  return names;
}

class Rewriting : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    original = test::read_image(GetParam() + ".cubin");
    if (original.empty()) GTEST_SKIP() << "this toolkit is too old for that GPU";
    result = rewrite_cubin(original, {});
  }
  Bytes original;
  RewrittenCubin result;
};

TEST_P(Rewriting, NamesEachCallee) {
  const SiteTable& table = result.sites;
  EXPECT_THAT(result.skipped, ::testing::IsEmpty());
  EXPECT_EQ(names_at(table, SiteKind::kKernelEntry, &Site::function),
            (std::set<std::string>{"with_calls", "without_calls"}));
  EXPECT_THAT(names_at(table, SiteKind::kCall, &Site::callee),
              IsSupersetOf({"branching", "__cuda_sm20_div_rn_f64_full"}));
  EXPECT_EQ(names_at(table, SiteKind::kExternalCall, &Site::callee),
            (std::set<std::string>{"__assertfail", "vprintf"}));
  EXPECT_EQ(names_at(table, SiteKind::kIndirectCall, &Site::function),
            std::set<std::string>{"with_calls"});
  EXPECT_THAT(names_at(table, SiteKind::kFunctionEntry, &Site::function),
              IsSupersetOf({"doubled", "flipped_or_gone"}));
}

TEST_P(Rewriting, DivertsEachCallReturnAndExitAndMovesNothingElse) {
  REQUIRE_TOOL("nvdisasm");
  const Cubin before(original);
  const Cubin after(result.image);
  std::map<uint32_t, std::map<uint32_t, SiteKind>> sites;
  for (const Site& site : result.sites.sites) {
    sites[result.sites.functions[site.function].section].emplace(site.offset, site.kind);
  }
  // nvdisasm is slow to start, so it gets all sections at once, at the same places in both.
  Bytes old_bytes;
  Bytes new_bytes;
  std::map<uint32_t, size_t> starts;
  for (const auto& [section, kinds] : sites) {
    starts[section] = new_bytes.size() / kInstructionBytes;
    const Bytes& code = after.elf().section(section).data;
    new_bytes.insert(new_bytes.end(), code.begin(), code.end());
    old_bytes.insert(old_bytes.end(), code.begin(), code.end());
    ASSERT_LE(before.elf().section(section).data.size(), code.size());
    std::ranges::copy(before.elf().section(section).data, old_bytes.end() - std::ssize(code));
  }
  const auto old_code = test::disassemble(old_bytes, before.sm());
  const auto new_code = test::disassemble(new_bytes, before.sm());
  ASSERT_EQ(new_code.size() * kInstructionBytes, new_bytes.size());
  for (const auto& [section, kinds] : sites) {
    const size_t start = starts[section];
    const size_t end = start + before.elf().section(section).data.size() / kInstructionBytes;
    for (size_t i = start; i < end; ++i) {
      const auto offset = static_cast<uint32_t>((i - start) * kInstructionBytes);
      SCOPED_TRACE(fmt::format("section {}, {:#x}: {}", section, offset, old_code[i]));
      const auto site = kinds.find(offset);
      if (site == kinds.end()) {
        ASSERT_TRUE(test::does_the_same(new_code[i], old_code[i], new_code, start)) << new_code[i];
        ASSERT_FALSE(mentions(old_code[i], "EXIT") || mentions(old_code[i], "RET.") ||
                     mentions(old_code[i], "CALL."));
        continue;
      }
      ASSERT_THAT(new_code[i], StartsWith("BRA 0x"));
      size_t at = std::stoul(new_code[i].substr(4), nullptr, 16) / kInstructionBytes;
      ASSERT_GE(at, end);
      // The trampoline has the same instruction, with the same target, and then goes on.
      const std::string back = fmt::format("BRA {:#x}", (i + 1) * kInstructionBytes);
      const size_t next_site =
          kinds.contains(offset + kInstructionBytes) ? test::target_of(new_code[i + 1]) : 0;
      bool has_original = site->second == SiteKind::kKernelEntry;
      for (; new_code.at(at) != back && at != next_site; ++at) {
        has_original |= test::does_the_same(new_code[at], old_code[i], new_code, start);
        const size_t jump = new_code[at].find("BRA 0x");
        if (jump == std::string::npos || site->second != SiteKind::kKernelEntry) continue;
        ASSERT_GT(std::stoul(new_code[at].substr(jump + 4), nullptr, 16), i * kInstructionBytes)
            << "the entry would run again";
      }
      ASSERT_TRUE(has_original);
    }
  }
}

TEST_P(Rewriting, TouchesNoRegisterBeforeAllOfTheProgramsWorkIsDone) {
  namespace field = binary::field;
  const Cubin after(result.image);
  for (const Site& site : result.sites.sites) {
    if (site.kind == SiteKind::kKernelEntry) continue;
    const Bytes& code = after.elf().section(result.sites.functions[site.function].section).data;
    const auto detour = load<binary::Instruction>(code, site.offset);
    uint64_t at =
        site.offset + kInstructionBytes + relative_target(binary::architecture(after.sm()), detour);
    while (load<binary::Instruction>(code, at).get(field::kOpcode) == 0x918) at += 16;  // NOP
    const auto first = load<binary::Instruction>(code, at);
    EXPECT_EQ(first.get(field::kOpcode), 0x387) << "a local store comes first";
    EXPECT_EQ(first.get(field::kWaitMask), binary::kAllScoreboards);
  }
}

TEST_P(Rewriting, GivesACubinThatNvidiasToolsRead) {
  REQUIRE_TOOL("nvdisasm");
  const std::string before = test::run_on({"nvdisasm", "-ndf"}, original);
  const std::string after = test::run_on({"nvdisasm", "-ndf"}, result.image);
  EXPECT_EQ(lines_with(after, "CALL.").size(), lines_with(before, "CALL.").size());
  EXPECT_EQ(lines_with(after, "32@lo(__warpglass_control)").size(), 2);
  EXPECT_EQ(lines_with(after, "32@hi(__warpglass_control)").size(), 2);
}

TEST_P(Rewriting, KeepsOccupancyAndTellsTheDriverOfTheMovedExits) {
  const Cubin before(original);
  const Cubin after(result.image);
  const auto old_counts = before.attribute_words(0, binary::Attribute::kRegisterCount);
  const auto new_counts = after.attribute_words(0, binary::Attribute::kRegisterCount);
  ASSERT_GE(old_counts.size(), 4);
  for (size_t i = 1; i < old_counts.size(); i += 2) {
    EXPECT_EQ(new_counts[i], std::max(old_counts[i], 24U));
  }
  const uint32_t kernel = after.elf().find_section(".text.with_calls");
  const auto exits = after.attribute_words(kernel, binary::Attribute::kExitOffsets);
  ASSERT_FALSE(exits.empty());
  for (const uint32_t offset : exits) {
    const auto instruction = load<binary::Instruction>(after.elf().section(kernel).data, offset);
    EXPECT_TRUE(instruction.is(binary::operation::kExit));
  }
}

std::vector<std::string> all_builds() {
  std::vector<std::string> builds{"debug_90"};
  for (const uint32_t sm : test::supported_architectures()) {
    for (const char* kind : {"whole", "linked"}) builds.push_back(fmt::format("{}_{}", kind, sm));
  }
  return builds;
}
INSTANTIATE_TEST_SUITE_P(Build, Rewriting, ::testing::ValuesIn(all_builds()),
                         [](const auto& info) { return info.param; });

Bytes code_of(ByteView cubin, const std::string& function) {
  const Cubin parsed(cubin);
  return parsed.elf().section(parsed.elf().find_section(".text." + function)).data;
}

TEST(Selecting, LeavesOtherKernelsAloneUnlessTheyShareFunctions) {
  const RewriteOptions options{.selects_kernel = [](auto& name) { return name == "with_calls"; }};
  const Bytes whole = test::read_image("whole_90.cubin");
  EXPECT_EQ(code_of(rewrite_cubin(whole, options).image, "without_calls"),
            code_of(whole, "without_calls"));
  const Bytes linked = test::read_image("linked_90.cubin");
  const RewrittenCubin result = rewrite_cubin(linked, options);
  EXPECT_NE(code_of(result.image, "without_calls"), code_of(linked, "without_calls"));
  EXPECT_EQ(names_at(result.sites, SiteKind::kKernelEntry, &Site::function).size(), 1);
  EXPECT_TRUE(rewrite_cubin(linked, {.selects_kernel = [](auto&) { return false; }}).image.empty());
}

TEST(Selecting, SkipsAKernelWithoutTheCompilersStackAndSaysWhy) {
  for (const auto& [build, skipped] : {std::pair("whole", 1), std::pair("linked", 2)}) {
    Bytes bytes = test::read_image(fmt::format("{}_90.cubin", build));
    const Cubin cubin(bytes);
    const auto& text = cubin.elf().section(cubin.elf().find_section(".text.without_calls"));
    store(bytes, text.header.sh_offset, binary::Instruction{0x7918, 0x000fc00000000000});  // NOP
    const RewrittenCubin result = rewrite_cubin(bytes, {});
    ASSERT_EQ(result.skipped.size(), skipped);
    EXPECT_THAT(result.skipped[0].reason, HasSubstr("does not set up its stack"));
  }
}

TEST(Cubins, OfCuda12KeepTheArchitectureInTheLowestByte) {
  Bytes bytes = test::read_image("whole_86.cubin");
  bytes[EI_ABIVERSION] = 7;
  store<uint32_t>(bytes, offsetof(Elf64_Ehdr, e_flags), 0x560556);
  EXPECT_EQ(binary::cubin_architecture(bytes), 86);
  EXPECT_EQ(binary::elf_size(bytes.data()), bytes.size());
}

TEST(Cubins, ThatCannotBeRewrittenGetTheReason) {
  const auto refuses = [](const Bytes& bytes, const char* reason) {
    EXPECT_THAT([&] { rewrite_file(bytes); }, ThrowsMessage<Error>(HasSubstr(reason)));
  };
  const Bytes good = test::read_image("whole_90.cubin");
  refuses({}, "neither a cubin nor a fatbin");
  refuses({good.begin(), good.begin() + 500}, "cut off");
  refuses(test::read_image("unlinked_90.cubin"), "not linked");
  refuses(test::read_image("ptx_only.fatbin"), "no machine code");
  refuses(rewrite_file(good).bytes, "probes already");
  Bytes changed = good;
  changed[EI_ABIVERSION] = 9;
  refuses(changed, "newer than");
  changed[EI_ABIVERSION] = 8;
  store<uint32_t>(changed, offsetof(Elf64_Ehdr, e_flags), 70 << 8);
  refuses(changed, "sm_70, and probes exist for sm_75");
  store<uint16_t>(changed, offsetof(Elf64_Ehdr, e_machine), EM_X86_64);
  refuses(changed, "host code");
}

TEST(Fatbins, GiveTheCubinThatTheDriverWouldLoad) {
  const Bytes bytes = test::read_image("plain.fatbin");
  const auto entries = binary::read_fatbin(bytes);
  EXPECT_EQ(binary::fatbin_size(bytes.data()), bytes.size());
  EXPECT_TRUE(best_cubin(entries, 90)->is_specific());
  EXPECT_EQ(best_cubin(entries, 89)->sm(), 80);
  EXPECT_FALSE(best_cubin(entries, 75));
  EXPECT_FALSE(best_cubin(entries, 100));
}

TEST(Fatbins, AreRewrittenWhateverTheirCompression) {
  REQUIRE_TOOL("cuobjdump");
  REQUIRE_TOOL("nvdisasm");
  const Bytes expected = code_of(test::read_image("whole_80.cubin"), "with_calls");
  for (const char* name : {"plain.fatbin", "lz4.fatbin", "zstd.fatbin"}) {
    const Bytes bytes = test::read_image(name);
    if (bytes.empty()) continue;
    EXPECT_EQ(code_of(best_cubin(binary::read_fatbin(bytes), 80)->contents(), "with_calls"),
              expected);
    const std::string listing = test::run_on({"cuobjdump", "-sass"}, rewrite_file(bytes).bytes);
    EXPECT_EQ(lines_with(listing, "code for sm_"),
              (std::multiset<std::string>{"code for sm_80", "code for sm_90", "code for sm_90a"}));
    EXPECT_THAT(listing, HasSubstr("SR_GLOBALTIMERLO"));
  }
}

TEST(DamagedImages, AreRewrittenOrRefusedButNeverCrash) {
  std::mt19937 random(20261225);
  int refused = 0;
  int rewritten = 0;
  for (const char* name : {"whole_90.cubin", "linked_75.cubin", "plain.fatbin", "lz4.fatbin"}) {
    const Bytes good = test::read_image(name);
    for (int round = 0; round < 500 && !good.empty(); ++round) {
      Bytes bytes = good;
      for (auto changes = 1 + random() % 8; changes > 0; --changes) {
        // Most of the tables stand at the two ends.
        const size_t near_end = random() % std::min<size_t>(bytes.size(), 3000);
        const std::array<size_t, 3> at{near_end, bytes.size() - 1 - near_end,
                                       random() % bytes.size()};
        bytes[at[random() % 3]] = random() % 2 == 0 ? 0xff : static_cast<uint8_t>(random());
      }
      if (round % 10 == 0) bytes.resize(random() % bytes.size());
      try {
        rewritten += rewrite_file(bytes).bytes.empty() ? 0 : 1;
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 100);
  EXPECT_GT(rewritten, 100);
}

}  // namespace
}  // namespace warpglass::instrument
