#include <gmock/gmock.h>

#include <random>

#include "base/error.h"
#include "base/names.h"
#include "format/records.h"
#include "images/analysed.h"
#include "images/images.h"
#include "instrument/calls/rewriter.h"
#include "instrument/inlining/python_calls.h"
#include "support/tools.h"

namespace warpglass::instrument {
namespace {

using testing::ElementsAre;

RewrittenCubin rewrite_with_frames(RewriteOptions options) {
  options.trace_inlined = true;
  options.selects_kernel = [](const std::string& symbol) { return symbol == "with_frames"; };
  return rewrite_cubin(test::read_image("inlined_90a.cubin"), options);
}

// Such as "/outer:12/inner:5", with the lines of the calls.
std::set<std::string> frame_paths(const SiteTable& table) {
  std::vector<std::string> paths;
  paths.reserve(table.frames.size());
  for (const InlinedFrame& frame : table.frames) {
    paths.push_back(fmt::format("{}/{}:{}", frame.parent == kNoFrame ? "" : paths[frame.parent],
                                without_signature(demangle(frame.symbol)), frame.call_line));
  }
  return {paths.begin(), paths.end()};
}

TEST(Inlining, ShowsLargeFunctionsAtTheirCallsAndFoldsSmallOnes) {
  REQUIRE_TOOL("nvdisasm");
  const RewrittenCubin result = rewrite_with_frames({.read_flow = test::read_flow_apart});
  EXPECT_THAT(frame_paths(result.sites),
              ElementsAre("/churn:17", "/gather:18", "/gather:18/churn:13"));
  EXPECT_THAT(result.inlining_losses, testing::IsEmpty());
  EXPECT_EQ(result.counts.spilling, 0U);
  EXPECT_LE(result.sites.sites.size(), 10U);

  const format::Module module{result.sites, {1, 2, 3}};
  EXPECT_EQ(format::decode_module(encode(module)).sites, result.sites);
}

TEST(Inlining, ShowsOnlyTheChosenUnderTheNearestCallerThatIsShown) {
  REQUIRE_TOOL("nvdisasm");
  const auto is_churn = [](const std::string& symbol) {
    return demangle(symbol).starts_with("churn");
  };
  const RewrittenCubin result =
      rewrite_with_frames({.selects_inlined = is_churn, .read_flow = test::read_flow_apart});
  EXPECT_THAT(frame_paths(result.sites), ElementsAre("/churn:17", "/churn:18"));
}

TEST(Inlining, LeavesTheCallsAsTheyAreWithoutNvdisasm) {
  RewriteOptions options;
  options.read_flow = [](ByteView, const std::vector<uint32_t>&) -> binary::ModuleFlow {
    fail("no nvdisasm");
  };
  const RewrittenCubin result = rewrite_with_frames(options);
  ASSERT_EQ(result.inlining_losses.size(), 1U);
  EXPECT_EQ(result.inlining_losses[0].cause, "no nvdisasm");
  options.selects_kernel = [](const std::string& symbol) { return symbol == "with_frames"; };
  EXPECT_EQ(result.image, rewrite_cubin(test::read_image("inlined_90a.cubin"), options).image);

  options.trace_inlined = true;
  EXPECT_THAT(rewrite_cubin(test::read_image("whole_90.cubin"),
                            {.trace_inlined = true, .read_flow = options.read_flow})
                  .inlining_losses,
              testing::IsEmpty())
      << "code without lines needs no analysis";
}

TEST(Inlining, RefusesFramesThatAreNotThere) {
  format::Module module{
      {1, {{"k"}}, {{SiteKind::kFrameChange, 0, 0, kNoFunction, 0}}, {{0, kNoFrame}}}};
  EXPECT_NO_THROW(format::decode_module(encode(module)));
  module.sites.frames[0].parent = 0;
  EXPECT_THROW(format::decode_module(encode(module)), Error);
  module.sites.frames[0].parent = kNoFrame;
  module.sites.sites[0].frame = 1;
  EXPECT_THROW(format::decode_module(encode(module)), Error);
}

constexpr std::string_view kTritonSource = R"py(import triton

def add(a, b):
    return a + b
def total(x):
    """Not a call: shared(x)
def fake():"""
    return reduce(x, add)  # nor this: twice(x)
def shared(x):
    return x
def twice(x):
    return shared(
x)
@triton.jit
def kernel(p):
    y = total(p)
    y = twice(y) + shared(y)
    return twice(y)
)py";

std::string python_stack(PythonCalls& calls, uint32_t line) {
  std::string text;
  for (const binary::InlineFrame& frame : calls.stack_of({"k.py", line}, "kernel")) {
    text += fmt::format("{}:{} ", frame.symbol, frame.source.line);
  }
  return text;
}

TEST(PythonCalls, FindsEachLinesFunctionAndOnlySureCalls) {
  for (const char* line_end : {"\n", "\r\n"}) {
    std::string source;
    for (const char each : kTritonSource) source += each == '\n' ? line_end : std::string(1, each);
    PythonCalls calls({});
    calls.add_source("k.py", source);
    EXPECT_EQ(python_stack(calls, 16), ":16 ");
    EXPECT_EQ(python_stack(calls, 4), "add:4 total:8 :16 ");
    EXPECT_EQ(python_stack(calls, 13), "twice:13 :0 ") << "two lines call it";
    EXPECT_EQ(python_stack(calls, 10), "shared:10 :0 ") << "two functions call it";
    EXPECT_EQ(python_stack(calls, 1), "");
  }
}

TEST(PythonCalls, SurvivesDamage) {
  std::mt19937 random(1);
  constexpr std::string_view kTroublesome = "\"'\\#()\n \xff";
  int found = 0;
  for (int round = 0; round < 500; ++round) {
    std::string source(kTritonSource.substr(0, kTritonSource.size() - random() % 20));
    for (int i = 0; i < 4; ++i)
      source[random() % source.size()] = kTroublesome[random() % kTroublesome.size()];
    PythonCalls calls({});
    calls.add_source("k.py", source);
    found += python_stack(calls, 4).empty() ? 0 : 1;
  }
  EXPECT_GT(found, 50);
}

}  // namespace
}  // namespace warpglass::instrument
