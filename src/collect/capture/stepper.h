#pragma once

#include <mutex>

#include "base/descriptor.h"
#include "collect/capture/launch_picker.h"
#include "collect/core/driver_call.h"
#include "format/settings.h"

namespace warpglass::collect {

// For `capture --step`. It shows each selected launch, and asks the user what to do with it. It
// reads the terminal, or stdin where there is none. Threads and processes take turns.
class Stepper : public LaunchPicker {
 public:
  explicit Stepper(format::CaptureRequest request);

  void pause_before(const DriverCall& call);
  bool wants(const Offer& offer) override;
  void note_saved(const Attempt& attempt, const std::filesystem::path& file,
                  uint64_t cost_ns) override;

 private:
  enum class Order : uint8_t { kNext, kLaunch, kContinue, kCapture, kExplain };

  Order ask(const std::string& what, bool is_launch);
  [[nodiscard]] std::optional<std::string> read_line() const;

  format::CaptureRequest request_;
  Descriptor terminal_;
  std::mutex mutex_;
  Order last_order_ = Order::kNext;
  std::map<uint64_t, Order> orders_;  // by the launch's number
};

}  // namespace warpglass::collect
