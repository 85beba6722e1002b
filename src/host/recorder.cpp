#include "host/recorder.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "host/perf_decoder.h"
#include "host/spool_reader.h"
#include "host/thread_poller.h"

namespace warpglass::host {
namespace {

constexpr int kDrainPeriodMs = 10;
constexpr uint64_t kPollPeriodNs = 10'000'000;
constexpr uint64_t kPollPeriodWithPerfNs = 50'000'000;
constexpr uint64_t kFlushPeriodNs = 1'000'000'000;
// However many threads there are, reading /proc takes at most one part in this many of a core.
constexpr uint64_t kPollCostDivisor = 20;

std::optional<PerfEvents> open_perf_events(format::host::Run& run) {
  try {
    PerfEvents events;
    run.sample_period_ns = kSamplePeriodNs;
    run.samples_system_time = events.samples_system_time();
    return events;
  } catch (const Error& error) {
    run.refusal = error.what();
    tell_user("--cpu takes no stack samples, for want of perf events: " + run.refusal);
    return std::nullopt;
  }
}

std::filesystem::path preloaded_library() {
  return (program_folder() / "../lib/warpglass/libwarpglass_host.so").lexically_normal();
}

// Ours comes last, so that what the user has set comes first.
void extend_variable(std::map<std::string, std::string>& environment, const char* name,
                     const std::string& more) {
  std::string& value = environment.try_emplace(name, environment_value(name)).first->second;
  value += (value.empty() ? "" : ":") + more;
}

}  // namespace

class HostRecorder::Session {
 public:
  Session(const std::filesystem::path& profile, TimeWindow window)
      : perf_(open_perf_events(run_)),
        writer_(profile / fmt::format("{}-{}{}", run_.host, getpid(), format::host::kExtension),
                run_, window) {
    // The signals that `record` waits for must not go to this thread.
    sigset_t all;
    sigset_t original;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &original);
    thread_ = std::thread([this] { run(); });
    pthread_sigmask(SIG_SETMASK, &original, nullptr);
  }

  ~Session() {
    eventfd_write(stop_.get(), 1);
    thread_.join();
  }

  [[nodiscard]] const std::string& spool_setting() const { return spool_.setting(); }

 private:
  void run() try {
    std::vector<pollfd> watched = perf_ ? perf_->descriptors() : std::vector<pollfd>();
    watched.push_back({stop_.get(), POLLIN, 0});
    while (watched.back().revents == 0) {
      poll(watched.data(), watched.size(), kDrainPeriodMs);
      spool_.drain(writer_);  // first, since its whole stacks complete those of samples
      if (perf_) perf_->drain([&](const PerfRecord& record) { decoder_.add(record); });
      do_periodic_work();
    }
    if (perf_) {
      format::host::Lost& lost = writer_.lost();
      lost.samples = std::max(lost.samples, perf_->lost(true));
      lost.switches = std::max(lost.switches, perf_->lost(false));
    }
    perf_.reset();
    decoder_.finish(clock_ns());
    poller_.finish();
    writer_.finish();
  } catch (const std::exception& error) {
    tell_user(fmt::format("--cpu stops recording: {}", error.what()));
  }

  void do_periodic_work() {
    const uint64_t now_ns = clock_ns();
    if (now_ns >= next_poll_ns_) {
      const uint64_t before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
      poller_.poll(spool_.sweep());
      const uint64_t cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
      next_poll_ns_ = now_ns + std::max(perf_ ? kPollPeriodWithPerfNs : kPollPeriodNs,
                                        kPollCostDivisor * cost_ns);
    }
    if (now_ns >= next_flush_ns_) {
      writer_.flush();
      next_flush_ns_ = now_ns + kFlushPeriodNs;
    }
  }

  format::host::Run run_{this_host(), static_cast<int64_t>(clock_ns(CLOCK_REALTIME) - clock_ns()),
                         kShortestCallNs};
  Descriptor stop_{eventfd(0, EFD_CLOEXEC)};
  SpoolReader spool_;
  std::optional<PerfEvents> perf_;
  HostWriter writer_;
  PerfDecoder decoder_{writer_};
  ThreadPoller poller_{writer_};
  uint64_t next_poll_ns_ = 0;
  uint64_t next_flush_ns_ = 0;
  std::thread thread_;
};

HostRecorder::HostRecorder(const std::filesystem::path& profile, uint64_t delay_ns,
                           uint64_t duration_ns) {
#ifndef __x86_64__
  fail("--cpu needs an x86-64 host");
#endif
  if (!std::filesystem::exists(preloaded_library())) {
    fail("{} is missing, and --cpu needs it", preloaded_library().string());
  }
  TimeWindow window{clock_ns() + delay_ns};
  if (duration_ns != 0) window.end_ns = window.start_ns + duration_ns;
  session_ = std::make_unique<Session>(profile, window);
}

HostRecorder::~HostRecorder() = default;

void HostRecorder::add_environment(std::map<std::string, std::string>& environment) const {
  const std::filesystem::path library = preloaded_library();
  environment[kSpoolVariable] = session_->spool_setting();
  // LD_PRELOAD has no way to quote a space.
  const bool has_space = library.string().find(' ') != std::string::npos;
  extend_variable(environment, "LD_PRELOAD", has_space ? library.filename() : library);
  if (has_space) extend_variable(environment, "LD_LIBRARY_PATH", library.parent_path());
  // AddressSanitizer would end a program in which its own library is not the first.
  extend_variable(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
}

}  // namespace warpglass::host
