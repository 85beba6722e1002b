#include <fmt/format.h>

#include "analysis/wording.h"
#include "output/export/hpctoolkit_layout.h"

namespace warpglass::output::hpctoolkit {
namespace {

enum MetaSection : uint8_t {
  kGeneral,
  kIdNames,
  kMetricList,
  kContextTree,
  kStrings,
  kModules,
  kFiles,
  kFunctions,
  kMetaSections,
};

// The format says UTF-8, but Hatchet, Pipit and hpcviewer all take a byte for a character.
std::string in_ascii(std::string_view raw) {
  std::string text;
  for (const unsigned char c : analysis::printable(raw)) {
    text += c < 0x80 ? std::string(1, static_cast<char>(c)) : fmt::format("\\x{:02x}", c);
  }
  return text;
}

// Each part is written before those that point to it.
class MetaWriter {
 public:
  explicit MetaWriter(const analysis::Report& report)
      : report_(report), code_(report.profile.code), tree_(report.trace().tree) {}

  Bytes write(const std::string& description) {
    const std::vector<std::string> command = report_.profile.command();
    const std::string program = command.empty() ? "program" : command[0];
    add_general(std::filesystem::path(program).filename(), description);
    add_id_names();
    add_metrics();
    add_code(program);
    add_tree();
    image_.align();
    append_bytes(image_.bytes, view_of("_meta.db"));
    return std::move(image_.bytes);
  }

 private:
  void add_general(const std::string& title, const std::string& description) {
    const uint64_t start = image_.reserve(16);
    point(start, image_.add_string(in_ascii(title)));
    point(start + 8, image_.add_string(description));
    image_.end_section(kGeneral, start);
  }

  void add_id_names() {
    const uint64_t start = image_.add(image_.align() + 16, uint8_t{kIdKindNames.size()});
    const uint64_t names = image_.reserve(8 * kIdKindNames.size());
    for (size_t kind = 0; kind < kIdKindNames.size(); ++kind) {
      point(names + 8 * kind, image_.add_string(kIdKindNames[kind]));
    }
    image_.end_section(kIdNames, start);
  }

  void add_metrics() {
    constexpr std::array<uint8_t, kScopeCount> kScopeTypes{3, 0, 2};  // transitive, custom, all
    constexpr uint8_t kSum = 0;
    const uint64_t start =
        image_.add(uint64_t{0}, uint32_t{kMetrics.size()}, uint8_t{32}, uint8_t{16}, uint8_t{24},
                   uint64_t{0}, uint16_t{kScopeCount}, uint8_t{16});
    const uint64_t scopes = image_.reserve(16 * kScopeCount);
    const uint64_t metrics = image_.reserve(32 * kMetrics.size());
    point(start, metrics);
    point(start + 16, scopes);
    for (size_t scope = 0; scope < kScopeCount; ++scope) {
      point(scopes + 16 * scope, image_.add_string(kScopeNames[scope]));
      store(image_.bytes, scopes + 16 * scope + 8, kScopeTypes[scope]);
    }
    const uint64_t formula = image_.add_string("$$");
    for (size_t metric = 0; metric < kMetrics.size(); ++metric) {
      // Hatchet finds a summary only through a thread's scope. hpcviewer would offer to plot the
      // other two scopes by thread, and show zeros.
      const uint16_t thread_scopes = metric == 0 ? kScopeCount : kFunctionScope + 1;
      const uint64_t entry = metrics + 32 * metric;
      point(entry, image_.add_string(kMetrics[metric].name));
      point(entry + 8, image_.align());
      for (size_t scope = 0; scope < thread_scopes; ++scope) {
        image_.add(scopes + 16 * scope, metric_id(metric, scope));
      }
      point(entry + 16, image_.align());
      for (size_t scope = 0; scope < kScopeCount; ++scope) {
        image_.add(scopes + 16 * scope, formula, kSum, metric_id(metric, scope));
      }
      image_.align();
      store(image_.bytes, entry + 24, std::array<uint16_t, 2>{thread_scopes, kScopeCount});
    }
    image_.end_section(kMetricList, start);
  }

