#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/report.h"
#include "format/events.h"
#include "support/scratch_folder.h"

namespace warpglass::test {

// A probed instruction, by the names of its function and callee. An empty function is kWaitSite.
struct Where {
  SiteKind kind = SiteKind::kExit;
  std::string function;
  std::string callee;
  int nth = 0;         // tells apart sites that are otherwise alike
  std::string frames;  // the inlined functions that it is in, such as "outer/inner"
  int index = -1;      // in place of all that: a site that the module has already

  auto operator<=>(const Where&) const = default;  // NOLINT(modernize-use-nullptr)
};

Where start(const std::string& kernel);
Where call(const std::string& caller, const std::string& callee, int nth = 0);
Where call_pointer(const std::string& caller, int nth = 0);
Where call_external(const std::string& caller, const std::string& callee);
Where back_from_external(const std::string& caller);
Where entry(const std::string& function);
Where ret(const std::string& function);
Where exit_in(const std::string& function);
Where buffer_wait();
Where within(Where site, const std::string& frames);
Where go_to(const std::string& function, const std::string& frames);

constexpr uint32_t kAllLanes = UINT32_MAX;

struct Step {
  uint64_t time_ns;
  Where where;
  uint32_t lanes = kAllLanes;
  uint32_t repeats = 0;
};

struct Chunk {
  format::ChunkType type;
  Bytes payload;
  uint64_t first_ns = 0;
};

void write_chunks(const std::filesystem::path& file, const std::vector<Chunk>& chunks);

// Writes what the collector would for one process with one context and one module.
class ProfileBuilder {
 public:
  // Added to every time: the GPU's timer counts from 1970.
  static constexpr uint64_t kEpochNs = 1'700'000'000'000'000'000;

  format::Process process{"test", "host", 4242, {"./app", "input"}};
  format::Context context{1, "Test GPU", 90, 1, {}};
  format::Module module;
  std::vector<format::Launch> launches;
  std::vector<format::KernelSeen> kernels_seen;
  std::vector<format::Loss> losses;
  std::vector<format::Folded> folded;
  size_t events_in_run = 1000;  // a warp with more goes on in the next chunk
  uint32_t buffers = 1;         // the warps take them in turn
  bool ended = true;

  void launch(const std::string& kernel, uint32_t blocks = 1, uint32_t threads = 32);
  // A warp of the last launch.
  void warp(const std::vector<Step>& steps, uint32_t block = 0, uint32_t sm = 0, uint32_t warp = 0);
  // A launch of one block with this one warp, whose first step must be its start.
  void launch_warp(const std::vector<Step>& steps);

  [[nodiscard]] std::vector<format::EventBlock> event_blocks() const;
  [[nodiscard]] std::vector<Chunk> chunks() const;
  void write(const std::filesystem::path& file) const { write_chunks(file, chunks()); }

 private:
  struct Warp {
    format::WarpIdentity identity;
    size_t early_waits;
    std::vector<format::Event> events;
  };

  uint32_t function_index(const std::string& symbol, FunctionKind kind);
  uint32_t frame_number(uint32_t function, const std::string& path);
  uint32_t site_number(const Where& where);

  std::map<Where, uint32_t> site_numbers_;
  std::vector<Warp> warps_;
};

// Writes a profile of one process, and reads it back.
// It lasts until the tests end, since a report reads the events only when it is asked for them.
const ScratchFolder& lasting_folder();

analysis::Report report_of(const ProfileBuilder& builder);

// The nodes at a path such as "kernel/outer/inner", of which `node_at` wants exactly one.
std::vector<analysis::TreeRow> nodes_at(const analysis::Report& report, const std::string& path);
analysis::TreeRow node_at(const analysis::Report& report, const std::string& path);
// A function of the longest kernel.
analysis::FunctionRow function_named(const analysis::Report& report, const std::string& name);
// The counts of the report's losses, by kind.
std::map<std::string, uint64_t> loss_counts(const analysis::Report& report);

}  // namespace warpglass::test
