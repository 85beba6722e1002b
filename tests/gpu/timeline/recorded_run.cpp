#include "gpu/timeline/recorded_run.h"

#include <gtest/gtest.h>

#include "base/files.h"
#include "gpu/environment.h"

namespace warpglass::test {
namespace {

using format::ChunkType;

void add_definitions(const format::timeline::Definitions& more, RecordedProcess& process) {
  EXPECT_EQ(more.first_name, process.names.size());
  process.names.insert(process.names.end(), more.names.begin(), more.names.end());
  process.gpus.insert(process.gpus.end(), more.gpus.begin(), more.gpus.end());
  for (const auto& [id, name] : more.threads) process.thread_names[id] = name;
  for (const auto& [id, name] : more.streams) process.stream_names[id] = name;
}

void add_batch(ByteView payload, RecordedProcess& process) {
  format::timeline::Batch more;
  decode_batch(payload, more);
  for (const auto& call : more.calls) process.call_of[call.correlation] = call;
  for_each_list(process, [&](auto& all) {
    for_each_list(more, [&](auto& some) {
      if constexpr (std::is_same_v<decltype(all), decltype(some)>) {
        all.insert(all.end(), some.begin(), some.end());
      }
    });
  });
}

RecordedProcess read_process(const std::filesystem::path& file) {
  RecordedProcess process;
  format::ChunkReader reader(file);
  process.bytes = reader.size();
  while (const auto header = reader.next()) {
    const Bytes payload = reader.payload();
    if (header->type == ChunkType::kProcess) process.description = format::decode_process(payload);
    if (header->type == ChunkType::kLoss) process.losses.push_back(format::decode_loss(payload));
    if (header->type == ChunkType::kEnd) process.ended = true;
    if (header->type == ChunkType::kTimelineBatch) add_batch(payload, process);
    if (header->type == ChunkType::kTimelineDefinitions) {
      add_definitions(format::timeline::decode_definitions(payload), process);
    }
    if (header->type == ChunkType::kTimelineWindow) {
      const auto window = format::timeline::decode_window(payload);
      process.windows[window.start_ns] = window;
    }
  }
  return process;
}

}  // namespace

size_t RecordedProcess::launches_of(const std::string& part_of_name) const {
  size_t count = 0;
  for (const auto& kernel : kernels) {
    if (names.at(kernel.name).find(part_of_name) != std::string::npos) ++count;
  }
  return count;
}

const format::timeline::Range& RecordedProcess::range(const std::string& name) const {
  for (const auto& each : ranges) {
    if (names.at(each.name) == name) return each;
  }
  throw std::runtime_error("no range is named " + name);
}

void RecordedProcess::expect_whole() const {
  // CUPTI maps the GPU's clock to the host's only this well.
  constexpr uint64_t kSlackNs = 10'000;
  EXPECT_TRUE(ended);
  for (const format::Loss& loss : losses) ADD_FAILURE() << loss.subject << ": " << loss.cause;
  const auto expect_linked = [&](const auto& list) {
    for (const format::timeline::Work& work : list) {
      const auto call = call_of.find(work.correlation);
      ASSERT_TRUE(call != call_of.end()) << "no call has the number " << work.correlation;
      ASSERT_GT(work.start_ns + kSlackNs, call->second.start_ns);
    }
  };
  expect_linked(kernels);
  expect_linked(copies);
  expect_linked(memsets);
}

RecordedRun::RecordedRun(const std::vector<std::string>& program,
                         const std::vector<std::string>& flags,
                         const std::vector<std::string>& wrapper) {
  skip_without_driver();
  Command command{{"timeout", "60"},
                  {{"OMPI_ALLOW_RUN_AS_ROOT", "1"}, {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"}}};
  for (const auto& part :
       {wrapper, {warpglass_program(), "record", "-o", profile_}, flags, {"--"}, program}) {
    command.arguments.insert(command.arguments.end(), part.begin(), part.end());
  }
  result = run_captured(command);
  if (result.status.code == kSkippedStatus) skip_test(result.err);
  for (const auto& file : format::list_chunk_files(profile_)) {
    RecordedProcess process = read_process(file);
    if (process.description.task == format::Task::kTimeline) {
      processes.push_back(std::move(process));
    } else {
      ++other_files;
    }
  }
}

RecordedRun::~RecordedRun() {
  if (testing::Test::HasFailure() || std::uncaught_exceptions() > 0)
    std::cerr << result.out << result.err;
}

const RecordedProcess& RecordedRun::only() const {
  EXPECT_EQ(processes.size(), 1U);
  return processes.at(0);
}

std::string RecordedRun::table_as_csv(const std::string& name) const {
  return run_captured({{warpglass_program(), "export", profile_, "--format=csv", "--table", name}})
      .out;
}

std::vector<std::string> timeline_case(const std::string& name) {
  return {test_program("timeline_cases"), name};
}

std::string example_program(const std::string& name) { return program_folder() / name; }

}  // namespace warpglass::test
