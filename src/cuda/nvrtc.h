#pragma once

#include <string>
#include <vector>

namespace warpglass::cuda {

struct NamedText {
  std::string name;
  std::string text;
};

// The PTX of a file of probes, with line numbers. It opens NVRTC, which needs no GPU. Throws Error
// if there is none, or with the compiler's messages.
std::string compile_to_ptx(const NamedText& source, const std::vector<NamedText>& headers);

}  // namespace warpglass::cuda
