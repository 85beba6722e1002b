#include "format/folder/profile_folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <functional>

#include "base/error.h"
#include "base/files.h"
#include "format/chunk_file.h"
#include "format/folder/profile_files.h"
#include "format/folder/run_yield.h"
#include "format/probes/attachment_file.h"
#include "format/source_archive.h"

namespace warpglass::format {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPresencePrefix = ".rank-";
// If each rank opened the files of all, a job's start would grow with the square of its size.
constexpr size_t kFilesThatARankOpens = 8;

bool was_written_by_us(const fs::path& file) {
  std::error_code ignored;
  return has_profile_extension(file) && fs::is_regular_file(fs::symlink_status(file, ignored)) &&
         (file.extension() == kSummaryExtension || could_be_chunk_file(file));
}

// Why the profile may not be replaced; empty if it may.
std::string obstacle_in(const fs::path& profile, size_t files_to_open = SIZE_MAX) {
  if (is_read_only(profile)) return "it is read-only";
  for (const auto& entry : fs::directory_iterator(profile)) {
    const std::string name = entry.path().filename();
    if (name.starts_with('.') || name.starts_with(kRunFolderPrefix)) continue;
    if (has_profile_extension(name)) {
      if (files_to_open == 0) continue;
      --files_to_open;
    }
    const bool is_ours = was_written_by_us(entry.path());
    if (is_ours && is_read_only(entry.path())) return fmt::format("its {} is read-only", name);
    // Another run may be replacing the profile just now.
    if (std::error_code ignored; !is_ours && fs::exists(fs::symlink_status(entry, ignored))) {
      return fmt::format("that folder holds other files, such as {}", name);
    }
  }
  return "";
}

void prepare_profile(const fs::path& profile, const Job& job) {
  if (is_standard_output(profile)) {
    fail("a profile is a folder, and cannot go to the standard output.\n  {}",
         "Name it, as in `-o run.wgp`.");
  }
  std::error_code error;
  if (fs::exists(profile, error) && !fs::is_directory(profile, error)) {
    fail("cannot write the profile {}: it is a file, and a profile is a folder", profile.string());
  }
  fs::create_directories(profile, error);
  if (!error && access(profile.c_str(), R_OK) != 0) error = {errno, std::generic_category()};
  if (error) fail("cannot write the profile {}: {}", profile.string(), error.message());
  const std::string obstacle =
      obstacle_in(profile, job.ranks > 1 ? kFilesThatARankOpens : SIZE_MAX);
  if (obstacle.empty()) return;
  fail("cannot write the profile {}: {}.\n  Choose another name with -o.", profile.string(),
       obstacle);
}

// What all of these files allow. A summary has the mode that its reader gave it.
std::optional<fs::perms> common_mode(std::span<const fs::path> files) {
  std::optional<fs::perms> mode;
  for (const fs::path& file : files) {
    std::error_code error;
    const fs::perms own = fs::status(file, error).permissions();
    if (!error && file.extension() != kSummaryExtension) mode = mode.value_or(own) & own;
  }
  return mode;
}

// Who could not read the earlier run cannot read this one while it is written.
void make_run_folder(const fs::path& folder, const fs::path& profile) {
  using enum fs::perms;
  const std::vector<fs::path> earlier = profile_files_in(profile);
  const fs::perms files =
      common_mode(std::span(earlier).first(std::min(earlier.size(), kFilesThatARankOpens)))
          .value_or(all);
  fs::perms mode = (fs::status(profile).permissions() | owner_all) & all;
  if ((files & group_read) == none) mode &= ~group_all;
  if ((files & others_read) == none) mode &= ~others_all;
  if (mkdir(folder.c_str(), static_cast<mode_t>(mode)) != 0 && errno != EEXIST) {
    fail("cannot write {}: {}", folder.string(), system_error_text());
  }
}

void keep_mode(const std::vector<fs::path>& files, const fs::path& profile) {
  const std::optional<fs::perms> mode = common_mode(profile_files_in(profile));
  if (!mode) return;
  std::error_code ignored;
  for (const fs::path& file : files) fs::permissions(file, *mode, ignored);
}

// Processes of one run may have had one id. Source files of one name have the same contents.
void move_files(const std::vector<fs::path>& files, const fs::path& folder) {
  for (const fs::path& file : files) {
    fs::path target = folder / file.filename();
    if (fs::exists(fs::symlink_status(target)) &&
        !(file.extension() == kSourceExtension && was_written_by_us(target))) {
      target.replace_filename(
          fmt::format("{}-{}{}", file.stem().string(), random_name(), file.extension().string()));
    }
    std::error_code error;
    fs::rename(file, target, error);
    // Two ranks may be moving the same files.
    if (error && fs::exists(file)) fail("cannot write {}: {}", target.string(), error.message());
  }
}

fs::path name_beside(const fs::path& profile, const std::string& run) {
  fs::path name = profile.has_filename() ? profile : profile.parent_path();
  if (name.filename() == "." || name.filename() == "..") name = fs::canonical(name);
  if (name.extension() == ".wgp") name.replace_extension();
  return fmt::format("{}-{}.wgp", name.string(), run);
}

}  // namespace

