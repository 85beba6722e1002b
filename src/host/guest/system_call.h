#pragma once

#include <sys/syscall.h>

#include <array>

namespace warpglass::host {

// Gives a failure as -errno. Unlike the C library's functions it leaves errno alone, is no
// cancellation point, and passes through nobody's wrapper.
template <typename... Arguments>
long system_call(long number, Arguments... arguments) {
  const std::array<long, 6> values{(long)arguments...};
  const auto [a, b, c, d, e, f] = values;
  register long fourth asm("r10") = d;
  register long fifth asm("r8") = e;
  register long sixth asm("r9") = f;
  asm volatile("syscall"
               : "+a"(number)
               : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
               : "rcx", "r11", "memory");
  return number;
}

}  // namespace warpglass::host
