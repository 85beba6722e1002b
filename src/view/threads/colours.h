#pragma once

#include <array>
#include <optional>
#include <vector>

#include "analysis/calls/kernel_analysis.h"
#include "view/threads/launch_index.h"

namespace warpglass::view {

using profile::FunctionId;

// Okabe and Ito's seven, and Paul Tol's wine: people with any common colour blindness tell them
// apart. A slot is a place in this list, or kOtherSlot.
constexpr std::array<uint32_t, 8> kPalette{0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7,
                                           0x56b4e9, 0xd55e00, 0xf0e442, 0x882255};
using Slot = uint8_t;
constexpr Slot kOtherSlot = kPalette.size();

// A slot for each function of the profile, which it keeps on every page and at every depth.
// Functions that are large at the same depth get different ones, as far as there are any.
std::vector<Slot> assign_slots(const profile::Code& code,
                               const std::vector<analysis::KernelAnalysis>& kernels);

// For each node, the function that stands for it at `depth`: its ancestor's there, or its own.
std::vector<FunctionId> functions_at_depth(std::span<const IndexedNode> nodes, uint32_t depth);

// Of the functions that share a slot, only the one that runs longest at this depth shows it.
std::array<std::optional<FunctionId>, kOtherSlot> slot_owners(std::span<const IndexedNode> nodes,
                                                              uint32_t depth,
                                                              std::span<const Slot> slots);

std::vector<Slot> node_slots_at_depth(std::span<const IndexedNode> nodes, uint32_t depth,
                                      std::span<const Slot> slots);
// Only `focus` and its callees have a colour.
std::vector<Slot> node_slots_in_focus(std::span<const IndexedNode> nodes, FunctionId focus,
                                      std::span<const Slot> slots);

uint32_t deepest(std::span<const IndexedNode> nodes);
// The depth that tells the most: the first at which the largest function is about as small as it
// gets.
uint32_t telling_depth(std::span<const IndexedNode> nodes);

}  // namespace warpglass::view
