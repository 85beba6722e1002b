// Writes large profiles for the benchmarks bench/*_reading.py.
#include <algorithm>
#include <cstdio>
#include <random>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "format/python/records.h"
#include "format/sensors/records.h"
#include "format/timeline/codec.h"

namespace {

using namespace warpglass;
namespace fs = std::filesystem;
using format::ChunkType;

// One thread launches 200 kernels in turn on two streams, with an NVTX range around each 100.
void write_launches(uint64_t launches, const fs::path& folder) {
  constexpr uint32_t kKernels = 200;
  constexpr uint32_t kThread = 1;
  constexpr uint64_t kStartNs = 1'000'000'000;
  format::ChunkWriter file(folder / "node-1.wgc");
  file.write(ChunkType::kProcess,
             encode(format::Process{"", "node", kThread, {"./app"}, {}, format::Task::kTimeline}));
  file.write(ChunkType::kTimelineWindow, encode(format::timeline::Window{kStartNs}));
  format::timeline::Definitions definitions{1, {"cudaLaunchKernel", "step"}, {{0, "GPU", "0"}}};
  for (uint32_t i = 0; i < kKernels; ++i) {
    definitions.names.push_back(fmt::format("_Z6kernelILi{}EEvPfi", i));
  }
  file.write(ChunkType::kTimelineDefinitions, encode(definitions));
  std::minstd_rand random;
  format::timeline::Batch batch;
  uint64_t now_ns = kStartNs;
  uint64_t range_ns = now_ns;
  for (uint32_t id = 1; id <= launches; ++id) {
    const uint64_t end_ns = now_ns + 2500 + random() % 1000;
    batch.calls.push_back({now_ns, end_ns, 1, kThread, id});
    const uint64_t start_ns = end_ns + 2000 + random() % 500;
    batch.kernels.push_back({{start_ns, start_ns + 1000 + random() % 1000, id, 0, 1, 7 + id % 2},
                             3 + id % kKernels,
                             {1 + id % kKernels, 1, 1},
                             {128, 1, 1},
                             32});
    now_ns = end_ns + random() % 500;
    if (id % 100 == 0) {
      batch.ranges.push_back({std::exchange(range_ns, now_ns), now_ns, {}, 2, 0, kThread});
    }
    if (id % 8192 != 0 && id != launches) continue;
    file.write(ChunkType::kTimelineBatch, encode(batch), time_bounds(batch));
    batch = {};
  }
  file.write(ChunkType::kEnd, {});
}

// Moves each of a real rank's chunks on by whole rounds of its run, as if it had gone on.
class Repeater {
 public:
  explicit Repeater(const fs::path& file) {
    for (format::ChunkReader source(file); const auto header = source.next();) {
      if (header->type != ChunkType::kTimelineBatch) continue;
      decode_batch(source.payload(), batch_);
      for (const auto& call : batch_.calls) {
        times_ = {std::min(times_.first_ns, call.start_ns), std::max(times_.last_ns, call.end_ns)};
        calls_ = std::max(calls_, call.correlation);
      }
    }
  }

  [[nodiscard]] uint64_t shift_ns(uint32_t round) const {
    return round * (times_.last_ns - times_.first_ns);
  }

  void write(const format::ChunkHeader& header, const Bytes& payload, uint32_t round,
             format::ChunkWriter& copy) {
    const auto shift = [&](auto& record) {
      if constexpr (requires { record.time_ns; }) record.time_ns += shift_ns(round);
      if constexpr (requires { record.end_ns; })
        record.start_ns += shift_ns(round), record.end_ns += shift_ns(round);
      if constexpr (requires { record.correlation; }) record.correlation += round * calls_;
    };
    if (round == 0) {
      copy.write(header.type, payload, header.times);
    } else if (header.type == ChunkType::kTimelineBatch) {
      decode_batch(payload, batch_);
      batch_.allocations.clear();
      for_each_list(batch_, [&](auto& records) { std::ranges::for_each(records, shift); });
      copy.write(header.type, encode(batch_), time_bounds(batch_));
    } else if (header.type == ChunkType::kPython) {
      format::python::Batch python = format::python::decode_batch(payload);
      python.frames.clear();
      for (auto& call : python.calls) call.id += uint64_t{round} * calls_;
      std::ranges::for_each(python.samples, shift);
      std::ranges::for_each(python.blocks, shift);
      copy.write(header.type, encode(python));
    } else if (header.type == ChunkType::kSensors) {
      format::SensorReadings sensors = format::decode_sensor_readings(payload);
      std::ranges::for_each(sensors.readings, shift);
      copy.write(header.type, encode(sensors));
    }
  }

