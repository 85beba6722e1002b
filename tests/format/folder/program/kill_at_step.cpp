// Preloaded, it kills a process just before its Nth change to a folder, where N is $KILL_AT_STEP.
#include <dlfcn.h>
#include <sys/types.h>

#include <csignal>
#include <cstdlib>

namespace {

long steps_left = 0;

[[gnu::constructor]] void start() {
  steps_left = std::strtol(std::getenv("KILL_AT_STEP"), nullptr, 10);
  unsetenv("LD_PRELOAD");  // its children live
}

template <typename... Arguments>
int step(const char* name, Arguments... arguments) {
  if (--steps_left == 0) std::raise(SIGKILL);
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {
int mkdir(const char* path, mode_t mode) noexcept { return step("mkdir", path, mode); }
int rename(const char* from, const char* to) noexcept { return step("rename", from, to); }
int remove(const char* path) noexcept { return step("remove", path); }
int unlink(const char* path) noexcept { return step("unlink", path); }
int rmdir(const char* path) noexcept { return step("rmdir", path); }
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
