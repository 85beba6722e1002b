#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "collect/timeline/side_recorder.h"
#include "cuda/driver.h"
#include "cuda/nvml.h"

namespace warpglass::collect {

// Reads the sensors of the GPUs on which the process has made a context, on a thread of its own,
// which also starts NVML. The program waits only for the last reading, when recording stops.
class SensorRecorder : public timeline::SideRecorder {
 public:
  using UuidFinder = std::function<std::string(int device)>;

  explicit SensorRecorder(timeline::Output& output, UuidFinder find_uuid = cuda::uuid_of)
      : output_(output), find_uuid_(std::move(find_uuid)) {}

  [[nodiscard]] std::string_view subject() const override { return "power, energy and clocks"; }
  void start() override;
  void stop() override;
  void on_context(CUcontext context, uint32_t gpu) override;

 private:
  struct Watched {
    std::optional<cuda::GpuSensors> sensors;  // none if they cannot be read
    format::SensorReadings unwritten;
  };

  void keep_reading();
  void open(uint32_t gpu, const std::string& uuid);
  void read_all(bool is_last);

  timeline::Output& output_;
  UuidFinder find_uuid_;
  std::string nvml_problem_ = cuda::load_nvml();
  std::thread thread_;
  std::map<uint32_t, Watched> watched_;  // the thread's
  std::mutex mutex_;
  std::condition_variable woken_;
  std::map<uint32_t, std::string> uuids_;
  bool stopping_ = false;
};

}  // namespace warpglass::collect
