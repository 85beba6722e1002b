#pragma once

#include "analysis/calls/kernel_analysis.h"
#include "profile/host/host.h"

namespace warpglass::profile::timeline {
class Names;
struct Timeline;
}  // namespace warpglass::profile::timeline

// From which host code did the CPU's and the GPU's time come?
namespace warpglass::analysis {

struct HostTimes {
  uint64_t samples = 0;
  uint64_t cpu_ns = 0;
  uint64_t blocked_ns = 0;  // in blocking calls
  uint64_t calls = 0;       // the number of those
  uint64_t gpu_ns = 0;
  uint64_t launches = 0;  // of kernels, copies and memsets

  HostTimes& operator+=(const HostTimes& more);
};

struct HostNode {
  enum class Kind : uint8_t {
    kProgram,
    kThread,
    kHost,
    kCall,
    kKernel,
    kCopy,
    kMemset,
    kDevice,
    kUnknown,
    kPython,
    kModule,
    kOperator,
    kRange,
  };
  Kind kind = Kind::kUnknown;
  std::string_view name;
  uint32_t parent = 0;  // a row before this one; 0 for a root too
  uint32_t depth = 0;
  const profile::host::Function* function =
      nullptr;            // unless it is a program, a thread or the GPU's
  std::string_view file;  // of the call that leads here
  uint32_t line = 0;
  HostTimes self;
  HostTimes total;
};

struct HostTree {
  static constexpr size_t kMaxDeviceNodes = 500'000;

  // Depth first, the heaviest sibling first. Processes of one name share a root, and their threads
  // of one name a node.
  std::vector<HostNode> nodes;
  HostTimes total;
  bool lacks_device_nodes = false;  // since there would be too many
};

HostTree build_host_tree(const profile::host::Host& host, const profile::timeline::Names& names,
                         const std::vector<KernelAnalysis>& kernels);

// What the threads did in a stretch of the timeline. It has no GPU work.
HostTree build_host_tree(const profile::host::Host& host,
                         const profile::timeline::Timeline& timeline, uint64_t start_ns,
                         uint64_t end_ns);

constexpr std::string_view kOtherThreads = "other threads";

// The name under which a thread is merged with others.
std::string_view thread_group(const profile::host::Process& process, uint32_t thread);

}  // namespace warpglass::analysis
