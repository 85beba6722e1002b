#include "collect/core/long_launch_watch.h"

#include "base/error.h"
#include "base/names.h"

namespace warpglass::collect {

void LongLaunchWatch::begin(const std::vector<std::string>& symbols) {
  const std::lock_guard lock(mutex_);
  symbol_ = symbols.empty() ? "" : symbols[0];
  start_ = std::chrono::steady_clock::now();
}

void LongLaunchWatch::check() {
  constexpr std::chrono::seconds kLong{10};
  const std::lock_guard lock(mutex_);
  if (has_told_ || symbol_.empty() || std::chrono::steady_clock::now() - start_ < kLong) return;
  has_told_ = true;
  tell_user(
      fmt::format("a launch of {} has run alone for {} s. It may just be long.\n  If it waits for "
                  "other work, leave it out with --exclude REGEX.",
                  without_signature(demangle(symbol_)), kLong.count()));
}

}  // namespace warpglass::collect
