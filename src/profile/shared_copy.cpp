#include "profile/shared_copy.h"

#include <fmt/ranges.h>

#include <set>

#include "base/error.h"
#include "base/files.h"
#include "binary/elf/blanked_cubin.h"
#include "format/chunk_file.h"
#include "format/folder/profile_files.h"
#include "format/measurement_records.h"
#include "format/probes/probe_records.h"
#include "profile/profile.h"
#include "profile/source/listings.h"
#include "profile/source/sources.h"

namespace warpglass::profile {
namespace {

namespace fs = std::filesystem;
using format::ChunkType;

// A new type of chunk goes here, or into CopyForSharing, once docs/guides/sharing.md says what it
// holds.
bool is_shared_as_it_is(ChunkType type) {
  using enum ChunkType;
  const std::array types{kContext,
                         kLaunches,
                         kEvents,
                         kLoss,
                         kKernelSeen,
                         kFolded,
                         kEnd,
                         kCounters,
                         kSamples,
                         kSmCounts,
                         kTimelineWindow,
                         kTimelineDefinitions,
                         kTimelineBatch,
                         kPython,
                         kSensors,
                         kLiveSetUp,
                         kLiveSamples,
                         kHostRun,
                         kHostDefinitions,
                         kHostEvents,
                         kHostSymbols,
                         kHostLost,
                         kProbeResults,
                         kProbeRecords,
                         kLimiter,
                         kReplay,
                         kTrial,
                         kCodeFacts};
  return std::ranges::find(types, type) != types.end();
}

// A process that sets its own title may have its whole command in the first argument.
std::string program_name(const std::string& first_argument) {
  return fs::path(first_argument.substr(0, first_argument.find(' '))).filename();
}

class CopyForSharing {
 public:
  explicit CopyForSharing(const Profile& profile) {
    std::map<const Bytes*, std::vector<const SampledKernel*>> by_cubin;
    for (const SampledKernel& kernel : profile.measurements.sampled) {
      if (kernel.cubin) by_cubin[kernel.cubin.get()].push_back(&kernel);
    }
    for (const auto& [cubin, kernels] : by_cubin) note_sampled_code(*cubin, kernels);
  }

  // The copy is damaged where the file is, so that its report states the same losses.
  void copy_file(const fs::path& file, const fs::path& copy) {
    std::optional<format::ChunkReader> reader;
    try {
      reader.emplace(file);
    } catch (const Error&) {
      return write_file(copy, {});
    }
    format::ChunkWriter writer(copy);
    while (const auto header = reader->next()) {
      std::optional<Bytes> payload = Bytes();
      try {
        payload = shared_payload(header->type, *reader);
      } catch (const Error&) {
        // An empty payload is a damaged one too.
      }
      if (payload) writer.write(header->type, *payload, header->times);
    }
    if (!reader->problem().empty()) fs::resize_file(copy, fs::file_size(copy) + 1);
  }

  // A listing is found by the hash of its cubin, which blanking has changed.
  [[nodiscard]] Sources with_new_hashes(Sources sources) const {
    for (auto& [key, listing] : std::exchange(sources.listings, {})) {
      const auto cubin = cubins_.find(key.first);
      if (cubin != cubins_.end())
        sources.listings[{cubin->second.new_hash, key.second}] = std::move(listing);
    }
    return sources;
  }

  [[nodiscard]] const std::set<uint32_t>& unknown_types() const { return unknown_types_; }

 private:
  struct SharedCubin {
    uint64_t number;
    std::set<uint32_t> sampled_sections;
    uint64_t new_hash = 0;
  };

  SharedCubin& entry_of(ByteView cubin) {
    return cubins_.try_emplace(format::content_hash(cubin), SharedCubin{cubins_.size()})
        .first->second;
  }

  void note_sampled_code(const Bytes& bytes, const std::vector<const SampledKernel*>& kernels) {
    try {
      const binary::Cubin cubin(bytes);
      const binary::FunctionIndex functions(cubin);
      std::set<uint32_t>& sections = entry_of(bytes).sampled_sections;
      for (const SampledKernel* kernel : kernels) {
        for (const SampledInstruction& instruction : kernel->instructions) {
          if (const auto* function = place_of(instruction, functions).first)
            sections.insert(function->section);
        }
      }
    } catch (const Error&) {
      // No reader gets any code from it either.
    }
  }

  template <typename Record>
  Bytes with_blanked_cubin(Record record) {
    if (record.cubin.empty()) return encode(record);
    SharedCubin& shared = entry_of(record.cubin);
    record.cubin = binary::only_names_and_lines(record.cubin, shared.sampled_sections);
    // Readers merge equal cubins, and two may have differed only in what is gone.
    append(record.cubin, shared.number);
    shared.new_hash = format::content_hash(record.cubin);
    return encode(record);
  }

  std::optional<Bytes> shared_payload(ChunkType type, format::ChunkReader& reader) {
    switch (type) {
      case ChunkType::kProcess: {
        format::Process process = format::decode_process(reader.payload());
        if (!process.command.empty()) process.command = {program_name(process.command[0])};
        return encode(process);
      }
      case ChunkType::kModule:
        return with_blanked_cubin(format::decode_module(reader.payload()));
      case ChunkType::kCubin:
        return with_blanked_cubin(format::decode_sampled_cubin(reader.payload()));
      case ChunkType::kProbedModule:
        return with_blanked_cubin(format::decode_probed_kernel(reader.payload()));
      default:
        if (is_shared_as_it_is(type)) return reader.payload();
        unknown_types_.insert(static_cast<uint32_t>(type));
        return std::nullopt;
    }
  }

  std::map<uint64_t, SharedCubin> cubins_;  // by the hash of the original
  std::set<uint32_t> unknown_types_;
};

}  // namespace

std::vector<std::string> write_shared_copy(const fs::path& profile, const fs::path& copy,
                                           bool keeps_source) {
  if (std::error_code ignored; fs::is_regular_file(profile, ignored)) {
    fail("{} is a file, and `share` copies the folder that `record` writes", profile.string());
  }
  CopyForSharing copier(open_profile(profile, SourceLines::kSkip));
  for (const fs::path& file : format::list_profile_files(profile)) {
    if (file.extension() != format::kSourceExtension &&
        file.extension() != format::kSummaryExtension)
      copier.copy_file(file, copy / file.filename());
  }
  Sources sources = load_sources(profile);
  if (!keeps_source) sources.files.clear();
  keep_python_excerpts(profile, sources);
  format::write_source_archive(copy, copier.with_new_hashes(std::move(sources)));
  if (copier.unknown_types().empty()) return {};
  return {fmt::format(
      "chunks of type {} are left out, since this release does not know what they hold.",
      fmt::join(copier.unknown_types(), ", "))};
}

}  // namespace warpglass::profile
