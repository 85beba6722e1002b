#include "collect/recording.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "binary/blanked_cubin.h"
#include "format/job.h"

namespace warpglass::collect {
namespace {

using format::ChunkType;

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::vector<std::string> own_command() {
  std::vector<std::string> arguments;
  std::ifstream file("/proc/self/cmdline");
  for (std::string argument; std::getline(file, argument, '\0');) arguments.push_back(argument);
  return arguments;
}

// A process keeps its number through exec, and numbers come round again.
std::filesystem::path unused_file_name(const std::filesystem::path& profile) {
  std::error_code ignored;
  // For a process that starts CUDA after `record` has ended, and has removed the run's folder.
  std::filesystem::create_directory(profile, ignored);
  for (int attempt = 1;; ++attempt) {
    auto path = profile / fmt::format("{}-{}{}{}", host_name(), getpid(),
                                      attempt == 1 ? "" : fmt::format("-{}", attempt),
                                      format::kFileExtension);
    if (!std::filesystem::exists(path, ignored)) return path;
  }
}

}  // namespace

Recording::Recording(const std::filesystem::path& profile, const format::Selection& selection,
                     format::Task task)
    : path_(unused_file_name(profile)), file_(path_) {
  const format::Job job = format::Job::from_environment();
  const format::Process process{
      WARPGLASS_VERSION, host_name(), static_cast<uint32_t>(getpid()),  own_command(),
      selection,         task,        static_cast<uint32_t>(getppid()), job.rank,
      job.ranks};
  write_chunk(ChunkType::kProcess, encode(process));
}

void Recording::write_chunk(ChunkType type, ByteView payload, format::TimeBounds times) {
  try {
    file_.write(type, payload, times);
  } catch (const Error& error) {
    tell_user(error.what());
  }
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

void Recording::note_kernel(std::string_view symbol,
                            const std::function<bool(const std::string&)>& is_selected) {
  const std::lock_guard lock(kernels_mutex_);
  if (kernels_seen_.contains(symbol)) return;
  const std::string& name = *kernels_seen_.emplace(symbol).first;
  write_chunk(ChunkType::kKernelSeen, encode(format::KernelSeen{name, is_selected(name)}));
}

void Recording::write(const format::Context& context) {
  write_chunk(ChunkType::kContext, encode(context));
}

void Recording::write(const std::vector<format::Launch>& launches) {
  write_chunk(ChunkType::kLaunches, encode(launches));
}

void Recording::write(const format::EventBlock& block) {
  format::TimeBounds times{UINT64_MAX, 0};
  size_t at = 0;
  for (const format::WarpRun& run : block.runs) {
    times.first_ns = std::min(times.first_ns, block.events[at].time_ns);
    at += run.events;
    times.last_ns = std::max(times.last_ns, block.events[at - 1].time_ns);
  }
  write_chunk(ChunkType::kEvents, encode(block), times);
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

void Recording::finish() { write_chunk(ChunkType::kEnd, {}); }

void Recording::discard() { unlink(path_.c_str()); }

}  // namespace warpglass::collect
