#include <algorithm>
#include <utility>

#include "output/export/hpctoolkit_layout.h"
#include "output/export/region_writer.h"

namespace warpglass::output::hpctoolkit {
namespace {

struct [[gnu::packed]] MetricValue {
  uint16_t metric;
  double value;
};

struct [[gnu::packed]] ContextStart {
  uint32_t context;
  uint64_t first_value;
};

struct [[gnu::packed]] ThreadValue {
  uint32_t profile;
  double value;
};

struct [[gnu::packed]] MetricStart {
  uint16_t metric;
  uint64_t first_value;
};

// One metric's values over the tree. Its cost follows the nodes that have one, not the tree's size.
class TreeSums {
 public:
  explicit TreeSums(const analysis::Report& report)
      : report_(report), sums_(report.trace().tree.size()) {}

  void add(profile::NodeId node, uint64_t value) {
    sums_[node].exclusive += value;
    for (; node != profile::kNoNode && !sums_[node].listed; node = parent_of(node)) {
      sums_[node].listed = true;
      listed_.push_back(node);
    }
  }

  // Gives visit(context, scope, value) all but the zeros, in order, and starts afresh.
  template <typename Visit>
  void drain(Visit visit) {
    std::sort(listed_.begin(), listed_.end());
    uint64_t total = 0;
    for (size_t index = listed_.size(); index-- > 0;) {
      Sum& sum = sums_[listed_[index]];
      sum.inclusive += sum.exclusive;
      const profile::NodeId parent = parent_of(listed_[index]);
      (parent == profile::kNoNode ? total : sums_[parent].inclusive) += sum.inclusive;
    }
    const auto give = [&](uint32_t context, Scope scope, uint64_t value) {
      if (value != 0) visit(context, scope, value);
    };
    give(kGlobalContext, kExecutionScope, total);
    give(kEntryContext, kExecutionScope, total);
    for (const profile::NodeId node : listed_) {
      const Sum sum = std::exchange(sums_[node], {});
      if (call_line(report_, node) != nullptr) {
        give(line_context(node), kExecutionScope, sum.inclusive);
      }
      give(function_context(node), kFunctionScope, sum.exclusive);
      give(function_context(node), kLexicalScope, sum.exclusive);
      give(function_context(node), kExecutionScope, sum.inclusive);
    }
    listed_.clear();
  }

 private:
  struct Sum {
    uint64_t exclusive = 0;
    uint64_t inclusive = 0;
    bool listed = false;
  };

  [[nodiscard]] profile::NodeId parent_of(profile::NodeId node) const {
    return report_.trace().tree[node].parent;
  }

