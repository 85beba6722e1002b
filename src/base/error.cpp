#include "base/error.h"

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace warpglass {

void tell_user(const std::string& message) {
  const std::string line = "warpglass: " + message + "\n";
  std::fwrite(line.data(), 1, line.size(), stderr);
}

std::string without_escapes(std::string message) {
  for (char& byte : message) {
    if (static_cast<uint8_t>(byte) < ' ' && byte != '\n') byte = '?';
  }
  return message;
}

std::string system_error_text() { return std::generic_category().message(errno); }

}  // namespace warpglass
