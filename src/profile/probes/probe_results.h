#pragma once

#include <functional>
#include <memory>

#include "binary/lines/line_table.h"
#include "format/probes/probe_records.h"
#include "profile/part.h"

// What `record --probe` found.
namespace warpglass::profile::probes {

struct Instruction {
  std::string_view function;
  uint32_t offset = 0;  // in that function
  std::string_view opcode;
  binary::SourceLine source;  // the innermost that is not in a system header
};

class ProbedCode;

struct SummedFigure {
  std::map<uint64_t, uint64_t> values;  // as in format::FigureValues
  uint64_t lost = 0;
};

// One kernel of one cubin, summed over its launches and the processes.
struct KernelFigures {
  std::string name;  // demangled
  std::vector<format::ProbedFile> files;
  std::vector<SummedFigure> figures;  // of all files, in order
  uint64_t probed_launches = 0;
  uint64_t detached_launches = 0;
  std::shared_ptr<const ProbedCode> code;

  [[nodiscard]] Instruction instruction(const ProbedSpan& span, uint32_t index = 0) const;
};

class ProbeResults : public Part {
 public:
  void read(const format::ChunkHeader& header, format::ChunkReader& reader,
            Profile& profile) override;
  void narrow(const Profile& profile, LaunchSieve& sieve) override;

  [[nodiscard]] const std::vector<KernelFigures>& kernels() const { return kernels_; }

  using RecordVisitor =
      std::function<void(uint32_t process, const KernelFigures&, const format::ProbeRecords&)>;
  // Records are read again from the files, since they may not fit in memory. It passes over damage,
  // which opening the profile has noted.
  void visit_records(const Profile& profile, const RecordVisitor& visit) const;

 private:
  using Id = std::pair<size_t, uint32_t>;  // the process, and its own number

  void add(format::ProbedKernel kernel, size_t process);
  void add(const format::ProbeResults& results, size_t process);

  std::vector<KernelFigures> kernels_;
  std::map<Id, size_t> kernel_indices_;
  std::map<Id, std::shared_ptr<ProbedCode>> cubins_;
  std::map<uint64_t, std::shared_ptr<ProbedCode>> cubins_by_hash_;
};

// It reads the files, so it also serves for a profile that was opened without its parts.
uint64_t count_probed_launches(const Profile& profile);

}  // namespace warpglass::profile::probes
