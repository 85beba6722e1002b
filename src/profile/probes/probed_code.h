#pragma once

#include "profile/probes/probe_results.h"

namespace warpglass::profile::probes {

// Says what stands at an offset of a probed cubin.
class ProbedCode {
 public:
  // Throws Error if it is no cubin.
  explicit ProbedCode(ByteView cubin);

  // As in format::ProbedKernel.
  void add_opcodes(const std::map<uint32_t, std::string>& opcodes);
  [[nodiscard]] bool holds(const ProbedSpan& span) const;
  // The span must be one that it holds.
  [[nodiscard]] Instruction at(const ProbedSpan& span, uint32_t index) const;

 private:
  binary::LineTable lines_;
  std::map<std::pair<uint32_t, uint32_t>, std::string> functions_;  // by section and offset
  std::map<uint32_t, std::vector<std::string>> opcodes_;
};

}  // namespace warpglass::profile::probes
