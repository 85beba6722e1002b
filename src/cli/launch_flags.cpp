#include "cli/launch_flags.h"

#include "base/error.h"

namespace warpglass::cli {

void LaunchFlags::add_to(Verb& verb, const std::string& effect) {
  verb.text("--kernel", "REGEX", kernel_,
            effect + " the kernels whose name matches, or that have this label in a report");
  verb.text("--launch", "RANGE", launch_,
            effect + " these launches, named as in the report: 3, 3-5, 3- or 0/1/3");
  verb.text("--rank", "RANGE", rank_,
            "Read only these ranks of a job: 3, 8-15, or `none` for other processes");
}

std::optional<profile::LaunchChoice> LaunchFlags::choice() const {
  try {
    profile::LaunchChoice choice = profile::parse_launch_choice(kernel_, launch_);
    choice.ranks = profile::parse_rank_choice(rank_);
    return choice;
  } catch (const Error& error) {
    tell_user(error.what());
    return std::nullopt;
  }
}

}  // namespace warpglass::cli
