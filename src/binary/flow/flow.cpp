#include "binary/flow/flow.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <thread>

#include "base/cores.h"
#include "base/error.h"
#include "binary/elf/functions.h"
#include "binary/flow/listing_cache.h"
#include "binary/flow/section_flow.h"
#include "binary/sass/instruction.h"
#include "binary/sass/nvdisasm.h"

namespace warpglass::binary {
namespace {

// nvdisasm takes as long to start as to print some 10,000 instructions.
constexpr size_t kSmallestBatchBytes = 5000 * kInstructionBytes;
constexpr size_t kLargestBatchBytes = 200'000 * kInstructionBytes;
constexpr unsigned kMostDisassemblers = 8;

using FunctionsBySection = std::map<uint32_t, std::vector<FunctionRange>>;

// Has several nvdisasm processes list a cubin's sections, a batch at a time.
class Lister {
 public:
  Lister(ByteView bytes, const Cubin& cubin, const FunctionsBySection& functions,
         Listings& listings)
      : bytes_(bytes),
        cubin_(cubin),
        functions_(functions),
        names_(disassembly_names(cubin.elf())),
        listings_(listings) {
    const auto found = find_nvdisasm();
    if (!found) fail("nvdisasm was not found; put the CUDA toolkit's on PATH");
    nvdisasm_ = *found;
  }

  void list_all(const std::vector<uint32_t>& sections) {
    const unsigned workers = std::clamp(usable_cores(), 1U, kMostDisassemblers);
    const std::vector<std::vector<uint32_t>> batches = split(sections, workers);
    std::atomic<size_t> next = 0;
    const auto work = [&] {
      for (size_t index = next++; index < batches.size(); index = next++) list(batches[index]);
    };
    std::vector<std::future<void>> helpers;
    while (helpers.size() + 1 < std::min<size_t>(workers, batches.size())) {
      helpers.push_back(std::async(std::launch::async, work));
    }
    work();
    for (std::future<void>& helper : helpers) helper.get();
  }

 private:
  [[nodiscard]] size_t size_of(uint32_t section) const {
    return cubin_.elf().section(section).data.size();
  }

  [[nodiscard]] std::vector<std::vector<uint32_t>> split(const std::vector<uint32_t>& sections,
                                                         unsigned workers) const {
    size_t total = 0;
    for (const uint32_t section : sections) total += size_of(section);
    const size_t most = std::clamp(total / workers, kSmallestBatchBytes, kLargestBatchBytes);
    std::vector<std::vector<uint32_t>> batches;
    size_t filled = most;
    for (const uint32_t section : sections) {
      if (filled >= most) {
        batches.emplace_back();
        filled = 0;
      }
      batches.back().push_back(section);
      filled += size_of(section);
    }
    return batches;
  }

  void list(const std::vector<uint32_t>& sections) {
    std::vector<uint32_t> symbols;
    symbols.reserve(sections.size());
    for (const uint32_t section : sections) symbols.push_back(functions_.at(section)[0].symbol);
    Disassembly found = disassemble(nvdisasm_, bytes_, symbols, false);
    const std::lock_guard lock(mutex_);
    for (const uint32_t section : sections) {
      std::vector<Disassembled>& listing = found[names_[section]];
      if (listing.size() * kInstructionBytes != size_of(section)) continue;
      for (const Disassembled& each : listing) {
        const std::string text = each.sass.substr(0, each.sass.find("(*\""));  // a remark
        listings_[section].push_back(text.substr(0, text.find_last_not_of(' ') + 1));
      }
    }
  }

  ByteView bytes_;
  const Cubin& cubin_;
  const FunctionsBySection& functions_;
  std::vector<std::string> names_;
  std::filesystem::path nvdisasm_;
  std::mutex mutex_;
  Listings& listings_;
};

}  // namespace

ModuleFlow read_flow(ByteView bytes, const std::vector<uint32_t>& sections) {
  const Cubin cubin(bytes);
  const FunctionIndex index(cubin);
  FunctionsBySection functions;
  for (const FunctionRange& range : index.all()) functions[range.section].push_back(range);

  const ListingCache cache(bytes);
  Listings listings = cache.load();
  std::vector<uint32_t> missing = sections;
  std::ranges::sort(missing);
  missing.erase(std::unique(missing.begin(), missing.end()), missing.end());
  std::erase_if(missing, [&](uint32_t section) {
    return listings.contains(section) || !functions.contains(section);
  });
  if (!missing.empty()) {
    const size_t known = listings.size();
    Lister(bytes, cubin, functions, listings).list_all(missing);
    if (listings.size() > known) cache.store(listings);
  }

  ModuleFlow flow;
  for (const uint32_t section : sections) {
    if (!listings.contains(section)) continue;
    std::vector<uint32_t> entries;
    for (const FunctionRange& range : functions[section]) entries.push_back(range.begin);
    flow[section] = make_section_flow(cubin, section, listings[section], std::move(entries));
  }
  if (flow.empty() && !sections.empty()) {
    fail("nvdisasm cannot read the code; put one on PATH that is as new as the compiler");
  }
  return flow;
}

}  // namespace warpglass::binary