ProfileFolder::ProfileFolder(const fs::path& profile, const Job& job)
    : profile_(profile), holder_(profile) {
  prepare_profile(profile, job);
  std::string start = fmt::format("{}+{}", random_name(), holder_.see());
  if (job.ranks > 1) start = markers_.emplace(profile, job).agree_on(start);
  run_ = start.substr(0, start.find('+'));
  seen_holder_ = start.substr(run_.size() + 1);
  place_ = run_folder(profile, run_);
  path_ = fs::absolute(place_);
  if (markers_) presence_ = path_ / fmt::format("{}{}", kPresencePrefix, job.rank);
  make_run_folder(path_, profile);
  // Until this rank's marker is in the folder, one that has ended may remove it again.
  for (int attempts_left = 8; markers_; --attempts_left) {
    try {
      create_marker(presence_);
      break;
    } catch (const Error&) {
      if (attempts_left == 0) throw;
      make_run_folder(path_, profile);
    }
  }
}

ProfileFolder::~ProfileFolder() {
  try {
    if (!is_finished_) {
      const Outcome outcome = finish();
      if (outcome == Outcome::kBesideOtherRun || outcome == Outcome::kBesideEarlier) {
        tell_user(fmt::format("what was recorded is in {}.", place_.string()));
      }
    }
  } catch (const std::exception& error) {
    tell_user(error.what());
  }
  for (const fs::path& file : to_discard_) unlink(file.c_str());
  if (!to_discard_.empty()) rmdir(path_.c_str());
}

uint64_t ProfileFolder::bytes_written() const {
  uint64_t total = 0;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(path_, error)) {
    const uint64_t size = entry.file_size(error);
    if (!error) total += size;
  }
  return total;
}

// The files first: a rank is present from before its first file until after its last.
std::optional<ProfileFolder::Files> ProfileFolder::ended_files() const {
  Files files = profile_files_in(path_);
  if (!may_others_come_) return files;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(path_, ignored)) {
    if (entry.path().filename().string().starts_with(kPresencePrefix)) return std::nullopt;
  }
  return files;
}

ProfileFolder::Outcome ProfileFolder::finish() {
  is_finished_ = true;
  if (markers_) {
    unlink(presence_.c_str());
    const JobMarkers::Left left = markers_->leave();
    if (left == JobMarkers::Left::kBeforeOthers) return Outcome::kOtherRanksRun;
    may_others_come_ = left == JobMarkers::Left::kLastSoFar;
  }
  const std::optional<Files> files = ended_files();
  if (!files) return Outcome::kOtherRanksRun;
  unlink((path_ / kAttachmentName).c_str());
  // A rank that has come late follows those that went before it.
  if (Holder::of(profile_).run == run_) return move_to_name();
  if (!fs::exists(name_beside(profile_, run_))) {
    const Yield yield = yield_of(*files);
    const Yield earlier = yield_of(list_profile_files(profile_));
    if (yield == Yield::kNothing) {
      rmdir(path_.c_str());
      return earlier == Yield::kNothing ? Outcome::kEmpty : Outcome::kEarlierKept;
    }
    if (yield < earlier && yield == Yield::kCauses) {
      if (std::ranges::any_of(*files, is_still_written)) return Outcome::kStillWritten;
      to_discard_ = *files;
      return Outcome::kEarlierKept;
    }
    if (yield < earlier) {
      move_beside(*files);
      return Outcome::kBesideEarlier;
    }
    if (obstacle_in(profile_).empty() && holder_.take(seen_holder_, run_)) return take_name();
    if (Holder::of(profile_).run == run_) return move_to_name();
  }
  move_beside(*files);
  return Outcome::kBesideOtherRun;
}

// Readers already read this run, from its own folder.
ProfileFolder::Outcome ProfileFolder::take_name() {
  keep_mode(profile_files_in(path_), profile_);
  Files earlier = profile_files_in(profile_);
  std::erase_if(earlier, std::not_fn(was_written_by_us));
  // A run that has more in its own folder may still be going. It gets its files back.
  const fs::path unfinished = run_folder(profile_, seen_holder_);
  if (std::error_code error; !fs::is_empty(unfinished, error) && !error) {
    move_files(earlier, unfinished);
  } else {
    for (const fs::path& file : earlier) fs::remove(file);
    rmdir(unfinished.c_str());
  }
  holder_.note_cleared(run_);
  return move_to_name();
}

ProfileFolder::Outcome ProfileFolder::move_to_name() {
  // The rank that clears will come here itself.
  if (Holder::of(profile_).is_clearing) return Outcome::kOtherRanksRun;
  const std::optional<Files> files = ended_files();
  if (!files) return Outcome::kOtherRanksRun;
  place_ = profile_;
  keep_mode(*files, profile_);
  move_files(*files, profile_);
  rmdir(path_.c_str());
  return Outcome::kWritten;
}

void ProfileFolder::move_beside(const Files& files) {
  const fs::path beside = name_beside(profile_, run_);
  try {
    if (may_others_come_ || rename(path_.c_str(), beside.c_str()) != 0) {
      fs::create_directory(beside, path_);
      move_files(files, beside);
      rmdir(path_.c_str());
    }
    place_ = beside;
  } catch (const std::runtime_error&) {
    rmdir(beside.c_str());  // as at a mount point: the run stays in its own folder
  }
}

}  // namespace warpglass::format
