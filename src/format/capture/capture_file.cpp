#include "format/capture/capture_file.h"

#include <algorithm>
#include <future>
#include <thread>

#include "base/cores.h"
#include "base/error.h"
#include "base/files.h"

namespace warpglass::format::capture {
namespace {

constexpr unsigned kMostReadingThreads = 8;

bool is_all_zeros(ByteView bytes) {
  return bytes[0] == 0 && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0;
}

template <typename Read>
void naming_file(const std::filesystem::path& path, Read read) {
  try {
    read();
  } catch (const Error& error) {
    fail("cannot replay {}: {}", path.string(), error.what());
  }
}

}  // namespace

CaptureWriter::CaptureWriter(const std::filesystem::path& path, const Capture& capture,
                             ByteView cubin)
    : path_(path),
      draft_(fmt::format("{}.{}.part", path.string(), random_name())),
      file_(draft_, kCaptureFile) {
  file_.write(ChunkType::kCapture, encode(capture));
  file_.write(ChunkType::kCaptureCode, cubin);
}

CaptureWriter::~CaptureWriter() {
  std::error_code ignored;
  std::filesystem::remove(draft_, ignored);
}

void CaptureWriter::add_block(uint64_t address, ByteView before, ByteView after) {
  const auto write = [&](ChunkType type, ByteView bytes) {
    Bytes payload;
    append(payload, address);
    append_bytes(payload, bytes);
    file_.write(type, payload);
  };
  if (!is_all_zeros(before)) write(ChunkType::kBlockBefore, before);
  if (!after.empty() && std::memcmp(before.data(), after.data(), after.size()) != 0)
    write(ChunkType::kBlockAfter, after);
}

void CaptureWriter::finish() {
  file_.write(ChunkType::kEnd, {});
  if (std::rename(draft_.c_str(), path_.c_str()) != 0)
    fail("cannot write {}: {}", path_.string(), system_error_text());
}

CaptureReader::CaptureReader(std::filesystem::path path) : path_(std::move(path)) {
  ChunkReader reader(path_, kCaptureFile);
  naming_file(path_, [&] {
    bool has_description = false;
    bool has_end = false;
    while (const auto header = reader.next()) {
      if (header->type == ChunkType::kCapture) capture_ = decode_capture(reader.payload());
      if (header->type == ChunkType::kCaptureCode) cubin_ = reader.payload();
      has_description = has_description || header->type == ChunkType::kCapture;
      has_end = header->type == ChunkType::kEnd;
    }
    if (!reader.problem().empty()) throw Error(reader.problem());
    if (!has_end || !has_description) fail("it is cut off at byte {}", reader.size());
  });
  blocks_ = blocks_of(capture_.regions);
}

void CaptureReader::read_blocks(const std::function<void(size_t, Moment, ByteView)>& visit) const {
  const unsigned threads = std::clamp(usable_cores(), 1U, kMostReadingThreads);
  const auto read_share = [&](unsigned thread) {
    ChunkReader reader(path_, kCaptureFile);
    for (size_t count = 0; const auto header = reader.next();) {
      const bool is_before = header->type == ChunkType::kBlockBefore;
      if (!is_before && header->type != ChunkType::kBlockAfter) continue;
      if (count++ % threads != thread) continue;
      const Bytes payload = reader.payload();
      const auto address = load<uint64_t>(payload, 0);
      const ByteView bytes = ByteView(payload).subspan(sizeof address);
      const auto block = std::ranges::lower_bound(blocks_, address, {}, &Block::address);
      if (block == blocks_.end() || block->address != address || block->size != bytes.size())
        fail("it is damaged (a block belongs to no region)");
      visit(block - blocks_.begin(), is_before ? Moment::kBefore : Moment::kAfter, bytes);
    }
  };
  naming_file(path_, [&] {
    std::vector<std::future<void>> shares;
    shares.reserve(threads);
    for (unsigned thread = 0; thread < threads; ++thread)
      shares.push_back(std::async(std::launch::async, read_share, thread));
    for (std::future<void>& share : shares) share.get();
  });
}

}  // namespace warpglass::format::capture
