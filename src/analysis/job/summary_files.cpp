#include "analysis/job/summary_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "format/chunk_file.h"
#include "format/fields.h"
#include "profile/timeline/outline.h"

namespace warpglass::analysis::job {

namespace fs = std::filesystem;

SummaryFile::SummaryFile(const profile::Profile& profile, std::span<const uint32_t> processes) {
  const auto& outline = profile::timeline::outline_of(profile);
  const profile::timeline::Process& first = outline.processes[processes[0]];
  recording_ = profile.processes[first.file].file;
  const std::string others = processes.size() > 1 ? fmt::format("+{}", processes.size() - 1) : "";
  path_ =
      recording_.parent_path() / (recording_.stem().string() + others + format::kSummaryExtension);
  struct stat program {};
  stat("/proc/self/exe", &program);
  format::FieldWriter key;
  key(std::string(WARPGLASS_VERSION), program.st_size, program.st_mtim.tv_sec);
  uint64_t bytes = 0;
  for (const uint32_t index : processes) {
    const profile::timeline::Process& process = outline.processes[index];
    const auto& contents = outline.contents.at(process.file);
    key(contents.fingerprint, process.start_ns - first.start_ns, process.pid, process.host);
    bytes += contents.bytes;
  }
  key_ = key.take();
  // A run that has not finished has a folder of its own, which is about to be emptied.
  is_worth_keeping_ =
      bytes >= kLeastRecordedBytes && recording_.parent_path() / "" == profile.path / "";
}

std::optional<Bytes> SummaryFile::read() const try {
  if (!is_worth_keeping_) return std::nullopt;
  format::ChunkReader reader(path_);
  if (!reader.next() || reader.payload() != key_ || !reader.next()) return std::nullopt;
  return reader.payload();
} catch (const Error&) {
  return std::nullopt;
}

void SummaryFile::write(ByteView summary) const {
  struct stat recording {};
  if (!is_worth_keeping_ || stat(recording_.c_str(), &recording) != 0 ||
      recording.st_uid != geteuid() || is_read_only(recording_) ||
      is_read_only(recording_.parent_path()))
    return;
  format::FileKind kind = format::kProfileFile;
  kind.mode &= recording.st_mode;
  const fs::path draft = path_.parent_path() / ("." + random_name());
  std::error_code ignored;
  try {
    format::ChunkWriter writer(draft, kind);
    writer.write(format::ChunkType::kSummary, key_);
    writer.write(format::ChunkType::kSummary, summary);
    fs::rename(draft, path_, ignored);
  } catch (const Error&) {
    // As on a full disk.
  }
  fs::remove(draft, ignored);
}

}  // namespace warpglass::analysis::job
