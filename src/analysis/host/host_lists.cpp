#include "analysis/host/host_lists.h"

#include <fmt/format.h>

#include <algorithm>

namespace warpglass::analysis {
namespace {

std::string core_ranges(const std::set<uint32_t>& cores) {
  std::string text;
  for (const uint32_t core : cores) {
    if (!cores.contains(core - 1)) {
      text += fmt::format("{}{}", text.empty() ? "" : ",", core);
    } else if (!cores.contains(core + 1)) {
      text += fmt::format("-{}", core);
    }
  }
  return text;
}

HostThreadRow host_thread_row(const profile::host::Process& process, uint32_t id) {
  using profile::host::State;
  HostThreadRow row{&process, id, &process.threads.at(id)};
  for (const auto& [key, sum] : row.thread->work) {
    row.work = {row.work.launches + sum.launches, row.work.gpu_ns + sum.gpu_ns};
  }
  std::set<uint32_t> cores;
  const profile::host::StateSpan* last_run = nullptr;
  for (const profile::host::StateSpan& span : row.thread->states) {
    if (span.state == State::kRunning) {
      if (last_run != nullptr && last_run->core != span.core) ++row.migrations;
      cores.insert(span.core);
      last_run = &span;
    } else if (last_run != nullptr) {
      ++row.switches;
      if (span.state == State::kWaiting) ++row.preemptions;
    }
  }
  row.cores = core_ranges(cores);
  return row;
}

}  // namespace

std::vector<HostFunctionRow> host_function_rows(const HostTree& tree) {
  struct Open {
    size_t row = 0;
    uint32_t depth = 0;  // how often it is on the path
  };
  std::vector<HostFunctionRow> rows;
  std::unordered_map<const profile::host::Function*, Open> functions;
  std::vector<const profile::host::Function*> path;
  for (const HostNode& node : tree.nodes) {
    for (; path.size() > node.depth; path.pop_back()) {
      if (path.back() != nullptr) --functions[path.back()].depth;
    }
    path.push_back(node.kind == HostNode::Kind::kHost ? node.function : nullptr);
    if (path.back() == nullptr) continue;
    const auto [known, is_new] = functions.try_emplace(node.function, Open{rows.size()});
    if (is_new) rows.push_back({node.function});
    HostFunctionRow& row = rows[known->second.row];
    row.self += node.self;
    if (known->second.depth++ == 0) row.total += node.total;
  }
  std::ranges::stable_sort(rows, std::greater{}, [](const HostFunctionRow& row) {
    return std::tuple(row.self.cpu_ns, row.total.cpu_ns, row.total.gpu_ns);
  });
  return rows;
}

std::vector<HostThreadRow> host_thread_rows(const profile::host::Host& host) {
  std::vector<HostThreadRow> rows;
  for (const auto& [key, process] : host.processes) {
    if (process.recording == nullptr) continue;
    for (const auto& [id, thread] : process.threads) rows.push_back(host_thread_row(process, id));
  }
  std::ranges::stable_sort(rows, std::greater{}, [](const HostThreadRow& row) {
    return std::pair(row.work.launches != 0, row.thread->running_ns);
  });
  return rows;
}

std::vector<BlockingCallRow> blocking_call_rows(const profile::host::Host& host) {
  using View = std::string_view;
  const profile::host::Contexts& contexts = host.contexts;
  std::map<std::tuple<View, View, View, View, View, uint32_t>, BlockingCallRow> by_site;
  const auto row_for = [&](BlockingCallRow row, profile::host::ContextId call) {
    const profile::host::Contexts::Site site = contexts.responsible_for(call);
    row.call = contexts[call].function->name;
    if (const auto* const caller = contexts[site.function].function) row.caller = caller->name;
    row.file = contexts[site.callee].file;
    row.line = contexts[site.callee].line;
    const std::tuple key(row.program, row.threads, row.call, row.caller, row.file, row.line);
    return &by_site.try_emplace(key, row).first->second;
  };
  for (const auto& [key, process] : host.processes) {
    for (const auto& [id, thread] : process.threads) {
      std::unordered_map<profile::host::ContextId, BlockingCallRow*> known;
      for (const profile::host::BlockingCall& call : thread.calls) {
        BlockingCallRow*& row = known[call.context];
        if (row == nullptr)
          row = row_for({process.name(), thread_group(process, id)}, call.context);
        ++row->calls;
        row->total_ns += call.end_ns - call.start_ns;
        row->longest_ns = std::max(row->longest_ns, call.end_ns - call.start_ns);
        row->holds_up_launches |= !thread.work.empty();
      }
    }
  }
  std::vector<BlockingCallRow> rows;
  rows.reserve(by_site.size());
  for (const auto& [site, row] : by_site) rows.push_back(row);
  std::ranges::stable_sort(rows, std::greater{}, [](const BlockingCallRow& row) {
    return std::pair(row.holds_up_launches, row.total_ns);
  });
  return rows;
}

}  // namespace warpglass::analysis
