// Profiles that are written here, so that every figure is known exactly.
#include <random>

#include "analysis/calls/profile_builder.h"
#include "analysis/tables.h"
#include "base/error.h"
#include "format/timeline/codec.h"
#include "host/host_run.h"
#include "profile/timeline/timeline.h"

namespace warpglass::test {
namespace {

namespace records = format::host;
using EventKind = records::Event::Kind;
using testing::HasSubstr;

constexpr uint32_t kPid = 77;
constexpr uint64_t kTick = 1'000'000;
constexpr uint64_t kBoot = 5000 * kTick;

// One thread, and the timeline of its process. Times are given in ms.
class WrittenHost {
 public:
  // Frames are "MODULE:SYMBOL", the outermost first. A blocking call has no module.
  uint32_t stack(const std::vector<std::string>& frames) {
    uint32_t caller = 0;
    for (const std::string& frame : frames) {
      const std::string module = frame.substr(0, frame.find(':'));
      const std::string symbol = frame.substr(module.size() + 1);
      records::Location location{records::kCallModule, definitions.stacks.size()};
      if (!module.empty()) {
        location.module = records::kFirstModule + definitions.modules.size();
        definitions.modules.push_back("/lib/" + module);
      }
      if (!symbol.empty()) symbols.push_back({location, {{symbol}}});
      definitions.stacks.push_back({caller, location});
      caller = definitions.stacks.size();
    }
    return caller;
  }

  void add(EventKind kind, uint64_t start, uint64_t duration, uint32_t stack = 0) {
    events.push_back({kind, kPid, kPid, kBoot + start * kTick, duration * kTick, stack});
  }

  // Without a stack, the host did not see it.
  void launch(uint32_t stack, uint64_t start, uint64_t duration) {
    format::timeline::Kernel kernel;
    kernel.start_ns = kBoot + start * kTick;
    kernel.end_ns = kernel.start_ns + duration * kTick;
    kernel.correlation = batch.kernels.size() + 1;
    kernel.name = 1;
    batch.kernels.push_back(kernel);
    if (stack == 0) return;
    add(EventKind::kLaunch, start, 0, stack);
    events.back().correlation = kernel.correlation;
  }

