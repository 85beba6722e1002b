#include "record/probe_sources.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "binary/sass/nvdisasm.h"
#include "cuda/nvrtc.h"
#include "instrument/probe_compiler/words.h"
#include "instrument/probes/packed_probes.h"

namespace warpglass::record {
namespace {

constexpr std::pair<std::string_view, std::string_view> kProbeFiles[] = {
// NOLINT(*-c-arrays)
#include "shipped_probes.inc"
};
constexpr std::string_view kShippedFolder = "probes/";
constexpr std::string_view kHeaderFolder = "include/";
constexpr uint64_t kMostProbeSourceBytes = 1 << 20;
// They travel in one variable of the environment.
constexpr size_t kMostPackedBytes = 120'000;

std::vector<cuda::NamedText> probe_headers() {
  std::vector<cuda::NamedText> headers;
  for (const auto& [path, text] : kProbeFiles) {
    if (path.starts_with(kHeaderFolder))
      headers.push_back({std::string(path.substr(kHeaderFolder.size())), std::string(text)});
  }
  return headers;
}

bool names_probe_file(const std::string& request) {
  return request.find_first_of("./") != std::string::npos;
}

cuda::NamedText read_probe_file(const std::string& path) {
  const Bytes bytes = read_file(path, kMostProbeSourceBytes);
  std::string text(bytes.begin(), bytes.end());
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (text.find('\0') != std::string::npos) fail("{} is not CUDA C++ text", path);
  return {path, text};
}

// NOLINTNEXTLINE(misc-no-recursion): only for kCuresName
void add_probe_sources(const std::string& request, std::vector<cuda::NamedText>& sources) {
  std::error_code ignored;
  const bool is_one_file = names_probe_file(request) && std::filesystem::exists(request, ignored);
  const auto names = is_one_file ? std::vector{request} : instrument::split_words(request, ",");
  if (names.empty()) fail("--probe needs a name or a file.\n  `warpglass probes` lists the names.");
  for (const std::string& name : names) {
    if (name == kCuresName) {
      add_probe_sources(std::string(kCuresProbes), sources);
    } else if (names_probe_file(name)) {
      sources.push_back(read_probe_file(name));
    } else {
      sources.push_back(
          {fmt::format("{}{}.cu", kShippedFolder, name), std::string(shipped_probe(name).source)});
    }
  }
}

}  // namespace

std::vector<ShippedProbe> shipped_probes() {
  std::vector<ShippedProbe> probes;
  for (auto [path, text] : kProbeFiles) {
    if (!path.starts_with(kShippedFolder)) continue;
    path.remove_prefix(kShippedFolder.size());
    probes.push_back({path.substr(0, path.rfind('.')), text.substr(3, text.find('\n') - 3), text});
  }
  return probes;
}

ShippedProbe shipped_probe(std::string_view name) {
  std::vector<std::string_view> names;
  for (const ShippedProbe& probe : shipped_probes()) {
    if (probe.name == name) return probe;
    names.push_back(probe.name);
  }
  fail("there is no probe named '{}'.\n  Give a file such as ./{}.cu, or one of: {}.", name, name,
       fmt::join(names, ", "));
}

std::vector<std::string> compile_probes(const std::vector<std::string>& requests) {
  std::vector<cuda::NamedText> sources;
  for (const std::string& request : requests) add_probe_sources(request, sources);
  std::map<std::string, std::string> texts;
  std::vector<std::string> packed;
  size_t bytes = 0;
  for (const cuda::NamedText& source : sources) {
    const std::string name = std::filesystem::path(source.name).stem();
    const auto [known, is_new] = texts.try_emplace(name, source.text);
    if (known->second != source.text)
      fail("two probes are named {}.\n  Rename {}.", name, source.name);
    if (!is_new) continue;
    const std::string ptx = cuda::compile_to_ptx(source, probe_headers());
    const instrument::ProbeFile checked(name, source.name, ptx);
    bytes += packed.emplace_back(instrument::pack_probe(name, ptx)).size();
    if (bytes > kMostPackedBytes)
      fail("the probes are too long: together they may have {} bytes of PTX", kMostPackedBytes);
  }
  if (!packed.empty() && !binary::find_nvdisasm()) {
    fail(
        "probes need nvdisasm, to find free registers.\n  Install the CUDA toolkit, and put its "
        "bin folder on PATH.");
  }
  return packed;
}

}  // namespace warpglass::record
