#include "view/profiles/profiles.h"

#include <fmt/format.h>

#include <random>
#include <utility>

#include "format/chunk_file.h"
#include "format/probes/probe_records.h"

namespace warpglass::test {

ProfileBuilder straggler_profile() {
  constexpr uint32_t kWarpsInBlock = 5;
  ProfileBuilder builder;
  builder.context.sm_count = 125;
  builder.launch("search", 625, kWarpsInBlock * 32);
  for (uint32_t warp = 0; warp < 625 * kWarpsInBlock; ++warp) {
    std::vector<Step> steps{
        {0, start("search")}, {100, call("search", "quick_case")}, {1000, ret("quick_case")}};
    if (warp == kStraggler / 32) {
      const uint32_t lane = 1U << kStraggler % 32;
      steps.push_back({1000, exit_in("search"), ~lane});
      steps.push_back({1000, call("search", "slow_case"), lane});
      steps.push_back({100'000, ret("slow_case"), lane});
      steps.push_back({100'000, exit_in("search"), lane});
    } else {
      steps.push_back({1000, exit_in("search")});
    }
    builder.warp(steps, warp / kWarpsInBlock, warp / kWarpsInBlock % 125, warp % kWarpsInBlock);
  }
  return builder;
}

ProfileBuilder markup_profile() {
  const std::string kernel = "</script><img src=x onerror=\"document.title='run'\">";
  const std::string callee = "<b>größe</b>&amp;\xff" + std::string(4000, 'x');
  ProfileBuilder builder;
  builder.process.command = {"./app", "<!--<script>"};
  builder.ended = false;
  builder.launch_warp({{0, start(kernel)},
                       {100, call(kernel, callee)},
                       {200, call(callee, callee)},
                       {500, ret(callee)},
                       {900, ret(callee)},
                       {1000, exit_in(kernel)}});
  builder.launch_warp({{2000, start("second"), 7}, {2500, exit_in("second"), 7}});
  return builder;
}

ProfileBuilder starved_profile() {
  using Iteration = std::vector<std::pair<std::string, uint64_t>>;
  const Iteration consumer{{"loop 1/wait for data", 600}, {"loop 1/multiply", 400}};
  const Iteration producer{
      {"loop 2/wait for a free buffer", 100}, {"loop 2/load", 200}, {"loop 2/compute", 700}};
  ProfileBuilder builder;
  builder.context.sm_count = 8;
  builder.launch("product", 8, 96);
  for (uint32_t warp = 0; warp < 24; ++warp) {
    std::vector<Step> steps{{0, start("product")}};
    uint64_t now = 0;
    for (int round = 0; round < 20; ++round) {
      for (const auto& [phase, ns] : warp % 3 == 2 ? producer : consumer)
        steps.push_back({std::exchange(now, now + ns), go_to("product", phase)});
    }
    steps.push_back({now, exit_in("product")});
    builder.warp(steps, warp / 3, warp / 3, warp % 3);
  }
  builder.module.sites.phases = {
      {0, {PhaseKind::kLoop, deed::kMultiply}},
      {1, {.kind = PhaseKind::kAwaitData, .ended_by = deed::kCopy, .counts_iterations = true}},
      {2, {PhaseKind::kMultiply, deed::kMultiply | deed::kArriveAtMbarrier}},
      {3, {PhaseKind::kLoop, deed::kCopy}},
      {4,
       {.kind = PhaseKind::kAwaitBuffer,
        .ended_by = deed::kArriveAtMbarrier,
        .counts_iterations = true}},
      {5, {PhaseKind::kLoad, deed::kCopy}},
      {6, {PhaseKind::kCompute}}};
  return builder;
}

ProfileBuilder small_kernels_profile() {
  ProfileBuilder builder;
  builder.launch("twice", 2);
  for (const uint32_t block : {0, 1}) {
    const uint64_t end_ns = block == 0 ? 9000 : 2000;
    builder.warp({{0, start("twice")},
                  {100, call("twice", "shared", static_cast<int>(block))},
                  {end_ns, ret("shared")},
                  {end_ns + 100, exit_in("twice")}},
                 block);
  }
  builder.launch_warp({{10'000, start("plain")}, {15'000, exit_in("plain")}});
  builder.launch_warp({{20'000, start("other")}, {21'000, exit_in("other")}});
  return builder;
}

ProfileBuilder wide_profile() {
  constexpr uint32_t kBlocks = kManyThreads / 32;
  ProfileBuilder builder;
  builder.launch("wide", kBlocks);
  for (uint32_t block = 0; block < kBlocks; ++block) {
    const char* const callee = block < kBlocks / 2 ? "first_half" : "second_half";
    builder.warp({{0, start("wide")},
                  {100, call("wide", callee)},
                  {900, ret(callee)},
                  {1000, exit_in("wide")}},
                 block);
  }
  return builder;
}

void write_wasteful_probes(const std::filesystem::path& file) {
  using format::ChunkType;
  format::ChunkReader reader(format::list_chunk_files(PROBES_RECORDING).at(0));
  format::ChunkWriter writer(file);
  while (const auto header = reader.next()) {
    Bytes payload = reader.payload();
    if (header->type == ChunkType::kProbedModule) {
      format::ProbedKernel kernel = format::decode_probed_kernel(payload);
      kernel.files.push_back(
          {"bank-conflicts", {{"requests"}, {"conflicts"}}, kernel.files.at(0).sites});
      payload = format::encode(kernel);
    } else if (header->type == ChunkType::kProbeResults) {
      format::ProbeResults results = format::decode_probe_results(payload);
      const format::FigureValues requests = results.figures.at(0);
      results.figures.at(1).values.back().second *= 4;
      results.figures.insert(results.figures.end(),
                             {requests, {{{requests.values.at(0).first, 1}}}});
      payload = format::encode(results);
    }
    writer.write(header->type, payload, header->times);
  }
}

ProfileBuilder random_profile(uint32_t seed, uint32_t blocks, uint32_t calls) {
  std::mt19937 random(seed);
  ProfileBuilder builder;
  builder.context.sm_count = 3;
  builder.context.probe_cost_ns = {40, 50, 60};
  builder.launch("kernel", blocks, 45);
  for (uint32_t warp = 0; warp < blocks * 2; ++warp) {
    const uint32_t launched = warp % 2 == 0 ? kAllLanes : (1U << 13) - 1;
    uint64_t now = random() % 20'000;
    const auto later = [&] { return now += random() % (random() % 10 == 0 ? 9000 : 200); };
    std::vector<Step> steps{{now, start("kernel"), launched}};
    uint32_t working = launched;
    for (uint32_t left = random() % calls; left > 0; --left) {
      const uint32_t lanes = (working & random()) | 1;
      const std::string outer = fmt::format("outer{}", random() % 3);
      const std::string inner = fmt::format("inner{}", random() % 9);
      steps.push_back({later(), call("kernel", outer), lanes});
      steps.push_back({later(), call(outer, inner), lanes});
      steps.push_back({later(), ret(inner), lanes});
      steps.push_back({later(), ret(outer), lanes});
      if (random() % 4 == 0) working &= ~(1U << random() % 32);
    }
    if (warp % 3 == 0) {
      steps.push_back({later(), call("kernel", "epilogue"), launched});
      steps.push_back({later(), ret("epilogue"), launched});
    }
    steps.push_back({later(), exit_in("kernel"), launched});
    builder.warp(steps, warp / 2, warp / 2 % 3, warp % 2);
  }
  return builder;
}

}  // namespace warpglass::test
