#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/text.h"

// What --kernel and --launch choose from a saved profile. Every verb reads them through here.
namespace warpglass::profile {

// Both ends belong to it.
struct Range {
  uint64_t first = 0;
  uint64_t last = UINT64_MAX;

  [[nodiscard]] bool has(uint64_t value) const { return meets(value, value); }
  [[nodiscard]] bool meets(uint64_t from, uint64_t to) const { return from <= last && to >= first; }
  bool operator==(const Range&) const = default;
};

// "A", "A-B", "A-" or "-B".
std::optional<Range> parse_range(
    std::string_view text,
    std::optional<uint64_t> (*parse_end)(std::string_view) = parse_number<uint64_t>);

// Takes a symbol or a demangled name. It remembers its answers, so it may be asked for each warp.
using KernelTest = std::function<bool(const std::string& name)>;

// The pattern is what `record` takes, or a label that a report printed. The test is empty if the
// pattern is. Throws Error, which names the flag, if it is neither.
KernelTest kernel_test(const std::string& pattern, const char* flag = "--kernel");

// A launch, by the columns `process`, `context` and `launch` of the tables.
struct LaunchId {
  uint32_t process = 0;
  uint32_t context = 0;
  uint64_t number = 0;

  auto operator<=>(const LaunchId&) const = default;  // NOLINT(modernize-use-nullptr)
};

// What --rank chooses. The other processes are not read at all.
struct RankChoice {
  static constexpr uint64_t kNoRank = UINT64_MAX;

  std::string text;  // as it was given; empty if all processes are chosen
  Range ranks;

  [[nodiscard]] bool has(std::optional<uint32_t> rank) const {
    return ranks.has(rank ? *rank : kNoRank);
  }
};

// A range, or "none" for the processes outside a job. Throws Error.
RankChoice parse_rank_choice(const std::string& text);

struct LaunchChoice {
  std::string flags;   // as they were given, for messages; empty if all launches are chosen
  KernelTest kernels;  // empty for all
  Range processes;
  Range contexts;
  Range launches;
  RankChoice ranks;  // it is no part of `flags`

  [[nodiscard]] bool has_kernel(const std::string& name) const { return !kernels || kernels(name); }
  [[nodiscard]] bool has(const std::string& kernel, const LaunchId& id) const {
    return processes.has(id.process) && contexts.has(id.context) && launches.has(id.number) &&
           has_kernel(kernel);
  }
  [[nodiscard]] bool names_launches() const {
    return processes != Range{} || contexts != Range{} || launches != Range{};
  }
};

// From the values of --kernel and --launch; an empty one is no limit. Throws Error.
LaunchChoice parse_launch_choice(const std::string& kernel, const std::string& launch);

// Applies a choice, and notes what it was offered, so that an error can list what is there.
class LaunchSieve {
 public:
  explicit LaunchSieve(const LaunchChoice& choice) : choice(choice) {}

  bool keeps(const std::string& kernel, const LaunchId& id);
  // For what has no launch number, such as a kernel's samples. Under --launch it is kept if a
  // launch of the kernel was, so offer the launches first.
  bool keeps(const std::string& kernel);

  const LaunchChoice& choice;
  std::set<std::string> offered_kernels;
  std::set<std::string> kept_kernels;
  std::vector<LaunchId> other_launches;  // those of the chosen kernels that --launch left out
};

}  // namespace warpglass::profile
