#pragma once

#include <gmock/gmock.h>

#include <condition_variable>

#include "analysis/report.h"
#include "collect/timeline/side_recorder.h"
#include "format/timeline/records.h"
#include "support/scratch_folder.h"

namespace warpglass::test {

constexpr uint64_t kUs = 1000;
constexpr uint64_t kMs = 1000 * kUs;
constexpr uint64_t kRunStart = 5000 * kMs;  // on the recording's clock

// Keeps what a recorder writes.
class KeptOutput final : public collect::timeline::Output {
 public:
  void write(format::ChunkType type, ByteView payload, format::TimeBounds times) override;
  void write(const format::Loss& loss) override { losses.push_back(loss); }
  void wait_for_chunks(size_t count);

  std::vector<std::pair<format::ChunkType, Bytes>> chunks;
  std::vector<format::Loss> losses;

 private:
  std::mutex mutex_;
  std::condition_variable written_;
};

// One process's timeline on one GPU. Its times count from kRunStart.
struct MadeProcess {
  void add_kernel(const std::string& name, uint64_t start_ns, uint64_t end_ns, uint32_t stream = 7);
  void add_copy(uint64_t bytes, uint64_t start_ns, uint64_t end_ns);
  void add_range(const std::string& name, uint64_t start_ns, uint64_t end_ns);

  format::timeline::Definitions definitions{.gpus = {{0, "H100", "GPU-0", 90, 132}}};
  format::timeline::Batch batch;
  KeptOutput output;
};

// The report of some processes that share the GPU.
class MadeRun {
 public:
  explicit MadeRun(const std::vector<const MadeProcess*>& processes);

  const analysis::Report* operator->() const { return &*report_; }
  // Each row, as the cells of these columns with spaces between them; "-" is an unknown one.
  [[nodiscard]] std::vector<std::string> rows(std::string_view table,
                                              const std::vector<std::string_view>& columns) const;
  [[nodiscard]] std::string text() const;

 private:
  ScratchFolder folder_;
  std::optional<analysis::Report> report_;
};

}  // namespace warpglass::test
