#pragma once

#include <string>
#include <vector>

namespace warpglass::cli {

// For a verb to call before its work. Throws Error if the output is read-only, is one of the inputs
// or rule files, or is or would be a file of any recording. For stdout, it looks at the file that
// the shell has opened.
void check_output(const std::string& output, const std::vector<std::string>& inputs,
                  const std::vector<std::string>& rule_folders = {});

}  // namespace warpglass::cli
