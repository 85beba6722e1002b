#pragma once

#include <optional>

#include "cli/command_line.h"
#include "profile/launch_choice.h"

namespace warpglass::cli {

// --kernel, --launch and --rank, for each verb that chooses launches from a saved profile.
class LaunchFlags {
 public:
  // `effect` starts their help, as "Report only" does.
  void add_to(Verb& verb, const std::string& effect);
  // Nothing if a value has no valid form, which the user has then been told.
  [[nodiscard]] std::optional<profile::LaunchChoice> choice() const;

 private:
  std::string kernel_;
  std::string launch_;
  std::string rank_;
};

}  // namespace warpglass::cli
