#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass::output {

// Remembers how texts are written in some format. A column of millions of rows has few texts, each
// from one place in memory.
class TextCache {
 public:
  // Gives convert(text), which stays valid until the next call.
  template <typename Convert>
  const std::string& converted(std::string_view text, Convert convert) {
    if (entries_.empty()) entries_.resize(size_t{1} << kSlotBits);
    const uint64_t hash = reinterpret_cast<uintptr_t>(text.data()) * 0x9E3779B97F4A7C15;
    Entry& entry = entries_[hash >> (64 - kSlotBits)];
    if (!entry.is_used || entry.text != text) entry = {true, std::string(text), convert(text)};
    return entry.converted;
  }

 private:
  static constexpr int kSlotBits = 10;

  struct Entry {
    bool is_used = false;
    std::string text;
    std::string converted;
  };

  std::vector<Entry> entries_;
};

}  // namespace warpglass::output
