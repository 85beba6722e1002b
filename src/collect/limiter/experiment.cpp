#include "collect/limiter/experiment.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <deque>

#include "base/error.h"
#include "collect/limiter/loaded_version.h"
#include "collect/memory/memory_copy.h"

namespace warpglass::collect::limiter {
namespace {

constexpr size_t kRounds = 7;
constexpr uint64_t kLongKernelNs = 50'000'000;  // of which one run is enough

// The versions take turns, so that a change of clocks meets them all. Their paths and addresses do
// not depend on what memory holds, so it need not be restored in between.
std::vector<uint64_t> median_times(const std::deque<LoadedVersion>& versions) {
  const bool is_long = versions.front().time_ns(/*after_warm_up=*/false) > kLongKernelNs;
  std::vector<std::vector<uint64_t>> times(versions.size());
  for (size_t round = 0; round < (is_long ? 1 : kRounds); ++round) {
    for (size_t i = 0; i < versions.size(); ++i) times[i].push_back(versions[i].time_ns(!is_long));
  }
  std::vector<uint64_t> medians;
  for (std::vector<uint64_t>& each : times) {
    std::ranges::sort(each);
    medians.push_back(each[each.size() / 2]);
  }
  return medians;
}

// Some GPUs can write to any memory of the process.
bool is_mapped_on_host(uint64_t word) {
  const auto page = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  unsigned char resident = 0;
  return mincore(reinterpret_cast<void*>(word / page * page), 1, &resident) == 0;
}

// For a word from which a kernel makes addresses that it writes: adds the region that it points
// into. Throws Error if that cannot be restored. Any other word is a number.
void add_written_region(uint64_t word, std::vector<Region>& regions) {
  const std::optional<Region> region = region_at(word);
  // Programs lie at low addresses, where sizes and counts would look like pointers.
  if (!region && word > UINT32_MAX && is_mapped_on_host(word)) {
    fail("it may write through {:#x}, which points into no allocation of this GPU", word);
  }
  if (!region) return;
  if (region->kind == Region::Kind::kManaged || region->kind == Region::Kind::kPinned) {
    fail("it writes to {} memory, where the host could see the wrong values",
         region->kind == Region::Kind::kManaged ? "managed" : "pinned host");
  }
  if (region->kind == Region::Kind::kForeign) {
    fail("it writes to the memory of another GPU or context");
  }
  if (std::ranges::count(regions, region->begin, &Region::begin) == 0) regions.push_back(*region);
}

// All of it: a pointer may lie outside the allocation that the kernel reaches through it.
std::vector<Region> regions_to_save(std::vector<Region> regions) {
  if (std::ranges::count(regions, Region::Kind::kShared, &Region::kind) != 0) {
    fail("the program shares device memory with others, whose writes a restore would undo");
  }
  std::erase_if(regions, [](const Region& region) { return region.kind != Region::Kind::kOwn; });
  return regions;
}

struct RestoreAndFree {
  void operator()(MemoryCopy* copy) const {
    try {
      copy->restore_all();
    } catch (const Error& error) {
      tell_user(fmt::format("{}.\n  Do not trust the results of this run.", error.what()));
    }
    delete copy;
  }
};

void add_written_arguments(Experiment& experiment) {
  const Bytes arguments = packed_arguments(experiment.launch, experiment.function);
  for (const uint32_t offset : experiment.versions.written_through) {
    if (offset + sizeof(uint64_t) > arguments.size()) fail("its arguments are not all given");
    add_written_region(load<uint64_t>(arguments, offset), experiment.regions);
  }
}

void copy_constants(Experiment& experiment, const std::deque<LoadedVersion>& loaded) {
  for (const std::string& name : experiment.versions.constants) {
    const Bytes value =
        value_of_constant(experiment.function, name, experiment.launch.config.hStream);
    for (const LoadedVersion& version : loaded) version.set_constant(name, value);
    if (!experiment.versions.writes_through_constants) continue;
    for (size_t at = 0; at + sizeof(uint64_t) <= value.size(); at += sizeof(uint64_t)) {
      add_written_region(load<uint64_t>(value, at), experiment.regions);
    }
  }
}

}  // namespace

void run_experiment(Experiment experiment, format::LimiterRun& run) {
  const instrument::limiter::Versions& versions = experiment.versions;
  add_written_arguments(experiment);
  std::deque<LoadedVersion> loaded;
  for (const ByteView cubin :
       std::array<ByteView, 4>{experiment.cubin, versions.memory_only.cubin,
                               versions.math_only.cubin, versions.common.cubin}) {
    loaded.emplace_back(cubin, run.symbol, experiment.function, experiment.launch);
  }
  copy_constants(experiment, loaded);
  const uint32_t registers = registers_of(experiment.function);
  const uint32_t blocks = blocks_per_sm(experiment.function, experiment.launch);

  const std::unique_ptr<MemoryCopy, RestoreAndFree> copy(
      versions.writes_memory
          ? new MemoryCopy(regions_to_save(experiment.regions), experiment.launch.config.hStream)
          : nullptr);
  const std::vector<uint64_t> times = median_times(loaded);
  run.registers = registers;
  run.blocks_per_sm = blocks;
  run.instructions = versions.instructions;
  run.dropped_for_memory = versions.memory_only.dropped_instructions;
  run.dropped_for_math = versions.math_only.dropped_instructions;
  run.full_ns = times[0];
  run.memory_only_ns = times[1];
  run.math_only_ns = times[2];
  run.common_ns = times[3];
}

}  // namespace warpglass::collect::limiter
