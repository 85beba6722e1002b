#include "format/chunk_file.h"

#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <array>

#include "base/compression.h"
#include "base/error.h"
#include "base/files.h"
#include "format/folder/profile_files.h"

namespace warpglass::format {
namespace {

static_assert(sizeof(ChunkHeader) == 40);

uint32_t header_checksum(ChunkHeader header) {
  header.header_checksum = 0;
  return static_cast<uint32_t>(XXH3_64bits(&header, sizeof header));
}

}  // namespace

ChunkWriter::ChunkWriter(const std::filesystem::path& path, const FileKind& kind)
    : path_(path),
      kind_(kind),
      descriptor_(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kind.mode)) {
  Bytes header(kind.magic.begin(), kind.magic.end());
  append(header, kind.version);
  if (descriptor_ >= 0 && write_fully(descriptor_, header)) return;
  const std::string cause = system_error_text();
  if (descriptor_ >= 0) close(descriptor_);
  fail("cannot write {}: {}", path.string(), cause);
}

ChunkWriter::~ChunkWriter() { close(descriptor_); }

void ChunkWriter::write(ChunkType type, ByteView payload, TimeBounds times) {
  if (payload.size() > kMaxChunkBytes) {
    fail("a chunk has {} bytes, and the limit is {}", payload.size(), kMaxChunkBytes);
  }
  ChunkHeader header{.type = type, .times = times};
  const Bytes compressed = type == ChunkType::kEvents ? Bytes() : zstd_compress(payload);
  if (!compressed.empty() && compressed.size() < payload.size()) {
    header.raw_size = static_cast<uint32_t>(payload.size());
    payload = compressed;
  }
  header.stored_size = static_cast<uint32_t>(payload.size());
  header.payload_checksum = XXH3_64bits(payload.data(), payload.size());
  header.header_checksum = header_checksum(header);
  Bytes chunk;
  append(chunk, header);
  append_bytes(chunk, payload);

  const std::lock_guard lock(mutex_);
  if (failed_ || write_fully(descriptor_, chunk)) return;
  failed_ = true;
  fail("cannot write {}: {}{}", path_.string(), system_error_text(), kind_.after_failed_write);
}

ChunkReader::ChunkReader(const std::filesystem::path& path, const FileKind& kind) {
  std::error_code error;
  size_ = std::filesystem::file_size(path, error);
  if (error) fail("cannot read {}: {}", path.string(), error.message());
  file_.rdbuf()->pubsetbuf(nullptr, 0);  // or each header would cost the reading of a buffer
  file_.open(path, std::ios::binary);
  if (!file_) fail("cannot read {}: {}", path.string(), system_error_text());

  const size_t header_bytes = kind.magic.size() + sizeof kind.version;
  const Bytes header = read_at(0, std::min<uint64_t>(size_, header_bytes));
  const size_t compared = std::min(header.size(), kind.magic.size());
  if (!std::ranges::equal(slice(header, 0, compared), view_of(kind.magic).first(compared))) {
    fail("{} is not {}, or its first bytes are damaged", path.string(), kind.description);
  }
  position_ = header.size();
  if (header.size() < header_bytes) {
    problem_ = fmt::format("it is cut off at byte {}", size_);
    return;
  }
  const auto version = load<uint32_t>(header, kind.magic.size());
  if (version == 0) fail("{} is damaged: there is no format version 0", path.string());
  if (version > kind.version) {
    fail("{} has format version {}, which is newer than this Warpglass reads ({}).\n  {}",
         path.string(), version, kind.version, "Open it with a newer release.");
  }
}

Bytes ChunkReader::read_at(uint64_t offset, size_t size) {
  Bytes bytes(size);
  file_.clear();
  file_.seekg(static_cast<std::streamoff>(offset));
  if (!file_.read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(size))) {
    fail("it cannot be read at byte {}", offset);
  }
  return bytes;
}

std::optional<ChunkHeader> ChunkReader::next() {
  if (position_ == size_ || !problem_.empty()) return std::nullopt;
  const uint64_t left = size_ - position_;
  if (left >= sizeof current_) {
    current_ = load<ChunkHeader>(read_at(position_, sizeof current_), 0);
    if (current_.header_checksum != header_checksum(current_) ||
        std::max(current_.stored_size, current_.raw_size) > kMaxChunkBytes) {
      problem_ = fmt::format("it is damaged at byte {}", position_);
      return std::nullopt;
    }
    if (current_.stored_size <= left - sizeof current_) {
      position_ += sizeof current_ + current_.stored_size;
      return current_;
    }
  }
  problem_ = fmt::format("it is cut off at byte {}", size_);
  return std::nullopt;
}

Bytes ChunkReader::payload_at(const ChunkPlace& place) {
  const ChunkHeader& header = place.header;
  const uint64_t start = place.end - header.stored_size;
  Bytes stored = read_at(start, header.stored_size);
  if (XXH3_64bits(stored.data(), stored.size()) != header.payload_checksum) {
    fail("it is damaged (the chunk at byte {} has a wrong checksum)", start - sizeof header);
  }
  if (header.raw_size == 0) return stored;
  return zstd_decompress(stored, header.raw_size);
}

bool could_be_chunk_file(const std::filesystem::path& path, const FileKind& kind) {
  std::ifstream file(path, std::ios::binary);
  std::string start(kind.magic.size(), '\0');
  start.resize(file.read(start.data(), std::ssize(start)).gcount());
  return file.is_open() && !file.bad() && kind.magic.starts_with(start);
}

std::vector<std::filesystem::path> list_chunk_files(const std::filesystem::path& profile) {
  std::error_code error;
  const std::filesystem::directory_iterator listing(profile, error);
  if (error) fail("cannot open the profile {}: {}", profile.string(), error.message());
  return list_profile_files(profile, kFileExtension);
}

}  // namespace warpglass::format
