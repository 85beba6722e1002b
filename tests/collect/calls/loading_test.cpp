// What the program and the profile learn of the probes in a loaded image.
#include <gmock/gmock.h>

#include "base/process.h"
#include "binary/elf/resources.h"
#include "collect/images/module_loads.h"
#include "collect/images/original_attributes.h"
#include "images/images.h"
#include "instrument/calls/rewriter.h"
#include "support/scratch_folder.h"

namespace warpglass::collect {
namespace {

binary::KernelResources needs_of(ByteView image, const std::string& kernel) {
  const binary::Cubin cubin(image);
  const auto symbol = std::ranges::find(cubin.symbols(), kernel, &binary::Symbol::name);
  return binary::ResourceTable(cubin).of_kernel(
      {static_cast<uint32_t>(symbol - cubin.symbols().begin()), symbol->entry.st_shndx});
}

TEST(CodeGrowth, GivesBackTheNeedsOfTheOriginalKernel) {
  const Bytes original = test::read_image("whole_90.cubin");
  const Bytes rewritten = instrument::rewrite_cubin(original, {}).image;
  CodeGrowth growth;
  growth.add(90, original, rewritten);
  const binary::KernelResources was = needs_of(original, "with_calls");
  const binary::KernelResources is = needs_of(rewritten, "with_calls");
  ASSERT_GT(is.stack_bytes, was.stack_bytes);
  EXPECT_EQ(growth.original("with_calls", 90, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
                            static_cast<int>(is.stack_bytes.value())),
            was.stack_bytes);
  EXPECT_EQ(
      growth.original("with_calls", 90, CU_FUNC_ATTRIBUTE_NUM_REGS, static_cast<int>(is.registers)),
      was.registers);
}

TEST(UntriedProbes, AreNotedInTheProfile) {
  const auto report_for = [](uint32_t sm) {
    const test::ScratchFolder folder;
    Recording recording(folder / "", {});
    note_untried_probes({.name = "Test GPU", .sm = sm}, recording);
    recording.finish();
    return run_captured({{WARPGLASS_PROGRAM, "report", "--json", folder / ""}}).out;
  };
  EXPECT_THAT(report_for(121), testing::HasSubstr("the probes for sm_121 have never run"));
  EXPECT_THAT(report_for(90), testing::AllOf(testing::HasSubstr("losses"),
                                             testing::Not(testing::HasSubstr("probes_untried"))));
}

}  // namespace
}  // namespace warpglass::collect
