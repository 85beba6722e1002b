#pragma once

#include <functional>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "collect/memory/region.h"

namespace warpglass::collect {

// For each region, a word of `scanned` that points into it, or 0.
using PointerScan = std::function<std::vector<uint64_t>(std::span<const Region> scanned)>;

// Finds what a kernel can reach as a conservative garbage collector would: any word that points
// into a region keeps it, and the words of that region are followed in turn if `may_scan` allows.
// `regions` are in the order of their addresses. Gives, for each, a pointer into it, or 0.
std::vector<uint64_t> find_reach(std::span<const Region> regions, std::span<const uint64_t> roots,
                                 const std::function<bool(const Region&)>& may_scan,
                                 const PointerScan& scan);

// The same scan as the GPU's, for bytes that the host holds. It fills in `pointers`, which has a
// place for each region.
void find_pointers(ByteView words, std::span<const Region> regions,
                   std::vector<uint64_t>& pointers);

// Whether the word has the size of most addresses, and lies in no region.
bool is_stray_pointer(std::span<const Region> regions, uint64_t word);

// For each word that may be a shifted pointer, as below, the start of the region that follows it.
std::vector<uint64_t> starts_after_shifted(std::span<const Region> regions,
                                           std::span<const uint64_t> words);

// Fortran passes the address that an array's element 0 would have, which lies outside the array.
// Gives whether such an argument could lead into one of the regions that `matters` picks: a word
// lies shortly before one, or one of `pointers` looks like an address and lies in no region at all.
bool may_be_shifted_into(std::span<const Region> regions,
                         const std::function<bool(const Region&)>& matters,
                         std::span<const uint64_t> words, std::span<const uint64_t> pointers);

// Cuts each region of the GPU's own that has over `most_bytes` into mappings of `step_bytes`. Such
// a region is an allocator's arena, as JAX has one, of which a kernel uses little.
std::vector<Region> with_arenas_cut(std::span<const Region> regions, size_t most_bytes,
                                    size_t step_bytes);

// An array may run on into the next mapping of its reservation, as in PyTorch's expandable
// segments. This marks such mappings as reached too, as long as they fit in `spare_bytes`.
// Gives whether all did.
bool reach_following_mappings(std::span<const Region> regions, size_t spare_bytes,
                              std::vector<uint64_t>& pointers);

}  // namespace warpglass::collect
