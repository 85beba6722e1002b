// A timeline through `report`, `export` and `diff`, as a user runs them.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <protozero/pbf_reader.hpp>
#include <random>
#include <set>

#include "analysis/tables.h"
#include "analysis/timeline/interval_tables.h"
#include "analysis/timeline/program.h"
#include "base/error.h"
#include "base/files.h"
#include "output/export/perfetto_timeline.h"
#include "output/readers.h"
#include "output/text/text.h"

namespace warpglass::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// What a Perfetto trace holds, by the field numbers of its schema.
struct PerfettoContents {
  explicit PerfettoContents(const std::string& file) {
    const Bytes bytes = read_file(file);
    for (protozero::pbf_reader trace(reinterpret_cast<const char*>(bytes.data()), bytes.size());
         trace.next(1);) {
      read_packet(fields_of(trace.get_string()));
    }
    for (const auto& [track, slices] : open_) EXPECT_TRUE(slices.empty());
  }

  std::multiset<std::string> slices;  // "track/name start-end"
  std::map<uint64_t, std::vector<std::string>> flows;
  std::vector<std::string> counts;

 private:
  struct Fields {
    std::map<uint32_t, uint64_t> numbers;
    std::map<uint32_t, std::string> texts;
    std::vector<uint64_t> fixed;
  };

  static Fields fields_of(const std::string& message) {
    Fields fields;
    for (protozero::pbf_reader field(message); field.next();) {
      const uint32_t tag = field.tag();
      if (field.wire_type() == protozero::pbf_wire_type::varint) {
        fields.numbers[tag] = field.get_uint64();
      } else if (field.wire_type() == protozero::pbf_wire_type::fixed64) {
        fields.fixed.push_back(field.get_fixed64());
      } else {
        fields.texts[tag] = field.get_string();
      }
    }
    return fields;
  }

  void read_packet(Fields packet) {
    if (Fields track = fields_of(packet.texts[60]); !track.numbers.empty()) {
      tracks_[track.numbers[1]] = track.texts[2] + fields_of(track.texts[8]).texts[6];
    }
    Fields name = fields_of(fields_of(packet.texts[12]).texts[2]);
    names_[name.numbers[1]] = name.texts[2];
    Fields event = fields_of(packet.texts[11]);
    if (event.numbers.empty()) return;
    const uint64_t track = event.numbers[11];
    const uint64_t time_ns = packet.numbers[8];
    EXPECT_GE(time_ns, std::exchange(times_ns_[track], time_ns));
    if (event.numbers[9] == 1) {
      const std::string& text = names_.at(event.numbers[10]);
      open_[track].push_back(fmt::format("{}/{} {}", tracks_.at(track), text, time_ns));
      for (const uint64_t flow : event.fixed) flows[flow].push_back(text);
    } else if (event.numbers[9] == 2) {
      slices.insert(fmt::format("{}-{}", open_[track].at(open_[track].size() - 1), time_ns));
      open_[track].pop_back();
    } else {
      counts.push_back(fmt::format("{} {} {}", tracks_.at(track), time_ns,
                                   std::bit_cast<double>(event.fixed.at(0))));
    }
  }

  std::map<uint64_t, std::string> tracks_, names_;
  std::map<uint64_t, uint64_t> times_ns_;
  std::map<uint64_t, std::vector<std::string>> open_;
};

// Its two ranges overlap without nesting, and so do its last two kernels.
Program small_program(const std::string& kernel = "k", uint64_t kernel_ns = 10 * kUs) {
  Program program;
  program.push("outer");
  program.launch(kernel, kernel_ns);
  program.push("late", records::Range::Kind::kStarted);
  program.launch_graph(1, {"a", "b"}, 10 * kUs);
  program.pop();
  program.pop();
  program.batch.ranges[0].end_ns += kUs;
  program.batch.kernels[2].start_ns -= 2 * kUs;
  program.sync();
  return program;
}

TEST(TimelineExport, PerfettoHasEverySliceAndAFlowToEachKernel) {
  const Recorded recorded(small_program());
  const std::string file = recorded.folder / "trace";
  ASSERT_EQ(recorded.run("export", {"--format", "perfetto", "-o", file}).err, "");
  const PerfettoContents trace(file);
  EXPECT_THAT(trace.slices,
              testing::UnorderedElementsAre(
                  "Stream 7/k 5000-15000", "Stream 7/a 16000-26000", "Stream 7/b 25000-37000",
                  "CUDA calls/cudaLaunchKernel 0-3000", "CUDA calls/cudaGraphLaunch 3000-6000",
                  "CUDA calls/cudaDeviceSynchronize 6000-39000", "NVTX and libraries/outer 0-6000",
                  "NVTX and libraries/late 3000-7000", "Projected: Thread 100/outer 5000-37000",
                  "Projected: Thread 100/late 16000-37000"));
  std::set<std::string> arrows;
  for (const auto& [id, ends] : trace.flows) arrows.insert(ends.at(1) + ">" + ends.at(0));
  EXPECT_THAT(arrows,
              testing::ElementsAre("cudaGraphLaunch>a", "cudaGraphLaunch>b", "cudaLaunchKernel>k"));
}

