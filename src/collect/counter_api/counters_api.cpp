#include <warpglass/counters.h>

#include <algorithm>
#include <mutex>

#include "base/error.h"
#include "cuda/driver.h"
#include "cuda/metric_search.h"
#include "cuda/range_session.h"

namespace warpglass::collect {
namespace {

thread_local std::string last_error;

// The context of the calling thread, or else the one that the runtime would make for it.
std::shared_ptr<CUctx_st> own_context() {
  cuda::check(cuda::driver().cuInit(0), "start CUDA");
  CUcontext context = nullptr;
  cuda::check(cuda::driver().cuCtxGetCurrent(&context), "find the thread's context");
  if (context != nullptr) return {context, [](CUcontext) {}};
  cuda::check(cuda::driver().cuDevicePrimaryCtxRetain(&context, 0), "use GPU 0");
  return {context, [](CUcontext) { cuda::driver().cuDevicePrimaryCtxRelease(0); }};
}

CUdevice device_of(CUcontext context) {
  const cuda::ContextScope scope(context);
  CUdevice device = 0;
  cuda::check(cuda::driver().cuCtxGetDevice(&device), "find the context's GPU");
  return device;
}

}  // namespace

class CountedRegion {
 public:
  explicit CountedRegion(const cuda::MetricNames& asked)
      : context_(own_context()),
        device_(device_of(context_.get())),
        catalog_(cuda::chip_of_device(device_)) {
    for (const std::string& name : asked) names_.push_back(cuda::expand_metric(catalog_, name)[0]);
    configuration_ = catalog_.configure(names_);
  }
  CountedRegion(const CountedRegion&) = delete;
  CountedRegion& operator=(const CountedRegion&) = delete;
  ~CountedRegion() {
    const std::lock_guard lock(holders_mutex());
    give_up_counters();
  }

  [[nodiscard]] const cuda::MetricNames& names() const { return names_; }
  [[nodiscard]] uint32_t passes() const { return configuration_.passes; }

  void start() {
    if (running_) fail("this set is already started");
    const std::lock_guard lock(holders_mutex());
    take_counters();
    attempt([&] {
      if (!session_) {
        session_.emplace(context_.get(), names_, configuration_.image,
                         cuda::RangeSession::Options{.ranges = CUPTI_UserRange});
      }
      session_->start();
      session_->push_range();
      running_ = true;
      values_.clear();
    });
  }

  void stop() {
    if (!running_) fail("this set is not started");
    const std::lock_guard lock(holders_mutex());
    attempt([&] {
      session_->pop_range();
      session_->stop();
      running_ = false;
      const size_t ranges = session_->decode();
      if (++passes_done_ < passes()) return;
      if (ranges != 1) fail("CUPTI gave no counters for the region");
      values_ = catalog_.evaluate(session_->image(), 0, names_);
      session_->clear();
      passes_done_ = 0;
    });
  }

  [[nodiscard]] const std::vector<double>& values() const {
    if (values_.empty()) {
      fail("the region has run {} of the {} times that these metrics need", passes_done_, passes());
    }
    return values_;
  }

 private:
  // A set keeps the hardware between regions, since taking it is slow, until another needs it.
  static std::mutex& holders_mutex() {
    static std::mutex mutex;
    return mutex;
  }
  static std::map<CUdevice, CountedRegion*>& holders() {
    static auto* const by_device = new std::map<CUdevice, CountedRegion*>;
    return *by_device;
  }

  void take_counters() {
    CountedRegion* const holder = holders()[device_];
    if (holder != nullptr && holder != this) {
      if (holder->running_ || holder->passes_done_ != 0)
        fail("another set is counting on this GPU");
      holder->give_up_counters();
    }
    holders()[device_] = this;
  }

  void give_up_counters() {
    session_.reset();
    running_ = false;
    passes_done_ = 0;
    if (holders()[device_] == this) holders()[device_] = nullptr;
  }

  // After a failure the region starts afresh.
  template <typename Work>
  void attempt(Work work) {
    try {
      const cuda::ContextScope scope(context_.get());
      cuda::check(cuda::driver().cuCtxSynchronize(), "wait for the GPU");
      work();
    } catch (const Error&) {
      give_up_counters();
      throw;
    }
  }

  std::shared_ptr<CUctx_st> context_;
  CUdevice device_;
  cuda::MetricCatalog catalog_;
  cuda::MetricNames names_;
  cuda::MetricCatalog::Configuration configuration_;
  std::optional<cuda::RangeSession> session_;
  bool running_ = false;
  uint32_t passes_done_ = 0;
  std::vector<double> values_;
};

namespace {

template <typename Work>
int for_c(Work work) noexcept {
  try {
    work();
    return 0;
  } catch (const std::exception& error) {
    last_error = error.what();
    return -1;
  }
}

template <typename T>
T& given(T* pointer, const char* name) {
  if (pointer == nullptr) fail("{} is NULL", name);
  return *pointer;
}

}  // namespace
}  // namespace warpglass::collect

using warpglass::collect::for_c;
using warpglass::collect::given;

struct wg_counters {  // NOLINT(readability-identifier-naming)
  std::unique_ptr<warpglass::collect::CountedRegion> region;
};

wg_counters* wg_counters_create(const char* metrics) {
  namespace collect = warpglass::collect;
  namespace cuda = warpglass::cuda;
  wg_counters* set = nullptr;
  for_c([&] {
    const cuda::MetricNames names = cuda::split_metric_names(&given(metrics, "metrics"));
    set = new wg_counters{std::make_unique<collect::CountedRegion>(names)};
  });
  return set;
}

void wg_counters_destroy(wg_counters* set) { delete set; }

size_t wg_counters_size(const wg_counters* set) {
  return set != nullptr ? set->region->names().size() : 0;
}

const char* wg_counters_name(const wg_counters* set, size_t index) {
  return index < wg_counters_size(set) ? set->region->names()[index].c_str() : nullptr;
}

int wg_counters_passes(const wg_counters* set) {
  int passes = -1;
  for_c([&] { passes = static_cast<int>(given(set, "the set").region->passes()); });
  return passes;
}

int wg_counters_start(wg_counters* set) {
  return for_c([&] { given(set, "the set").region->start(); });
}

int wg_counters_stop(wg_counters* set) {
  return for_c([&] { given(set, "the set").region->stop(); });
}

int wg_counters_read(const wg_counters* set, double* values, size_t count) {
  return for_c([&] {
    const std::vector<double>& found = given(set, "the set").region->values();
    if (count < found.size())
      warpglass::fail("there are {} values, but room for {}", found.size(), count);
    std::copy(found.begin(), found.end(), &given(values, "values"));
  });
}

const char* wg_counters_error(void) { return warpglass::collect::last_error.c_str(); }
