#include "collect/settings.h"

#include <array>
#include <bit>
#include <charconv>

#include "base/error.h"
#include "base/names.h"
#include "base/process.h"

namespace warpglass::collect {
namespace {

constexpr const char* kProfile = "WARPGLASS_PROFILE";
constexpr const char* kKernel = "WARPGLASS_KERNEL";
constexpr const char* kLaunchSkip = "WARPGLASS_LAUNCH_SKIP";
constexpr const char* kLaunchCount = "WARPGLASS_LAUNCH_COUNT";
constexpr const char* kSampleBlocks = "WARPGLASS_SAMPLE_BLOCKS";
constexpr const char* kRingSlots = "WARPGLASS_RING_SLOTS";

[[noreturn]] void fail_setting(const char* name) {
  fail("{} is missing or wrong.\n  Start the program with `warpglass record`.", name);
}

uint32_t number_setting(const char* name) {
  const std::string text = environment_value(name);
  uint32_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) {
    fail_setting(name);
  }
  return number;
}

}  // namespace

std::map<std::string, std::string> Settings::as_environment() const {
  return {{kProfile, profile},
          {kKernel, selection.kernel},
          {kLaunchSkip, std::to_string(selection.launch_skip)},
          {kLaunchCount, std::to_string(selection.launch_count)},
          {kSampleBlocks, std::to_string(selection.sample_blocks)},
          {kRingSlots, std::to_string(ring_slots)}};
}

Settings Settings::from_environment() {
  Settings settings{environment_value(kProfile),
                    {environment_value(kKernel), number_setting(kLaunchSkip),
                     number_setting(kLaunchCount), number_setting(kSampleBlocks)},
                    number_setting(kRingSlots)};
  if (settings.profile.empty()) fail_setting(kProfile);
  if (settings.selection.sample_blocks == 0) fail_setting(kSampleBlocks);
  const uint32_t slots = settings.ring_slots;
  if (slots != 0 && (!std::has_single_bit(slots) || slots < instrument::kSmallestRingSlots ||
                     slots > instrument::kLargestRingSlots)) {
    fail_setting(kRingSlots);
  }
  return settings;
}

KernelFilter::KernelFilter(std::string pattern) : pattern_(std::move(pattern)) {
  if (pattern_.empty()) return;
  auto compiled = std::make_unique<regex_t>();
  const int error = regcomp(compiled.get(), pattern_.c_str(), REG_EXTENDED | REG_NOSUB);
  if (error != 0) {
    std::array<char, 128> cause{};
    regerror(error, compiled.get(), cause.data(), cause.size());
    fail("--kernel '{}' is not a regular expression: {}", pattern_, cause.data());
  }
  compiled_.reset(compiled.release(), [](regex_t* expression) {
    regfree(expression);
    delete expression;
  });
}

bool KernelFilter::selects(const std::string& symbol) const {
  if (!compiled_ || symbol == pattern_) return true;
  const std::string name = demangle(symbol);
  return name == pattern_ ||
         regexec(compiled_.get(), without_signature(name).c_str(), 0, nullptr, 0) == 0;
}

}  // namespace warpglass::collect
