#include "profile/probes/probe_results.h"

#include <algorithm>

#include "base/error.h"
#include "base/names.h"
#include "format/chunk_file.h"
#include "format/source_archive.h"
#include "profile/probes/probed_code.h"
#include "profile/profile.h"

namespace warpglass::profile::probes {
namespace {

using format::ChunkType;

// Shows what `decode` makes of each whole chunk of that type, with its process.
template <typename Decoded, typename Visit>
void visit_probe_chunks(const Profile& profile, ChunkType type, Decoded (*decode)(ByteView),
                        Visit visit) {
  for (uint32_t process = 0; process < profile.processes.size(); ++process) {
    if (profile.processes[process].description.task != format::Task::kProbes) continue;
    format::ChunkReader reader(profile.processes[process].file);
    while (const auto header = reader.next()) {
      if (header->type != type) continue;
      Decoded decoded;
      try {
        decoded = decode(reader.payload());
      } catch (const Error&) {
        continue;
      }
      visit(process, decoded);
    }
  }
}

}  // namespace

Instruction KernelFigures::instruction(const ProbedSpan& span, uint32_t index) const {
  return code->at(span, index);
}

void ProbeResults::read(const format::ChunkHeader& header, format::ChunkReader& reader,
                        Profile& profile) {
  const size_t process = profile.processes.size() - 1;
  if (header.type == ChunkType::kProbedModule)
    add(format::decode_probed_kernel(reader.payload()), process);
  if (header.type == ChunkType::kProbeResults)
    add(format::decode_probe_results(reader.payload()), process);
  if (header.type == ChunkType::kProbeRecords) reader.payload();  // for its checksum
}

void ProbeResults::add(format::ProbedKernel kernel, size_t process) {
  std::shared_ptr<ProbedCode>& code = cubins_[{process, kernel.cubin_id}];
  if (!kernel.cubin.empty()) {
    std::shared_ptr<ProbedCode>& same = cubins_by_hash_[format::content_hash(kernel.cubin)];
    if (!same) same = std::make_shared<ProbedCode>(kernel.cubin);
    code = same;
  }
  if (!code) fail("a probed kernel's code is missing");
  code->add_opcodes(kernel.opcodes);
  KernelFigures added{
      .name = demangle(kernel.symbol), .files = std::move(kernel.files), .code = code};
  for (const format::ProbedFile& file : added.files) {
    if (!std::ranges::all_of(file.sites.spans, [&](auto& span) { return code->holds(span); })) {
      fail("a probe lies outside its kernel's code");
    }
    added.figures.resize(added.figures.size() + file.figures.size());
  }
  const auto known = std::ranges::find_if(kernels_, [&](const KernelFigures& each) {
    return each.code == added.code && each.name == added.name && each.files == added.files;
  });
  kernel_indices_[{process, kernel.id}] = known - kernels_.begin();
  if (known == kernels_.end()) kernels_.push_back(std::move(added));
}

void ProbeResults::add(const format::ProbeResults& results, size_t process) {
  const auto index = kernel_indices_.find({process, results.kernel});
  if (index == kernel_indices_.end() ||
      kernels_[index->second].figures.size() != results.figures.size()) {
    fail("some results are of an unknown probe");
  }
  KernelFigures& kernel = kernels_[index->second];
  size_t next = 0;
  for (const format::ProbedFile& file : kernel.files) {
    for (const Figure& figure : file.figures) {
      SummedFigure& sum = kernel.figures[next];
      const format::FigureValues& more = results.figures[next++];
      sum.lost += more.lost;
      for (const auto& [place, value] : more.values) {
        const bool is_of_sites = figure.is_by_site() && figure.kind != FigureKind::kRecords;
        if (is_of_sites && place / figure.buckets() >= file.sites.spans.size())
          fail("a result is of an unknown site");
        figure.merge(sum.values[place], value);
      }
    }
  }
  kernel.probed_launches += results.probed_launches;
  kernel.detached_launches += results.detached_launches;
}

void ProbeResults::narrow(const Profile& /*profile*/, LaunchSieve& sieve) {
  std::vector<KernelFigures> kept;
  std::map<size_t, size_t> new_indices;
  for (size_t index = 0; index < kernels_.size(); ++index) {
    if (!sieve.keeps(kernels_[index].name)) continue;
    new_indices[index] = kept.size();
    kept.push_back(std::move(kernels_[index]));
  }
  kernels_ = std::move(kept);
  std::erase_if(kernel_indices_, [&](const auto& id) { return !new_indices.contains(id.second); });
  for (auto& [id, index] : kernel_indices_) index = new_indices[index];
}

void ProbeResults::visit_records(const Profile& profile, const RecordVisitor& visit) const {
  visit_probe_chunks(profile, ChunkType::kProbeRecords, format::decode_probe_records,
                     [&](uint32_t process, const format::ProbeRecords& records) {
                       const auto index = kernel_indices_.find({process, records.kernel});
                       if (index != kernel_indices_.end())
                         visit(process, kernels_[index->second], records);
                     });
}

uint64_t count_probed_launches(const Profile& profile) {
  uint64_t launches = 0;
  visit_probe_chunks(
      profile, ChunkType::kProbeResults, format::decode_probe_results,
      [&](uint32_t, const format::ProbeResults& results) { launches += results.probed_launches; });
  return launches;
}

}  // namespace warpglass::profile::probes