  [[nodiscard]] std::vector<Chunk> chunks() const {
    return {{format::ChunkType::kHostRun, encode(records::Run{"node", 0, 50'000, kTick, true})},
            {format::ChunkType::kHostDefinitions, encode(definitions)},
            {format::ChunkType::kHostEvents, encode(events)},
            {format::ChunkType::kHostSymbols, encode(symbols)},
            {format::ChunkType::kEnd, {}}};
  }

  const std::filesystem::path& write(const std::string& timeline_host = "node") const {
    using format::ChunkType;
    format::Process process{"test", timeline_host, kPid, {"./app"}};
    process.task = format::Task::kTimeline;
    process.selection.from_start = !window.cut_at_start;
    write_chunks(
        folder / "node-77.wgc",
        {{ChunkType::kProcess, encode(process)},
         {ChunkType::kTimelineWindow, encode(window)},
         {ChunkType::kTimelineDefinitions,
          encode(format::timeline::Definitions{1, {"kernel"}, {{0, "Test GPU", "GPU-1"}}})},
         {ChunkType::kTimelineBatch, encode(batch)},
         {ChunkType::kEnd, {}}});
    write_chunks(folder / "node-76.wgh", chunks());
    return folder.path();
  }

  ScratchFolder folder;
  records::Definitions definitions{.threads = {{kPid, kPid, "app"}}};
  std::vector<records::Event> events;
  std::vector<records::Symbol> symbols;
  format::timeline::Batch batch;
  format::timeline::Window window{kBoot, kBoot + 100 * kTick};
};

void write_small_run(WrittenHost& run) {
  const auto from_main = [&](std::vector<std::string> frames) {
    frames.insert(frames.begin(),
                  {"app:_start", "libc.so.6:__libc_start_main", "libc.so.6:", "app:main"});
    return run.stack(frames);
  };
  const auto launched_by = [&](const std::string& function) {
    return from_main({function, "app:cudaLaunchKernel", "app:libcudart_static_5f",
                      "libcuda.so.1:", "libcuda.so.1:", "libcupti.so.13:",
                      "libwarpglass_collect.so:", "libwarpglass_host.so:warpglass_note_launch"});
  };
  run.launch(launched_by("app:_Z4stepv"), 1, 4);
  run.launch(launched_by("app:_Z4stepv.cold"), 5, 4);
  run.launch(launched_by("app:finish"), 90, 2);
  run.launch(0, 92, 1);
  run.add(EventKind::kRunning, 0, 30);
  run.add(EventKind::kBlocked, 30, 50);
  run.add(EventKind::kWaiting, 80, 10);
  run.add(EventKind::kSample, 2, 0, launched_by("app:_Z4stepv"));
  for (uint64_t time = 10; time < 30; ++time) {
    run.add(EventKind::kSample, time, 0,
            from_main({"app:prepare", time < 25 ? "app:parse" : "app:check", "libc.so.6:strtod"}));
  }
  run.add(EventKind::kCall, 30, 60,
          from_main({"app:load", "libstdc++.so.6:", "libwarpglass_host.so:read", ":read"}));
}

TEST(HostReading, JoinsLaunchesWithTheirKernelsAndDeviceFunctions) {
  WrittenHost run;
  write_small_run(run);
  ProfileBuilder calls;
  calls.launch_warp({{0, start("kernel")},
                     {100, call("kernel", "outer")},
                     {200, call("outer", "inner")},
                     {700, ret("inner")},
                     {850, ret("outer")},
                     {1000, exit_in("kernel")}});
  calls.write(run.folder / "node-99.wgc");
  const HostProfile profile(run.write());

  const analysis::HostTimes main = profile.at({"app", "main thread", "main"});
  EXPECT_EQ(main.cpu_ns, 21 * kTick);
  EXPECT_EQ(main.blocked_ns, 60 * kTick);
  EXPECT_EQ(main.gpu_ns, 10 * kTick);
  EXPECT_EQ(profile.at({"main thread", "[not sampled]"}).cpu_ns, 9 * kTick);
  EXPECT_EQ(profile.at({"step", "cudaLaunchKernel", "kernel"}).launches, 2);
  EXPECT_EQ(profile.at({"step", "cudaLaunchKernel", "kernel", "outer"}).gpu_ns, 6 * kTick);
  EXPECT_EQ(profile.at({"finish", "cudaLaunchKernel", "kernel", "outer", "inner"}).gpu_ns, kTick);
  EXPECT_EQ(profile.at({"[CUDA runtime]", "[libcuda.so.1]", "[Warpglass]"}).samples, 1);
  EXPECT_EQ(profile.at({"[no host stack]", "kernel"}).gpu_ns, kTick);
  EXPECT_EQ(profile.loss("host_launch_stacks_lost")->count, 1);
  EXPECT_EQ(profile.host.tree.total.gpu_ns, 11 * kTick);

  EXPECT_EQ(profile.host.functions.at(0).function->name, "strtod");
  EXPECT_EQ(profile.host.functions.at(0).self.samples, 20);
  ASSERT_EQ(profile.host.calls.size(), 1);
  EXPECT_EQ(profile.host.calls[0].caller, "load");
  EXPECT_THAT(profile.text(), HasSubstr("GPU: inner"));
}

TEST(HostReading, ChargesNvidiasLibrariesToWhoeverCalledThem) {
  WrittenHost run;
  uint64_t time = 0;
  for (const char* caller : {"app:monitor", "libwarpglass_collect.so:"}) {
    for (const char* callee : {"libnvidia-ml.so.1:nvmlInit", "libnvperf_host.so:NVPW_Decode"}) {
      run.add(EventKind::kSample, ++time, 0,
              run.stack({"app:main", caller, callee, "libc.so.6:ioctl"}));
    }
  }
  const HostProfile profile(run.write());
  EXPECT_EQ(profile.at({"main", "[Warpglass]"}).samples, 2);
  EXPECT_EQ(profile.at({"monitor", "nvmlInit"}).samples, 1);
  EXPECT_EQ(profile.at({"monitor", "NVPW_Decode"}).samples, 1);
  EXPECT_EQ(profile.at({"ioctl"}).samples, 2);
}

TEST(HostReading, TellsTheTimelineWhatAThreadDid) {
  WrittenHost run;
  write_small_run(run);
  const HostProfile profile(run.write());
  const profile::timeline::Timeline& timeline = *profile.report.profile.timeline;
  const auto doing = [&](uint64_t from, uint64_t to) {
    return timeline.host_activity(timeline.processes.at(0), kPid, from * kTick, to * kTick);
  };
  EXPECT_EQ(doing(10, 30), "running in parse for 75% of the gap");
  EXPECT_EQ(doing(0, 5), "running for 100% of the gap");
  EXPECT_EQ(doing(20, 70), "blocked in read, called from load, for 80% of the gap");
  EXPECT_EQ(doing(95, 99), "");
  std::vector<std::string> intervals;
  for (const auto& track : timeline.processes[0].tracks) {
    if (track.thread != kPid) continue;
    for (const auto& interval : track.intervals) {
      intervals.push_back(
          fmt::format("{} {}", interval.start_ns / kTick, timeline.names[interval.name]));
    }
  }
  EXPECT_THAT(intervals,
              testing::ElementsAre("0 running", "30 blocked", "80 waiting for a core", "30 read"));
}

TEST(HostReading, CountsTimeThatAHypervisorTookAsWaitingForACore) {
  const auto running_and_waiting = [](const std::vector<uint64_t>& polled) {
    WrittenHost run;
    run.add(EventKind::kRunning, 0, 100 * polled.size());
    for (size_t i = 0; i < polled.size(); ++i) {
      run.add(EventKind::kUsage, 100 * i, 100);
      run.events.back().running_ns = polled[i] * kTick;
    }
    const HostProfile profile(run.write());
    const profile::host::Thread& thread = *profile.thread(kPid).thread;
    return std::pair(thread.running_ns / kTick, thread.waiting_ns / kTick);
  };
  EXPECT_THAT(running_and_waiting({100, 30, 90, 100}), testing::Pair(320, 80));
  EXPECT_THAT(running_and_waiting({100, 100, 90, 100}), testing::Pair(400, 0)) << "a tick's lag";
  EXPECT_THAT(running_and_waiting({40, 100, 100, 40}), testing::Pair(400, 0)) << "cut polls";
}

TEST(HostReading, KeepsToWhatLiesBetweenProfilerStartAndStop) {
  WrittenHost run;
  run.window = {.start_ns = kBoot + 20 * kTick, .end_ns = kBoot + 50 * kTick, .cut_at_start = true};
  run.launch(0, 25, 1);
  run.add(EventKind::kRunning, 0, 100);
  for (uint64_t time = 0; time < 100; ++time) {
    run.add(EventKind::kSample, time, 0, run.stack({time < 15 ? "app:prepare" : "app:step"}));
  }
  const HostProfile profile(run.write());
  EXPECT_EQ(profile.thread(kPid).thread->running_ns, 30 * kTick);
  EXPECT_NEAR(profile.at({"step"}).cpu_ns, 30 * kTick, kTick);
  EXPECT_EQ(profile.at({"prepare"}).cpu_ns, 0);
}

TEST(HostReading, SaysWhenARankRanOnAnotherHost) {
  WrittenHost run;
  write_small_run(run);
  const HostProfile profile(run.write("other"));
  EXPECT_THAT(profile.loss("host_not_recorded")->text, HasSubstr("inside the launcher"));
  EXPECT_EQ(profile.host.tree.total.launches, 0);
}

TEST(HostReading, KeepsWhatACutFileHas) {
  WrittenHost run;
  write_small_run(run);
  run.write();
  const std::string file = run.folder / "node-76.wgh";
  std::filesystem::resize_file(file, std::filesystem::file_size(file) - 50);
  const HostProfile profile(run.folder.path());
  EXPECT_FALSE(analysis::is_complete(profile.report.losses()));
  EXPECT_THAT(profile.loss("host_file_cut")->text, HasSubstr("cut off"));
  EXPECT_EQ(profile.at({"main thread", "[app]"}).launches, 3);
}

TEST(HostReading, OpensOrReportsAnyDamage) {
  WrittenHost run;
  write_small_run(run);
  run.write();
  std::mt19937 random(6);
  int refused = 0;
  for (int round = 0; round < 150; ++round) {
    std::vector<Chunk> chunks = run.chunks();
    Bytes& payload = chunks[random() % 4].payload;
    for (int change = 0; change <= round % 3; ++change)
      payload[random() % payload.size()] = random();
    std::filesystem::remove(run.folder / "node-76.wgh");
    write_chunks(run.folder / "node-76.wgh", chunks);
    const HostProfile profile(run.folder.path());
    refused += profile.loss("host_file_cut") != nullptr ? 1 : 0;
    EXPECT_EQ(profile.host.tree.total.launches, profile.loss("host_not_recorded") ? 0 : 4);
    for (const analysis::Table& table : report_tables(profile.report)) {
      if (table.topic != "The host") continue;
      table.for_each_row([&](auto cells) { ASSERT_EQ(cells.size(), table.columns.size()); });
    }
  }
  EXPECT_GT(refused, 20);
}

TEST(HostFormat, GivesBackRandomRecords) {
  std::mt19937_64 random(6);
  const auto any = [&] { return random() >> (3 + random() % 61); };
  const auto small = [&] { return static_cast<uint32_t>(any()); };
  std::vector<records::Event> events;
  records::Definitions definitions{{"/a b", ""}, {}, {{1, 2, "=é"}}};
  std::vector<records::Symbol> symbols;
  for (int i = 0; i < 500; ++i) {
    const uint64_t duration = any();
    events.push_back({static_cast<EventKind>(i % 7), small(), small(), any(), duration, small(),
                      small(), small(), duration / 2, duration / 3});
    definitions.stacks.push_back({small(), {small(), any()}});
    symbols.push_back({{small(), any()}, {{"f", "a.cpp", small()}, {"g"}}});
  }
  const records::Run run{"node", -5, 50, 1000, true, "why"};
  const records::Lost lost{any(), any(), any(), any()};
  EXPECT_EQ(records::decode_events(encode(events)), events);
  EXPECT_EQ(records::decode_definitions(encode(definitions)), definitions);
  EXPECT_EQ(records::decode_symbols(encode(symbols)), symbols);
  EXPECT_EQ(records::decode_run(encode(run)), run);
  EXPECT_EQ(records::decode_lost(encode(lost)), lost);
}

}  // namespace
}  // namespace warpglass::test
