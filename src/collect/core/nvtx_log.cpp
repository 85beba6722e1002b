#include "collect/core/nvtx_log.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>

#include "collect/core/clock.h"

namespace warpglass::collect {
namespace {

constexpr uint64_t kMostRangesBeforeCuda = 100'000;
constexpr size_t kMostRangesOfAThread = size_t{1} << 21;
constexpr size_t kMostOpenRanges = 100'000;

// The forms are NAME and DOMAIN@NAME. Nsight Compute ends a pushed range's name with a slash.
bool names_range(std::string_view wanted, const NvtxEvent& event) {
  const auto named = [&](std::string_view name) {
    return name == event.text ||
           (name.ends_with('/') && name.substr(0, name.size() - 1) == event.text);
  };
  const size_t at = wanted.find('@');
  return named(wanted) ||
         (at != std::string_view::npos && event.domain != nullptr &&
          event.domain->name == wanted.substr(0, at) && named(wanted.substr(at + 1)));
}

// cuBLAS also marks the calls that only set or get an option, and those that it makes itself.
bool is_worth_keeping(const NvtxDomain* domain, std::string_view name, int depth) {
  if (domain == nullptr || !domain->is_library) return true;
  const bool sets_or_gets = name.starts_with("cublasSet") || name.starts_with("cublasGet");
  const bool copies = name.find("etMatrix") != name.npos || name.find("etVector") != name.npos;
  return depth == 1 && (!sets_or_gets || copies);
}

}  // namespace

struct NvtxLog::ThreadLog {
  std::mutex mutex;
  uint32_t thread = static_cast<uint32_t>(gettid());
  std::vector<OpenRange> stack;  // of all domains; those above `depth` only keep their memory
  size_t depth = 0;
  size_t overflow = 0;  // pushes that found the stack full
  std::unordered_map<const NvtxDomain*, int> depth_in;
  std::atomic<int> wanted = 0;
  std::optional<bool> is_autograds;  // known from its first launch on
  std::vector<Range> ended;
  std::atomic<bool> has_exited = false;
};

NvtxLog::NvtxLog() {
  // Unlike a thread_local object, a key serves while the main thread runs its exit handlers.
  pthread_key_create(&thread_key_,
                     [](void* log) { static_cast<ThreadLog*>(log)->has_exited = true; });
}

NvtxLog& NvtxLog::of_process() {
  static NvtxLog* const log = [] {
    auto* made = new NvtxLog;
    pthread_atfork([] { of_process().mutex_.lock(), of_process().names_.mutex().lock(); },
                   [] { of_process().names_.mutex().unlock(), of_process().mutex_.unlock(); },
                   [] { of_process().restart_in_child(); });
    return made;
  }();
  return *log;
}

void NvtxLog::restart_in_child() {
  // The other threads may have been changing their lists, so these are not even destroyed.
  auto* parents = new std::vector(std::move(threads_));
  threads_.clear();
  for (const auto& log : *parents) {
    if (log.get() != pthread_getspecific(thread_key_)) continue;
    log->thread = static_cast<uint32_t>(gettid());
    log->ended.clear();
    for (OpenRange& range : log->stack) range.thread = log->thread;
    threads_.push_back(log);
  }
  waiting_ = dropped_ = 0;
  // CUDA does not work in the child of a process that has started it.
  if (has_reader_) keep_from_ns_ = kNever;
  names_.mutex().unlock();
  mutex_.unlock();
}

NvtxLog::ThreadLog& NvtxLog::own_log() {
  if (void* known = pthread_getspecific(thread_key_)) return *static_cast<ThreadLog*>(known);
  const std::lock_guard lock(mutex_);
  if (!has_reader_ || keep_from_ns_ == kNever) {
    std::erase_if(threads_, [](const auto& log) { return log->has_exited && log->ended.empty(); });
  }
  ThreadLog& log = *threads_.emplace_back(std::make_shared<ThreadLog>());
  pthread_setspecific(thread_key_, &log);
  return log;
}

const NvtxDomain* NvtxLog::domain(std::string_view name) {
  return find_domain(name, name == "cuBLAS" || name == "cuDNN" || name == "NCCL");
}

const NvtxDomain* NvtxLog::find_domain(std::string_view name, bool is_library) {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = domains_.try_emplace({std::string(name), is_library});
  if (is_new) known->second = {std::string(name), is_library, names_.id_of(name)};
  return &known->second;
}

const std::string* NvtxLog::register_text(std::string text) {
  const std::lock_guard lock(mutex_);
  return &*registered_.insert(std::move(text)).first;
}

bool NvtxLog::is_wanted(const OpenRange& range) const {
  const std::string* const name = wanted_;
  return name != nullptr && !name->empty() && names_range(*name, {range.domain, range.text});
}

void NvtxLog::want(std::string name) {
  wanted_ = register_text(std::move(name));
  const auto mark = [this](OpenRange& range) {
    return (range.is_wanted = is_wanted(range)) ? 1 : 0;
  };
  const std::lock_guard lock(mutex_);
  wanted_started_ = 0;
  for (auto& [id, range] : started_) wanted_started_ += mark(range);
  for (const auto& log : threads_) {
    const std::lock_guard thread_lock(log->mutex);
    log->wanted = 0;
    for (size_t at = 0; at < log->depth; ++at) log->wanted += mark(log->stack[at]);
  }
}

void NvtxLog::open(OpenRange& range, const NvtxEvent& event, uint32_t thread) const {
  range.domain = event.domain;
  range.text.assign(event.text.substr(0, Names::kLongestName));
  range.colour = event.colour;
  range.thread = thread;
  range.exchange = event.exchange;
  range.is_wanted = is_wanted(range);
  range.start_ns = now_ns();
}

NvtxLog::Range NvtxLog::describe(const OpenRange& range, Range::Kind kind, uint64_t end_ns) {
  const NvtxDomain* domain = range.domain;
  const bool is_call = kind == Range::Kind::kPushed && domain != nullptr && domain->is_library;
  return {.start_ns = std::min(std::max<uint64_t>(range.start_ns, keep_from_ns_), end_ns),
          .end_ns = end_ns,
          .kind = is_call ? Range::Kind::kLibrary : kind,
          .name = names_.id_of(range.text),
          .domain = domain != nullptr ? domain->id : 0,
          .thread = range.thread,
          .colour = range.colour,
          .bytes = range.exchange.bytes,
          .group = range.exchange.group != nullptr ? names_.id_of(*range.exchange.group) : 0,
          .members = range.exchange.members};
}

void NvtxLog::keep(ThreadLog& log, const OpenRange& range, Range::Kind kind, uint64_t end_ns) {
  if (end_ns < keep_from_ns_) return;
  if (has_reader_ ? log.ended.size() >= kMostRangesOfAThread
                  : waiting_++ >= kMostRangesBeforeCuda) {
    ++dropped_;
    return;
  }
  log.ended.push_back(describe(range, kind, end_ns));
}

int NvtxLog::push(const NvtxEvent& event) {
  ThreadLog& log = own_log();
  const std::lock_guard lock(log.mutex);
  if (log.depth == kMostOpenRanges) {
    ++dropped_;
    ++log.overflow;
    return -1;
  }
  if (log.depth == log.stack.size()) log.stack.emplace_back();
  OpenRange& range = log.stack[log.depth++];
  const int depth = log.depth_in[event.domain]++;
  open(range, event, log.thread);
  if (range.is_wanted) ++log.wanted;
  return depth;
}

int NvtxLog::pop(const NvtxDomain* domain, const std::optional<Exchange>& exchange) {
  const uint64_t end_ns = now_ns();
  ThreadLog& log = own_log();
  const std::lock_guard lock(log.mutex);
  if (log.overflow > 0) {
    --log.overflow;
    return -1;
  }
  int& depth = log.depth_in[domain];
  if (depth == 0) return -1;
  size_t at = log.depth - 1;
  while (log.stack[at].domain != domain) --at;
  if (exchange) log.stack[at].exchange = *exchange;
  if (is_worth_keeping(domain, log.stack[at].text, depth)) {
    keep(log, log.stack[at], Range::Kind::kPushed, end_ns);
  }
  if (log.stack[at].is_wanted) --log.wanted;
  for (--log.depth; at < log.depth; ++at) std::swap(log.stack[at], log.stack[at + 1]);
  return --depth;
}

uint64_t NvtxLog::start(const NvtxEvent& event) {
  const uint32_t thread = own_log().thread;
  const std::lock_guard lock(mutex_);
  if (started_.size() == kMostOpenRanges) {
    ++dropped_;
    return ++last_started_;
  }
  OpenRange& range = started_[++last_started_];
  open(range, event, thread);
  if (range.is_wanted) ++wanted_started_;
  return last_started_;
}

void NvtxLog::end(uint64_t id) {
  const uint64_t end_ns = now_ns();
  ThreadLog& log = own_log();
  const std::lock_guard lock(mutex_);
  const auto ended = started_.extract(id);
  if (ended.empty()) return;
  if (ended.mapped().is_wanted) --wanted_started_;
  const std::lock_guard thread_lock(log.mutex);
  keep(log, ended.mapped(), Range::Kind::kStarted, end_ns);
}

void NvtxLog::mark(const NvtxEvent& event) {
  ThreadLog& log = own_log();
  OpenRange range;
  open(range, event, log.thread);
  const std::lock_guard lock(log.mutex);
  keep(log, range, Range::Kind::kMark, range.start_ns);
}

void NvtxLog::name_thread(uint32_t thread, std::string name) {
  // Many programs give pthread_self() where NVTX asks for the system's id.
  if (thread == static_cast<uint32_t>(pthread_self())) thread = static_cast<uint32_t>(gettid());
  const std::lock_guard lock(mutex_);
  named_threads_[thread] = name;
  names_.label_thread(thread, std::move(name));
}

bool NvtxLog::has_named(uint32_t thread) {
  const std::lock_guard lock(mutex_);
  return named_threads_.contains(thread);
}

void NvtxLog::note_launch() {
  ThreadLog& log = own_log();
  if (!log.is_autograds) {
    std::array<char, 16> name{};
    pthread_getname_np(pthread_self(), name.data(), name.size());
    log.is_autograds = is_autograd_thread(name.data());
  }
  if (*log.is_autograds) return;
  const std::lock_guard lock(mutex_);
  autograd_caller_.note_launch(log.thread);
}

bool NvtxLog::in_wanted_range() {
  const ThreadLog& own = own_log();
  if (wanted_started_ > 0 || own.wanted > 0) return true;
  if (!own.is_autograds.value_or(false)) return false;
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(threads_, [&](const auto& log) {
    return log->thread == autograd_caller_.thread() && log->wanted > 0;
  });
}

void NvtxLog::keep_from(uint64_t time_ns) {
  has_reader_ = true;
  keep_from_ns_ = time_ns;
  const std::lock_guard lock(mutex_);
  for (const auto& log : threads_) {
    const std::lock_guard thread_lock(log->mutex);
    std::erase_if(log->ended, [&](const Range& range) { return range.end_ns < time_ns; });
  }
}

void NvtxLog::keep_nothing() {
  keep_from(kNever);
  dropped_ = 0;
}

void NvtxLog::forget_names() {
  const std::lock_guard lock(mutex_);
  names_.clear();
  for (auto& [key, domain] : domains_) domain.id = names_.id_of(domain.name);
  for (const auto& [thread, name] : named_threads_) names_.label_thread(thread, name);
}

void NvtxLog::take_ended(std::vector<Range>& ranges) {
  const std::lock_guard lock(mutex_);
  std::erase_if(threads_, [&](const auto& log) {
    const bool has_exited = log->has_exited;
    const std::lock_guard thread_lock(log->mutex);
    ranges.insert(ranges.end(), log->ended.begin(), log->ended.end());
    log->ended.clear();
    for (size_t at = 0; has_exited && keep_from_ns_ != kNever && at < log->depth; ++at) {
      ranges.push_back(describe(log->stack[at], Range::Kind::kPushed, now_ns()));
      ranges.back().is_open = true;
    }
    return has_exited;
  });
}

void NvtxLog::list_open(uint64_t end_ns, std::vector<Range>& ranges) {
  const auto add = [&](const OpenRange& range, Range::Kind kind) {
    if (range.start_ns <= end_ns) ranges.emplace_back(describe(range, kind, end_ns)).is_open = true;
  };
  const std::lock_guard lock(mutex_);
  for (const auto& log : threads_) {
    const std::lock_guard thread_lock(log->mutex);
    for (size_t at = 0; at < log->depth; ++at) add(log->stack[at], Range::Kind::kPushed);
  }
  for (const auto& [id, range] : started_) add(range, Range::Kind::kStarted);
}

}  // namespace warpglass::collect
