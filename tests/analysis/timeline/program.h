#pragma once

#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "analysis/timeline/summary.h"
#include "base/process.h"
#include "format/timeline/codec.h"
#include "profile/timeline/whole_timeline.h"
#include "support/scratch_folder.h"

namespace warpglass::test {

namespace records = format::timeline;

constexpr uint64_t kUs = 1000;
constexpr uint64_t kMs = 1000 * kUs;

// Plays a CUDA program, and writes what the collector would. A launch takes the host 3 us, and its
// work starts 2 us later, or 1 us after the work before it in its stream.
class Program {
 public:
  static constexpr uint64_t kBootNs = 5'000'000 * kMs;  // where its clock starts

  format::Process process{"test", "node", 100, {"./app"}, {}, format::Task::kTimeline};
  records::Window window{.start_ns = kBootNs, .realtime_offset_ns = 1'700'000'000'000'000'000};
  std::vector<records::Window> earlier_windows;
  records::Definitions definitions{.gpus = {{0, "Test GPU", "GPU-0", 90, 132}}};
  records::Batch batch;
  std::vector<format::Loss> losses;
  bool ended = true;
  uint64_t now_ns = kBootNs;
  uint32_t thread = 100;
  uint32_t stream = 7;

  void compute(uint64_t ns) { now_ns += ns; }
  records::Correlation call(const std::string& function, uint64_t ns = 3 * kUs);
  void launch(const std::string& kernel, uint64_t ns);
  void launch_graph(uint32_t graph, const std::vector<std::string>& kernels, uint64_t each_ns);
  // At 10 GB/s. The host waits for it, unless its memory is pinned.
  void copy(records::Direction direction, records::Memory host, uint64_t bytes);
  void sync();
  // Pushes a range, which the next pop() ends.
  void push(const std::string& text, records::Range::Kind kind = records::Range::Kind::kPushed,
            const std::string& domain = "");
  void pop();
  // Adds a rank's number, pid and GPU of its own.
  void be_rank(uint32_t rank, uint32_t ranks);

  records::NameId name(const std::string& text);
  [[nodiscard]] std::vector<std::pair<format::ChunkType, Bytes>> chunks() const;
  void write(const std::filesystem::path& folder) const;

 private:
  records::Work place_work(records::Correlation correlation, uint64_t ns);

  records::Correlation correlation_ = 0;
  std::map<std::string, records::NameId> names_;
  std::map<uint32_t, uint64_t> stream_ends_ns_;
  std::vector<records::Range> open_;
};

// Launches, graphs and ranges on two threads and three streams.
Program random_program(std::mt19937& random, int steps = 700);

// In each step a rank runs a kernel, waits for it, works on the host, and meets the others.
struct MpiJob {
  using Time = std::function<uint64_t(uint32_t rank, int step)>;

  Time kernel_ns = [](uint32_t, int) { return 5 * kMs; };
  Time host_ns = [](uint32_t, int) { return 0; };
  uint64_t exchange_ns = 10 * kUs;
  int steps = 21;
  int large_step = -1;                     // its exchange takes a second longer
  std::string function = "MPI_Allreduce";  // one that waits for a request has no group
  bool shares_gpu = false;                 // the kernels then run one after another
};
std::vector<Program> mpi_job(const MpiJob& job);

// The profile of some programs, in a folder that goes with it.
class Recorded {
 public:
  explicit Recorded(const std::vector<Program>& programs);
  explicit Recorded(const Program& program) : Recorded(std::vector{program}) {}

  [[nodiscard]] std::string path() const { return folder / "run.wgp"; }
  // Runs a verb on it.
  [[nodiscard]] Captured run(const std::string& verb, std::vector<std::string> flags = {}) const;

  ScratchFolder folder;
};

// A report from the shipped rules, which it parses only once.
std::unique_ptr<analysis::Report> open_report(const std::string& path);

// A row a line, with | between the values of those columns.
std::string rows_of(const analysis::Report& report, std::string_view table,
                    const std::vector<std::string_view>& columns);

// One line, whatever the width of the page.
std::string unwrapped(const std::string& text);

}  // namespace warpglass::test
