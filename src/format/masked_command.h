#pragma once

#include <string>
#include <vector>

namespace warpglass::format {

// The command with "***" for whatever looks like a password, a token or a key, by its name or by
// its own shape. It errs towards masking. docs/guides/sharing.md has the rules.
std::vector<std::string> masked_command(std::vector<std::string> command);

}  // namespace warpglass::format
