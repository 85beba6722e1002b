#include "binary/elf/fatbin.h"

#include <lz4.h>

#include "base/compression.h"
#include "base/error.h"
#include "binary/elf/cubin.h"

namespace warpglass::binary {
namespace {

constexpr uint32_t kMagic = 0xba55ed50;

struct FileHeader {
  uint32_t magic = kMagic;
  uint16_t version = 1;
  uint16_t header_size = 16;
  uint64_t body_size = 0;
};

constexpr uint16_t kPtxKind = 1;
constexpr uint16_t kCubinKind = 2;
constexpr uint64_t kLinux64 = 0x11;
constexpr uint64_t kLz4 = 0x2000;
constexpr uint64_t kZstd = 0x8000;
constexpr uint64_t kSpecific = 0x100000;

struct EntryHeader {
  uint16_t kind = kCubinKind;
  uint16_t version = 0x101;
  uint32_t header_size = 64;  // more where names or options follow
  uint64_t padded_size = 0;
  uint32_t compressed_size = 0;
  uint32_t options_offset = 0;
  uint32_t code_version = 0x10008;
  uint32_t sm = 0;
  uint64_t name_position = 0;
  uint64_t flags = kLinux64;
  uint64_t reserved = 0;
  uint64_t raw_size = 0;
};
static_assert(sizeof(FileHeader) == 16 && sizeof(EntryHeader) == 64);

Bytes lz4_decompress(ByteView block, size_t raw_size) {
  constexpr size_t kBestRatio = 255;
  if (raw_size / kBestRatio > block.size()) fail("it is damaged (an entry's size)");
  Bytes raw(raw_size);
  const int size = LZ4_decompress_safe(reinterpret_cast<const char*>(block.data()),
                                       reinterpret_cast<char*>(raw.data()),
                                       static_cast<int>(block.size()), static_cast<int>(raw_size));
  if (size < 0) fail("it is damaged (lz4 cannot decompress an entry)");
  raw.resize(static_cast<size_t>(size));
  return raw;
}

}  // namespace

bool FatbinEntry::is_cubin() const { return load<EntryHeader>(header_, 0).kind == kCubinKind; }

bool FatbinEntry::is_ptx() const { return load<EntryHeader>(header_, 0).kind == kPtxKind; }

uint32_t FatbinEntry::sm() const { return load<EntryHeader>(header_, 0).sm; }

bool FatbinEntry::is_specific() const {
  return (load<EntryHeader>(header_, 0).flags & kSpecific) != 0;
}

Bytes FatbinEntry::contents() const {
  const auto header = load<EntryHeader>(header_, 0);
  if ((header.flags & (kLz4 | kZstd)) == 0) return {payload_.begin(), payload_.end()};
  if (header.raw_size > kMaxImageBytes) {
    fail("an entry has {} bytes, and the limit is {}", header.raw_size, kMaxImageBytes);
  }
  const ByteView packed = slice(payload_, 0, header.compressed_size);
  return (header.flags & kZstd) != 0 ? zstd_decompress(packed, header.raw_size)
                                     : lz4_decompress(packed, header.raw_size);
}

void FatbinEntry::append_with(ByteView contents, Bytes& body) const {
  auto header = load<EntryHeader>(header_, 0);
  header.padded_size = round_up(contents.size(), 8);
  header.flags &= ~(kLz4 | kZstd);
  header.compressed_size = 0;
  header.raw_size = 0;
  append(body, header);
  append_bytes(body, header_.subspan(sizeof header));
  append_bytes(body, contents);
  body.resize(body.size() + header.padded_size - contents.size());
}

bool is_fatbin(ByteView bytes) { return bytes.size() >= 4 && load<uint32_t>(bytes, 0) == kMagic; }

size_t fatbin_size(const uint8_t* image) {
  const auto header = load<FileHeader>({image, sizeof(FileHeader)}, 0);
  return header.header_size + header.body_size;
}

std::vector<FatbinEntry> read_fatbin(ByteView bytes) {
  const auto file = load<FileHeader>(bytes, 0);
  if (file.magic != kMagic) fail("it is not a fatbin");
  if (file.version != 1) {
    fail("it has fatbin version {}, which is newer than this Warpglass", file.version);
  }
  std::vector<FatbinEntry> entries;
  for (ByteView rest = slice(bytes, file.header_size, file.body_size); !rest.empty();) {
    const auto header = load<EntryHeader>(rest, 0);
    if (header.header_size < sizeof header) fail("it is damaged (an entry's header)");
    const ByteView payload = slice(rest, header.header_size, header.padded_size);
    entries.emplace_back(rest.first(header.header_size), payload);
    rest = rest.subspan(header.header_size + payload.size());
  }
  return entries;
}

std::optional<FatbinEntry> best_cubin(const std::vector<FatbinEntry>& entries, uint32_t gpu_sm) {
  const auto rank = [](const FatbinEntry& entry) {
    return std::pair(entry.sm(), entry.is_specific());
  };
  std::optional<FatbinEntry> best;
  for (const FatbinEntry& entry : entries) {
    const bool same_generation = entry.sm() / 10 == gpu_sm / 10 && entry.sm() <= gpu_sm;
    const bool runs = entry.is_specific() ? entry.sm() == gpu_sm : same_generation;
    if (entry.is_cubin() && runs && (!best || rank(entry) > rank(*best))) best = entry;
  }
  return best;
}

void append_cubin_entry(ByteView cubin, Bytes& body) {
  Bytes header;
  append(header, EntryHeader{.sm = cubin_architecture(cubin)});
  FatbinEntry(header, {}).append_with(cubin, body);
}

Bytes make_fatbin(ByteView body) {
  Bytes bytes;
  append(bytes, FileHeader{.body_size = body.size()});
  append_bytes(bytes, body);
  return bytes;
}

}  // namespace warpglass::binary
