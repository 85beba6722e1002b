#include "analysis/compare/renamed_kernels.h"

#include <algorithm>
#include <cctype>

#include "base/names.h"
#include "base/spelling.h"

namespace warpglass::analysis {
namespace {

using Traits = std::set<std::string>;

// Of its own name, without namespaces and template arguments: "ns::scanRows2" has scan and rows.
Traits name_words(const std::string& name) {
  std::string own = without_signature(name);
  own = own.substr(0, own.find('<'));
  own = own.substr(own.rfind(':') + 1);
  Traits words;
  std::string word;
  for (const unsigned char letter : own + ' ') {
    const bool follows_small = !word.empty() && std::islower(word.back()) != 0;
    if (std::isalpha(letter) == 0 || (std::isupper(letter) != 0 && follows_small))
      words.insert(lower_case(std::exchange(word, "")));
    if (std::isalpha(letter) != 0) word += static_cast<char>(letter);
  }
  // The others are in the names of torch.compile's kernels, whatever those do.
  for (const char* common : {"", "kernel", "triton", "fused", "poi", "per", "red"})
    words.erase(common);
  return words;
}

struct RenameCandidate {
  size_t place;
  uint64_t launches;
  Traits words;
  Traits callees;
  double best_likeness = 0;
  const RenameCandidate* best = nullptr;  // null also if two are equally like it

  void consider(const RenameCandidate& other, double likeness) {
    if (likeness >= best_likeness) best = likeness > best_likeness ? &other : nullptr;
    best_likeness = std::max(best_likeness, likeness);
  }
};

std::vector<RenameCandidate> rename_candidates(const std::vector<KernelSummary>& kernels) {
  std::vector<RenameCandidate> candidates;
  for (size_t place = 0; place < kernels.size(); ++place) {
    const KernelSummary& kernel = kernels[place];
    if (is_library_kernel(kernel.name)) continue;
    candidates.push_back({place, kernel.launches, name_words(kernel.name)});
    if (kernel.traced == nullptr) continue;
    for (const TreeRow& row : kernel.traced->tree) {
      if (row.depth > 0) candidates.back().callees.insert(row.function->name);
    }
  }
  return candidates;
}

// 0 unless they share half of the smaller set.
double likeness_of(const Traits& one, const Traits& other) {
  const auto shared = static_cast<size_t>(
      std::ranges::count_if(one, [&](const std::string& trait) { return other.contains(trait); }));
  if (2 * shared < std::min(one.size(), other.size())) return 0;
  return ratio(shared, one.size() + other.size()).value_or(0);
}

}  // namespace

std::vector<std::pair<size_t, size_t>> find_renamed(const std::vector<KernelSummary>& gone,
                                                    const std::vector<KernelSummary>& fresh) {
  // With more, it is another program.
  constexpr size_t kMostPairs = 1'000'000;
  std::vector<RenameCandidate> before = rename_candidates(gone);
  std::vector<RenameCandidate> after = rename_candidates(fresh);
  if (before.size() * after.size() > kMostPairs) return {};
  for (RenameCandidate& one : before) {
    for (RenameCandidate& other : after) {
      if (one.launches != other.launches) continue;
      const double likeness =
          likeness_of(one.words, other.words) + likeness_of(one.callees, other.callees);
      one.consider(other, likeness);
      other.consider(one, likeness);
    }
  }
  std::vector<std::pair<size_t, size_t>> pairs;
  for (const RenameCandidate& one : before) {
    if (one.best != nullptr && one.best->best == &one)
      pairs.emplace_back(one.place, one.best->place);
  }
  return pairs;
}

}  // namespace warpglass::analysis
