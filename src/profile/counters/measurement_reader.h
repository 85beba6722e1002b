#pragma once

#include <filesystem>
#include <functional>

#include "format/chunk_file.h"
#include "format/measurement_records.h"
#include "profile/counters/measurements.h"

namespace warpglass::profile {

// Gathers the counters and samples of all files of one profile. A kernel's samples are summed over
// chunks, contexts and processes, as long as its code is the same.
class MeasurementReader {
 public:
  explicit MeasurementReader(Measurements& measurements) : measurements_(measurements) {}

  // Reads the chunk that `reader` stands at, if it is of a type that holds measurements. `contexts`
  // are those of its process. Throws Error if it is damaged.
  void read(format::ChunkType type, format::ChunkReader& reader, uint32_t process,
            const std::map<uint32_t, format::Context>& contexts);

 private:
  void add(format::Counters counters, uint32_t process, const format::Context& context);
  void add(const format::Samples& samples);
  const std::string& name_of(const std::string& symbol);

  struct KernelIndex {
    size_t kernel = 0;
    uint64_t clocked_launches = 0;
    std::map<std::pair<std::string, uint32_t>, size_t> instructions;
  };

  Measurements& measurements_;
  std::shared_ptr<const std::vector<std::string>> last_names_;
  std::map<std::string, std::string> demangled_;
  std::map<uint64_t, std::shared_ptr<const Bytes>> cubins_;
  std::map<std::pair<std::string, uint64_t>, KernelIndex> kernels_;  // by symbol and cubin
};

// Shows each cubin that a profile carries, for calls or for samples; the same one may come from
// several processes. It passes over damage. Throws Error if the path is no folder.
void visit_cubins(const std::filesystem::path& profile, const std::function<void(ByteView)>& visit);

}  // namespace warpglass::profile
