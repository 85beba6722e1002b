#pragma once

#include <functional>

#include "format/capture/records.h"
#include "format/chunk_file.h"

namespace warpglass::format::capture {

constexpr const char* kExtension = ".wgk";
// It holds the user's data, so only its owner may read it.
constexpr FileKind kCaptureFile{"WARPGLASS-KERNEL\r\n\x1a", 1, 0600, "a Warpglass capture", ""};

enum class Moment : uint8_t { kBefore, kAfter };

// Writes beside its path, and finish() puts the file in the place of any other.
class CaptureWriter {
 public:
  CaptureWriter(const std::filesystem::path& path, const Capture& capture, ByteView cubin);
  CaptureWriter(const CaptureWriter&) = delete;
  CaptureWriter& operator=(const CaptureWriter&) = delete;
  ~CaptureWriter();

  // For any thread. `after` is empty if it is not known. It leaves out a block that was all zeros
  // before the launch, or that is the same after it.
  void add_block(uint64_t address, ByteView before, ByteView after);
  void finish();

 private:
  std::filesystem::path path_;
  std::filesystem::path draft_;
  ChunkWriter file_;
};

// Each function throws Error, which names the file, if that is not a whole capture.
class CaptureReader {
 public:
  explicit CaptureReader(std::filesystem::path path);

  [[nodiscard]] const Capture& capture() const { return capture_; }
  [[nodiscard]] ByteView cubin() const { return cubin_; }
  [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }

  // Calls `visit` from several threads, with the index of each stored block and its bytes.
  void read_blocks(const std::function<void(size_t, Moment, ByteView)>& visit) const;

 private:
  std::filesystem::path path_;
  Capture capture_;
  Bytes cubin_;
  std::vector<Block> blocks_;
};

}  // namespace warpglass::format::capture
