#include "binary/flow/listing_cache.h"

#include <xxhash.h>

#include "base/compression.h"
#include "base/error.h"

namespace warpglass::binary {
namespace {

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
  const XXH128_hash_t hash = XXH3_128bits(cubin.data(), cubin.size());
  name_ = fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

Listings ListingCache::load() const {
  const std::optional<MappedBytes> entry = files_.find(name_);
  if (!entry) return {};
  try {
    const auto header = warpglass::load<ListingHeader>(entry->bytes, 0);
    if (header.size > kLargestListing) return {};
    const Bytes raw = zstd_decompress(entry->bytes.subspan(sizeof header), header.size);
    if (XXH3_64bits(raw.data(), raw.size()) != header.checksum) return {};
    return decode_listings(raw);
  } catch (const Error&) {
    return {};
  }
}

void ListingCache::store(const Listings& listings) const {
  const Bytes raw = encode_listings(listings);
  Bytes stored;
  append(stored, ListingHeader{raw.size(), XXH3_64bits(raw.data(), raw.size())});
  append_bytes(stored, zstd_compress(raw));
  files_.store(name_, [&](const ByteSink& sink) {
    sink(stored);
    return true;
  });
}

}  // namespace warpglass::binary
