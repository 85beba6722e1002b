#include "profile/source/listings.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "base/cores.h"
#include "base/error.h"
#include "binary/sass/instruction_kind.h"
#include "binary/sass/nvdisasm.h"
#include "profile/source/triton_calls.h"

namespace warpglass::profile {
namespace {

// A run of nvdisasm takes over half a second to start, so each gets about this many instructions.
constexpr size_t kInstructionsInJob = 8192;
constexpr unsigned kMostJobsAtOnce = 16;

struct ListingJob {
  const Bytes* cubin;
  uint64_t hash;
  bool with_live_registers;
  size_t instructions = 0;
  std::vector<uint32_t> symbols;
  std::map<uint32_t, std::string> sections;  // their names
  binary::Disassembly result;
  std::string problem;
};

// nvdisasm's time for live registers grows much faster than the code: 16,000 instructions with no
// branch among them take it half a minute.
bool has_quick_liveness(const std::vector<binary::Instruction>& code) {
  constexpr size_t kLongestFunction = 16384;
  constexpr size_t kLongestStraightRun = 4096;
  size_t run = 0;
  for (const binary::Instruction instruction : code) {
    run = kind_of(instruction) == binary::InstructionKind::kBranch ? 0 : run + 1;
    if (run > kLongestStraightRun) return false;
  }
  return code.size() <= kLongestFunction;
}

void plan_jobs(const Bytes& bytes, const std::vector<const SampledKernel*>& kernels,
               const format::SourceArchive& known, std::vector<ListingJob>& jobs) {
  const uint64_t hash = format::content_hash(bytes);
  const binary::Cubin cubin(bytes);
  const binary::FunctionIndex functions(cubin);
  std::map<uint32_t, uint32_t> wanted;  // for each section, its first symbol
  for (const SampledKernel* kernel : kernels) {
    for (const SampledInstruction& instruction : kernel->instructions) {
      const binary::FunctionRange* const function = place_of(instruction, functions).first;
      if (function == nullptr || known.listings.contains({hash, function->section})) continue;
      const binary::FunctionRange* const first = functions.holding(function->section, 0);
      wanted.try_emplace(function->section, (first != nullptr ? first : function)->symbol);
    }
  }
  const std::vector<std::string> names = binary::disassembly_names(cubin.elf());
  std::map<bool, size_t> open_jobs;
  for (const auto& [number, symbol] : wanted) {
    const auto code = cubin.elf().section(number).entries<binary::Instruction>();
    const bool live = has_quick_liveness(code);
    if (open_jobs.try_emplace(live, jobs.size()).second) jobs.push_back({&bytes, hash, live});
    ListingJob& job = jobs[open_jobs[live]];
    job.symbols.push_back(symbol);
    job.sections[number] = names[number];
    job.instructions += code.size();
    if (job.instructions >= kInstructionsInJob) open_jobs.erase(live);
  }
}

void run_jobs(const std::filesystem::path& nvdisasm, std::vector<ListingJob>& jobs) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = 0; (index = next++) < jobs.size();) {
      ListingJob& job = jobs[index];
      try {
        job.result =
            binary::disassemble(nvdisasm, *job.cubin, job.symbols, job.with_live_registers);
      } catch (const std::exception& error) {
        job.problem = error.what();
      }
    }
  };
  const unsigned cores = std::clamp(usable_cores(), 1U, kMostJobsAtOnce);
  std::vector<std::jthread> helpers(std::min<size_t>(cores, jobs.size()) - 1);
  for (std::jthread& helper : helpers) helper = std::jthread(work);
  work();
}

}  // namespace

std::pair<const binary::FunctionRange*, uint32_t> place_of(const SampledInstruction& instruction,
                                                           const binary::FunctionIndex& functions) {
  const binary::FunctionRange* const named = functions.named(instruction.symbol);
  if (named == nullptr || instruction.offset % binary::kInstructionBytes != 0) return {};
  const uint64_t offset = uint64_t{named->begin} + instruction.offset;
  return {functions.holding(named->section, offset), offset};
}

std::string add_listings(const std::vector<SampledKernel>& kernels,
                         const format::SourceArchive& known, format::SourceArchive& added) {
  std::map<const Bytes*, std::vector<const SampledKernel*>> by_cubin;
  for (const SampledKernel& kernel : kernels) {
    if (kernel.cubin) by_cubin[kernel.cubin.get()].push_back(&kernel);
  }
  std::string problem;
  std::vector<ListingJob> jobs;
  for (const auto& [cubin, its_kernels] : by_cubin) {
    try {
      plan_jobs(*cubin, its_kernels, known, jobs);
    } catch (const Error& error) {
      problem = error.what();
    }
  }
  if (jobs.empty()) return problem;
  const auto nvdisasm = binary::find_nvdisasm();
  if (!nvdisasm) return "the CUDA toolkit's nvdisasm is neither on PATH nor under $CUDA_HOME";
  run_jobs(*nvdisasm, jobs);
  for (ListingJob& job : jobs) {
    if (!job.problem.empty()) {
      problem = job.problem;
      continue;
    }
    for (const auto& [section, name] : job.sections) {
      if (job.result[name].empty()) continue;
      format::Listing& listing = added.listings[{job.hash, section}];
      for (auto& [sass, live] : job.result[name])
        listing.push_back({std::move(sass), live ? *live + 1 : 0});
      // Triton mangles no names.
      if (constexpr std::string_view kCode = ".text.";
          name.starts_with(kCode) && !name.starts_with(".text._Z"))
        add_triton_calls(name.substr(kCode.size()), {job.hash, section}, listing);
    }
  }
  return problem;
}

}  // namespace warpglass::profile
