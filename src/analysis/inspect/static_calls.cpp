#include "analysis/inspect/static_calls.h"

#include "base/names.h"

namespace warpglass::analysis {

StaticCallGraph::StaticCallGraph(binary::CodeMap map)
    : functions_(std::move(map.functions)), callees_(functions_.size()) {
  for (uint32_t i = 0; i < functions_.size(); ++i) {
    const Function& function = functions_[i];
    if (function.kind != FunctionKind::kExternal && function.offset == 0) {
      first_functions_.emplace(function.section, i);
    }
  }
  for (const binary::CodeSection& section : map.sections) {
    for (const Site& site : section.sites) {
      if (site.kind == SiteKind::kCall || site.kind == SiteKind::kIndirectCall ||
          site.kind == SiteKind::kExternalCall) {
        ++callees_.at(site.function)[site.callee];
      }
    }
  }
}

StaticCallGraph::Reach StaticCallGraph::reach(uint32_t section) const {
  Reach reach{.sections = {section}};
  const auto first = first_functions_.find(section);
  if (first == first_functions_.end()) return reach;
  std::vector<uint32_t> order{first->second};
  std::map<uint32_t, uint32_t> callers{{first->second, 0}};  // how many each has
  for (size_t next = 0; next < order.size(); ++next) {
    const std::string caller = demangle(functions_[order[next]].symbol);
    for (const auto& [number, sites] : callees_[order[next]]) {
      if (number == kNoFunction) {
        reach.calls.push_back({caller, "", sites});
        continue;
      }
      const Function& callee = functions_[number];
      const bool external = callee.kind == FunctionKind::kExternal;
      reach.calls.push_back({caller, demangle(callee.symbol), sites, external});
      if (!external) reach.sections.insert(callee.section);
      if (!callers.contains(number)) order.push_back(number);
      ++callers[number];
    }
  }
  // Peels off the functions that no remaining one calls: only a cycle leaves some.
  std::vector<uint32_t> peeled;
  if (callers[order[0]] == 0) peeled.push_back(order[0]);
  for (size_t next = 0; next < peeled.size(); ++next) {
    for (const auto& [number, sites] : callees_[peeled[next]]) {
      if (number != kNoFunction && --callers[number] == 0) peeled.push_back(number);
    }
  }
  reach.recursive = peeled.size() != order.size();
  return reach;
}

}  // namespace warpglass::analysis
