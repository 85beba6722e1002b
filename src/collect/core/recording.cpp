#include "collect/core/recording.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/process.h"
#include "binary/elf/blanked_cubin.h"
#include "format/folder/job.h"

namespace warpglass::collect {
namespace {

using format::ChunkType;

// A process keeps its number through exec, and numbers come round again.
std::filesystem::path unused_file_name(const std::filesystem::path& profile) {
  std::error_code ignored;
  // For a process that starts CUDA after `record` has ended, and has removed the run's folder.
  std::filesystem::create_directory(profile, ignored);
  for (int attempt = 1;; ++attempt) {
    auto path = profile / fmt::format("{}-{}{}{}", this_host(), getpid(),
                                      attempt == 1 ? "" : fmt::format("-{}", attempt),
                                      format::kFileExtension);
    if (!std::filesystem::exists(path, ignored)) return path;
  }
}

}  // namespace

const char* how_to_record_less(format::Task task) {
  if (task == format::Task::kTimeline) return "Record less with --delay and --duration";
  return task == format::Task::kCalls
             ? "Trace less with --calls=light, --sample-blocks 64 or --launch-count N"
             : "Record less with --launch-count N or --kernel REGEX";
}

Recording::Recording(const std::filesystem::path& profile, const format::Selection& selection,
                     format::Task task)
    : path_(unused_file_name(profile)), file_(path_), disk_(profile) {
  const format::Job job = format::Job::from_environment();
  process_ = {WARPGLASS_VERSION, this_host(), static_cast<uint32_t>(getpid()),  own_command(),
              selection,         task,        static_cast<uint32_t>(getppid()), job.rank,
              job.ranks};
  write_regardless(ChunkType::kProcess, encode(process_));
}

void Recording::write_regardless(ChunkType type, ByteView payload, format::TimeBounds times) {
  try {
    file_.write(type, payload, times);
  } catch (const Error& error) {
    is_full_ = true;
    tell_user(error.what());
  }
}

bool Recording::has_room_for(size_t bytes) {
  const std::lock_guard lock(disk_mutex_);
  if (is_full_) return false;
  if (!disk_.admits(bytes)) {
    is_full_ = true;
    const std::string cause =
        fmt::format("it is nearly full. {}", how_to_record_less(process_.task));
    write_regardless(ChunkType::kLoss, encode(format::Loss{format::Loss::Kind::kRecordingStopped,
                                                           "the disk", cause}));
    tell_user("the disk is nearly full, so the recording ends here.\n  The program runs on.");
  } else if (const auto forecast = disk_.take_forecast()) {
    tell_user(
        fmt::format("the profile grows by up to {:.0f} MB a second. In about {:.0f} min the disk "
                    "will be nearly "
                    "full, and the recording will end.\n  {}.",
                    forecast->bytes_per_second / 1e6, std::ceil(forecast->seconds_left / 60),
                    how_to_record_less(process_.task)));
  }
  return !is_full_;
}

void Recording::write_chunk(ChunkType type, ByteView payload, format::TimeBounds times) {
  if (has_room_for(payload.size())) write_regardless(type, payload, times);
}

void Recording::hold_module(format::Module module) {
  const auto end = module.sites.first_site + static_cast<uint32_t>(module.sites.sites.size());
  const std::lock_guard lock(modules_mutex_);
  held_modules_.emplace(end, std::move(module));
}

void Recording::use_site(uint32_t site) {
  const std::lock_guard lock(modules_mutex_);
  const auto held = held_modules_.upper_bound(site);
  if (held == held_modules_.end() || site < held->second.sites.first_site) return;
  held->second.cubin = binary::without_ptx_text(std::move(held->second.cubin));
  write_chunk(ChunkType::kModule, encode(held->second));
  held_modules_.erase(held);
}

void Recording::write(const format::KernelSeen& kernel) {
  write_chunk(ChunkType::kKernelSeen, encode(kernel));
}

void Recording::write(const format::Context& context) {
  write_chunk(ChunkType::kContext, encode(context));
}

void Recording::write(const std::vector<format::Launch>& launches) {
  write_chunk(ChunkType::kLaunches, encode(launches));
}

void Recording::write(const format::Loss& loss) { write_chunk(ChunkType::kLoss, encode(loss)); }

void Recording::note_stop(const std::string& cause) {
  was_stopped_ = true;
  write(format::Loss{format::Loss::Kind::kRecordingStopped, "CUPTI", cause});
  tell_user(fmt::format("CUPTI has stopped: {}.\n  The program runs on, unrecorded.", cause));
}

void Recording::write(const format::Counters& counters) {
  write_chunk(ChunkType::kCounters, encode(counters));
}

void Recording::write(const format::SampledCubin& cubin) {
  write_chunk(ChunkType::kCubin,
              encode(format::SampledCubin{cubin.id, binary::without_ptx_text(cubin.cubin)}));
}

void Recording::write(const format::Samples& samples) {
  write_chunk(ChunkType::kSamples, encode(samples));
}

void Recording::finish() {
  if (!is_finished_.exchange(true)) write_regardless(ChunkType::kEnd, {});
}

void Recording::discard() { unlink(path_.c_str()); }

}  // namespace warpglass::collect
