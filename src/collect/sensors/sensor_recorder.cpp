#include "collect/sensors/sensor_recorder.h"

#include "base/error.h"
#include "collect/core/worker_pool.h"

namespace warpglass::collect {
namespace {

// The sensors refresh no faster, and each reading keeps the driver busy for some milliseconds.
constexpr std::chrono::nanoseconds kReadingPeriod(format::kSensorRefreshNs);
constexpr size_t kReadingsInChunk = 10;

}  // namespace

void SensorRecorder::start() {
  stopping_ = false;
  thread_ = start_collector_thread([this] {
    try {
      keep_reading();
    } catch (const std::exception& error) {
      tell_user(error.what());
    }
  });
}

void SensorRecorder::stop() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  woken_.notify_one();
  thread_.join();
}

void SensorRecorder::on_context(CUcontext /*context*/, uint32_t gpu) {
  std::string uuid = find_uuid_(static_cast<int>(gpu));
  const std::lock_guard lock(mutex_);
  uuids_.try_emplace(gpu, std::move(uuid));
  woken_.notify_one();
}

void SensorRecorder::keep_reading() {
  for (bool is_last = false; !is_last;) {
    std::unique_lock lock(mutex_);
    is_last = stopping_;
    const std::map<uint32_t, std::string> uuids = uuids_;
    lock.unlock();
    for (const auto& [gpu, uuid] : uuids) {
      if (!watched_.contains(gpu) && !is_last) open(gpu, uuid);
    }
    const auto next = std::chrono::steady_clock::now() + kReadingPeriod;
    read_all(is_last);
    lock.lock();
    woken_.wait_until(lock, next, [&] { return stopping_ || uuids_.size() != uuids.size(); });
  }
}

void SensorRecorder::open(uint32_t gpu, const std::string& uuid) {
  Watched& watched = watched_[gpu];
  watched.unwritten.gpu = gpu;
  try {
    if (!nvml_problem_.empty()) throw Error(nvml_problem_);
    watched.unwritten.limits = watched.sensors.emplace(uuid).limits();
  } catch (const Error& error) {
    // Many containers lack NVML. That is worth a note in the report, but the timeline is whole.
    watched.unwritten.problem = error.what();
    output_.write(format::ChunkType::kSensors, encode(watched.unwritten), {});
  }
}

void SensorRecorder::read_all(bool is_last) {
  for (auto& [gpu, watched] : watched_) {
    if (!watched.sensors) continue;
    std::vector<format::SensorReading>& readings = watched.unwritten.readings;
    const uint64_t time_ns = now_ns();
    readings.push_back(watched.sensors->read());
    readings.back().time_ns = time_ns;
    if (readings.size() < kReadingsInChunk && !is_last) continue;
    output_.write(format::ChunkType::kSensors, encode(watched.unwritten),
                  {readings[0].time_ns, time_ns});
    readings.clear();
  }
}

}  // namespace warpglass::collect
