#include "collect/memory/program_threads.h"

#include <pthread.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <memory>

#include "collect/core/worker_pool.h"
#include "cuda/loaded_objects.h"

namespace warpglass::collect {
namespace {

struct ThreadStart {
  void* (*work)(void*);
  void* argument;
};

int start_named_thread(pthread_t* thread, const pthread_attr_t* attributes, void* (*work)(void*),
                       void* argument) {
  const auto run = [](void* data) {
    const ThreadStart start = *std::unique_ptr<ThreadStart>(static_cast<ThreadStart*>(data));
    pthread_setname_np(pthread_self(), kCollectorThreadName);
    return start.work(start.argument);
  };
  auto* const start = new ThreadStart{work, argument};
  const int error = pthread_create(thread, attributes, run, start);
  if (error != 0) delete start;
  return error;
}

}  // namespace

void adopt_threads_of_nvidia() {
  cuda::visit_loaded_objects([](const cuda::LoadedObject& object) {
    if (object.soname().find("cupti.so") != std::string_view::npos ||
        object.soname().starts_with("libcuda.so")) {
      object.redirect_import("pthread_create", reinterpret_cast<void*>(start_named_thread));
    }
  });
}

bool program_has_other_threads() {
  // The driver's are cuda-EvtHandlr, and "cuda" with eleven hexadecimal digits.
  const auto is_drivers = [](const std::string& name) {
    return name == "cuda-EvtHandlr" ||
           (name.size() == 15 && name.starts_with("cuda") &&
            name.find_first_not_of("0123456789abcdef", 4) == std::string::npos);
  };
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    const bool lives = !std::getline(std::ifstream(task.path() / "comm"), name).fail();
    if (lives && task.path().filename() != std::to_string(gettid()) &&
        name != kCollectorThreadName && !is_drivers(name)) {
      return true;
    }
  }
  return false;
}

}  // namespace warpglass::collect
