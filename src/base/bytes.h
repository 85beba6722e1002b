#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass {

static_assert(std::endian::native == std::endian::little, "CUDA hosts are little-endian");

using Bytes = std::vector<uint8_t>;
using ByteView = std::span<const uint8_t>;

[[noreturn]] void fail_out_of_bounds(uint64_t offset, uint64_t size, uint64_t available);

// All reading of untrusted bytes goes through slice, load and ByteReader, which throw Error.
inline ByteView slice(ByteView bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    fail_out_of_bounds(offset, size, bytes.size());
  }
  return bytes.subspan(offset, size);
}

template <typename T>
T load(ByteView bytes, uint64_t offset) {
  T value;
  std::memcpy(&value, slice(bytes, offset, sizeof(T)).data(), sizeof(T));
  return value;
}

template <typename T>
void store(Bytes& bytes, uint64_t offset, const T& value) {
  slice(bytes, offset, sizeof(T));
  std::memcpy(bytes.data() + offset, &value, sizeof(T));
}

inline void append_bytes(Bytes& bytes, ByteView more) {
  bytes.insert(bytes.end(), more.begin(), more.end());
}

template <typename T>
void append(Bytes& bytes, const T& value) {
  bytes.resize(bytes.size() + sizeof(T));
  store(bytes, bytes.size() - sizeof(T), value);
}

inline ByteView view_of(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::string_view as_text(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <typename T>
ByteView view_of(std::span<const T> items) {
  return {reinterpret_cast<const uint8_t*>(items.data()), items.size_bytes()};
}

constexpr uint64_t round_up(uint64_t value, uint64_t step) {
  return (value + step - 1) / step * step;
}

// Unsigned LEB128.
constexpr size_t kLongestVarint = 10;

template <typename Output>
Output write_varint(Output next, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *next++ = static_cast<uint8_t>(value | 0x80);
  *next++ = static_cast<uint8_t>(value);
  return next;
}

inline void append_varint(Bytes& bytes, uint64_t value) {
  write_varint(std::back_inserter(bytes), value);
}

inline void append_varints(Bytes& bytes, std::initializer_list<uint64_t> values) {
  for (const uint64_t value : values) append_varint(bytes, value);
}

// A varint length, then the bytes.
void append_blob(Bytes& bytes, ByteView blob);

class ByteReader {
 public:
  explicit ByteReader(ByteView bytes) : bytes_(bytes) {}

  uint8_t byte() { return fixed<uint8_t>(); }

  template <typename T>
  T fixed() {
    const T value = load<T>(bytes_, position_);
    position_ += sizeof(T);
    return value;
  }

  uint64_t varint() {
    uint8_t next = byte();
    if (next < 0x80) return next;
    uint64_t value = next & 0x7f;
    for (int shift = 7; shift < 64; shift += 7) {
      next = byte();
      value |= static_cast<uint64_t>(next & 0x7f) << shift;
      if (next < 0x80) return value;
    }
    fail_as_too_long(64);
  }

  uint32_t varint32() {
    const uint64_t value = varint();
    if (value > UINT32_MAX) fail_as_too_long(32);
    return static_cast<uint32_t>(value);
  }

  // The length of a list whose items take a byte or more each, so that it is safe to allocate.
  size_t count();
  ByteView blob();
  std::string text();
  [[nodiscard]] bool at_end() const { return position_ == bytes_.size(); }

 private:
  [[noreturn]] static void fail_as_too_long(int bits);

  ByteView bytes_;
  size_t position_ = 0;
};

}  // namespace warpglass
