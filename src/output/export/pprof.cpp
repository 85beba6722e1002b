#include "output/export/pprof.h"

#include <protozero/pbf_writer.hpp>

#include "analysis/wording.h"
#include "output/export/gzip.h"

namespace warpglass::output {
namespace {

// Field numbers, by message.
namespace pprof {
enum Profile : uint8_t {
  kSampleType = 1,
  kSample = 2,
  kMapping = 3,
  kLocation = 4,
  kFunction = 5,
  kString = 6,
  kTimeNanos = 9,
  kComment = 13,
  kDefaultSampleType = 14,
};
enum Common : uint8_t { kId = 1 };
enum ValueType : uint8_t { kType = 1, kUnit = 2 };
enum Sample : uint8_t { kLocationIds = 1, kValues = 2 };
enum Mapping : uint8_t { kBinary = 5, kHasFunctions = 7, kHasFiles = 8, kHasLines = 9 };
enum Location : uint8_t { kMappingId = 2, kLine = 4 };
enum Line : uint8_t { kFunctionId = 1, kLineNumber = 2 };
enum Function : uint8_t { kName = 2, kSystemName = 3, kFile = 4, kStartLine = 5 };

struct SampleType {
  const char* name;
  const char* unit;
  uint64_t profile::Node::*value;
};

constexpr std::array<SampleType, 5> kSampleTypes{
    {{"calls", "count", &profile::Node::calls},
     {"warp_calls", "count", &profile::Node::warp_calls},
     {"time", "nanoseconds", &profile::Node::thread_ns},
     {"active_time", "nanoseconds", &profile::Node::active_ns},
     {"warp_time", "nanoseconds", &profile::Node::warp_ns}}};
constexpr uint64_t kOnlyMapping = 1;
}  // namespace pprof

// The fields of a message may come in any order, so each string, function and location is written
// when it is first needed.
class PprofWriter {
 public:
  PprofWriter(const analysis::Report& report, Sink& sink)
      : profile_(report.profile), tree_(report.trace().tree), gzip_(sink) {
    string_index("");
  }

  void write(const std::vector<std::string>& notes) {
    for (const pprof::SampleType& type : pprof::kSampleTypes) {
      add_numbers(pprof::kSampleType, {{pprof::kType, string_index(type.name)},
                                       {pprof::kUnit, string_index(type.unit)}});
    }
    const std::vector<std::string> command = profile_.command();
    add_numbers(pprof::kMapping, {{pprof::kId, pprof::kOnlyMapping},
                                  {pprof::kBinary, string_index(command.empty() ? "" : command[0])},
                                  {pprof::kHasFunctions, 1},
                                  {pprof::kHasFiles, 1},
                                  {pprof::kHasLines, 1}});
    for (profile::NodeId node = 0; node < tree_.size(); ++node) add_sample(node);
    for (const std::string& note : notes) message_.add_uint64(pprof::kComment, string_index(note));
    message_.add_uint64(pprof::kDefaultSampleType, string_index("warp_time"));
    message_.add_uint64(pprof::kTimeNanos, profile_.origin_ns);
    gzip_.write(buffer_);
    gzip_.finish();
  }

 private:
  using Numbers = std::initializer_list<std::pair<uint32_t, uint64_t>>;

  void add_numbers(pprof::Profile field, Numbers numbers) {
    protozero::pbf_writer entry(message_, field);
    for (const auto& [number, value] : numbers) entry.add_uint64(number, value);
  }

  uint64_t string_index(std::string_view text) {
    const auto [known, is_new] = strings_.try_emplace(std::string(text), strings_.size());
    if (is_new) message_.add_string(pprof::kString, analysis::printable(text));
    return known->second;
  }

  // pprof keeps the file with the function, so code inlined from another file needs its own.
  uint64_t function_id(profile::FunctionId id, const std::string& file) {
    const auto [known, is_new] = functions_.try_emplace({id, file}, functions_.size() + 1);
    if (!is_new) return known->second;
    const profile::SourceFunction& function = profile_.code.function(id);
    const uint64_t name = string_index(function.name);
    add_numbers(
        pprof::kFunction,
        {{pprof::kId, known->second},
         {pprof::kName, name},
         {pprof::kSystemName, name},
         {pprof::kFile, string_index(file)},
         {pprof::kStartLine, file == function.definition.file ? function.definition.line : 0}});
    return known->second;
  }

  // Without a call site, the function's start.
  uint64_t location_id(profile::FunctionId function, profile::CallSiteId site) {
    const auto [known, is_new] = locations_.try_emplace({function, site}, locations_.size() + 1);
    if (!is_new) return known->second;
    const binary::SourceLine& source = site == profile::kNoCallSite
                                           ? profile_.code.function(function).definition
                                           : profile_.code.call_site(site).source;
    const uint64_t id = function_id(function, source.file);
    protozero::pbf_writer location(message_, pprof::kLocation);
    location.add_uint64(pprof::kId, known->second);
    location.add_uint64(pprof::kMappingId, pprof::kOnlyMapping);
    protozero::pbf_writer line(location, pprof::kLine);
    line.add_uint64(pprof::kFunctionId, id);
    line.add_uint64(pprof::kLineNumber, source.line);
    return known->second;
  }

  void add_sample(profile::NodeId id) {
    std::vector<uint64_t> stack;
    profile::CallSiteId site = profile::kNoCallSite;
    for (profile::NodeId frame = id; frame != profile::kNoNode; frame = tree_[frame].parent) {
      stack.push_back(location_id(tree_[frame].function, site));
      site = tree_[frame].call_site;
    }
    {
      protozero::pbf_writer sample(message_, pprof::kSample);
      sample.add_packed_uint64(pprof::kLocationIds, stack.begin(), stack.end());
      protozero::packed_field_uint64 values(sample, pprof::kValues);
      for (const auto& type : pprof::kSampleTypes) values.add_element(tree_[id].*type.value);
    }
    gzip_.write(buffer_);
    buffer_.clear();
  }

  const profile::Profile& profile_;
  const profile::CallTree& tree_;
  GzipWriter gzip_;
  std::string buffer_;
  protozero::pbf_writer message_{buffer_};
  std::map<std::string, uint64_t> strings_;
  std::map<std::pair<profile::FunctionId, std::string>, uint64_t> functions_;
  std::map<std::pair<profile::FunctionId, profile::CallSiteId>, uint64_t> locations_;
};

}  // namespace

void write_pprof(const analysis::Report& report, const std::vector<std::string>& notes,
                 Sink& sink) {
  PprofWriter(report, sink).write(notes);
}

}  // namespace warpglass::output
