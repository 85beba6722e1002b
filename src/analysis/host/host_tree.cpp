#include "analysis/host/host_tree.h"

#include <algorithm>

#include "profile/timeline/timeline.h"

namespace warpglass::analysis {
namespace {

HostNode::Kind kind_of(const profile::host::Function& function) {
  using Role = profile::host::Function::Role;
  using enum HostNode::Kind;
  for (const auto& [role, kind] : {std::pair(Role::kBlockingCall, kCall),
                                   {Role::kPython, kPython},
                                   {Role::kModule, kModule},
                                   {Role::kOperator, kOperator},
                                   {Role::kRange, kRange}}) {
    if (function.role == role) return kind;
  }
  return kHost;
}

// The parts of the spans that lie in a stretch of time.
template <typename Span>
std::vector<Span> spans_within(const std::vector<Span>& spans, uint64_t from_ns, uint64_t to_ns) {
  std::vector<Span> parts;
  for (auto next = std::ranges::upper_bound(spans, from_ns, {}, &Span::end_ns);
       next != spans.end() && next->start_ns < to_ns; ++next) {
    Span& part = parts.emplace_back(*next);
    part.start_ns = std::max(part.start_ns, from_ns);
    part.end_ns = std::min(part.end_ns, to_ns);
  }
  return parts;
}

profile::host::Thread thread_within(const profile::host::Thread& thread, uint64_t from_ns,
                                    uint64_t to_ns) {
  const auto sample_at = [&](uint64_t ns) {
    return std::ranges::lower_bound(thread.samples, ns, {}, &profile::host::Sample::time_ns);
  };
  profile::host::Thread part{.samples = {sample_at(from_ns), sample_at(to_ns)},
                             .calls = spans_within(thread.calls, from_ns, to_ns)};
  for (const auto& span : spans_within(thread.states, from_ns, to_ns)) {
    if (span.state == profile::host::State::kRunning)
      part.running_ns += span.end_ns - span.start_ns;
  }
  return part;
}

class HostTreeBuilder {
 public:
  HostTreeBuilder(const profile::host::Host& host, const profile::timeline::Names& names,
                  const std::vector<KernelAnalysis>& kernels)
      : contexts_(host.contexts), names_(names) {
    for (const KernelAnalysis& kernel : kernels) device_trees_[kernel.name] = &kernel.tree;
    for (const auto& [id, process] : host.processes) {
      for (const auto& [tid, thread] : process.threads) add_thread(process, tid, thread);
    }
    if (!host.work_without_stack.empty()) {
      add_work(named_child(0, Kind::kUnknown, "[no host stack]"), host.work_without_stack);
    }
    for (const auto& [thread, running_ns] : running_ns_) add_unsampled(thread, running_ns);
    for (uint32_t id = 0, end = nodes_.size(); id < end; ++id) {
      if (nodes_[id].kind == Kind::kKernel) add_device_functions(id);
    }
  }

  HostTreeBuilder(const profile::host::Host& host, const profile::timeline::Timeline& timeline,
                  uint64_t start_ns, uint64_t end_ns)
      : contexts_(host.contexts), names_(timeline.names) {
    std::map<std::string_view, uint64_t> origins_ns;  // by host
    for (const auto& traced : timeline.processes)
      origins_ns.try_emplace(traced.host, traced.origin_ns);
    for (const auto& [id, process] : host.processes) {
      const auto origin = origins_ns.find(id.first);
      if (origin == origins_ns.end()) continue;
      for (const auto& [tid, thread] : process.threads) {
        const auto part = thread_within(thread, origin->second + start_ns, origin->second + end_ns);
        if (part.running_ns + part.samples.size() + part.calls.size() != 0)
          add_thread(process, tid, part);
      }
    }
    for (const auto& [thread, running_ns] : running_ns_) add_unsampled(thread, running_ns);
  }

  HostTree finish() {
    std::vector<std::vector<uint32_t>> children(nodes_.size());
    for (size_t id = nodes_.size(); id-- > 1;) {
      HostNode& node = nodes_[id];
      node.total += node.self;
      nodes_[node.parent].total += node.total;
      children[node.parent].push_back(id);
    }
    tree_.total = nodes_[0].total;
    const auto weight = [&](uint32_t id) {
      const HostTimes& times = nodes_[id].total;
      return std::pair(ratio(times.cpu_ns, tree_.total.cpu_ns).value_or(0) +
                           ratio(times.gpu_ns, tree_.total.gpu_ns).value_or(0),
                       times.blocked_ns);
    };
    std::vector<uint32_t> rows(nodes_.size());
    for (std::vector<uint32_t> to_visit{0}; !to_visit.empty();) {
      const uint32_t id = to_visit.back();
      to_visit.pop_back();
      std::ranges::stable_sort(children[id], {}, weight);
      to_visit.insert(to_visit.end(), children[id].begin(), children[id].end());
      if (id == 0) continue;
      rows[id] = tree_.nodes.size();
      HostNode& row = tree_.nodes.emplace_back(nodes_[id]);
      row.depth = row.parent == 0 ? 0 : tree_.nodes[rows[row.parent]].depth + 1;
      row.parent = rows[row.parent];
    }
    return std::move(tree_);
  }

 private:
  using Kind = HostNode::Kind;
  using ContextId = profile::host::ContextId;

  uint32_t add(const HostNode& node) {
    nodes_.push_back(node);
    return nodes_.size() - 1;
  }

  uint32_t named_child(uint32_t parent, Kind kind, std::string_view name) {
    uint32_t& id = named_[{parent, kind, name}];
    if (id == 0) id = add({kind, name, parent});
    return id;
  }

