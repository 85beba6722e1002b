#pragma once

#include <mutex>
#include <optional>

#include "collect/capture/launch_picker.h"

namespace warpglass::collect {

// Keeps one typical launch of each kernel that leads, while the program runs. Nobody knows yet
// which will lead in the end, or whether a kernel will run again. So it tries the first launch of
// each size, which is cheap, and saves it only if the kernel leads so far. It tries again whenever
// the times show that a launch of another size or length would stand for more of the kernel's time.
class LeadingLaunches : public LaunchPicker {
 public:
  using Clock = std::function<uint64_t()>;

  // The program is held up for this long, and for this part of its time so far.
  static constexpr uint64_t kTryingNs = 500'000'000;
  static constexpr double kTryingPart = 0.02;
  static constexpr uint64_t kSavingNs = 1'000'000'000;
  static constexpr double kSavingPart = 0.05;

  explicit LeadingLaunches(Clock now_ns, uint64_t head_start_ns = 0);

  bool wants(const Offer& offer) override;
  std::string name_for(const Attempt& attempt) override;
  void note_saved(const Attempt& attempt, const std::filesystem::path& file,
                  uint64_t cost_ns) override;
  void note_kernel(std::string_view symbol, const format::timeline::Kernel& run) override;

 private:
  // The launches of one kernel with the same block, and about as many blocks.
  struct Shape {
    uint64_t launches = 0;
    uint64_t timed = 0;
    double timed_ns = 0;
    double tried_ns = 0;                 // of the latest try, until the timeline has a time
    std::map<int, double> ns_by_length;  // see length_class()
    double expected_ns = 0;              // of all, also of those that have yet to end
    uint64_t next_look = 1;
    uint32_t tries_in_row = 0;

    // The time in launches of about this length.
    [[nodiscard]] double weight_of(double length_ns) const;
    [[nodiscard]] double typical_ns() const;
  };
  struct Choice {
    const Shape* shape = nullptr;
    const void* function = nullptr;
    double length_ns = 0;
    bool has_output = true;
  };
  struct Kernel {
    size_t index = 0;
    std::map<std::array<uint32_t, 5>, Shape> shapes;
    double expected_ns = 0;
    std::optional<Choice> held;
    std::filesystem::path file;

    Shape& shape_of(const std::array<uint32_t, 3>& grid, const std::array<uint32_t, 3>& block,
                    uint32_t shared_bytes);
    [[nodiscard]] bool would_take(const Choice& choice) const;
  };

  void update(Kernel& kernel, Shape& shape);
  [[nodiscard]] size_t rank_of(const Kernel& kernel) const;
  [[nodiscard]] bool leads(const Kernel& kernel) const;
  [[nodiscard]] double allowance(uint64_t fixed_ns, double part) const;
  [[nodiscard]] bool may_save() const;
  std::pair<Kernel&, Choice> choice_of(const Attempt& attempt);

  Clock now_ns_;
  uint64_t start_ns_;
  std::mutex mutex_;
  std::map<std::string, Kernel, std::less<>> kernels_;
  double all_ns_ = 0;
  double trying_ns_ = 0;
  double saving_ns_ = 0;
  double all_ns_at_overdraft_ = 0;
};

}  // namespace warpglass::collect