 private:
  format::timeline::Batch batch_;
  format::TimeBounds times_{UINT64_MAX, 0};
  uint32_t calls_ = 0;
};

// What is the same in all copies of a rank: its chunks, without the file's own header.
Bytes repeated_chunks(const fs::path& file, uint64_t launches, const fs::path& scratch) {
  Repeater repeater(file);
  format::ChunkWriter copy(scratch);
  const auto header_bytes = static_cast<ptrdiff_t>(fs::file_size(scratch));
  uint64_t written = 0;
  for (uint32_t round = 0; round == 0 || written < launches; ++round) {
    for (format::ChunkReader source(file); const auto header = source.next();) {
      if (header->type == ChunkType::kTimelineWindow) {
        format::timeline::Window window = format::timeline::decode_window(source.payload());
        if (window.end_ns != 0) window.end_ns += repeater.shift_ns(round);
        copy.write(header->type, encode(window));
      } else if (header->type != ChunkType::kProcess &&
                 header->type != ChunkType::kTimelineDefinitions) {
        if (round != 0 && written >= launches) continue;
        repeater.write(*header, source.payload(), round, copy);
        if (header->type == ChunkType::kTimelineBatch)
          written += format::timeline::count_kernels(source.payload());
      }
    }
  }
  Bytes chunks = read_file(scratch);
  fs::remove(scratch);
  chunks.erase(chunks.begin(), chunks.begin() + header_bytes);
  return chunks;
}

// Copies the files of a real profile in turn, each as another rank with a GPU of its own, and with
// eight on a host.
void write_ranks(uint32_t ranks, const fs::path& folder, const fs::path& real, uint64_t launches) {
  const std::vector<fs::path> files = format::list_chunk_files(real);
  if (files.empty()) fail("{} is not a profile", real.string());
  std::vector<Bytes> bodies;
  bodies.reserve(files.size());
  for (const fs::path& file : files)
    bodies.push_back(repeated_chunks(file, launches, folder / "scratch"));
  for (uint32_t rank = 0; rank < ranks; ++rank) {
    const fs::path path = folder / fmt::format("rank-{}.wgc", rank);
    format::ChunkWriter copy(path);
    for (format::ChunkReader source(files[rank % files.size()]);
         const auto header = source.next();) {
      if (header->type == ChunkType::kProcess) {
        format::Process process = format::decode_process(source.payload());
        process.host = fmt::format("node{}", rank / 8);
        process.rank = rank;
        process.ranks = ranks;
        copy.write(header->type, encode(process));
      } else if (header->type == ChunkType::kTimelineDefinitions) {
        auto definitions = format::timeline::decode_definitions(source.payload());
        for (auto& gpu : definitions.gpus) gpu.uuid += fmt::format("-{}", rank);
        copy.write(header->type, encode(definitions));
      }
    }
    const Bytes& body = bodies[rank % files.size()];
    if (!std::ofstream(path, std::ios::app | std::ios::binary)
             .write(reinterpret_cast<const char*>(body.data()), std::ssize(body))
             .flush())
      fail("cannot write {}", path.string());
  }
}

}  // namespace

int main(int count, char** arguments) try {
  if (count < 3 || count > 5)
    fail("usage: large_timeline OUT LAUNCHES | OUT RANKS REAL_PROFILE [LAUNCHES]");
  fs::create_directories(arguments[1]);
  if (count == 3) write_launches(std::stoul(arguments[2]), arguments[1]);
  if (count > 3)
    write_ranks(std::stoul(arguments[2]), arguments[1], arguments[3],
                count == 5 ? std::stoul(arguments[4]) : 0);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
