#include "output/sarif.h"

#include <event2/http.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/wording.h"
#include "output/text/text_advice.h"

namespace warpglass::output {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

std::string uri_of(fs::path path) {
  path = path.lexically_normal();
  std::error_code ignored;
  const fs::path below = path.lexically_relative(fs::current_path(ignored));
  if (!below.empty() && *below.begin() != "..") path = below;
  std::string uri = path.is_absolute() ? "file:///" : "";
  for (const fs::path& part : path.relative_path()) {
    const std::unique_ptr<char, void (*)(void*)> encoded(evhttp_uriencode(part.c_str(), -1, 0),
                                                         free);
    uri += (uri.empty() || uri.ends_with('/') ? "" : "/") + std::string(encoded.get());
  }
  return uri;
}

// In a message, braces mark placeholders and "[text](target)" is a link.
std::string literal(std::string_view text) {
  std::string message;
  for (const char letter : text) {
    if (letter == '{' || letter == '}') message += letter;
    if (letter == '(' && message.ends_with(']')) message += ' ';
    message += letter;
  }
  return message;
}

Json rule_of(std::string_view kind) {
  std::string name(kind);
  std::ranges::replace(name, '_', ' ');
  const Json text{{"text", literal("Warpglass found: " + name)}};
  return {{"id", kind}, {"shortDescription", text}, {"fullDescription", text}, {"help", text}};
}

Json result_of(const Annotation& annotation, const fs::path& profile) {
  constexpr std::array kLevels{"error", "warning", "note"};
  const binary::SourceLine& source = annotation.source;
  const Json place{
      {"artifactLocation", {{"uri", uri_of(source.line != 0 ? fs::path(source.file) : profile)}}},
      {"region", {{"startLine", std::max<uint64_t>(source.line, 1)}}}};
  return {{"ruleId", annotation.kind},
          {"level", kLevels[static_cast<size_t>(annotation.level)]},
          {"message", {{"text", literal(analysis::printable(annotation.message))}}},
          {"locations", Json::array({{{"physicalLocation", place}}})}};
}

}  // namespace

void write_sarif(const analysis::Report& report, Sink& sink) {
  Json rules = Json::array();
  Json results = Json::array();
  for (const Annotation& annotation : annotations_of(report)) {
    const Json rule = rule_of(annotation.kind);
    if (std::find(rules.begin(), rules.end(), rule) == rules.end()) rules.push_back(rule);
    results.push_back(result_of(annotation, report.profile.path));
  }
  const Json driver{{"name", "Warpglass"}, {"version", WARPGLASS_VERSION}, {"rules", rules}};
  const Json log{{"$schema",
                  "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
                  "sarif-schema-2.1.0.json"},
                 {"version", "2.1.0"},
                 {"runs", Json::array({{{"tool", {{"driver", driver}}}, {"results", results}}})}};
  sink.write(log.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace warpglass::output
