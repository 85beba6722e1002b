// A kernel for each verdict and cure, each with its cured twin:
// bottlenecks [--repeat N] [--queued] [EXAMPLE...]
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "bench.h"

namespace {

constexpr int kNoGpuStatus = 77;  // "skipped", to test harnesses
constexpr long kMaxRepeats = 100'000;

std::vector<Example> all_examples() {
  std::vector<Example> all;
  for (const auto& group : {healthy_examples(), memory_examples(), compute_examples(),
                            occupancy_examples(), stall_examples(), rare_stall_examples(),
                            pipe_examples(), warpgroup_examples(), work_examples()}) {
    all.insert(all.end(), group.begin(), group.end());
  }
  return all;
}

[[noreturn]] void exit_with_usage() {
  std::fprintf(stderr,
               "usage: bottlenecks [--repeat 1..%ld] [--queued] [EXAMPLE...]\nThe examples are:",
               kMaxRepeats);
  for (const Example& example : all_examples()) std::fprintf(stderr, " %s", example.name);
  std::fprintf(stderr, "\n");
  std::exit(2);
}

void require_ampere_or_later() {
  int major = 0;
  const cudaError_t status = cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
  if (status == cudaSuccess && major >= 8) return;
  std::fprintf(stderr, "bottlenecks: there is no usable NVIDIA GPU here (%s).\n",
               status == cudaSuccess ? "it needs sm_80 or later" : cudaGetErrorString(status));
  std::exit(kNoGpuStatus);
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<Example> all = all_examples();
  std::vector<Example> chosen;
  long repeats = 1;
  bool is_queued = false;
  for (int i = 1; i < argc; ++i) {
    const std::string_view word = argv[i];
    const auto named = std::find_if(all.begin(), all.end(),
                                    [&](const Example& example) { return word == example.name; });
    if (named != all.end()) {
      chosen.push_back(*named);
    } else if (word == "--queued") {
      is_queued = true;
    } else if (word == "--repeat" && i + 1 < argc) {
      char* end = nullptr;
      repeats = std::strtol(argv[++i], &end, 10);
      if (*end != '\0' || repeats < 1 || repeats > kMaxRepeats) exit_with_usage();
    } else {
      exit_with_usage();
    }
  }
  require_ampere_or_later();

  Bench bench(repeats, is_queued);
  std::printf("%-18s %-28s %7s %10s  %-8s  %s\n", "example", "kernel", "threads", "best us",
              "checksum", "results");
  for (const Example& example : chosen.empty() ? all : chosen) {
    bench.example = example.name;
    example.run(bench);
  }
  std::puts(bench.all_right ? "The results equal the host's." : "Results differ from the host's.");
  return bench.all_right ? 0 : 1;
}
