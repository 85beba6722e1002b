#include "base/error.h"

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace warpglass {

void tell_user(const std::string& message) {
  const std::string line = "warpglass: " + message + "\n";
  std::fwrite(line.data(), 1, line.size(), stderr);
}

std::string system_error_text() { return std::generic_category().message(errno); }

}  // namespace warpglass
