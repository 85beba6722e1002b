#pragma once

#include <filesystem>
#include <string>

#include "analysis/table.h"
#include "binary/elf/resources.h"
#include "binary/occupancy.h"

// What a binary tells of its kernels, with no GPU.
namespace warpglass::analysis {

struct InspectionScope {
  std::function<bool(const std::string& symbol)> selects;
  uint32_t sm = 0;          // 0 for all
  uint32_t block_size = 0;  // 0 for the kernel's launch bound, or else 256
};

struct StaticCall {
  std::string caller;  // demangled
  std::string callee;  // empty for a call through a pointer
  uint32_t sites = 0;
  bool external = false;  // the callee is the driver's, or in another object file

  bool operator==(const StaticCall&) const = default;
};

struct InspectedKernel {
  std::string name;  // demangled
  std::string symbol;
  std::string architecture;  // "sm_90a"; "compute_90" for PTX
  uint32_t sm = 0;
  std::string member;  // of an archive
  bool linked = true;
  std::optional<binary::KernelResources> resources;  // nothing for PTX
  std::optional<binary::LocalTraffic> local;         // with its callees'
  uint64_t code_bytes = 0;                           // likewise
  uint32_t block_size = 0;
  std::optional<binary::Occupancy> occupancy;
  std::optional<uint32_t> best_block_size;
  bool calls_known = false;
  bool recursive = false;
  std::vector<StaticCall> calls;  // all that it can reach; those of one caller stand together
};

struct Inspection {
  std::vector<InspectedKernel> kernels;  // by name, then architecture
  std::vector<std::string> notes;
  std::vector<std::string> problems;  // of the parts that could not be read

  // "kernels" and "calls".
  [[nodiscard]] std::vector<Table> tables() const;
};

// Throws Error if no kernel in the scope can be shown, and says why.
Inspection inspect(const std::filesystem::path& path, const InspectionScope& scope);

}  // namespace warpglass::analysis