TEST(TimelineExport, IsCutByTimeKernelAndSize) {
  const Recorded recorded(small_program());
  const std::string file = recorded.folder / "trace";
  ASSERT_EQ(recorded
                .run("export",
                     {"--format", "perfetto", "-o", file, "--time", "10us-20us", "--kernel", "^k$"})
                .err,
            "");
  const PerfettoContents trace(file);
  EXPECT_THAT(trace.slices, AllOf(testing::Contains("Stream 7/k 10000-15000"), testing::SizeIs(4)));
  EXPECT_THAT(trace.flows, testing::IsEmpty());
  const Captured cut =
      recorded.run("export", {"--format", "csv", "--table", "intervals", "--max-events", "12"});
  EXPECT_EQ(std::ranges::count(cut.out, '\n'), 1 + 6);
  EXPECT_THAT(cut.err, AllOf(HasSubstr("holds 6 of 10 intervals"), HasSubstr("--time 6000ns-")));
  EXPECT_THAT(recorded.run("export", {"--format", "perfetto", "-o", file, "--threads", "3"}).err,
              HasSubstr("no traced calls"));
}

TEST(TimelineExport, SeriesBecomeCounterTracks) {
  const Recorded recorded(small_program());
  const profile::Profile opened = profile::open_profile(recorded.path());
  profile::timeline::timeline_of(opened).processes[0].series.push_back(
      {"Power", "W", 0, {{10, 70.5}, {20, 300}}});
  output::Sink sink(recorded.folder / "trace");
  output::PerfettoPackets packets(sink);
  output::write_perfetto_timeline({*opened.timeline, {}, UINT64_MAX}, 0, packets);
  sink.finish();
  EXPECT_THAT(PerfettoContents(recorded.folder / "trace").counts,
              testing::ElementsAre("PowerW 10 70.5", "PowerW 20 300"));
}

TEST(TimelineExport, HostileNamesStayText) {
  const std::string name = "=1+1\",');DROP TABLE launches;--<b>é\x1b[2J" + std::string(4096, 'x');
  Program program = small_program(name);
  program.process.host = "@host\n";
  program.definitions.names[0] = "+range\xff";
  const Recorded recorded(program);
  EXPECT_THAT(recorded.run("export", {"--format", "csv", "--table", "launches"}).out,
              AllOf(testing::StartsWith("kernel,start_ns,duration_ns,"),
                    HasSubstr("\r\n\"'=1+1\"\",');DROP"), HasSubstr("xx\",5000,10000,"),
                    HasSubstr(",\"'@host\n\",")));
  EXPECT_THAT(recorded.run("export", {"--format", "csv", "--table", "nvtx_ranges"}).out,
              HasSubstr("\r\n'+range\uFFFD,"));
  const std::string database = recorded.folder / "run.sqlite";
  ASSERT_EQ(recorded.run("export", {"--format", "sqlite", "-o", database}).err, "");
  EXPECT_EQ(query(database, "SELECT kernel FROM launches LIMIT 1"), name + "\n");
  EXPECT_EQ(query(database,
                  "SELECT work.name, call.name, thread FROM intervals work JOIN intervals call ON "
                  "work.link = call.id JOIN tracks ON call.track = tracks.track WHERE work.kind = "
                  "'kernel' ORDER BY work.start_ns"),
            name + "|cudaLaunchKernel|100\na|cudaGraphLaunch|100\nb|cudaGraphLaunch|100\n");
  const std::string text = recorded.run("report").out;
  EXPECT_THAT(text, AllOf(Not(HasSubstr("\x1b")), Not(HasSubstr(std::string(100, 'x')))));
  const auto json = nlohmann::json::parse(recorded.run("report", {"--json"}).out);
  EXPECT_EQ(json["tables"]["launches"][0]["kernel"], name);
}

