// The source lines that nvdisasm finds for the code with probes.
#include <gmock/gmock.h>

#include <sstream>

#include "images/analysed.h"
#include "images/images.h"
#include "instrument/calls/rewriter.h"
#include "support/tools.h"

namespace warpglass::instrument {
namespace {

// For each copy of a product, which no probe has: its lines, and its text.
std::multiset<std::string> products_with_lines(const Bytes& cubin) {
  std::istringstream listing(test::run_on({"nvdisasm", "-ndf", "-gi", "-c"}, cubin));
  std::multiset<std::string> found;
  std::string lines;
  bool follows_line = false;
  for (std::string text; std::getline(listing, text);) {
    const bool is_line = text.starts_with("\t//## File");
    if (is_line && !follows_line) lines.clear();
    if (is_line) lines += text;
    follows_line = is_line;
    if (const size_t at = text.find(" HMMA."); at != std::string::npos)
      found.insert(lines + text.substr(at));
  }
  return found;
}

TEST(MovedCode, HasTheLinesOfTheOriginalWithOrWithoutThatBesideIt) {
  REQUIRE_TOOL("nvdisasm");
  const Bytes cubin = test::read_image("phases_90a.cubin");
  RewriteOptions options{
      .probes = ProbeKind::kBrief, .trace_inlined = true, .read_flow = test::read_flow_apart};
  const std::multiset<std::string> original = products_with_lines(cubin);
  ASSERT_THAT(original, testing::Contains(testing::HasSubstr("inlined at")));
  EXPECT_EQ(products_with_lines(rewrite_cubin(cubin, options).image), original);

  options.keep_original = true;
  std::multiset<std::string> twice = original;
  twice.insert(original.begin(), original.end());
  EXPECT_EQ(products_with_lines(rewrite_cubin(cubin, options).image), twice);
}

}  // namespace
}  // namespace warpglass::instrument
