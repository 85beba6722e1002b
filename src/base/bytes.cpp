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

void ByteReader::fail_as_too_long(int bits) {
  fail("it is damaged (a number is longer than {} bits)", bits);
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
