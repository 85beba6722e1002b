#include <gtest/gtest.h>

#include "base/names.h"
#include "binary/flow/kernel_abilities.h"
#include "images/images.h"

namespace warpglass::binary {
namespace {

// The test kernels' names say what they can do.
void expect_abilities_as_named(const Bytes& image, size_t kernels) {
  size_t checked = 0;
  for (const auto& [name, abilities] : find_kernel_abilities(Cubin(image))) {
    if (name.starts_with("_")) continue;  // the device runtime's, and those in C++
    ++checked;
    EXPECT_EQ(abilities, (KernelAbilities{.polls = name.starts_with("polls"),
                                          .prints = name.starts_with("prints"),
                                          .uses_heap = name.starts_with("heap"),
                                          .writes_surfaces = name.starts_with("surface"),
                                          .uses_textures = name.find("surface") != name.npos}))
        << name;
  }
  EXPECT_EQ(checked, kernels);
}

TEST(Abilities, AreFoundInEachGenerationAndKindOfBuild) {
  for (const std::string build : {"75", "80", "90", "120", "linked"}) {
    SCOPED_TRACE(build);
    const Bytes image = test::read_image("abilities_" + build + ".cubin");
    if (image.empty() && build == "120") continue;
    expect_abilities_as_named(image, 28);
    EXPECT_FALSE(names_device_launches(image));
  }
}

TEST(Abilities, NoPollingIsMissedInADebugBuild) {
  const auto kernels = find_kernel_abilities(Cubin(test::read_image("abilities_debug.cubin")));
  ASSERT_EQ(kernels.size(), 31);
  for (const auto& [name, abilities] : kernels) {
    EXPECT_TRUE(abilities.polls || !name.starts_with("polls")) << name;
  }
}

TEST(Abilities, CubsScansWaitOnlyForTheirOwnBlocks) {
  const auto kernels = find_kernel_abilities(Cubin(test::read_image("abilities_90.cubin")));
  EXPECT_FALSE(kernels.at("_ZN7wrapped3cub16DeviceScanKernelEPVi").polls);
  EXPECT_TRUE(kernels.at("_ZN7wrapped3cub8for_eachEPVi").polls);
  EXPECT_TRUE(kernels.at("_Z10await_tilePN7wrapped3cub4TileEPVi").polls);
}

TEST(Abilities, KernelsThatLaunchCanDoWhatTheirChildrenCan) {
  const Bytes image = test::read_image("launching.cubin");
  EXPECT_TRUE(names_device_launches(image));
  const auto kernels = find_kernel_abilities(Cubin(image));
  EXPECT_EQ(kernels.at("printing_child"), KernelAbilities{.prints = true});
  for (const char* parent : {"kernels_directly", "kernels_in_a_callee"}) {
    EXPECT_EQ(kernels.at(parent), (KernelAbilities{.launches_kernels = true, .prints = true}));
  }
  EXPECT_EQ(kernels.at("graphs_directly"),
            (KernelAbilities{.polls = true, .launches_graphs = true, .prints = true}));
}

TEST(Abilities, CommunicationKernelsAreKnownByName) {
  for (const char* name :
       {"_Z40ncclDevKernel_AllReduce_Sum_f32_RING_LL24ncclDevKernelArgsStorageILm4096EE",
        "ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_t", "ncclSymkDevKernel_AllGather_LL",
        "nvshmemi_signal_wait_until_on_stream_kernel",
        "void alltoall_on_stream_kernel<int>(int)"}) {
    EXPECT_TRUE(is_communication_kernel(name)) << name;
  }
  EXPECT_FALSE(is_communication_kernel("pack_for_nccl(float*)"));
}

}  // namespace
}  // namespace warpglass::binary
