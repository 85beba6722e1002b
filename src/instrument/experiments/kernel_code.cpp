#include "instrument/experiments/kernel_code.h"

#include "base/error.h"

namespace warpglass::instrument::limiter {

using binary::kInstructionBytes;
using binary::Transfer;

KernelCode link_code(ByteView section, const binary::SectionFlow& flow) {
  const size_t count = flow.operations.size();
  if (count == 0 || count * kInstructionBytes != section.size()) {
    fail("nvdisasm did not list all of its instructions");
  }
  KernelCode code(count);
  std::vector<uint32_t> return_sites;
  for (uint32_t i = 0; i < count; ++i) {
    code[i].bits = load<binary::Instruction>(section, uint64_t{i} * kInstructionBytes);
    code[i].operation = flow.operations[i];
    code[i].role = role_of(flow.operations[i]);
    if (flow.operations[i].transfer == Transfer::kCall) return_sites.push_back(i + 1);
  }

  std::vector<uint32_t> waiting{0};
  code[0].reachable = true;
  while (!waiting.empty()) {
    const uint32_t index = waiting.back();
    waiting.pop_back();
    Node& node = code[index];
    const binary::Operation& operation = node.operation;
    if (node.role == Role::kUnsupported) continue;
    if (operation.transfer == Transfer::kReturn) node.next = return_sites;
    if (operation.transfer != Transfer::kNone) {
      for (const uint32_t target : operation.targets)
        node.next.push_back(target / kInstructionBytes);
    }
    const bool always_calls = operation.transfer == Transfer::kCall && !operation.guarded;
    if (operation.falls_through && !always_calls) node.next.push_back(index + 1);
    for (const uint32_t next : node.next) {
      if (next >= count) fail("its code leads out of its section");
      code[next].previous.push_back(index);
      if (!std::exchange(code[next].reachable, true)) waiting.push_back(next);
    }
  }
  return code;
}

}  // namespace warpglass::instrument::limiter
