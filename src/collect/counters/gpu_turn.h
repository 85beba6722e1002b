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
  // The same at once, or null if another process has claimed the turn.
  static std::unique_ptr<GpuTurn> share_if_unclaimed(const std::filesystem::path& lock_file);
  // Ends all turns of this process, from any thread.
  static void give_up_all();

  // Makes a shared turn this process's alone, once the others have found theirs over and ended it.
  // Fails if another has claimed it first, or keeps its share for longer than `patience`.
  // `while_waiting` must end the process's other shares that are over, which the others may await.
  [[nodiscard]] bool claim(std::chrono::milliseconds patience,
                           const std::function<void()>& while_waiting);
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