  // The strings, then the module, files and functions that they name.
  void add_code(const std::string& program) {
    uint64_t start = image_.align();
    entry_name_ = image_.add_string("main thread");
    const uint64_t module_name = image_.add_string(in_ascii(program));
    const auto add_file_name = [&](const binary::SourceLine* source) {
      if (source == nullptr || source->line == 0 || files_.contains(source->file)) return;
      files_[source->file] = image_.add_string(in_ascii(source->file));
    };
    for (profile::NodeId node = 0; node < tree_.size(); ++node) {
      add_file_name(call_line(report_, node));
      if (functions_.contains(tree_[node].function)) continue;
      const profile::SourceFunction& function = code_.function(tree_[node].function);
      functions_[tree_[node].function] = image_.add_string(in_ascii(function.name));
      add_file_name(&function.definition);
    }
    image_.end_section(kStrings, start);

    start = image_.add_array_header(1, 16);
    const uint64_t module = image_.add(uint64_t{0}, module_name);
    image_.end_section(kModules, start);

    start = image_.add_array_header(files_.size(), 16);
    for (auto& [path, position] : files_) position = image_.add(uint64_t{0}, position);
    image_.end_section(kFiles, start);

    start = image_.add_array_header(functions_.size(), 40);
    for (auto& [id, position] : functions_) {
      const binary::SourceLine& source = code_.function(id).definition;
      const uint64_t file = source.line != 0 ? files_.at(source.file) : 0;
      position = image_.add(position, module, uint64_t{0}, file, source.line, uint32_t{0});
    }
    image_.end_section(kFunctions, start);
  }

  // The size and position of an array of contexts.
  using Children = std::array<uint64_t, 2>;

  void add_tree() {
    constexpr uint16_t kMainThread = 1;  // the only kind of entry point that Hatchet reads
    const uint64_t start = image_.add(uint64_t{0}, uint16_t{1}, uint8_t{32});
    std::vector<std::vector<profile::NodeId>> callees(tree_.size());
    std::vector<profile::NodeId> kernels;
    for (profile::NodeId node = 0; node < tree_.size(); ++node) {
      const profile::NodeId parent = tree_[node].parent;
      (parent == profile::kNoNode ? kernels : callees[parent]).push_back(node);
    }
    // What stands under a node's function, and under its line. Children have the greater ids.
    std::vector<Children> under(tree_.size());
    for (profile::NodeId node = tree_.size(); node-- > 0;) {
      under[node] = add_calls(callees[node], under);
      if (call_line(report_, node) == nullptr) continue;
      const uint64_t function = add_function_context(node, under[node]);
      under[node] = {image_.align() - function, function};
    }
    const Children roots = add_calls(kernels, under);
    point(start, image_.add(roots, kEntryContext, kMainThread, entry_name_));
    image_.end_section(kContextTree, start);
  }

  Children add_calls(const std::vector<profile::NodeId>& nodes,
                     const std::vector<Children>& under) {
    if (nodes.empty()) return {};
    const uint64_t first = image_.align();
    for (const profile::NodeId node : nodes) {
      if (const binary::SourceLine* source = call_line(report_, node)) {
        add_line_context(node, *source, under[node]);
      } else {
        add_function_context(node, under[node]);
      }
    }
    return {image_.align() - first, first};
  }

  struct ContextKind {
    uint8_t fields;
    uint8_t relation;
    uint8_t lexical_type;
    uint8_t field_words;
  };

  uint64_t add_function_context(profile::NodeId node, const Children& children) {
    constexpr ContextKind kCalledFunction{1, 1, 0, 1};
    return image_.add(children, function_context(node), kCalledFunction, uint16_t{0},
                      functions_.at(tree_[node].function));
  }

  void add_line_context(profile::NodeId node, const binary::SourceLine& source,
                        const Children& children) {
    constexpr ContextKind kLineInFunction{2, 0, 2, 2};
    constexpr uint16_t kCountsForItsFunction = 1;
    image_.add(children, line_context(node), kLineInFunction, kCountsForItsFunction,
               files_.at(source.file), uint64_t{source.line});
  }

  void point(uint64_t field, uint64_t target) { store(image_.bytes, field, target); }

  const analysis::Report& report_;
  const profile::Code& code_;
  const profile::CallTree& tree_;
  Image image_{"meta", kMetaSections};
  uint64_t entry_name_ = 0;
  // The position of the name, and then of the entry that points to it.
  std::map<std::string, uint64_t> files_;
  std::map<profile::FunctionId, uint64_t> functions_;
};

}  // namespace

Bytes meta_database(const analysis::Report& report, const std::string& description) {
  return MetaWriter(report).write(description);
}

}  // namespace warpglass::output::hpctoolkit
