#include "record/replay_results.h"

#include "base/error.h"
#include "base/files.h"

namespace warpglass::record {

ReplayResults::Chunks ReplayResults::measure(const std::filesystem::path& capture,
                                             const std::vector<std::string>& flags,
                                             ExitStatus& status, std::string& why_not) {
  const PrivateFolder folder;
  Command command{{program_path(), "replay", absolute(capture), "--results", folder.path()}};
  command.arguments.insert(command.arguments.end(), flags.begin(), flags.end());
  const DiscardedStdout kernels_output;
  status = run_in_foreground(command, [] {});
  Chunks chunks;
  // A replay that had to start again has left a file from each start.
  for (const std::filesystem::path& file : format::list_chunk_files(folder.path())) {
    format::ChunkReader reader(file);
    while (const auto header = reader.next()) chunks.emplace_back(header->type, reader.payload());
  }
  why_not = status.interruption != 0 ? "its replay was interrupted"
                                     : fmt::format("its replay ended with status {}", status.code);
  return chunks;
}

void ReplayResults::add(const format::Process& process, const Chunks& chunks) {
  const auto [file, is_new] = files_.try_emplace(
      {process.host, process.pid}, profile_ / fmt::format("{}-replays-{}{}", this_host(),
                                                          random_name(), format::kFileExtension));
  if (is_new) {
    format::Process described = process;
    described.task = format::Task::kReplay;
    described.selection = {};
    file->second.write(format::ChunkType::kProcess, encode(described));
  }
  for (const auto& [type, payload] : chunks) file->second.write(type, payload);
}

void ReplayResults::finish() {
  for (auto& [process, file] : files_) file.write(format::ChunkType::kEnd, {});
  files_.clear();
}

}  // namespace warpglass::record
