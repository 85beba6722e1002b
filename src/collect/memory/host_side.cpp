#include "collect/memory/host_side.h"

#include <pthread.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <memory>
#include <sstream>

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

std::vector<Region> with_pageable_memory(const std::vector<Region>& regions) {
  std::vector<Region> all = regions;
  const auto add = [&](uint64_t begin, uint64_t end) {
    if (begin < end) all.push_back({begin, end - begin, Region::Kind::kPageable, begin});
  };
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    uint64_t begin = 0;
    uint64_t end = 0;
    char dash = 0;
    std::string access;
    std::istringstream(line) >> std::hex >> begin >> dash >> end >> access;
    if (!access.starts_with("rw") || line.find(" /dev/nvidia") != std::string::npos) continue;
    for (auto known = std::ranges::upper_bound(regions, begin, {}, &Region::end);
         known != regions.end() && known->begin < end; ++known) {
      add(begin, known->begin);
      begin = known->end();
    }
    add(begin, end);
  }
  std::ranges::sort(all, {}, &Region::begin);
  return all;
}

// Another thread may unmap it at any time.
Bytes read_own_memory(uint64_t address, size_t size) {
  Bytes bytes(size);
  const iovec to{bytes.data(), size};
  const iovec from{reinterpret_cast<void*>(address), size};
  bytes.resize(std::max<ssize_t>(process_vm_readv(getpid(), &to, 1, &from, 1, 0), 0));
  return bytes;
}

}  // namespace warpglass::collect
