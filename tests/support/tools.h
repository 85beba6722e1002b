#pragma once

#include <gtest/gtest.h>

#include "base/process.h"

// Skips a test that needs one of NVIDIA's tools where it is missing. CI must have them all.
#define REQUIRE_TOOL(name)                                                   \
  if (!::warpglass::find_program(name)) {                                    \
    ASSERT_EQ(::warpglass::environment_value("CI"), "") << "CI lacks " name; \
    GTEST_SKIP() << name " is not on PATH";                                  \
  }
