#include "profile/source/triton_calls.h"

#include <pwd.h>
#include <unistd.h>

#include <iomanip>
#include <sstream>

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "binary/elf/blanked_cubin.h"
#include "binary/sass/instruction.h"
#include "profile/source/sources.h"

namespace warpglass::profile {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kLargestCachedFile = 64 << 20;

fs::path from_environment(const char* variable, const fs::path& otherwise) {
  const std::string value = environment_value(variable);
  return value.empty() ? otherwise : fs::path(value);
}

// Once torch.compile is imported, Triton uses a folder of that one's for each GPU.
std::vector<fs::path> triton_caches() {
  const passwd* const user = getpwuid(getuid());  // NOLINT(concurrency-mt-unsafe)
  const fs::path inductor =
      from_environment("TORCHINDUCTOR_CACHE_DIR",
                       from_environment("TMPDIR", "/tmp") /
                           fmt::format("torchinductor_{}", user != nullptr ? user->pw_name : ""));
  std::vector<fs::path> caches{from_environment(
      "TRITON_CACHE_DIR",
      from_environment("TRITON_HOME", environment_value("HOME")) / ".triton/cache")};
  std::error_code ignored;
  for (const fs::path& of_gpu : fs::directory_iterator(inductor / "triton", ignored))
    caches.push_back(of_gpu);
  return caches;
}

}  // namespace

// As in `.loc 2 263 15  // standard.py:263:15 @[ standard.py:293:36 @[ kernel.py:10:15 ] ]`.
std::map<uint32_t, binary::SourceLine> calling_lines_in(std::string_view ptx) {
  std::map<std::string, std::string> users_files;  // by their last parts
  std::map<uint32_t, std::string> places;
  std::istringstream lines{std::string(ptx)};
  uint32_t number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    std::istringstream words(line);
    std::string directive;
    std::string path;
    if (words >> directive && directive == ".loc") places[number] = line;
    if (directive == ".file" && words >> path >> std::quoted(path) && !is_system_header(path))
      users_files[fs::path(path).filename()] = path;
  }
  std::map<uint32_t, binary::SourceLine> calls;
  for (const auto& [first, text] : places) {
    binary::SourceLine& call = calls[first];
    const size_t own = text.find("// ");
    for (size_t at = own; at != std::string::npos; at = text.find("@[ ", at + 1)) {
      std::istringstream place(text.substr(at + 3));
      std::string name;
      if (!std::getline(place, name, ':') || !users_files.contains(name)) continue;
      if (at != own && place >> call.line) call.file = users_files.at(name);
      break;
    }
  }
  return calls;
}

void add_triton_calls(const std::string& kernel, const format::ListingKey& key,
                      format::Listing& listing) {
  std::error_code ignored;
  for (const fs::path& cache : triton_caches()) {
    for (const fs::path& entry : fs::directory_iterator(cache, ignored)) {
      if (!fs::is_regular_file(entry / (kernel + ".ptx"), ignored)) continue;
      try {
        const Bytes cubin = read_file(entry / (kernel + ".cubin"), kLargestCachedFile);
        if (format::content_hash(binary::without_ptx_text(cubin)) != key.first) continue;
        const Bytes ptx = read_file(entry / (kernel + ".ptx"), kLargestCachedFile);
        const auto calls =
            calling_lines_in({reinterpret_cast<const char*>(ptx.data()), ptx.size()});
        const binary::LineTable lines(cubin, binary::LineTable::Of::kPtx);
        for (uint32_t at = 0; at < listing.size(); ++at) {
          const auto after = calls.upper_bound(
              lines.instruction_line(key.second, at * binary::kInstructionBytes).line);
          if (after == calls.begin()) continue;
          listing[at].call_file = std::prev(after)->second.file;
          listing[at].call_line = std::prev(after)->second.line;
        }
        return;
      } catch (const Error&) {
        // The cache is being changed; another entry may serve.
      }
    }
  }
}

}  // namespace warpglass::profile
