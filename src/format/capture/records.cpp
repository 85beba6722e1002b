#include "format/capture/records.h"

#include <algorithm>

#include "format/fields.h"

namespace warpglass::format::capture {

void list_fields(auto& field, Is<Launch> auto& launch) {
  field(launch.symbol, launch.grid, launch.block, launch.shared_bytes, launch.arguments,
        launch.attributes);
}

void list_fields(auto& field, Is<Region> auto& region) {
  field(region.address, region.size);
  field.kind(region.kind, Region::Kind::kArrayLevel);
  field(region.name);
  field.require(region.size != 0 && region.size <= kMostMemoryBytes && region.address >> 57 == 0,
                "a region has no place in memory");
}

void list_fields(auto& field, Is<Array> auto& array) {
  field(array.size, array.format, array.channels, array.flags, array.is_mipmapped, array.levels);
  field.require(!array.levels.empty() && array.levels.size() <= 32, "an array has no levels");
}

void list_fields(auto& field, Is<Texture> auto& texture) {
  field(texture.handle, texture.is_surface);
  field.index(texture.array);
  field(texture.resource, texture.sampling, texture.view);
}

void list_fields(auto& field, Is<Capture> auto& capture) {
  field(capture.number, capture.launch, capture.refusal, capture.program, capture.gpu, capture.arch,
        capture.duration_ns, capture.has_output, capture.settings, capture.limits, capture.regions,
        capture.arrays, capture.textures, capture.doubts);
}

uint64_t Capture::memory_bytes() const {
  uint64_t bytes = 0;
  for (const Region& region : regions) bytes += region.size;
  return bytes;
}

const Region* Capture::region_at(uint64_t address) const {
  const auto next = std::ranges::upper_bound(regions, address, {}, &Region::address);
  return next != regions.begin() && address < std::prev(next)->end() ? &*std::prev(next) : nullptr;
}

std::vector<Block> blocks_of(const std::vector<Region>& regions) {
  std::vector<Block> blocks;
  for (size_t index = 0; index < regions.size(); ++index) {
    for (uint64_t at = regions[index].address; at < regions[index].end(); at += blocks.back().size)
      blocks.push_back(
          {at, std::min(round_up(at + 1, kBlockBytes), regions[index].end()) - at, index});
  }
  return blocks;
}

Bytes encode(const Capture& capture) {
  return encode_fields(format::encode(capture.process), capture);
}

Capture decode_capture(ByteView payload) {
  auto [process, capture] = decode_fields<std::pair<Bytes, Capture>>(payload);
  capture.process = decode_process(process);
  uint64_t end = 0;
  uint64_t bytes = 0;
  for (const Region& region : capture.regions) {
    FieldReader::require(region.address >= end, "its regions overlap");
    FieldReader::require((bytes += region.size) <= kMostMemoryBytes, "it has over 1 TiB of memory");
    end = region.end();
  }
  for (const Texture& texture : capture.textures) {
    FieldReader::require(texture.array == UINT32_MAX || texture.array < capture.arrays.size(),
                         "a texture has no array");
  }
  for (const Array& array : capture.arrays) {
    for (const uint64_t level : array.levels)
      FieldReader::require(capture.region_at(level) != nullptr, "an array has no memory");
  }
  return std::move(capture);
}

}  // namespace warpglass::format::capture
