#include "collect/counters/sample_sums.h"

#include <algorithm>

namespace warpglass::collect {
namespace {

void add_to(format::InstructionSamples& sum, const format::InstructionSamples& more) {
  for (const auto& [reason, count] : more.stalls) sum.stalls[reason] += count;
  if (more.executed) sum.executed = sum.executed.value_or(0) + *more.executed;
  if (more.thread_executed) {
    sum.thread_executed = sum.thread_executed.value_or(0) + *more.thread_executed;
  }
}

uint64_t samples_of(const format::InstructionSamples& instruction) {
  uint64_t total = 0;
  for (const auto& [reason, count] : instruction.stalls) total += count;
  return total;
}

}  // namespace

// A kernel may be too short for any sample.
uint32_t SampleSums::cubin_of(const std::string& kernel) {
  const auto [known, is_new] = last_cubins_.try_emplace(kernel);
  if (is_new) known->second = cubins_.find(kernel);
  return known->second;
}

void SampleSums::add(const std::vector<KernelRun>& runs, const std::vector<SampledPlace>& places,
                     uint64_t dropped, bool count_launches) {
  // CUPTI does not tell the nodes of a graph apart, so one that is selected stands for all nodes
  // of its kernel.
  std::map<std::string, bool> selected;
  for (const KernelRun& run : runs) selected[run.symbol] |= run.number != 0;
  for (const SampledPlace& place : places) {
    const std::string& function = place.instruction.symbol;
    if (selected.contains(function)) last_cubins_[function] = place.cubin;
  }
  std::map<std::string, Sum*> sums;
  std::multimap<uint32_t, std::string> kernels_of_cubin;
  for (const auto& [kernel, is_selected] : selected) {
    const uint32_t cubin = cubin_of(kernel);
    kernels_of_cubin.emplace(cubin, kernel);
    if (!is_selected) continue;
    cubins_.use(kernel, cubin);
    sums[kernel] = &sums_[{kernel, cubin}];
  }
  if (sums.empty()) return;
  for (const KernelRun& run : runs) {
    if (!count_launches || !sums.contains(run.symbol)) continue;
    Sum& sum = *sums[run.symbol];
    ++sum.launches;
    sum.sm_mhz += clocks_.sm_mhz;
    sum.memory_mhz += clocks_.memory_mhz;
  }
  sums.begin()->second->dropped += dropped;

  for (const auto& [cubin, instruction] : places) {
    const auto [first, end] = kernels_of_cubin.equal_range(cubin);
    const bool is_own = selected.contains(instruction.symbol);
    // Two kernels of a graph may share a name, and a record of an earlier kernel may come late.
    const bool is_doubtful =
        is_own ? cubin != cubin_of(instruction.symbol)
               : std::distance(first, end) != 1 || last_cubins_.contains(instruction.symbol);
    if (is_doubtful) {
      const auto caller = first != end ? sums.find(first->second) : sums.end();
      (caller != sums.end() ? caller : sums.begin())->second->dropped += samples_of(instruction);
    } else if (const auto sum = sums.find(is_own ? instruction.symbol : first->second);
               sum != sums.end()) {
      add_to(sum->second->instructions[{instruction.symbol, instruction.offset}], instruction);
    }
  }
  write_if_due();
}

void SampleSums::write_if_due() {
  if (std::chrono::steady_clock::now() - written_ > std::chrono::seconds(1)) write();
}

void SampleSums::write() {
  for (auto& [key, sum] : sums_) {
    format::Samples samples{key.first, key.second, sum.launches, sum.dropped};
    if (sum.launches != 0) {
      samples.sm_clock_mhz = sum.sm_mhz / sum.launches;
      samples.memory_clock_mhz = sum.memory_mhz / sum.launches;
    }
    for (auto& [place, instruction] : sum.instructions) {
      std::tie(instruction.symbol, instruction.offset) = place;
      samples.instructions.push_back(std::move(instruction));
    }
    recording_.write(samples);
  }
  sums_.clear();
  written_ = std::chrono::steady_clock::now();
}

}  // namespace warpglass::collect
