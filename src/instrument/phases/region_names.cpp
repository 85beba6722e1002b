#include "instrument/phases/region_names.h"

#include <algorithm>

namespace warpglass::instrument::phases {
namespace {

constexpr uint32_t kWordOfName = 0x8000;
constexpr uint32_t kFirstWord = 0xc000;
constexpr size_t kLongestName = 32;

uint32_t word_at(const KernelGraph& graph, uint32_t step) {
  const binary::Operation& operation = *graph.steps[step].operation;
  if (operation.mnemonic() != "PMTRIG" || operation.guarded) return 0;
  return number_after(operation.operands(), "0x", 16).value_or(0);
}

// The compiler may put other instructions between the words.
std::string name_from(const KernelGraph& graph, uint32_t first) {
  std::string name;
  for (uint32_t step = first; step == first || graph.only_follows(step); ++step) {
    const uint32_t word = word_at(graph, step);
    if ((word & kWordOfName) == 0) continue;
    for (const uint32_t character : {word >> 7 & 0x7f, word & 0x7f}) {
      if (character == 0 || name.size() == kLongestName) return name;
      name += static_cast<char>(character);
    }
  }
  return name;
}

}  // namespace

RegionNames::RegionNames(const KernelGraph& graph, const LoopNest& nest)
    : at(graph.steps.size(), kNoIndex) {
  std::vector<uint32_t> around(nest.loops.size());  // the name with which each loop is entered
  for (const uint32_t step : graph.walk.order) {
    const uint32_t loop = nest.innermost[step];
    std::set<uint32_t> from;
    for (const uint32_t before : graph.steps[step].previous) {
      if (at[before] == kNoIndex) continue;
      uint32_t name = at[before];
      for (uint32_t left = nest.innermost[before]; !nest.holds(left, step);
           left = nest.loops[left].parent) {
        name = around[left];
      }
      from.insert(name);
    }
    at[step] = from.size() == 1 ? *from.begin() : 0;
    if (loop != kNoIndex && nest.loops[loop].head == step) around[loop] = at[step];
    if ((word_at(graph, step) & kFirstWord) != kFirstWord) continue;
    const std::string name = name_from(graph, step);
    at[step] = static_cast<uint32_t>(std::ranges::find(names, name) - names.begin());
    if (at[step] == names.size()) names.push_back(name);
  }
}

}  // namespace warpglass::instrument::phases
