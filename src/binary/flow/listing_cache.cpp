#include "binary/flow/listing_cache.h"

#include <xxhash.h>

#include <algorithm>

#include "base/cache_folder.h"
#include "base/compression.h"
#include "base/error.h"
#include "base/files.h"

namespace warpglass::binary {
namespace {

constexpr const char* kListingExtension = ".listing1";  // a new layout takes a new number
constexpr uint64_t kLargestListing = uint64_t{1} << 31;

struct ListingHeader {
  uint64_t size;
  uint64_t checksum;  // a wrong register would change a program's results
};

Bytes encode_listings(const Listings& listings) {
  Bytes bytes;
  for (const auto& [section, instructions] : listings) {
    append_varints(bytes, {section, instructions.size()});
    for (const std::string& sass : instructions) append_blob(bytes, view_of(sass));
  }
  return bytes;
}

Listings decode_listings(ByteView bytes) {
  Listings listings;
  for (ByteReader reader(bytes); !reader.at_end();) {
    std::vector<std::string>& instructions = listings[reader.varint32()];
    instructions.resize(reader.count());
    for (std::string& sass : instructions) sass = reader.text();
  }
  return listings;
}

}  // namespace

ListingCache::ListingCache(ByteView cubin) {
  const std::filesystem::path folder = cache_folder();
  if (folder.empty()) return;
  const XXH128_hash_t hash = XXH3_128bits(cubin.data(), cubin.size());
  file_ =
      folder / "code" / fmt::format("{:016x}{:016x}{}", hash.high64, hash.low64, kListingExtension);
}

Listings ListingCache::load() const {
  try {
    const Bytes stored = read_file(file_);
    const auto header = warpglass::load<ListingHeader>(stored, 0);
    if (header.size > kLargestListing) return {};
    const Bytes raw = zstd_decompress(ByteView(stored).subspan(sizeof header), header.size);
    if (XXH3_64bits(raw.data(), raw.size()) != header.checksum) return {};
    std::error_code ignored;
    last_write_time(file_, std::filesystem::file_time_type::clock::now(), ignored);
    return decode_listings(raw);
  } catch (const Error&) {
    return {};
  }
}

void ListingCache::store(const Listings& listings) const {
  if (file_.empty()) return;
  const Bytes raw = encode_listings(listings);
  Bytes stored;
  append(stored, ListingHeader{raw.size(), XXH3_64bits(raw.data(), raw.size())});
  append_bytes(stored, zstd_compress(raw));
  try {
    create_directories(file_.parent_path());
    write_file(file_, stored);
    trim_cache(file_.parent_path(), kListingExtension, kMaxBytes);
  } catch (const std::runtime_error&) {
    // The next run asks nvdisasm again.
  }
}

}  // namespace warpglass::binary
