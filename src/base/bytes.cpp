#include "base/bytes.h"

#include "base/error.h"

namespace warpglass {

void fail_out_of_bounds(uint64_t offset, uint64_t size, uint64_t available) {
  fail("it is cut off or damaged ({} bytes are needed at offset {}, and it has {})", size, offset,
       available);
}

void append_blob(Bytes& bytes, ByteView blob) {
  append_varint(bytes, blob.size());
  append_bytes(bytes, blob);
}

uint64_t ByteReader::long_varint(uint8_t first) {
  uint64_t value = first & 0x7f;
  for (int shift = 7; shift < 64; shift += 7) {
    const uint8_t next = byte();
    value |= static_cast<uint64_t>(next & 0x7f) << shift;
    if (next < 0x80) return value;
  }
  fail("it is damaged (a number is longer than 64 bits)");
}

uint32_t ByteReader::varint32() {
  const uint64_t value = varint();
  if (value > UINT32_MAX) fail("it is damaged (a number is longer than 32 bits)");
  return static_cast<uint32_t>(value);
}

size_t ByteReader::count() {
  const uint64_t items = varint();
  return slice(bytes_, position_, items).size();
}

ByteView ByteReader::blob() {
  const size_t size = count();
  position_ += size;
  return bytes_.subspan(position_ - size, size);
}

std::string ByteReader::text() {
  const ByteView characters = blob();
  return {characters.begin(), characters.end()};
}

}  // namespace warpglass
