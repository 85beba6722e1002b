#include "collect/counters/earlier_passes.h"

#include <fmt/ranges.h>

#include <fstream>

#include "base/compression.h"
#include "base/error.h"
#include "base/files.h"
#include "format/folder/job.h"

namespace warpglass::collect {
namespace {

// The same in each run: by the command and the rank, and then by the order of starting.
std::string name_this_process(const format::Settings& settings) {
  std::string identity;
  std::getline(std::ifstream("/proc/self/cmdline"), identity, '\xff');
  identity += std::to_string(format::Job::from_environment().rank);
  for (int twin = 0;; ++twin) {
    std::string name = fmt::format("{:x}-{}", std::hash<std::string>()(identity), twin);
    const auto claim = settings.replay_folder / fmt::format("{}.run{}", name, settings.replay_pass);
    if (std::filesystem::create_directory(claim)) return name;
  }
}

uint64_t hash_of(const std::vector<KernelRun>& runs) {
  std::string text;
  for (const KernelRun& run : runs) text += fmt::format("{}{}{}", run.symbol, run.grid, run.block);
  return std::hash<std::string>()(text);
}

}  // namespace

EarlierPasses::EarlierPasses(const format::Settings& settings, uint32_t context)
    : settings_(settings) {
  static const auto* const process = new std::string(name_this_process(settings));
  process_ = *process;
  owner_ = fmt::format("{}-{}", *process, context);
}

std::filesystem::path EarlierPasses::file_of(uint32_t pass) const {
  return settings_.replay_folder / fmt::format("{}-{}.pass{}", owner_, batch_, pass);
}

Bytes EarlierPasses::next_batch() {
  ++batch_;
  earlier_launches_.reset();
  const auto file = file_of(settings_.replay_pass - 1);
  if (settings_.replay_pass == 0 || !std::filesystem::exists(file)) return {};
  const Bytes saved = read_file(file);
  std::filesystem::remove(file);
  ByteReader reader(saved);
  earlier_launches_ = reader.varint();
  const uint64_t size = reader.varint();
  return zstd_decompress(reader.blob(), size);
}

bool EarlierPasses::agree_with(const std::vector<KernelRun>& runs) const {
  return settings_.replay_pass == 0 || earlier_launches_ == hash_of(runs);
}

bool EarlierPasses::has_twin() const {
  const std::string command = process_.substr(0, process_.find('-'));
  return std::filesystem::exists(settings_.replay_folder /
                                 fmt::format("{}-1.run{}", command, settings_.replay_pass));
}

void EarlierPasses::keep(ByteView image, const std::vector<KernelRun>& runs) const {
  Bytes saved;
  append_varint(saved, hash_of(runs));
  append_varint(saved, image.size());
  append_blob(saved, zstd_compress(image));
  write_file(file_of(settings_.replay_pass), saved);
}

void EarlierPasses::ask_for_next_run() const {
  const std::ofstream mark(settings_.profile / format::kRunAgainFile);
}

}  // namespace warpglass::collect
