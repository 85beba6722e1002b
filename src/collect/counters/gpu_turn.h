#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

namespace warpglass::collect {

// A GPU's counters serve one process at a time, so recorded processes take turns, by
// locks on a file. The system frees the turn of one that dies.
class GpuTurn {
 public:
  // Waits for the turn, and says for whom if that takes long. Where the file cannot be locked, it
  // goes ahead. `before_waiting` must give up the process's other turns, for which the holder may
  // wait.
  GpuTurn(const std::filesystem::path& lock_file, const std::function<void()>& before_waiting);
  GpuTurn(const GpuTurn&) = delete;
  GpuTurn& operator=(const GpuTurn&) = delete;
  ~GpuTurn();

  // Waits likewise, for a turn that any number of processes can have together.
  static std::unique_ptr<GpuTurn> share(const std::filesystem::path& lock_file);
  // Null if its holder keeps it, or has not ended it within `patience`, or a third has asked first.
  static std::unique_ptr<GpuTurn> ask_for(const std::filesystem::path& lock_file,
                                          std::chrono::milliseconds patience);
  // Ends all turns of this process, from any thread.
  static void give_up_all();

  // Refuses all who ask, for as long as this object lives, even after give_up_all().
  void keep() const;
  void note_use();
  // Whether another process waits, and this one is idle or has had its share.
  [[nodiscard]] bool is_over() const;

 private:
  explicit GpuTurn(const std::filesystem::path& lock_file);

  int descriptor_;
  std::optional<std::chrono::steady_clock::time_point> first_use_;
  std::chrono::steady_clock::time_point last_use_;
};

}  // namespace warpglass::collect
