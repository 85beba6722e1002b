#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace warpglass {

// The one way of reporting a failure. The message names the thing and the cause; a second line,
// indented by two spaces, may give the way out.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(fmt::format(message, std::forward<Args>(args)...));
}

// Prints "warpglass: MESSAGE" to stderr in one write, so that processes do not interleave.
void tell_user(const std::string& message);

// With '?' for each control character but a newline, since a message may go to a terminal.
std::string without_escapes(std::string message);

// The text of the current errno.
std::string system_error_text();

}  // namespace warpglass
