// Searches profiles and their shared copies for planted words. The triton-*.wgp beside this file
// are from release 0.1, which stored the command line, the whole script and the PTX text.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/process.h"
#include "binary/elf/elf_file.h"
#include "collect/core/recording.h"
#include "format/folder/profile_files.h"
#include "gpu/environment.h"
#include "profile/source/sources.h"
#include "support/scratch_folder.h"
#include "support/tools.h"

namespace warpglass::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

constexpr const char* kPtx = ".address_size";
constexpr const char* kTritonSamples = PROJECT_FOLDER "/tests/profile/triton-samples.wgp";

// Every file's bytes, as they are and decompressed.
std::string all_bytes_of(const fs::path& profile) {
  Bytes all;
  for (const auto& entry : fs::recursive_directory_iterator(profile)) {
    if (!entry.is_regular_file() || entry.file_size() == 0) continue;
    append_bytes(all, read_file(entry));
    for (format::ChunkReader reader(entry); reader.next();) append_bytes(all, reader.payload());
  }
  return {all.begin(), all.end()};
}

bool holds(const std::string& bytes, const char* word) { return bytes.find(word) != bytes.npos; }

class Sharing : public testing::Test {
 protected:
  static std::string output_of(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), WARPGLASS_PROGRAM);
    const Captured run = run_captured({arguments});
    EXPECT_EQ(run.status.code, 0) << run.err;
    return run.out;
  }

  static std::string table(const std::string& profile, const char* name) {
    return output_of({"export", profile, "--format=csv", "--table", name});
  }

  void share(const std::string& profile, bool keeps_source = false) {
    fs::remove_all(copy_);
    std::vector<std::string> command{"share", profile, "-o", copy_};
    if (keeps_source) command.emplace_back("--keep-source");
    output_of(command);
  }

  // As the collector writes it: once for calls, and once with a sample in one of its kernels.
  Bytes record_planted(const std::string& image) {
    fs::remove_all(profile_);
    const Bytes cubin = read_file(PLANTED_IMAGES "/" + image + ".cubin");
    collect::Recording recording(profile_, {}, format::Task::kSamples);
    recording.hold_module({{.first_site = 1, .functions = {{"sampled"}}, .sites = {{}}}, cubin});
    recording.use_site(1);
    recording.write(format::SampledCubin{1, cubin});
    recording.write(format::Samples{"sampled", 1, 1, 0, {{"sampled", 0x30, {{"wait", 5}}}}});
    recording.finish();
    return cubin;
  }

  ScratchFolder folder_;
  std::string profile_ = folder_ / "run.wgp";
  std::string copy_ = folder_ / "copy.wgp";
};

TEST_F(Sharing, NoSecretArgumentReachesAProfile) {
  run_captured({{WARPGLASS_PROGRAM, "record", "--cpu", "-o", profile_, "--", GUEST_CASES, "_exit",
                 "--token=PLANTED", "--password", "PLANTED", "--steps=31"},
                {{"LD_LIBRARY_PATH", FAKE_CUDA}, {"API_KEY", "PLANTED"}}});
  ASSERT_EQ(format::list_profile_files(profile_).size(), 2U) << "the process's and the host's";
  EXPECT_FALSE(holds(all_bytes_of(profile_), "PLANTED"));
  EXPECT_TRUE(holds(all_bytes_of(profile_), "--steps=31"));
  share(profile_);
  EXPECT_FALSE(holds(all_bytes_of(copy_), "--steps"));
}

TEST_F(Sharing, AnOlderProfileIsMaskedAsItIsRead) {
  ASSERT_TRUE(holds(all_bytes_of(kTritonSamples), "--token=PLANTED_TOKEN"));
  EXPECT_THAT(output_of({"report", kTritonSamples}),
              AllOf(HasSubstr("--token=***"), testing::Not(HasSubstr("PLANTED"))));
}

TEST_F(Sharing, AProfileHasNoPtxAndItsCopyNoDataAndNoOtherCode) {
  REQUIRE_TOOL("nvdisasm");
  for (const char* image : {"lines", "linked", "debug", "newest"}) {
    SCOPED_TRACE(image);
    const Bytes cubin = record_planted(image);
    ASSERT_TRUE(holds({cubin.begin(), cubin.end()}, kPtx));
    const binary::ElfFile elf(cubin);
    const Bytes& code = elf.section(elf.find_section(".text.never_sampled")).data;
    const std::string other_code(code.begin(), code.end());
    const std::string recorded = all_bytes_of(profile_);
    EXPECT_FALSE(holds(recorded, kPtx));
    ASSERT_TRUE(holds(recorded, "PLANTED_GLOBAL") && recorded.find(other_code) != recorded.npos);

    share(profile_);
    const std::string shared = all_bytes_of(copy_);
    EXPECT_FALSE(holds(shared, "PLAN") || holds(shared, "-arch") ||
                 shared.find(other_code) != shared.npos);
    // Neither has a saved listing, so nvdisasm reads both blanked cubins.
    const std::string instructions = table(profile_, "source_instructions");
    EXPECT_THAT(instructions, AllOf(HasSubstr("EXIT"), HasSubstr("planted.cu,11")));
    EXPECT_EQ(table(copy_, "source_instructions"), instructions);
  }
}