TEST(TimelineDiff, FailsAboveTheLimit) {
  const Recorded before(small_program("k", 100 * kUs));
  const Recorded after(small_program("k", 108 * kUs));
  const Captured slower = before.run("diff", {after.path(), "--fail-above", "5%"});
  EXPECT_EQ(slower.status.code, 3);
  EXPECT_THAT(unwrapped(slower.out),
              AllOf(HasSubstr("100 us 108 us +8.0% 1.0% 1 k"), Not(HasSubstr("Note"))));
  EXPECT_EQ(before.run("diff", {after.path(), "--fail-above", "10%"}).status.code, 0);
}

TEST(TimelineWithCalls, KeepsTheRunsApart) {
  const std::string traced = PROJECT_FOLDER "/examples/recordings/transport.wgp";
  const std::string kernel(open_report(traced)->kernels().at(0).name);
  const Recorded both(small_program(kernel));
  fs::copy(traced, both.path());
  const auto report = open_report(both.path());
  EXPECT_TRUE(analysis::is_complete(report->losses()));
  EXPECT_THAT(rows_of(*report, "launches", {"source"}),
              testing::StartsWith("timeline\ntimeline\ntimeline\ncalls\n"));
  EXPECT_THAT(
      unwrapped(both.run("report").out),
      AllOf(HasSubstr("3 launches of 3 kernels"), HasSubstr("Calls of "), HasSubstr("Call tree"),
            HasSubstr("a run of its own"), Not(HasSubstr("2 processes"))));
  EXPECT_THAT(both.run("diff", {Recorded(small_program(kernel)).path(), "--json"}).out,
              HasSubstr(R"("old_timing":"timeline","new_timing":"timeline")"));
  EXPECT_THAT(both.run("diff", {traced, "--json"}).out,
              HasSubstr(R"("old_timing":"traced","new_timing":"traced")"));
}

void write_everything(const std::string& path, const ScratchFolder& folder) {
  const auto report = open_report(path);
  output::Sink sink(folder / "out");
  output::write_text(*report, sink);
  const analysis::timeline::IntervalCut cut(profile::timeline::timeline_of(report->profile), {},
                                            40);
  output::PerfettoPackets packets(sink);
  output::write_perfetto_timeline(cut, 0, packets);
  std::vector<analysis::Table> tables = report_tables(*report, analysis::Reach::kViewer);
  tables.push_back(analysis::timeline::intervals_table(only(cut)));
  for (const analysis::Table& table : tables) {
    table.for_each_row([&](const auto& cells) { ASSERT_EQ(cells.size(), table.columns.size()); });
  }
}

Program varied_program() {
  Program program = small_program();
  for (int i = 0; i < 6; ++i) {
    program.compute(kMs);
    program.copy(records::Direction::kHostToDevice, records::Memory::kPageable, 9'000'000);
    program.launch("k", kMs);
    program.batch.paging.push_back(
        {program.now_ns, program.now_ns + kMs, records::Paging::Kind::kGpuFaults, {}, 0, 0, 0, 99});
    program.batch.overheads.push_back({program.now_ns, program.now_ns + kUs, {}, program.thread});
    program.sync();
  }
  return program;
}

// The checksums are right, so the damage reaches the decoders and the analyses.
TEST(DamagedTimeline, WithAnyBytesIsReported) {
  std::mt19937_64 random(6);
  for (int round = 0; round < 300; ++round) {
    const ScratchFolder folder;
    fs::create_directory(folder / "p");
    for (const uint32_t rank : {0, 1}) {
      Program program = varied_program();
      program.be_rank(rank, 2);
      if (round % 2 == 0) program.window.realtime_offset_ns = static_cast<int64_t>(random());
      if (round % 3 == 0) program.batch.kernels[random() % 9].end_ns = random();
      format::ChunkWriter writer(folder / fmt::format("p/{}.wgc", rank));
      for (auto [type, payload] : program.chunks()) {
        if (random() % 16 == 0) continue;
        while (!payload.empty() && random() % 2 == 0) payload[random() % payload.size()] = random();
        writer.write(type, payload);
      }
    }
    ASSERT_NO_THROW(write_everything(folder / "p", folder)) << "round " << round;
  }
}

TEST(DamagedTimeline, CutAnywhereIsIncompleteAndKeepsWholeBatches) {
  const Recorded recorded(varied_program());
  const fs::path file = recorded.path() + "/100.wgc";
  std::set<uint64_t> kernels;
  for (uint64_t size = fs::file_size(file) - 1; size > 7; size -= 7) {
    fs::resize_file(file, size);
    const auto report = open_report(recorded.path());
    ASSERT_FALSE(analysis::is_complete(report->losses())) << size;
    kernels.insert(report->part<analysis::TimelineSummary>().totals.all_kernels.count);
  }
  EXPECT_THAT(kernels, testing::ElementsAre(0, 5, 9));
}

}  // namespace
}  // namespace warpglass::test
