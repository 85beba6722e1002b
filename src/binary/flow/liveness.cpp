#include "binary/flow/liveness.h"

#include <algorithm>
#include <numeric>
#include <optional>

namespace warpglass::binary {
namespace {

// The driver's functions keep to the convention: their arguments and return address are in these.
constexpr RegisterSet kDriverArguments = RegisterSet::range(0, 24);

void step_back(RegisterSet& live, const Operation& operation) {
  if (!operation.guarded) live -= operation.writes;
  live |= operation.understood ? operation.reads : RegisterSet::all();
}

RegisterSet named_in(const SectionFlow& flow) {
  RegisterSet named;
  for (const Operation& operation : flow.operations) {
    named |= operation.understood ? operation.reads | operation.writes : RegisterSet::all();
  }
  return named;
}

}  // namespace

class Liveness::Linker {
 public:
  Linker(Liveness& liveness, const CodeMap& map) : self_(liveness), map_(map) {
    for (const CodeSection& section : map.sections) {
      for (const Site& site : section.sites) {
        if (is_call(site.kind)) callees_[{section.index, site.offset}] = site.callee;
      }
    }
  }

  void link() {
    for (const auto& [section, flow] : self_.flow_) {
      for (const BasicBlock& block : flow.blocks) link_block(section, flow, block);
    }
    std::set<uint32_t> with_unknown_callers = map_.pointed_to;
    for (const auto& [place, callee] : callees_) {
      if (!self_.flow_.contains(place.first)) with_unknown_callers.insert(callee);
    }
    for (uint32_t function = 0; function < map_.functions.size(); ++function) {
      const Function& known = map_.functions[function];
      if (!self_.flow_.contains(known.section) || known.kind == FunctionKind::kExternal) continue;
      const std::vector<uint32_t>& callers = return_nodes_[function];
      link_returns(known, callers, callers.empty() || with_unknown_callers.contains(function));
    }
  }

 private:
  [[nodiscard]] uint32_t node_at(uint32_t section, uint32_t offset) const {
    return self_.first_nodes_.at(section) + self_.flow_.at(section).block_at(offset);
  }

  void add_edge(uint32_t from, uint32_t to) { self_.nodes_[to].previous.push_back(from); }

  void link_block(uint32_t section, const SectionFlow& flow, const BasicBlock& block) {
    const uint32_t node = node_at(section, block.begin);
    const uint32_t last = block.end - kInstructionBytes;
    RegisterSet& live_out = self_.nodes_[node].live_out;
    const Transfer transfer = flow.at(last).transfer;
    bool goes_on = true;
    if (transfer == Transfer::kReturn && !block.reachable) live_out = RegisterSet::all();
    if (transfer == Transfer::kCall) {
      const auto found = callees_.find({section, last});
      const uint32_t index = found == callees_.end() ? kNoFunction : found->second;
      const Function* const callee = index == kNoFunction ? nullptr : &map_.functions[index];
      if (callee != nullptr && callee->kind == FunctionKind::kExternal) {
        live_out = kDriverArguments;
      } else if (callee != nullptr && self_.flow_.contains(callee->section) &&
                 !block.successors.empty()) {
        add_edge(node, node_at(callee->section, callee->offset));
        return_nodes_[index].push_back(node + 1);
        goes_on = flow.at(last).guarded || flow.at(last).reads.meets(kPredicates);
      } else {
        live_out = RegisterSet::all();
      }
    }
    if (!goes_on) return;
    for (const uint32_t next : block.successors) add_edge(node, self_.first_nodes_[section] + next);
  }

  // A return belongs to each function from whose start it can be reached. Past a CALL that is no
  // site, which may be a jump or a call, it is not known where a return leads.
  void link_returns(const Function& function, const std::vector<uint32_t>& callers, bool unknown) {
    const SectionFlow& flow = self_.flow_.at(function.section);
    std::set<std::pair<uint32_t, bool>> seen;
    for (std::vector pending{std::pair(flow.block_at(function.offset), unknown)};
         !pending.empty();) {
      const auto [index, leads_anywhere] = pending.back();
      pending.pop_back();
      if (!seen.insert({index, leads_anywhere}).second) continue;
      const BasicBlock& block = flow.blocks[index];
      const uint32_t last = block.end - kInstructionBytes;
      for (const uint32_t next : block.successors) pending.emplace_back(next, leads_anywhere);
      if (flow.at(last).transfer == Transfer::kCall &&
          !callees_.contains({function.section, last})) {
        for (const uint32_t to : flow.at(last).targets)
          pending.emplace_back(flow.block_at(to), true);
      }
      if (flow.at(last).transfer != Transfer::kReturn) continue;
      const uint32_t node = self_.first_nodes_[function.section] + index;
      if (leads_anywhere) self_.nodes_[node].live_out = RegisterSet::all();
      for (const uint32_t caller : callers) add_edge(node, caller);
    }
  }

  Liveness& self_;
  const CodeMap& map_;
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> callees_;  // by section and offset
  std::map<uint32_t, std::vector<uint32_t>> return_nodes_;     // by callee
};

Liveness::Liveness(const CodeMap& map, const ModuleFlow& flow) : flow_(flow) {
  if (map.may_share_with_other_modules()) {
    named_elsewhere_ = RegisterSet::all();
  } else if (map.has_shared_functions()) {
    for (const CodeSection& section : map.sections) {
      const auto found = flow.find(section.index);
      named_elsewhere_ |= found == flow.end() ? RegisterSet::all() : named_in(found->second);
    }
  }
  for (const auto& [section, code] : flow) {
    first_nodes_[section] = static_cast<uint32_t>(nodes_.size());
    for (const BasicBlock& block : code.blocks) {
      Node& node = nodes_.emplace_back();
      for (uint32_t at = block.end; at > block.begin;) {
        const Operation& operation = code.at(at -= kInstructionBytes);
        step_back(node.reads, operation);
        if (!operation.guarded) node.kills |= operation.writes;
      }
    }
  }
  Linker(*this, map).link();

  std::vector<uint32_t> pending(nodes_.size());
  std::iota(pending.begin(), pending.end(), 0);
  std::vector<bool> is_pending(nodes_.size(), true);
  while (!pending.empty()) {
    const Node& node = nodes_[pending.back()];
    is_pending[pending.back()] = false;
    pending.pop_back();
    const RegisterSet live_in = node.reads | (node.live_out - node.kills);
    for (const uint32_t before : node.previous) {
      if ((live_in - nodes_[before].live_out).empty()) continue;
      nodes_[before].live_out |= live_in;
      if (!is_pending[before]) pending.push_back(before);
      is_pending[before] = true;
    }
  }
}

std::vector<RegisterSet> Liveness::in_section(uint32_t section) const {
  const SectionFlow& code = flow_.at(section);
  std::vector<RegisterSet> before(code.operations.size());
  // Whatever a call through a pointer may read, a register that no code names holds nothing.
  const RegisterSet named = named_in(code) | named_elsewhere_;
  uint32_t node = first_nodes_.at(section);
  for (const BasicBlock& block : code.blocks) {
    RegisterSet live = nodes_[node++].live_out;
    for (uint32_t at = block.end; at > block.begin;) {
      at -= kInstructionBytes;
      step_back(live, code.at(at));
      before[at / kInstructionBytes] = live & named;
    }
  }
  return before;
}

}  // namespace warpglass::binary