TEST_F(Sharing, ACopyOfAnOlderTritonProfileHasAtMostItsKernels) {
  for (const std::string task : {"calls", "samples", "probes"}) {
    const std::string profile = PROJECT_FOLDER "/tests/profile/triton-" + task + ".wgp";
    ASSERT_TRUE(holds(all_bytes_of(profile), kPtx) && holds(all_bytes_of(profile), "PLANTED"));
    for (const bool keeps_source : {false, true}) {
      share(profile, keeps_source);
      const std::string bytes = all_bytes_of(copy_);
      EXPECT_FALSE(holds(bytes, "PLANTED") || holds(bytes, kPtx)) << task;
      EXPECT_EQ(holds(bytes, "def squash"), keeps_source && task != "probes") << task;
    }
  }
}

TEST_F(Sharing, ACopyKeepsItsSassWhereThereIsNoNvdisasm) {
  share(kTritonSamples);
  const auto listings = profile::load_sources(copy_).listings;
  ASSERT_EQ(listings.size(), 1U);
  int matches = 0;
  for (format::ChunkReader reader(format::list_chunk_files(copy_).at(0));
       const auto header = reader.next();) {
    if (header->type != format::ChunkType::kCubin) continue;
    matches += format::content_hash(format::decode_sampled_cubin(reader.payload()).cubin) ==
               listings.begin()->first.first;
  }
  EXPECT_EQ(matches, 1);
}

TEST_F(Sharing, TheCopyOfEachSavedRecordingReportsTheSame) {
  const auto report_without_notes_on_text = [](const std::string& profile) {
    auto report = nlohmann::json::parse(output_of({"report", "--json", profile}));
    for (auto& file : report["tables"]["source_files"]) file.erase("note");
    return report;
  };
  int compared = 0;
  for (const char* top : {PROJECT_FOLDER "/examples", PROJECT_FOLDER "/tests"}) {
    for (const auto& entry : fs::recursive_directory_iterator(top)) {
      if (entry.path().extension() != ".wgp") continue;
      ++compared;
      share(entry.path());
      EXPECT_TRUE(report_without_notes_on_text(copy_) == report_without_notes_on_text(entry.path()))
          << entry.path();
    }
  }
  EXPECT_GE(compared, 16);
}

TEST_F(Sharing, ACopyOfADamagedProfileStatesTheSameKindsOfLoss) {
  const auto kinds_of_loss = [](const std::string& profile) {
    std::istringstream rows(table(profile, "losses"));
    std::vector<std::string> kinds;
    for (std::string row; std::getline(rows, row);) kinds.push_back(row.substr(0, row.find(',')));
    return kinds;
  };
  fs::create_directory(profile_);
  for (const char* file : {"/tests/profile/triton-calls.wgp/vm-2043.wgc",
                           "/examples/recordings/transport-ranks.wgp/vm-4191.wgc"}) {
    const Bytes whole = read_file(PROJECT_FOLDER + std::string(file));
    for (size_t at = 20; at < whole.size(); at += whole.size() / 12) {
      Bytes damaged = whole;
      damaged[at] ^= 1;
      for (const ByteView bytes : {ByteView(damaged), slice(whole, 0, at)}) {
        write_file(profile_ + "/a.wgc", bytes);
        share(profile_);
        ASSERT_GT(kinds_of_loss(profile_).size(), 1U) << file << at;
        EXPECT_EQ(kinds_of_loss(copy_), kinds_of_loss(profile_)) << file << at;
      }
    }
  }
}

TEST_F(Sharing, WhatItDoesNotKnowIsLeftOutAndNamed) {
  fs::create_directory(profile_);
  format::ChunkWriter(profile_ + "/a.wgc").write(format::ChunkType{999}, view_of("PLANTED"));
  write_file(profile_ + "/notes.txt", view_of("PLANTED"));
  EXPECT_THAT(run_captured({{WARPGLASS_PROGRAM, "share", profile_, "-o", copy_}}).err,
              HasSubstr("type 999"));
  EXPECT_FALSE(holds(all_bytes_of(copy_), "PLANTED"));
}

TEST_F(Sharing, AFailureLeavesNoCopy) {
  const Captured run = run_captured({{WARPGLASS_PROGRAM, "share", profile_, "-o", copy_}});
  EXPECT_THAT(run.err, HasSubstr("cannot open"));
  EXPECT_TRUE(fs::is_empty(folder_.path()));
}

TEST_F(Sharing, OnGpuATritonProfileHasOnlyItsKernels) {
  skip_without_driver();
  for (const char* what : {"--calls", "--samples", "--probe=coalescing"}) {
    fs::remove_all(profile_);
    const Captured run = run_captured(
        {{warpglass_program(), "record", what, "--kernel", "triton_attention", "-o", profile_, "--",
          "python3", "-B", test_program("triton_kernels.py"), "--token=PLANTED"},
         {{"TRITON_CACHE_DIR", folder_ / "cache"}}});
    if (run.status.code == kSkippedStatus) GTEST_SKIP() << run.err;
    ASSERT_EQ(run.status.code, 0) << run.err;
    const std::string bytes = all_bytes_of(profile_);
    EXPECT_EQ(holds(bytes, "def triton_attention") && holds(bytes, "def online_softmax"),
              !holds(what, "probe"))
        << what;
    EXPECT_FALSE(holds(bytes, "def main") || holds(bytes, "PLANTED") || holds(bytes, kPtx)) << what;
  }
}

}  // namespace
}  // namespace warpglass::test
