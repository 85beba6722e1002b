// Runs one lane of a probe, from nvdisasm's text of it.
#include <gmock/gmock.h>

#include "base/error.h"
#include "images/images.h"
#include "instrument/calls/site_probe.h"
#include "instrument/probe_compiler/words.h"
#include "support/tools.h"

namespace warpglass::instrument {
namespace {

constexpr uint32_t kPageEnd = 0x2000;

class RunningProbe : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_TOOL("nvdisasm");
    uniform(warp::kCursor + 1) = uniform(warp::kFolded) = 1;
    uniform(warp::kEnd) = uniform(warp::kLimit) = kPageEnd;
  }

  uint32_t& uniform(binary::UniformRegister which) {
    return values_["UR" + std::to_string(which.number)];
  }

  // Gives what the probe does: "turn" for a new page, and each record's site word.
  std::vector<std::string> run(const SiteProbe::Request& request) {
    binary::Assembler code(binary::architecture(90), 0);
    SiteProbe probe({code, {{16}, {20}}, {{0}, {1}}}, request);
    probe.emit();
    const size_t end = code.here() / 16;
    code.idle(1);
    probe.emit_out_of_line();
    const auto lines = test::disassemble(bytes_of(code.finish()), 90);
    std::vector<std::string> deeds;
    for (size_t at = 0; at != end;) {
      std::vector<std::string> words = split_words(lines.at(at++), ", ");
      if (words[0].starts_with('@')) {
        if (value(words[0].substr(1)) == 0) continue;
        words.erase(words.begin());
      }
      if (words[0].starts_with("STL")) {  // the turn's own code is left out
        deeds.emplace_back("turn");
        uniform(warp::kLimit) = uniform(warp::kCursor) = uniform(warp::kEnd) + sizeof(Record);
        uniform(warp::kEnd) += kPageEnd;
        if (request.kind == ProbeKind::kBrief) uniform(warp::kLastLanes) = 0;
        at = lines.size() - 1;
      } else if (words[0].starts_with("STG")) {
        store(words, deeds);
      } else if (words[0] == "BRA") {
        at = value(words[1]) / 16;
      } else if (words[0] != "NOP") {
        compute(words);
      }
    }
    return deeds;
  }

  uint32_t lane = 0;
  uint32_t active_lanes = UINT32_MAX;
  std::pair<uint32_t, uint32_t> timer;  // its halves
  // The last two registers of each store, by its address.
  std::map<uint32_t, std::pair<uint32_t, uint32_t>> stored;

 private:
  // As in "STG.E.64.STRONG.GPU [RZ.U32+UR54+-0x8] R16".
  void store(const std::vector<std::string>& words, std::vector<std::string>& deeds) {
    uint32_t address = 0;
    for (const std::string& term : split_words(words[1], "[+]"))
      address += term == "RZ.U32" ? 0 : value(term);
    const uint32_t registers = words[0].starts_with("STG.E.128") ? 4 : 2;
    EXPECT_EQ(address % (4 * registers), 0);
    EXPECT_LE(address + 4 * registers, uniform(warp::kEnd));
    const uint32_t last = std::stoul(words[2].substr(1)) + registers - 1;
    stored[address] = {value(fmt::format("R{}", last - 1)), value(fmt::format("R{}", last))};
    deeds.push_back(fmt::format("{:x}", stored[address].first));
  }

  uint32_t value(const std::string& word) {
    if (word.starts_with('!')) return value(word.substr(1)) == 0 ? 1 : 0;
    if (word.starts_with('-')) return -value(word.substr(1));
    if (word.starts_with("0x")) return std::stoul(word, nullptr, 16);
    return word == "PT" ? 1 : word.ends_with('Z') ? 0 : values_[word];
  }

  void compute(const std::vector<std::string>& words) {
    const std::string& name = words[0];
    const auto in = [&](size_t index) { return value(words.at(index)); };
    uint32_t result = 0;
    if (name == "MOV" || name == "UMOV" || name == "R2UR") {
      result = in(2);
    } else if (name.ends_with("IADD3")) {
      result = in(2) + in(3) + in(4);
    } else if (name.starts_with("VOTE")) {
      result = -in(3) & active_lanes;
    } else if (name == "SEL") {
      result = in(4) != 0 ? in(2) : in(3);
    } else if (name == "S2R") {
      result = lane;
    } else if (name == "LEA") {
      result = (in(2) << in(4)) + in(3);
    } else if (name == "SHF.R.U32.HI") {
      result = in(4) >> in(3);
    } else if (name == "LOP3.LUT" && words[6] == "0x30") {
      result = (in(3) & ~in(4)) != 0 ? 1 : 0;
    } else if (name.starts_with("ISETP")) {
      const std::map<std::string, bool> holds{{"EQ", in(3) == in(4)},
                                              {"NE", in(3) != in(4)},
                                              {"LT", in(3) < in(4)},
                                              {"GE", in(3) >= in(4)}};
      result = holds.at(name.substr(6, 2)) ? in(5) : 0;
    } else if (name == "CS2R") {
      std::tie(result, values_["R17"]) = timer;
    } else {
      fail("{} is not simulated", name);
    }
    values_[words[1]] = result;
  }

