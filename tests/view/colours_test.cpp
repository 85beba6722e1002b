#include "view/threads/colours.h"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "view/viewer.h"

namespace warpglass::test {
namespace {

using Triple = std::array<double, 3>;
using Matrix = std::array<Triple, 3>;

Triple times(const Matrix& matrix, const Triple& vector) {
  Triple product{};
  for (size_t at = 0; at < 9; ++at) product[at / 3] += matrix[at / 3][at % 3] * vector[at % 3];
  return product;
}

// CIELAB, for an eye that changes linear RGB by this matrix.
Triple as_seen(uint32_t rgb, const Matrix& eye) {
  constexpr Matrix kToWhiteXyz{
      {{0.4339, 0.3762, 0.1899}, {0.2126, 0.7152, 0.0722}, {0.0177, 0.1095, 0.8728}}};
  Triple linear{};
  for (size_t at = 0; at < 3; ++at)
    linear[at] = std::pow((rgb >> (16 - 8 * at) & 255) / 255.0, 2.2);
  Triple xyz = times(kToWhiteXyz, times(eye, linear));
  for (double& value : xyz) value = std::cbrt(value);
  return {116 * xyz[1] - 16, 500 * (xyz[0] - xyz[1]), 200 * (xyz[1] - xyz[2])};
}

TEST(Colours, DifferForEachCommonColourBlindness) {
  // Protanopia, deuteranopia and tritanopia, by Machado, Oliveira and Fernandes (2009).
  constexpr std::array<Matrix, 3> kEyes{{
      {{{0.152, 1.053, -0.205}, {0.115, 0.786, 0.099}, {-0.004, -0.048, 1.052}}},
      {{{0.367, 0.861, -0.228}, {0.280, 0.673, 0.047}, {-0.012, 0.043, 0.969}}},
      {{{1.256, -0.077, -0.179}, {-0.078, 0.931, 0.148}, {0.005, 0.691, 0.304}}},
  }};
  for (const Matrix& eye : kEyes) {
    for (size_t one = 0; one < view::kPalette.size(); ++one) {
      for (size_t other = 0; other < one; ++other) {
        const Triple a = as_seen(view::kPalette[one], eye);
        const Triple b = as_seen(view::kPalette[other], eye);
        EXPECT_GT(std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]), 12) << one << " " << other;
      }
    }
  }
}

TEST(Colours, GoToAllFunctionsOfADepthWhileThereAreEnough) {
  view::Viewer viewer({EXAMPLE_RECORDING});
  const view::LaunchView& launch = viewer.open(viewer.summary().launches.at(0));
  const auto functions = view::functions_at_depth(launch.index.nodes(), 1);
  const auto slots = view::node_slots_at_depth(launch.index.nodes(), 1, launch.slots);
  EXPECT_EQ(std::set(slots.begin(), slots.end()).size(),
            std::set(functions.begin(), functions.end()).size());
  EXPECT_THAT(slots, testing::Each(testing::Lt(view::kOtherSlot)));
}

}  // namespace
}  // namespace warpglass::test
