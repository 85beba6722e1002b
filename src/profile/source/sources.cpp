#include "profile/source/sources.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "binary/lines/line_table.h"
#include "profile/counters/measurement_reader.h"
#include "profile/profile.h"
#include "profile/source/listings.h"
#include "profile/source/python_excerpt.h"

namespace warpglass::profile {
namespace {

namespace fs = std::filesystem;
using SourceState = format::SourceText::State;

struct CompiledSource {
  std::vector<binary::CompiledFile> versions;
  std::set<uint32_t> lines;  // that hold code
};

std::map<std::string, CompiledSource> files_named_in(const fs::path& profile) {
  std::map<std::string, CompiledSource> files;
  std::set<uint64_t> seen;  // the ranks of a job all hold the same cubins
  visit_cubins(profile, [&](ByteView cubin) {
    if (!seen.insert(format::content_hash(cubin)).second) return;
    const binary::LineTable table(cubin);
    std::vector<std::set<uint32_t>> lines = table.lines_by_file();
    for (size_t i = 0; i < lines.size(); ++i) {
      CompiledSource& source = files[table.files()[i].path];
      source.versions.push_back(table.files()[i]);
      source.lines.merge(lines[i]);
    }
  });
  return files;
}

void cut_to_excerpt(const std::string& path, const std::set<uint32_t>& lines,
                    format::SourceText& source) {
  if (!source.has_text() || !is_python(path, source.text)) return;
  source.text = python_excerpt(source.text, lines);
  source.is_excerpt = true;
}

// For a toolkit in a folder whose name does not give it away.
bool is_beside_cuda_headers(const fs::path& path) {
  std::error_code error;
  for (fs::path folder = path.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (folder.filename() == "include" && fs::exists(folder / "cuda_runtime.h", error)) return true;
  }
  return false;
}

format::SourceText read_source(const std::string& path,
                               const std::vector<binary::CompiledFile>& compiled, uint64_t room) {
  const fs::path plain = fs::path(path).lexically_normal();
  if (is_system_header(path) || is_beside_cuda_headers(plain)) return {SourceState::kSystem};
  struct stat now {};
  if (stat(path.c_str(), &now) != 0) return {SourceState::kUnreadable};
  if (!S_ISREG(now.st_mode)) return {SourceState::kNotText};
  const auto size = static_cast<uint64_t>(now.st_size);
  SourceState state = SourceState::kAsCompiled;
  for (const binary::CompiledFile& then : compiled) {
    if (then.bytes != 0 && then.bytes != size) return {SourceState::kChanged};
    if (then.modified_s != static_cast<uint64_t>(now.st_mtime)) state = SourceState::kUnverified;
  }
  if (size > std::min(room, format::kMaxSourceFileBytes)) return {SourceState::kTooLarge};
  try {
    const Bytes bytes = read_file(path, size);
    if (std::ranges::count(bytes, 0) != 0) return {SourceState::kNotText};
    return {state, {bytes.begin(), bytes.end()}};
  } catch (const Error&) {
    return {SourceState::kUnreadable};
  }
}

std::string changed_files_note(const Sources& added) {
  std::string first;
  size_t count = 0;
  for (const auto& [path, source] : added.files) {
    if (source.state == SourceState::kChanged && count++ == 0) first = fs::path(path).filename();
  }
  if (count == 0) return "";
  if (count > 1) first += fmt::format(" and {} more", count - 1);
  return fmt::format("the text of {} is not saved: it has changed since it was compiled.", first);
}

}  // namespace

std::vector<std::string> save_sources(const fs::path& profile) {
  const Sources saved = load_sources(profile);
  uint64_t room = format::kMaxSourceBytes;
  for (const auto& file : saved.files) room -= std::min<uint64_t>(room, file.second.text.size());
  Sources added;
  for (const auto& [path, compiled] : files_named_in(profile)) {
    const auto known = saved.files.find(path);
    const bool is_known = known != saved.files.end();
    // Another rank's excerpt may lack the kernels of this one.
    if (is_known && known->second.has_text() && !known->second.is_excerpt) continue;
    format::SourceText source = read_source(path, compiled.versions, room);
    cut_to_excerpt(path, compiled.lines, source);
    if (is_known && (!source.has_text() || source == known->second)) continue;
    room -= source.text.size();
    added.files[path] = std::move(source);
  }
  const Measurements measurements = open_profile(profile, SourceLines::kSkip).measurements;
  const std::string listing_problem = add_listings(measurements.sampled, saved, added);
  std::vector<std::string> notes{changed_files_note(added)};
  if (!listing_problem.empty()) notes.push_back("no SASS text is saved: " + listing_problem + ".");
  format::write_source_archive(profile, added);
  std::erase(notes, "");
  return notes;
}

void keep_python_excerpts(const fs::path& profile, Sources& sources) {
  if (sources.files.empty()) return;
  std::map<std::string, CompiledSource> compiled = files_named_in(profile);
  for (auto& [path, source] : sources.files) cut_to_excerpt(path, compiled[path].lines, source);
}

std::string_view source_caveat(const Sources& sources, const std::string& path) {
  const auto found = sources.files.find(path);
  if (found == sources.files.end()) {
    return sources.problem.empty() ? "The profile does not hold this file."
                                   : "The profile's saved source text is damaged.";
  }
  if (found->second.is_excerpt) {
    return found->second.state == SourceState::kAsCompiled
               ? "Only the functions that hold device code were saved."
               : "Only the functions that hold device code were saved, as they were after the run. "
                 "They may have been edited after they were compiled.";
  }
  switch (found->second.state) {
    case SourceState::kAsCompiled:
      return "";
    case SourceState::kUnverified:
      return "This is the file as it was at the run. It may have been edited after it was "
             "compiled.";
    case SourceState::kChanged:
      return "This file was not saved: it had changed since it was compiled.";
    case SourceState::kUnreadable:
      return "This file was not saved: it could not be read on the machine that ran the program.";
    case SourceState::kSystem:
      return "Headers of the CUDA toolkit and of the system are not saved.";
    case SourceState::kTooLarge:
      return "This file was not saved: the limits are 4 MiB for a file and 64 MiB in all.";
    case SourceState::kNotText:
      break;
  }
  return "This file was not saved: it is no regular text file.";
}

bool is_system_header(std::string_view path) {
  const std::string plain = fs::path(path).lexically_normal();
  for (const char* start : {"/usr/include/", "/usr/lib/gcc/", "/usr/lib/llvm"}) {
    if (plain.starts_with(start)) return true;
  }
  for (const char* part : {"/include/c++/", "/include/cccl/", "/include/crt/", "-linux/include/",
                           "-packages/nvidia/", "-packages/triton/language/"}) {
    if (plain.find(part) != std::string::npos) return true;
  }
  const bool in_toolkit = plain.starts_with("/usr/local/cuda") || plain.starts_with("/opt/cuda/");
  return in_toolkit && plain.find("/include/") != std::string::npos;
}

}  // namespace warpglass::profile
