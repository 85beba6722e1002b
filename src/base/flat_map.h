#pragma once

#include <tsl/robin_map.h>
#include <tsl/robin_set.h>

#include <cstdint>

namespace warpglass {

// These tables take a hash's lowest bits, so all bits of a key must reach those.
struct MixedHash {
  size_t operator()(uint64_t key) const {
    const uint64_t product = (key ^ key >> 32) * 0x9E3779B97F4A7C15;
    return product ^ product >> 32;
  }
};

// For a look-up that is made for each record. Adding an entry moves the others.
template <typename Value, typename Key = uint64_t, typename Hash = MixedHash>
using FlatMap = tsl::robin_map<Key, Value, Hash>;
using FlatSet = tsl::robin_set<uint64_t, MixedHash>;

}  // namespace warpglass
