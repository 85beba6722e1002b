#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>

#include "format/chunk_file.h"
#include "format/disk_watch.h"
#include "format/events.h"
#include "format/measurement_records.h"

namespace warpglass::collect {

// This process's file in the profile. Safe to share between threads. If the disk fails or is nearly
// full, it says so once and drops the rest, so that the program runs on.
class Recording {
 public:
  Recording(const std::filesystem::path& profile, const format::Selection& selection,
            format::Task task = format::Task::kCalls);

  [[nodiscard]] const format::Process& process() const { return process_; }

  // Keeps a module until one of its kernels runs: most that libraries load never do.
  void hold_module(format::Module module);
  // Writes the module that has this site, unless that was done.
  void use_site(uint32_t site);

  void write(const format::KernelSeen& kernel);
  void write(const format::Context& context);
  void write(const std::vector<format::Launch>& launches);
  void write(const format::Loss& loss);
  void write(const format::Counters& counters);
  void write(const format::SampledCubin& cubin);
  void write(const format::Samples& samples);
  void write_chunk(format::ChunkType type, ByteView payload, format::TimeBounds times = {});
  // Tells the profile and the user that CUPTI has ended itself.
  void note_stop(const std::string& cause);
  // The collector has left CUPTI.
  void note_detached() { was_stopped_ = true; }
  // No callback comes any more, not even for the end of a call that has begun.
  [[nodiscard]] bool was_stopped() const { return was_stopped_; }
  // Nothing more is written, so nothing more need be measured.
  [[nodiscard]] bool is_full() const { return is_full_; }
  // Marks the file as whole, once.
  void finish();
  // Takes the file out of the profile.
  void discard();

 private:
  bool has_room_for(size_t bytes);
  void write_regardless(format::ChunkType type, ByteView payload, format::TimeBounds times = {});

  std::filesystem::path path_;
  format::ChunkWriter file_;
  format::Process process_;
  std::mutex disk_mutex_;
  format::DiskWatch disk_;
  std::atomic<bool> is_full_ = false;
  std::atomic<bool> is_finished_ = false;
  std::atomic<bool> was_stopped_ = false;
  std::mutex modules_mutex_;
  std::map<uint32_t, format::Module> held_modules_;  // by the end of their site numbers
};

// A sentence without its full stop.
const char* how_to_record_less(format::Task task);

// For a lock that is held from one callback to the next, which never comes once CUPTI has stopped.
template <typename Lock>
bool lock_unless_stopped(Lock& lock, const Recording& recording) {
  while (!recording.was_stopped()) {
    if (lock.try_lock_for(std::chrono::milliseconds(100))) return true;
  }
  return false;
}

}  // namespace warpglass::collect
