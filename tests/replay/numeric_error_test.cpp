#include "replay/numeric_error.h"

#include <gtest/gtest.h>

#include <cmath>

namespace warpglass::replay {
namespace {

template <typename T>
format::NumericError error_between(const char* type, const std::vector<T>& found,
                                   const std::vector<T>& expected) {
  Bytes found_bytes;
  Bytes expected_bytes;
  for (const T value : found) append(found_bytes, value);
  for (const T value : expected) append(expected_bytes, value);
  format::NumericError error;
  add_error(type, found_bytes, expected_bytes, error);
  return error;
}

TEST(NumericError, ReadsHalvesAndSmallIntegers) {
  // 1.5 against 1, and the least subnormal against 0.
  const format::NumericError halves = error_between<uint16_t>("f16", {0x3e00, 1}, {0x3c00, 0});
  EXPECT_EQ(halves.elements, 2);
  EXPECT_EQ(halves.relative(), 0.5);
  EXPECT_EQ(error_between<uint16_t>("bf16", {0xc000}, {0x4080}).greatest, 6);
  EXPECT_EQ(error_between<uint8_t>("i8", {0xff, 3}, {1, 3}).greatest, 2);
  EXPECT_EQ(error_between<uint8_t>("u8", {0xff, 3}, {1, 3}).greatest, 254);
}

TEST(NumericError, IsInfiniteWhereOnlyOneSideIsANumber) {
  EXPECT_EQ(error_between<float>("f32", {NAN, 2}, {1, 3}).relative(), INFINITY);
  EXPECT_EQ(error_between<float>("f32", {1}, {INFINITY}).relative(), INFINITY);
  EXPECT_EQ(error_between<float>("f32", {-NAN, -0.F}, {NAN, 0.F}).relative(), 0);
}

}  // namespace
}  // namespace warpglass::replay
