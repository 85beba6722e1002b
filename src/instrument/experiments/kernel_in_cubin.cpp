#include "instrument/experiments/kernel_in_cubin.h"

#include <algorithm>

#include "base/error.h"
#include "binary/elf/functions.h"
#include "instrument/experiments/removal.h"

namespace warpglass::instrument::limiter {
namespace {

using binary::kInstructionBytes;

bool is_rare_path(std::string_view function) {
  return function.find("__cuda_sm") != std::string_view::npos &&
         (function.find("path") != std::string_view::npos || function.ends_with("_full"));
}

// Makes the branch before each call of such a function always jump over it.
void skip_rare_paths(const binary::Cubin& cubin, uint32_t section, Bytes& bytes,
                     binary::SectionFlow& flow) {
  constexpr uint32_t kLongestSetUp = 12;
  const binary::FunctionIndex functions(cubin);
  for (uint32_t call = 0; call < flow.operations.size(); ++call) {
    const binary::Operation& operation = flow.operations[call];
    if (operation.transfer != binary::Transfer::kCall || operation.targets.empty()) continue;
    const binary::FunctionRange* const callee = functions.holding(section, operation.targets[0]);
    if (callee == nullptr || !is_rare_path(cubin.symbols()[callee->symbol].name)) continue;
    uint32_t at = call;
    while (at > 0 && call - at < kLongestSetUp) {
      --at;
      if (flow.operations[at].transfer != binary::Transfer::kNone) break;
    }
    binary::Operation& branch = flow.operations[at];
    if (!branch.sass.starts_with('@') || branch.opcode() != "BRA" ||
        branch.targets.at(0) <= call * kInstructionBytes)
      continue;
    branch = {.sass = fmt::format("BRA {:#x}", branch.targets[0]),
              .targets = branch.targets,
              .transfer = binary::Transfer::kBranch,
              .falls_through = false};
    constexpr unsigned kAlways = 7;
    const uint64_t offset = uint64_t{at} * kInstructionBytes;
    store(bytes, offset,
          load<binary::Instruction>(bytes, offset)
              .set(binary::field::kGuard, kAlways)
              .set(binary::field::kSecondGuard, kAlways));
  }
}

}  // namespace

KernelInCubin::KernelInCubin(ByteView bytes, const std::string& symbol, RarePaths rare_paths)
    : cubin_(bytes) {
  binary::architecture(cubin_.sm());  // throws for one whose encodings are not known
  const binary::FunctionIndex functions(cubin_);
  const binary::FunctionRange* const kernel = functions.named(symbol);
  if (kernel == nullptr || kernel->begin != 0) fail("its code is not in its module");
  section_ = kernel->section;
  Bytes text = cubin_.elf().section(section_).data;
  if (text.size() > uint64_t{kMostInstructions} * kInstructionBytes)
    fail("it has more than {} instructions", kMostInstructions);
  binary::ModuleFlow flows = binary::read_flow(bytes, {section_});
  if (!flows.contains(section_)) fail("nvdisasm cannot follow its control flow");
  if (rare_paths == RarePaths::kSkip) skip_rare_paths(cubin_, section_, text, flows.at(section_));
  code_ = link_code(text, flows.at(section_));
  for (const binary::Relocation& relocation : cubin_.relocations(section_))
    code_.at(relocation.offset / kInstructionBytes).relocated = true;
  cubin_.remove_portable_code();
}

Bytes KernelInCubin::version(const KernelCode& code, const Selection& kept) {
  const auto instructions = remove_instructions(code, kept, cubin_.sm());
  const ByteView bytes = binary::bytes_of(instructions);
  cubin_.elf().section(section_).data.assign(bytes.begin(), bytes.end());
  return cubin_.elf().serialize();
}

}  // namespace warpglass::instrument::limiter
