#pragma once

#include <span>

#include "profile/profile.h"

namespace warpglass::analysis::job {

// The summary of some processes of the outline, kept beside the first one's file. It is found again
// only by the same build, and only while their records are the same, so it can always be deleted.
class SummaryFile {
 public:
  // That of fewer bytes of records is made again more quickly than it is worth keeping.
  static constexpr uint64_t kLeastRecordedBytes = 512 << 10;

  SummaryFile(const profile::Profile& profile, std::span<const uint32_t> processes);

  [[nodiscard]] bool is_worth_keeping() const { return is_worth_keeping_; }
  [[nodiscard]] std::optional<Bytes> read() const;
  // It leaves a protected profile and another user's alone, and a failure only costs time.
  void write(ByteView summary) const;

 private:
  std::filesystem::path recording_;
  std::filesystem::path path_;
  Bytes key_;
  bool is_worth_keeping_;
};

}  // namespace warpglass::analysis::job
