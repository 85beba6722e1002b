#pragma once

#include <map>

#include "base/bytes.h"

namespace warpglass::replay {

// Where the variables and functions of a module lie now, by where they lay in the program. Any
// aligned word that had such an address is taken for a pointer.
class MovedAddresses {
 public:
  // A function has no size. A pointer to a variable's end moves too.
  void add(uint64_t old_address, uint64_t size, uint64_t new_address);

  // `address` is where the bytes lay, which says which of their words are aligned.
  [[nodiscard]] bool has_pointers(ByteView bytes, uint64_t address) const;
  [[nodiscard]] Bytes applied_to(ByteView bytes, uint64_t address = 0) const;

 private:
  struct Move {
    uint64_t size;
    uint64_t new_address;
  };

  template <typename Visit>
  void visit_pointers(ByteView bytes, uint64_t address, Visit visit) const;

  std::map<uint64_t, Move> moves_;
};

}  // namespace warpglass::replay