  const analysis::Report& report_;
  std::vector<Sum> sums_;
  std::vector<profile::NodeId> listed_;
};

// A profile's values, by context and then metric.
using ContextValues = std::vector<std::pair<uint32_t, MetricValue>>;

void drain_into(ContextValues& values, TreeSums& sums, size_t metric) {
  sums.drain([&](uint32_t context, Scope scope, uint64_t value) {
    values.emplace_back(context,
                        MetricValue{metric_id(metric, scope),
                                    static_cast<double>(value) / kMetrics[metric].divisor});
  });
}

ContextValues summary_values(const profile::CallTree& tree, TreeSums& sums) {
  ContextValues values;
  for (size_t metric = 0; metric < kMetrics.size(); ++metric) {
    for (profile::NodeId node = 0; node < tree.size(); ++node) {
      sums.add(node, tree[node].*kMetrics[metric].value);
    }
    drain_into(values, sums, metric);
  }
  std::stable_sort(values.begin(), values.end(),
                   [](const auto& left, const auto& right) { return left.first < right.first; });
  return values;
}

ContextValues line_values(const OutputFile& traces, uint64_t line, uint64_t events,
                          TreeSums& sums) {
  TraceEvent last{0, kGlobalContext};
  for_each_record<TraceEvent>(traces, line, events, [&](const TraceEvent& event) {
    if (last.context != kGlobalContext) {
      sums.add(node_of(last.context), event.time_ns - last.time_ns);
    }
    last = event;
  });
  ContextValues values;
  drain_into(values, sums, 0);
  return values;
}

// Writes at `end`, and moves it on.
ValueBlock write_profile_block(const ContextValues& values, OutputFile& file, uint64_t& end) {
  std::vector<ContextStart> index;
  Bytes bytes;
  bytes.reserve(values.size() * (sizeof(MetricValue) + sizeof(ContextStart)) + 16);
  for (const auto& [context, value] : values) {
    if (index.empty() || index.back().context != context) {
      index.push_back({context, bytes.size() / sizeof(MetricValue)});
    }
    append(bytes, value);
  }
  bytes.resize(round_up(bytes.size(), 4));
  const ValueBlock block{values.size(), end, index.size(), end + bytes.size()};
  for (const ContextStart& start : index) append(bytes, start);
  file.write_at(end, bytes);
  end += bytes.size();
  return block;
}

// profile.db up to its first values. Gives the position of the profiles' entries.
constexpr uint16_t kProfileEntryBytes = 48;
uint64_t add_profile_list(const analysis::TimelineCut& cut, Image& image) {
  const size_t count = cut.threads().size() + 1;
  uint64_t section = image.add_array_header(count, kProfileEntryBytes);
  const uint64_t entries = image.reserve(count * kProfileEntryBytes);
  image.end_section(0, section);
  constexpr uint32_t kIsSummary = 1;
  store(image.bytes, entries + 40, kIsSummary);

  section = image.align();
  std::map<std::string_view, uint64_t> hosts;
  uint64_t entry = entries;
  for (const analysis::CutThread& thread : cut.threads()) {
    const std::string& host = cut.source().processes[thread.warp.process].description.host;
    const std::array<std::pair<IdKind, uint64_t>, 5> ids{
        {{kHost, hosts.try_emplace(host, hosts.size()).first->second},
         {kProcess, thread.warp.process},
         {kGpuContext, thread.warp.context},
         {kLaunch, thread.warp.launch},
         {kThread, thread.number}}};
    entry += kProfileEntryBytes;
    store(image.bytes, entry + 32, image.add(uint64_t{ids.size()}));
    for (const auto& [kind, id] : ids) image.add(kind, uint16_t{0}, static_cast<uint32_t>(id), id);
  }
  image.end_section(1, section);
  return entries;
}

// Where a context's values of one scope of `time` are counted, and then written.
size_t region_of(uint32_t context, const MetricValue& value) {
  return size_t{context} * kScopeCount + value.metric;
}

// Writes all of cct.db but the values. Gives the position of each region.
std::vector<uint64_t> lay_out_contexts(const std::vector<uint64_t>& counts, OutputFile& file) {
  const size_t contexts = counts.size() / kScopeCount;
  Image image("ctxt", 1);
  const uint64_t section = image.add_array_header(contexts, sizeof(ValueBlock));
  uint64_t end = image.align() + contexts * sizeof(ValueBlock);
  std::vector<uint64_t> starts;
  starts.reserve(counts.size());
  for (size_t context = 0; context < contexts; ++context) {
    ValueBlock block{.values = end};
    Bytes index;
    for (uint16_t scope = 0; scope < kScopeCount; ++scope) {
      const uint64_t count = counts[starts.size()];
      starts.push_back(end);
      if (count != 0) append(index, MetricStart{scope, block.value_count});
      block.value_count += count;
      end += count * sizeof(ThreadValue);
    }
    block.index_count = index.size() / sizeof(MetricStart);
    block.index = end;
    image.add(block);
    file.write_at(end, index);
    end = round_up(end + index.size(), 4);
  }
  image.end_section(0, section);
  file.write_at(0, image.bytes);
  file.write_at(round_up(end, 8), view_of("__ctx.db"));
  return starts;
}

}  // namespace

void write_values(const analysis::Report& report, const analysis::TimelineCut& cut,
                  const std::vector<uint64_t>& lines, const ValueFiles& files) {
  TreeSums sums(report);
  const auto values_of = [&](size_t thread) {
    return line_values(files.traces, lines[thread], cut.threads()[thread].events, sums);
  };

  Image image("prof", 2);
  const uint64_t entries = add_profile_list(cut, image);
  uint64_t end = image.align();
  store(image.bytes, entries,
        write_profile_block(summary_values(report.trace().tree, sums), files.profiles, end));
  std::vector<uint64_t> counts(size_t{context_count(report.trace().tree.size())} * kScopeCount);
  for (size_t thread = 0; thread < lines.size(); ++thread) {
    const ContextValues values = values_of(thread);
    for (const auto& [context, value] : values) ++counts[region_of(context, value)];
    store(image.bytes, entries + (thread + 1) * kProfileEntryBytes,
          write_profile_block(values, files.profiles, end));
  }
  files.profiles.write_at(0, image.bytes);
  files.profiles.write_at(round_up(end, 8), view_of("_prof.db"));

  RegionWriter regions(files.contexts, lay_out_contexts(counts, files.contexts));
  for (uint32_t thread = 0; thread < lines.size(); ++thread) {
    for (const auto& [context, value] : values_of(thread)) {
      regions.add(region_of(context, value), ThreadValue{thread + 1, value.value});
    }
  }
  regions.flush();
}

}  // namespace warpglass::output::hpctoolkit
