#pragma once

#include <filesystem>
#include <fstream>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "format/records.h"

// A profile is a folder with one file of chunks for each process. See docs/contributing/format.md.
namespace warpglass::format {

constexpr uint32_t kFormatVersion = 1;
constexpr uint32_t kMaxChunkBytes = uint32_t{1} << 30;
constexpr const char* kFileExtension = ".wgc";
constexpr const char* kSummaryExtension = ".wgr";

// Captures are made of chunks too.
struct FileKind {
  std::string_view magic;
  uint32_t version;
  unsigned mode;
  const char* description;  // to follow "is not"
  const char* after_failed_write;
};
constexpr FileKind kProfileFile{"WARPGLASS\r\n\x1a", kFormatVersion, 0666,
                                "part of a Warpglass profile", ". The profile ends here."};

struct TimeBounds {
  uint64_t first_ns = 0;
  uint64_t last_ns = 0;
};

struct ChunkHeader {
  ChunkType type;
  uint32_t stored_size;
  uint32_t raw_size;  // 0 where the payload is stored as it is
  uint32_t header_checksum;
  TimeBounds times;
  uint64_t payload_checksum;
};

struct ChunkPlace {
  ChunkHeader header;
  uint64_t end = 0;  // in its file
};

// Appends to a new file. Each chunk reaches the system at once, so a killed process keeps every
// whole one. Safe to share between threads, which compress in parallel.
class ChunkWriter {
 public:
  explicit ChunkWriter(const std::filesystem::path& path, const FileKind& kind = kProfileFile);
  ChunkWriter(const ChunkWriter&) = delete;
  ChunkWriter& operator=(const ChunkWriter&) = delete;
  ~ChunkWriter();

  // Throws Error at the first write that fails. Later chunks are dropped, to leave no gap.
  void write(ChunkType type, ByteView payload, TimeBounds times = {});

 private:
  std::filesystem::path path_;
  FileKind kind_;
  std::mutex mutex_;
  int descriptor_;
  bool failed_ = false;
};

// Walks a file's chunks, holding one at a time. Payloads that are not asked for are not read.
class ChunkReader {
 public:
  // Throws Error if this is no chunk file, or one of a newer version. A file that is cut off
  // within its own header has no chunks.
  explicit ChunkReader(const std::filesystem::path& path, const FileKind& kind = kProfileFile);

  // The next chunk, or nothing at the end of the file, at a cut or at a damaged header.
  std::optional<ChunkHeader> next();
  // The payload of the chunk that next() gave last. Throws Error if it is damaged.
  Bytes payload() { return payload_at(place()); }
  // To come back to that chunk, with any reader of the same file.
  [[nodiscard]] ChunkPlace place() const { return {current_, position_}; }
  Bytes payload_at(const ChunkPlace& place);

  // Why next() stopped early, such as "it is cut off at byte 4096"; empty if it did not.
  [[nodiscard]] const std::string& problem() const { return problem_; }
  // Where the chunk that next() gave last ends.
  [[nodiscard]] uint64_t position() const { return position_; }
  [[nodiscard]] uint64_t size() const { return size_; }

 private:
  Bytes read_at(uint64_t offset, size_t size);

  std::ifstream file_;
  uint64_t size_ = 0;
  uint64_t position_ = 0;
  ChunkHeader current_{};  // NOLINT(bugprone-invalid-enum-default-initialization): no chunk yet
  std::string problem_;
};

// By its first bytes. True also for one that is cut off within them, as on a full disk.
bool could_be_chunk_file(const std::filesystem::path& path, const FileKind& kind = kProfileFile);

// The processes' files of a profile, by name. Throws Error if it cannot be listed.
std::vector<std::filesystem::path> list_chunk_files(const std::filesystem::path& profile);

}  // namespace warpglass::format
