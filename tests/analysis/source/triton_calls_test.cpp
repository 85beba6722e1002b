#include "profile/source/triton_calls.h"

#include <gmock/gmock.h>

#include <random>

#include "base/files.h"
#include "base/process.h"
#include "binary/elf/blanked_cubin.h"
#include "binary/elf/elf_file.h"
#include "support/scratch_folder.h"

namespace warpglass::test {
namespace {

// It is written as Triton writes its own.
constexpr std::string_view kTritonsPtx = R"(.version 8.0
.target sm_90
.address_size 64
.visible .entry sums(.param .u64 data) {
  .reg .b32 %r<4>;
  .reg .b64 %rd<2>;
  .loc 1 8 16 // sums.py:8:16
  ld.param.u64 %rd1, [data];
  mov.b32 %r1, %tid.x;
  .loc 2 263 15 // standard.py:263:15 @[ standard.py:293:36 @[ sums.py:4:9 @[ sums.py:9:5 ] ] ]
  shfl.sync.bfly.b32 %r2, %r1, 16, 31, -1;
  .loc 2 263 15 // standard.py:263:15 @[ sums.py:10:15 ]
  shfl.sync.bfly.b32 %r3, %r2, 8, 31, -1;
  .loc 1 5 4 // sums.py:5:4 @[ sums.py:11:4 ]
  st.global.b32 [%rd1], %r3;
  ret;
}
.file 1 "/home/a b/sums.py"
.file 2 "/env/site-packages/triton/language/standard.py"
)";

TEST(TritonCalls, TwoUsesOfOneLibraryLineGetTheirOwnCallers) {
  const ScratchFolder cache;
  const std::filesystem::path entry = cache.path() / "HASH";
  create_directory(entry);
  write_file(entry / "sums.ptx", view_of(kTritonsPtx));
  ASSERT_EQ(run_captured({{PTXAS, "-arch=sm_90", "-lineinfo", entry / "sums.ptx", "-o",
                           entry / "sums.cubin"}})
                .err,
            "");
  const Bytes cubin = read_file(entry / "sums.cubin", 1 << 20);
  const binary::ElfFile elf(cubin);
  uint32_t code = 0;
  while (elf.section(code).name != ".text.sums") ++code;
  setenv("TRITON_CACHE_DIR", cache.path().c_str(), 1);
  const auto calls_for = [&](uint64_t hash) {
    format::Listing listing(elf.section(code).data.size() / 16);
    profile::add_triton_calls("sums", {hash, code}, listing);
    format::write_source_archive(cache.path(), {.listings = {{{hash, code}, listing}}});
    std::set<std::string> calls;
    for (const auto& each :
         format::Listing(format::read_source_archives(cache.path()).listings.at({hash, code}))) {
      if (each.call_line != 0) calls.insert(each.call_file + ":" + std::to_string(each.call_line));
    }
    return calls;
  };
  EXPECT_THAT(calls_for(format::content_hash(binary::without_ptx_text(cubin))),
              testing::ElementsAre("/home/a b/sums.py:10", "/home/a b/sums.py:4"));
  EXPECT_THAT(calls_for(1), testing::IsEmpty());
}

TEST(TritonCalls, DamagedTextNeverNamesTheLibrary) {
  std::mt19937 random(20);
  for (int round = 0; round < 3000; ++round) {
    std::string ptx(kTritonsPtx);
    for (int edit = 0; edit < 6; ++edit)
      ptx[random() % ptx.find(".file")] = "@[]:/ \n\"9"[random() % 9];
    for (const auto& [first, call] : profile::calling_lines_in(ptx))
      ASSERT_THAT(call.file, testing::AnyOf("", "/home/a b/sums.py"));
  }
}

}  // namespace
}  // namespace warpglass::test
