#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

// Small decoders of the exported formats. They share no code with the writers, and throw Error
// where a file breaks its format's rules.
namespace warpglass::test {

// By a path such as "kernel/outer@12/inner@30", where a number is the call site's line.
using ByPath = std::map<std::string, uint64_t>;

std::string path_step(const std::string& parent, const std::string& function, uint64_t line);

struct Timelines {
  std::vector<std::string> threads;
  ByPath calls;
  ByPath exclusive_ns;
};

struct PerfettoTrace : Timelines {
  std::vector<std::vector<uint64_t>> launches;                              // track, start, end
  std::map<uint64_t, std::vector<std::pair<std::string, uint64_t>>> flows;  // tracks and times
};

struct HpctoolkitDatabase : Timelines {
  std::map<std::string, ByPath> summary;  // by "METRIC SCOPE"; times in ns
  ByPath exclusive_ns_by_thread;          // the sums of profile.db's threads
  ByPath exclusive_ns_by_context;         // and of cct.db
};

// By sample type.
std::map<std::string, ByPath> read_pprof(const std::string& file);
PerfettoTrace read_perfetto(const std::string& file);
HpctoolkitDatabase read_hpctoolkit(const std::string& folder);
// A row a line, with | between the values.
std::string query(const std::string& database, const std::string& statement);

}  // namespace warpglass::test
