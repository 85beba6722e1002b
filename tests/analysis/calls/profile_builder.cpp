#include "analysis/calls/profile_builder.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "base/error.h"
#include "format/chunk_file.h"

namespace warpglass::test {

using format::ChunkType;

Where start(const std::string& kernel) { return {SiteKind::kKernelEntry, kernel}; }
Where call(const std::string& caller, const std::string& callee, int nth) {
  return {SiteKind::kCall, caller, callee, nth};
}
Where call_pointer(const std::string& caller, int nth) {
  return {SiteKind::kIndirectCall, caller, "", nth};
}
Where call_external(const std::string& caller, const std::string& callee) {
  return {SiteKind::kExternalCall, caller, callee};
}
Where back_from_external(const std::string& caller) { return {SiteKind::kExternalReturn, caller}; }
Where entry(const std::string& function) { return {SiteKind::kFunctionEntry, function}; }
Where ret(const std::string& function) { return {SiteKind::kReturn, function}; }
Where exit_in(const std::string& function) { return {SiteKind::kExit, function}; }
Where buffer_wait() { return {}; }

Where within(Where site, const std::string& frames) {
  site.frames = frames;
  return site;
}

Where go_to(const std::string& function, const std::string& frames) {
  return within({SiteKind::kFrameChange, function}, frames);
}

void write_chunks(const std::filesystem::path& file, const std::vector<Chunk>& chunks) {
  std::filesystem::remove(file);
  format::ChunkWriter writer(file);
  for (const Chunk& chunk : chunks) writer.write(chunk.type, chunk.payload, {chunk.first_ns});
}

uint32_t ProfileBuilder::function_index(const std::string& symbol, FunctionKind kind) {
  std::vector<Function>& functions = module.sites.functions;
  const auto index = std::ranges::find(functions, symbol, &Function::symbol) - functions.begin();
  if (std::cmp_equal(index, functions.size())) functions.push_back({symbol, kind});
  return index;
}

// Each is called at the line that is its depth.
uint32_t ProfileBuilder::frame_number(uint32_t function, const std::string& path) {
  if (path.empty()) return kNoFrame;
  const size_t name = path.rfind('/') + 1;
  const auto depth = static_cast<uint32_t>(std::ranges::count(path, '/') + 1);
  const InlinedFrame frame{
      function, frame_number(function, path.substr(0, name == 0 ? 0 : name - 1)),
      0,        path.substr(name),
      "k.cu",   100,
      "k.cu",   depth};
  std::vector<InlinedFrame>& frames = module.sites.frames;
  const auto index = std::ranges::find(frames, frame) - frames.begin();
  if (std::cmp_equal(index, frames.size())) frames.push_back(frame);
  return index;
}

uint32_t ProfileBuilder::site_number(const Where& where) {
  if (where.index >= 0) return module.sites.first_site + where.index;
  if (where.function.empty()) return kWaitSite;
  std::vector<Site>& sites = module.sites.sites;
  const auto [known, is_new] = site_numbers_.try_emplace(where, sites.size());
  if (is_new) {
    const bool in_kernel = where.kind == SiteKind::kKernelEntry;
    const bool to_driver = where.kind == SiteKind::kExternalCall;
    Site site{
        where.kind,
        function_index(where.function, in_kernel ? FunctionKind::kKernel : FunctionKind::kDevice),
        16 * known->second};
    if (!where.callee.empty()) {
      site.callee =
          function_index(where.callee, to_driver ? FunctionKind::kExternal : FunctionKind::kDevice);
    }
    site.frame = frame_number(site.function, where.frames);
    sites.push_back(site);
  }
  return module.sites.first_site + known->second;
}

void ProfileBuilder::launch(const std::string& kernel, uint32_t blocks, uint32_t threads) {
  const auto number = static_cast<uint32_t>(launches.size() + 1);
  launches.push_back(
      {context.id, number, site_number(start(kernel)), number, {blocks, 1, 1}, {threads, 1, 1}});
  const format::KernelSeen seen{kernel, true};
  if (std::ranges::count(kernels_seen, seen) == 0) kernels_seen.push_back(seen);
}

void ProfileBuilder::warp(const std::vector<Step>& steps, uint32_t block, uint32_t sm,
                          uint32_t warp) {
  Warp& added = warps_.emplace_back(Warp{{launches.back().number, block, warp, sm}, 0});
  for (const Step& step : steps) {
    added.events.push_back({kEpochNs + step.time_ns,
                            site_number(step.where) | step.repeats << kRepeatsShift, step.lanes});
  }
  while (added.events[added.early_waits].site == kWaitSite) ++added.early_waits;
}

void ProfileBuilder::launch_warp(const std::vector<Step>& steps) {
  launch(steps[0].where.function, 1, profile::count_lanes(steps[0].lanes));
  warp(steps);
}

std::vector<format::EventBlock> ProfileBuilder::event_blocks() const {
  std::vector<format::EventBlock> blocks;
  for (uint32_t key = 0; key < warps_.size(); ++key) {
    const Warp& warp = warps_[key];
    for (size_t at = 0, chunk = key % buffers; at < warp.events.size(); chunk += buffers) {
      while (chunk >= blocks.size())
        blocks.push_back({context.id, static_cast<uint32_t>(blocks.size() % buffers)});
      const size_t end = at < warp.early_waits ? warp.early_waits
                                               : std::min(at + events_in_run, warp.events.size());
      format::WarpRun& run = blocks[chunk].runs.emplace_back();
      run = {key, static_cast<uint32_t>(end - at)};
      if (at == warp.early_waits) run.start = warp.identity;
      for (; at < end; ++at) blocks[chunk].events.push_back(warp.events[at]);
    }
  }
  std::erase_if(blocks, [](const format::EventBlock& block) { return block.runs.empty(); });
  return blocks;
}

std::vector<Chunk> ProfileBuilder::chunks() const {
  std::vector<Chunk> all{{ChunkType::kProcess, encode(process)},
                         {ChunkType::kContext, encode(context)},
                         {ChunkType::kModule, encode(module)},
                         {ChunkType::kLaunches, encode(launches)}};
  for (const auto& kernel : kernels_seen) all.push_back({ChunkType::kKernelSeen, encode(kernel)});
  for (const auto& loss : losses) all.push_back({ChunkType::kLoss, encode(loss)});
  for (const format::EventBlock& block : event_blocks()) {
    const uint64_t first_ns = std::ranges::min(block.events, {}, &format::Event::time_ns).time_ns;
    all.push_back({ChunkType::kEvents, encode(block), first_ns});
  }
  for (const auto& function : folded) all.push_back({ChunkType::kFolded, encode(function)});
  if (ended) all.push_back({ChunkType::kEnd});
  return all;
}

const ScratchFolder& lasting_folder() {
  static std::deque<ScratchFolder> folders;
  return folders.emplace_back();
}

analysis::Report report_of(const ProfileBuilder& builder) {
  const ScratchFolder& folder = lasting_folder();
  builder.write(folder / "1.wgc");
  return analysis::Report(folder.path());
}

std::vector<analysis::TreeRow> nodes_at(const analysis::Report& report, const std::string& path) {
  std::vector<analysis::TreeRow> found;
  std::map<profile::NodeId, std::string> paths;
  for (const analysis::KernelAnalysis& kernel : report.kernels()) {
    for (const analysis::TreeRow& row : kernel.tree) {
      paths[row.node] = (row.depth == 0 ? "" : paths.at(row.parent) + "/") + row.function->name;
      if (paths[row.node] == path) found.push_back(row);
    }
  }
  return found;
}

analysis::TreeRow node_at(const analysis::Report& report, const std::string& path) {
  const std::vector<analysis::TreeRow> found = nodes_at(report, path);
  if (found.size() != 1) fail("{} nodes are at {}", found.size(), path);
  return found[0];
}

analysis::FunctionRow function_named(const analysis::Report& report, const std::string& name) {
  for (const analysis::FunctionRow& row : report.kernels().at(0).functions) {
    if (row.function->name == name) return row;
  }
  fail("no function is named {}", name);
}

std::map<std::string, uint64_t> loss_counts(const analysis::Report& report) {
  std::map<std::string, uint64_t> counts;
  for (const analysis::LossRow& loss : report.losses())
    counts[std::string(loss.kind)] += loss.count;
  return counts;
}

}  // namespace warpglass::test
