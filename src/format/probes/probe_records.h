#pragma once

#include "base/bytes.h"
#include "base/probe_figures.h"

// The chunks of `record --probe`. See docs/contributing/format.md.
namespace warpglass::format {

// Of one source file of probes, in one kernel and the functions that it may call.
struct ProbedFile {
  std::string name;
  std::vector<Figure> figures;
  FileSites sites;

  bool operator==(const ProbedFile&) const = default;
};

// ChunkType::kProbedModule. Written before the kernel's first results or records.
struct ProbedKernel {
  uint32_t id = 0;  // in its process, as is the cubin's
  std::string symbol;
  uint32_t cubin_id = 0;
  Bytes cubin;  // as it was before rewriting; empty if an earlier kernel has brought it
  std::map<uint32_t, std::string> opcodes;  // by section: each instruction's, and then a blank
  std::vector<ProbedFile> files;

  bool operator==(const ProbedKernel&) const = default;
};

struct FigureValues {
  // Those that are not 0, by row * Figure::buckets() + bucket. Records have one value:
  // their number.
  std::vector<std::pair<uint64_t, uint64_t>> values;
  // Records that did not fit; or launches that had more warps or blocks than rows.
  uint64_t lost = 0;

  bool operator==(const FigureValues&) const = default;
};

// What a kernel's launches have added since its last such chunk.
struct ProbeResults {
  uint32_t kernel = 0;
  uint64_t probed_launches = 0;
  uint64_t detached_launches = 0;
  std::vector<FigureValues> figures;  // of all files, in order

  bool operator==(const ProbeResults&) const = default;
};

struct ProbeRecords {
  uint32_t kernel = 0;
  uint32_t figure = 0;          // as in ProbeResults
  uint64_t launch = 0;          // from 1, over the process's launches that match --kernel
  std::vector<uint64_t> words;  // Figure::size + 1 for each record

  bool operator==(const ProbeRecords&) const = default;
};

Bytes encode(const ProbedKernel& kernel);
Bytes encode(const ProbeResults& results);
Bytes encode(const ProbeRecords& records);

// These throw Error for a damaged payload.
ProbedKernel decode_probed_kernel(ByteView payload);
ProbeResults decode_probe_results(ByteView payload);
ProbeRecords decode_probe_records(ByteView payload);

}  // namespace warpglass::format
