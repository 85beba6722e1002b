#include "analysis/timeline/program.h"

#include <fmt/ranges.h>

#include <sstream>

#include "analysis/tables.h"
#include "base/error.h"

namespace warpglass::test {

records::NameId Program::name(const std::string& text) {
  if (text.empty()) return 0;
  const auto [known, is_new] = names_.try_emplace(text, names_.size() + 1);
  if (is_new) definitions.names.push_back(text);
  return known->second;
}

records::Correlation Program::call(const std::string& function, uint64_t ns) {
  batch.calls.push_back({now_ns, now_ns + ns, name(function), thread, ++correlation_});
  now_ns += ns;
  return correlation_;
}

records::Work Program::place_work(records::Correlation correlation, uint64_t ns) {
  const uint64_t start_ns = std::max(now_ns + 2 * kUs, stream_ends_ns_[stream] + kUs);
  return {start_ns, stream_ends_ns_[stream] = start_ns + ns, correlation, 0, 1, stream};
}

void Program::launch(const std::string& kernel, uint64_t ns) {
  const records::Correlation id = call("cudaLaunchKernel");
  batch.kernels.push_back({place_work(id, ns), name(kernel), {4, 2, 1}, {128, 1, 1}, 32});
}

void Program::launch_graph(uint32_t graph, const std::vector<std::string>& kernels,
                           uint64_t each_ns) {
  const records::Correlation id = call("cudaGraphLaunch");
  uint64_t node = 0;
  for (const std::string& kernel : kernels) {
    batch.kernels.push_back({place_work(id, each_ns), name(kernel), {1, 1, 1}, {32, 1, 1}});
    batch.kernels.back().graph = graph;
    batch.kernels.back().node = ++node;
  }
}

void Program::copy(records::Direction direction, records::Memory host, uint64_t bytes) {
  const bool waits = host != records::Memory::kPinned;
  const records::Correlation id = call(waits ? "cudaMemcpy" : "cudaMemcpyAsync");
  records::Copy made{place_work(id, bytes / 10 + kUs), bytes, direction, host,
                     records::Memory::kDevice};
  if (direction == records::Direction::kDeviceToHost) std::swap(made.from, made.to);
  batch.copies.push_back(made);
  if (waits) batch.calls.back().end_ns = now_ns = made.end_ns + 2 * kUs;
}

void Program::sync() {
  uint64_t end_ns = now_ns;
  for (const auto& [id, stream_end_ns] : stream_ends_ns_) end_ns = std::max(end_ns, stream_end_ns);
  call("cudaDeviceSynchronize", end_ns + 2 * kUs - now_ns);
}

void Program::push(const std::string& text, records::Range::Kind kind, const std::string& domain) {
  open_.push_back({now_ns, 0, kind, name(text), name(domain), thread});
}

void Program::pop() {
  batch.ranges.push_back(open_.back());
  batch.ranges.back().end_ns = now_ns;
  open_.pop_back();
}

void Program::be_rank(uint32_t rank, uint32_t ranks) {
  process.rank = rank;
  process.ranks = ranks;
  process.pid = 900 - rank;  // so that the files are not in the ranks' order
  definitions.gpus[0].uuid = fmt::format("GPU-{}", rank);
}

std::vector<std::pair<format::ChunkType, Bytes>> Program::chunks() const {
  using format::ChunkType;
  std::vector<std::pair<ChunkType, Bytes>> all{{ChunkType::kProcess, format::encode(process)}};
  for (const auto& each : earlier_windows)
    all.emplace_back(ChunkType::kTimelineWindow, encode(each));
  all.emplace_back(ChunkType::kTimelineWindow, encode(window));
  all.emplace_back(ChunkType::kTimelineDefinitions, encode(definitions));
  // The later half of each list comes first, since batches are in no order.
  for (const bool later : {true, false}) {
    records::Batch half = batch;
    records::for_each_list(half, [later](auto& list) {
      const auto middle = list.begin() + static_cast<ptrdiff_t>(list.size() / 2);
      list.erase(later ? list.begin() : middle, later ? middle : list.end());
    });
    all.emplace_back(ChunkType::kTimelineBatch, encode(half));
  }
  for (const format::Loss& loss : losses) all.emplace_back(ChunkType::kLoss, format::encode(loss));
  if (!ended) return all;
  records::Window closed = window;
  closed.end_ns = now_ns;
  all.emplace_back(ChunkType::kTimelineWindow, encode(closed));
  all.emplace_back(ChunkType::kEnd, Bytes());
  return all;
}

void Program::write(const std::filesystem::path& folder) const {
  std::filesystem::create_directories(folder);
  format::ChunkWriter writer(folder / fmt::format("{}.wgc", process.pid));
  for (const auto& [type, payload] : chunks()) writer.write(type, payload);
}

Program random_program(std::mt19937& random, int steps) {
  using RangeKind = records::Range::Kind;
  Program program;
  size_t open = 0;
  for (int step = 0; step < steps; ++step) {
    program.stream = random() % 3;
    program.thread = 100 + random() % 2;
    const uint32_t action = random() % 16;
    if (action == 0) {
      program.push("r" + std::to_string(step),
                   random() % 4 == 0 ? RangeKind::kStarted : RangeKind::kPushed);
      ++open;
    } else if (action == 1 && open != 0 && random() % 2 == 0) {
      program.pop();
      --open;
    } else if (action == 2) {
      program.compute(random() % 300 * kUs);
    } else if (action == 3) {
      program.launch_graph(1, {"k0", "k1", "k2"}, random() % 9 * kUs);
    } else {
      program.launch("k" + std::to_string(random() % 5), random() % 40 * kUs);
    }
  }
  for (; open != 0; --open) program.pop();
  return program;
}

std::vector<Program> mpi_job(const MpiJob& job) {
  constexpr uint32_t kRanks = 4;
  std::vector<Program> ranks(kRanks);
  for (uint32_t rank = 0; rank < kRanks; ++rank) {
    ranks[rank].be_rank(rank, kRanks);
    ranks[rank].thread = ranks[rank].process.pid;
    if (job.shares_gpu) ranks[rank].definitions.gpus = ranks[0].definitions.gpus;
  }
  for (int step = 0; step < job.steps; ++step) {
    uint64_t last_ns = 0;
    uint64_t turn_ns = 0;
    for (uint32_t rank = 0; rank < kRanks; ++rank) {
      Program& program = ranks[rank];
      program.launch("solve", turn_ns + job.kernel_ns(rank, step));
      program.batch.kernels.back().start_ns += turn_ns;
      if (job.shares_gpu) turn_ns += job.kernel_ns(rank, step);
      program.sync();
      program.compute(job.host_ns(rank, step));
      last_ns = std::max(last_ns, program.now_ns);
    }
    for (Program& program : ranks) {
      program.push(job.function, records::Range::Kind::kLibrary, "MPI");
      program.now_ns = last_ns + job.exchange_ns + (step == job.large_step ? 1000 * kMs : 0);
      program.pop();
      if (job.function.starts_with("MPI_Wait")) continue;
      records::Range& call = program.batch.ranges.back();
      call.bytes = 8;
      call.group = program.name("ranks 0, 1, ..., 3");
      call.members = kRanks;
    }
  }
  return ranks;
}

Recorded::Recorded(const std::vector<Program>& programs) {
  for (const Program& program : programs) program.write(path());
}

Captured Recorded::run(const std::string& verb, std::vector<std::string> flags) const {
  flags.insert(flags.begin(), {WARPGLASS_PROGRAM, verb, path()});
  return run_captured({flags});
}

std::unique_ptr<analysis::Report> open_report(const std::string& path) {
  static const rules::RuleSet kRules = rules::load_rules({});
  auto report = std::make_unique<analysis::Report>(path, kRules);
  // Now, since the caller may remove the profile.
  report->trace();
  profile::timeline::timeline_of(report->profile);
  return report;
}

std::string rows_of(const analysis::Report& report, std::string_view table,
                    const std::vector<std::string_view>& columns) {
  const auto text_of = [](const auto& value) -> std::string {
    if constexpr (std::is_same_v<decltype(value), const std::monostate&>) {
      return "";
    } else {
      return fmt::format("{}", value);
    }
  };
  const std::vector<analysis::Table> tables = report_tables(report);
  const auto found = std::ranges::find(tables, table, &analysis::Table::name);
  if (found == tables.end()) fail("there is no table {}", table);
  std::string text;
  found->for_each_row([&](std::span<const analysis::Cell> cells) {
    if (cells.size() != found->columns.size()) fail("a row of {} has a wrong length", table);
    std::vector<std::string> values;
    for (const std::string_view column : columns) {
      const auto place = std::ranges::find(found->columns, column, &analysis::Column::name);
      if (place == found->columns.end()) fail("{} has no column {}", table, column);
      values.push_back(std::visit(text_of, cells.begin()[place - found->columns.begin()]));
    }
    text += fmt::format("{}\n", fmt::join(values, "|"));
  });
  return text;
}

std::string unwrapped(const std::string& text) {
  std::istringstream words(text);
  std::string line;
  for (std::string word; words >> word;) line += word + " ";
  return line;
}

}  // namespace warpglass::test
