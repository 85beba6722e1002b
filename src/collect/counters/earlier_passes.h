#pragma once

#include <optional>

#include "collect/core/kernel_run.h"
#include "format/settings.h"

namespace warpglass::collect {

// Carries one context's counter images from one run of the program to the next, under application
// replay. An image holds one batch of launches, and goes on only if each run launched the same.
class EarlierPasses {
 public:
  EarlierPasses(const format::Settings& settings, uint32_t context);

  // Goes to the next batch, and gives its image so far; nothing in the first run.
  Bytes next_batch();
  // Whether all earlier runs made these launches in this batch.
  [[nodiscard]] bool agree_with(const std::vector<KernelRun>& runs) const;
  // Processes with one command and no rank may start in another order in each run.
  [[nodiscard]] bool has_twin() const;
  void keep(ByteView image, const std::vector<KernelRun>& runs) const;
  void ask_for_next_run() const;

 private:
  [[nodiscard]] std::filesystem::path file_of(uint32_t pass) const;

  const format::Settings& settings_;
  std::string process_;
  std::string owner_;
  uint32_t batch_ = 0;
  std::optional<uint64_t> earlier_launches_;
};

}  // namespace warpglass::collect