  std::map<std::string, uint32_t> values_;
};

class CountingProbe : public RunningProbe {
 protected:
  // If `is_counted`, the site calls a folded function.
  std::vector<std::string> pass(uint32_t site, bool is_counted) {
    return run({site, ProbeKind::kCounting, {}, {.callee = is_counted ? 1U : 0U}});
  }
};

TEST_F(CountingProbe, WritesItsCallsAsOneRecordBeforeTheNextOne) {
  for (int call = 0; call < 3; ++call) EXPECT_THAT(pass(5, true), testing::IsEmpty());
  EXPECT_THAT(pass(6, true), testing::ElementsAre("2000005"));
  EXPECT_THAT(pass(7, false), testing::ElementsAre("6", "7"));
}

// The reader leaves out the time from a turn to the next record.
TEST_F(CountingProbe, TurnsAFullPageOnlyToWriteARecord) {
  uniform(warp::kCursor) = kPageEnd;
  EXPECT_THAT(pass(5, true), testing::IsEmpty());
  EXPECT_THAT(pass(6, true), testing::ElementsAre("turn", "5"));
  EXPECT_THAT(pass(7, false), testing::ElementsAre("6", "7"));

  uniform(warp::kCursor) = uniform(warp::kEnd);
  EXPECT_THAT(pass(5, true), testing::IsEmpty());
  EXPECT_THAT(pass(7, false), testing::ElementsAre("turn", "5", "7"));
}

TEST_F(RunningProbe, WritesABriefRecordWhileItsLanesAndTheHighTimeStay) {
  const auto pass = [&](uint32_t site, uint32_t lanes, uint32_t high_time) {
    active_lanes = lanes;
    timer = {100 + site, high_time};
    return run({site, ProbeKind::kBrief});
  };
  uniform(warp::kCursor) = kPageEnd - 0x48;
  uniform(warp::kLastLanes) = 0;
  pass(1, 0xff, 9);
  pass(2, 0xff, 9);
  pass(3, 0x0f, 9);
  pass(4, 0x0f, 10);
  pass(5, 0x0f, 10);
  EXPECT_THAT(pass(6, 0xff, 10), testing::ElementsAre("turn", "6"));
  pass(7, 0xff, 10);
  EXPECT_EQ(stored, (decltype(stored){{kPageEnd - 0x48, {101, 9}},
                                      {kPageEnd - 0x40, {1, 0xff}},
                                      {kPageEnd - 0x38, {102, 2 | kBriefFlag}},
                                      {kPageEnd - 0x30, {3, 0x0f}},
                                      {kPageEnd - 0x20, {4, 0x0f}},
                                      {kPageEnd - 0x10, {105, 5 | kBriefFlag}},
                                      {kPageEnd + 0x10, {6, 0xff}},
                                      {kPageEnd + 0x20, {107, 7 | kBriefFlag}}}));
}

using ProbeWithStamps = RunningProbe;

TEST_F(ProbeWithStamps, WritesTheSameSlotsWithAllLanesWithFewAndOnANewPage) {
  SiteProbe::Request request{7, ProbeKind::kQuick};
  for (uint8_t number = 40; number < 44; ++number) request.stamps.push_back({0, {number}, 3});
  for (const auto& [lanes, cursor, first] : {std::tuple(UINT32_MAX, 0x100U, 0x100U),
                                             {0x6U, 0x100U, 0x100U},
                                             {UINT32_MAX, kPageEnd - 0x30, kPageEnd - 0x30},
                                             {UINT32_MAX, kPageEnd - 0x20, kPageEnd + 0x10}}) {
    stored.clear();
    active_lanes = lanes;
    for (lane = 0; lane < 6; ++lane) {
      if ((lanes >> lane & 1) == 0) continue;
      uniform(warp::kCursor) = cursor;
      uniform(warp::kEnd) = kPageEnd;
      for (const Stamp& stamp : request.stamps) uniform(stamp.time) = stamp.time.number;
      run(request);
      EXPECT_EQ(uniform(warp::kCursor), first + 0x30);
      for (const Stamp& stamp : request.stamps) EXPECT_EQ(uniform(stamp.time), kNoStamp);
    }
    EXPECT_EQ(stored,
              (decltype(stored){
                  {first, {7, lanes}}, {first + 0x10, {40, 41}}, {first + 0x20, {42, 43}}}));
  }
}

}  // namespace
}  // namespace warpglass::instrument
