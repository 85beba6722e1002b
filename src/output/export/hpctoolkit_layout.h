#pragma once

#include <array>

#include "analysis/calls/timeline_cut.h"
#include "analysis/report.h"
#include "base/files.h"

// What the files of an HPCToolkit database have in common. The layouts are those of
// doc/FORMATS.md in HPCToolkit.
namespace warpglass::output::hpctoolkit {

// A call is two contexts: the call site's line, if that is known, and the callee under it.
constexpr uint32_t kGlobalContext = 0;  // in a trace line: not running
constexpr uint32_t kEntryContext = 1;
constexpr uint32_t line_context(profile::NodeId node) { return 2 + 2 * node; }
constexpr uint32_t function_context(profile::NodeId node) { return 3 + 2 * node; }
constexpr profile::NodeId node_of(uint32_t context) { return context / 2 - 1; }
constexpr uint32_t context_count(const profile::NodeId nodes) { return line_context(nodes); }

// The call site, if it has a line context.
inline const binary::SourceLine* call_line(const analysis::Report& report, profile::NodeId node) {
  const profile::CallSiteId site = report.trace().tree[node].call_site;
  if (site == profile::kNoCallSite) return nullptr;
  const binary::SourceLine& source = report.profile.code.call_site(site).source;
  return source.line != 0 ? &source : nullptr;
}

// How a value spreads up the tree. hpcviewer's exclusive column is "lex_aware" in the top-down
// view and "function" in the others; with no loops, they are equal.
enum Scope : uint8_t { kFunctionScope, kLexicalScope, kExecutionScope, kScopeCount };
constexpr std::array<const char*, kScopeCount> kScopeNames{"function", "lex_aware", "execution"};

struct Metric {
  const char* name;
  const char* description;
  uint64_t profile::Node::*value;
  double divisor;
};

// Only the first has values for each thread.
constexpr std::array<Metric, 5> kMetrics{
    {{"time", "Seconds, summed over threads, running or waiting.", &profile::Node::thread_ns, 1e9},
     {"warp time", "Seconds for which warps ran this code. This shows what to speed up.",
      &profile::Node::warp_ns, 1e9},
     {"active time", "The seconds of time in which threads ran.", &profile::Node::active_ns, 1e9},
     {"calls", "Calls by threads.", &profile::Node::calls, 1},
     {"warp calls", "Calls by warps.", &profile::Node::warp_calls, 1}}};

// A thread's values and the summary's have the same ids, which Hatchet relies on.
constexpr uint16_t metric_id(size_t metric, size_t scope) { return metric * kScopeCount + scope; }

// Readers know the first eight by their numbers.
enum IdKind : uint8_t { kHost = 1, kProcess = 2, kThread = 3, kGpuContext = 5, kLaunch = 8 };
constexpr std::array<const char*, 9> kIdKindNames{
    "SUMMARY", "NODE", "RANK", "THREAD", "GPUDEVICE", "GPUCONTEXT", "GPUSTREAM", "CORE", "LAUNCH"};

struct [[gnu::packed]] TraceEvent {
  uint64_t time_ns;
  uint32_t context;
};

// Says where a profile's, or a context's, values and their index are.
struct ValueBlock {
  uint64_t value_count = 0;
  uint64_t values = 0;
  uint64_t index_count = 0;  // 16 or 32 bits, then padding
  uint64_t index = 0;
};

// The start of a file, built in memory. Positions in it are the format's pointers.
class Image {
 public:
  Image(std::string_view format, size_t sections) {
    add_text("HPCTOOLKIT");
    add_text(format);
    add(uint8_t{4}, uint8_t{0});
    reserve(sections * 16);
  }

  // Each field goes to the next multiple of its size, or of 8. Gives the position of the first.
  template <typename First, typename... Rest>
  uint64_t add(const First& first, const Rest&... rest) {
    const uint64_t position = align(std::min<size_t>(sizeof first, 8));
    append(bytes, first);
    (add(rest), ...);
    return position;
  }

  uint64_t add_string(std::string_view text) {
    const uint64_t position = bytes.size();
    add_text(text);
    bytes.push_back(0);
    return position;
  }

  uint64_t align(size_t step = 8) {
    bytes.resize(round_up(bytes.size(), step));
    return bytes.size();
  }

  uint64_t reserve(size_t size) {
    const uint64_t position = align();
    bytes.resize(position + size);
    return position;
  }

  // A section runs from `start` to the present end.
  void end_section(size_t section, uint64_t start) {
    store(bytes, 16 + 16 * section, std::array<uint64_t, 2>{bytes.size() - start, start});
  }

  // The header of most sections, for an array that follows it directly.
  uint64_t add_array_header(size_t count, uint16_t entry_size) {
    const uint64_t start = add(align() + 16, static_cast<uint32_t>(count), entry_size);
    align();
    return start;
  }

  Bytes bytes;

 private:
  void add_text(std::string_view text) { append_bytes(bytes, view_of(text)); }
};

Bytes meta_database(const analysis::Report& report, const std::string& description);

// Gives the position of each thread's line.
std::vector<uint64_t> write_traces(const analysis::TimelineCut& cut, OutputFile& file);

struct ValueFiles {
  const OutputFile& traces;
  OutputFile& profiles;
  OutputFile& contexts;
};

// Sums the trace lines that have been written, and writes the sums by thread and by context.
void write_values(const analysis::Report& report, const analysis::TimelineCut& cut,
                  const std::vector<uint64_t>& lines, const ValueFiles& files);

}  // namespace warpglass::output::hpctoolkit