  uint32_t node_of(uint32_t thread, ContextId context) {
    const auto key = [thread](ContextId id) { return uint64_t{thread} << 32 | id; };
    std::vector<ContextId> missing;
    for (; context != profile::host::kThreadStart && !in_thread_.contains(key(context));
         context = contexts_[context].caller) {
      missing.push_back(context);
    }
    uint32_t id = context == profile::host::kThreadStart ? thread : in_thread_[key(context)];
    for (size_t index = missing.size(); index-- > 0;) {
      const auto& [caller, function, file, line] = contexts_[missing[index]];
      id = add({kind_of(*function), function->name, id, 0, function, file, line});
      in_thread_[key(missing[index])] = id;
    }
    return id;
  }

  void add_work(uint32_t thread, const profile::host::Work& work) {
    for (const auto& [key, sum] : work) {
      using WorkKind = profile::timeline::Kind;
      const Kind kind = key.kind == WorkKind::kKernel ? Kind::kKernel
                        : key.kind == WorkKind::kCopy ? Kind::kCopy
                                                      : Kind::kMemset;
      const uint32_t id = named_child(node_of(thread, key.context), kind, names_[key.name]);
      nodes_[id].self += {.gpu_ns = sum.gpu_ns, .launches = sum.launches};
    }
  }

  void add_thread(const profile::host::Process& process, uint32_t tid,
                  const profile::host::Thread& thread) {
    const uint32_t program = named_child(0, Kind::kProgram, process.name());
    const uint32_t group = named_child(program, Kind::kThread, thread_group(process, tid));
    const uint64_t period_ns =
        process.recording != nullptr ? process.recording->run.sample_period_ns : 0;
    for (const profile::host::Sample& sample : thread.samples) {
      const uint32_t id = node_of(group, sample.context);
      nodes_[id].self += {.samples = 1, .cpu_ns = period_ns};
    }
    for (const profile::host::BlockingCall& call : thread.calls) {
      const uint32_t id = node_of(group, call.context);
      nodes_[id].self += {.blocked_ns = call.end_ns - call.start_ns, .calls = 1};
    }
    add_work(group, thread.work);
    running_ns_[group].first += thread.running_ns;
    running_ns_[group].second += thread.samples.size() * period_ns;
  }

  // Less than a fiftieth is the noise of sampling.
  void add_unsampled(uint32_t thread, std::pair<uint64_t, uint64_t> times_ns) {
    const auto [running_ns, sampled_ns] = times_ns;
    if (running_ns - running_ns / 50 <= sampled_ns) return;
    const uint32_t id = add({Kind::kUnknown, "[not sampled]", thread});
    nodes_[id].self.cpu_ns = running_ns - sampled_ns;
  }

  // They share out the kernel's time here as they did its warps' time in the traced run.
  void add_device_functions(uint32_t kernel) {
    const auto found = device_trees_.find(nodes_[kernel].name);
    if (found == device_trees_.end() || found->second->size() < 2) return;
    const std::vector<TreeRow>& rows = *found->second;
    if ((device_nodes_ += rows.size()) > HostTree::kMaxDeviceNodes) {
      tree_.lacks_device_nodes = true;
      return;
    }
    const auto gpu_ns = static_cast<double>(nodes_[kernel].self.gpu_ns);
    std::vector<uint32_t> path{kernel};
    for (const TreeRow& row : std::span(rows).subspan(1)) {
      const double share = ratio(row.exclusive_warp_ns, rows[0].inclusive_warp_ns).value_or(0);
      HostNode node{Kind::kDevice, row.function->name, path.at(row.depth - 1)};
      node.self.gpu_ns = std::min<uint64_t>(share * gpu_ns, nodes_[kernel].self.gpu_ns);
      nodes_[kernel].self.gpu_ns -= node.self.gpu_ns;
      if (row.call_site != nullptr) {
        node.file = row.call_site->source.file;
        node.line = row.call_site->source.line;
      }
      path.resize(row.depth);
      path.push_back(add(node));
    }
  }

  const profile::host::Contexts& contexts_;
  const profile::timeline::Names& names_;
  std::map<std::string_view, const std::vector<TreeRow>*> device_trees_;
  std::vector<HostNode> nodes_{1};  // the first is the roots' parent
  std::map<std::tuple<uint32_t, Kind, std::string_view>, uint32_t> named_;
  std::unordered_map<uint64_t, uint32_t> in_thread_;
  std::map<uint32_t, std::pair<uint64_t, uint64_t>> running_ns_;  // in all, and sampled
  size_t device_nodes_ = 0;
  HostTree tree_;
};

}  // namespace

HostTimes& HostTimes::operator+=(const HostTimes& more) {
  samples += more.samples;
  cpu_ns += more.cpu_ns;
  blocked_ns += more.blocked_ns;
  calls += more.calls;
  gpu_ns += more.gpu_ns;
  launches += more.launches;
  return *this;
}

std::string_view thread_group(const profile::host::Process& process, uint32_t thread) {
  if (thread == process.pid) return "main thread";
  const std::string_view name = process.threads.at(thread).name;
  if (name.empty() || name == process.name()) return kOtherThreads;
  // The driver names its threads by process, and pools number theirs.
  if (name.starts_with("cuda0")) return "cuda";
  const size_t last = name.find_last_not_of("0123456789-_:/ ");
  return last == std::string_view::npos ? name : name.substr(0, last + 1);
}

HostTree build_host_tree(const profile::host::Host& host, const profile::timeline::Names& names,
                         const std::vector<KernelAnalysis>& kernels) {
  return HostTreeBuilder(host, names, kernels).finish();
}

HostTree build_host_tree(const profile::host::Host& host,
                         const profile::timeline::Timeline& timeline, uint64_t start_ns,
                         uint64_t end_ns) {
  return HostTreeBuilder(host, timeline, start_ns, end_ns).finish();
}

}  // namespace warpglass::analysis
