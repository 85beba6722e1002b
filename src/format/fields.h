#pragma once

#include <array>
#include <concepts>
#include <map>
#include <optional>

#include "base/bytes.h"
#include "base/error.h"

// A record's fields are listed once, in their order on disk, and that list both writes and reads
// it:
//
//   void list_fields(auto& field, Is<Loss> auto& loss) {
//     field(loss.subject, loss.cause);
//     if (field.may_end()) return;
//     field(loss.count);
//   }
//
// `field` is a FieldWriter or a FieldReader. They find the list by its arguments, so it must stand
// in this namespace or the record's, and not in an anonymous one. A new field goes at the end of a
// chunk's outermost record, after may_end(), so that older and newer releases read each other.
//
// A field's type says how it is stored. Numbers, bools and enums are varints, a uint8_t is one byte
// and a double eight. An optional is 0 for none, and else one more than its number. Texts, vectors
// and maps start with their length; arrays, pairs and records are just their parts.
namespace warpglass::format {

// The record is const while it is written.
template <typename T, typename Record>
concept Is = std::same_as<std::remove_const_t<T>, Record>;

// Moves the sign to the lowest bit, so that a small difference makes a short varint.
constexpr uint64_t zigzag(uint64_t difference) {
  return difference << 1 ^ (0 - (difference >> 63));
}
constexpr uint64_t unzigzag(uint64_t coded) { return coded >> 1 ^ (0 - (coded & 1)); }

class FieldWriter {
 public:
  void operator()(const auto&... values) { (write(values), ...); }

  // Records of older releases end here. So does this one if the rest `is_default`.
  static bool may_end(bool is_default = false) { return is_default; }
  // The reader refuses the record as damaged unless this holds.
  static void require(bool /*holds*/, const char* /*problem*/) {}

  // The reader refuses a value after `last`, or takes `fallback` for it.
  template <typename Enum>
  void kind(Enum value, Enum /*last*/, std::optional<Enum> /*fallback*/ = {}) {
    write(value);
  }
  // Adding one turns UINT32_MAX, which stands for none, into 0, which takes one byte.
  void index(uint32_t value) { write(value + 1U); }
  // A number that is no less than `base`, as its distance from that.
  void increase(uint64_t value, uint64_t base) { write(value - base); }
  // A number that may lie on either side of `base`.
  void difference(auto value, uint64_t base) { write(zigzag(static_cast<uint64_t>(value) - base)); }
  // Items as they lie in memory, after the number of their bytes.
  void packed(const auto& items) { append_blob(bytes_, view_of(std::span(items))); }

  // A list whose items depend on each other: `list_item` names the fields of each in turn.
  void each(const auto& items, auto list_item) {
    write(items.size());
    for (const auto& item : items) list_item(item);
  }
  // Only a list's length. The reader makes that many items at once, so it needs a limit.
  void length(const auto& items, size_t /*most*/, const char* /*problem*/) { write(items.size()); }

  Bytes take() { return std::move(bytes_); }

 private:
  template <typename T>
  void write(const T& value) {
    if constexpr (std::same_as<T, uint8_t> || std::same_as<T, double>) {
      append(bytes_, value);
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      append_varint(bytes_, static_cast<uint64_t>(value));
    } else if constexpr (std::ranges::range<T>) {
      each(value, [this](const auto& item) { write(item); });
    } else {
      list_fields(*this, value);
    }
  }
  void write(const std::string& text) { append_blob(bytes_, view_of(text)); }
  void write(const Bytes& bytes) { append_blob(bytes_, bytes); }
  void write(const std::optional<uint64_t>& number) { write(number ? *number + 1 : 0); }
  template <typename T, size_t kSize>
  void write(const std::array<T, kSize>& items) {
    for (const T& item : items) write(item);
  }
  template <typename First, typename Second>
  void write(const std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }

  Bytes bytes_;
};

// Fills default-constructed values, and throws Error for damaged bytes. A list grows only as its
// items are read, so a wrong length cannot make it allocate much. See FieldWriter for each call.
class FieldReader {
 public:
  explicit FieldReader(ByteView payload) : reader_(payload) {}

  void operator()(auto&... values) { (read(values), ...); }

  [[nodiscard]] bool may_end(bool /*is_default*/ = false) const { return reader_.at_end(); }
  static void require(bool holds, const char* problem) {
    if (!holds) fail("it is damaged ({})", problem);
  }

  template <typename Enum>
  void kind(Enum& value, Enum last, std::optional<Enum> fallback = {}) {
    const uint64_t stored = reader_.varint();
    const bool is_known = stored <= static_cast<uint64_t>(last);
    if (!is_known && !fallback) fail("it is damaged (unknown kind {})", stored);
    value = is_known ? static_cast<Enum>(stored) : *fallback;
  }
  void index(uint32_t& value) { value = reader_.varint32() - 1U; }
  void increase(uint64_t& value, uint64_t base) { value = base + reader_.varint(); }
  template <typename T>
  void difference(T& value, uint64_t base) {
    value = static_cast<T>(base + unzigzag(reader_.varint()));
  }
  template <typename T>
  void packed(std::vector<T>& items) {
    const ByteView bytes = reader_.blob();
    items.resize(bytes.size() / sizeof(T));
    for (size_t at = 0; at < items.size(); ++at) items[at] = load<T>(bytes, at * sizeof(T));
  }

  void each(auto& items, auto list_item) {
    for (size_t left = reader_.count(); left > 0; --left) list_item(items.emplace_back());
  }
  void length(auto& items, size_t most, const char* problem) {
    const size_t count = reader_.count();
    if (count > most) throw Error(problem);
    items.resize(count);
  }

 private:
  template <typename T>
  void read(T& value) {
    if constexpr (std::same_as<T, uint8_t> || std::same_as<T, double>) {
      value = reader_.fixed<T>();
    } else if constexpr (std::same_as<T, bool> || (std::is_integral_v<T> && sizeof(T) == 8)) {
      value = static_cast<T>(reader_.varint());
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      value = static_cast<T>(reader_.varint32());
    } else if constexpr (std::ranges::range<T>) {
      each(value, [this](auto& item) { read(item); });
    } else {
      list_fields(*this, value);
    }
  }
  void read(std::string& text) { text = reader_.text(); }
  void read(Bytes& bytes) { append_bytes(bytes, reader_.blob()); }
  void read(std::optional<uint64_t>& number) {
    if (const uint64_t stored = reader_.varint(); stored != 0) number = stored - 1;
  }
  template <typename T, size_t kSize>
  void read(std::array<T, kSize>& items) {
    for (T& item : items) read(item);
  }
  template <typename First, typename Second>
  void read(std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }
  template <typename Key, typename Value>
  void read(std::map<Key, Value>& items) {
    for (size_t left = reader_.count(); left > 0; --left) {
      std::pair<Key, Value> item;
      read(item);
      items.insert_or_assign(std::move(item.first), std::move(item.second));
    }
  }

  ByteReader reader_;
};

Bytes encode_fields(const auto&... values) {
  FieldWriter field;
  field(values...);
  return field.take();
}

// Ignores bytes after the last field, which a newer release may have added.
template <typename Record>
Record decode_fields(ByteView payload) {
  Record record;
  FieldReader{payload}(record);
  return record;
}

}  // namespace warpglass::format
