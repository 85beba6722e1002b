#include "collect/probes/probe_buffer.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace warpglass::collect {
namespace {

constexpr size_t kProbeWordBytes = sizeof(uint64_t);
constexpr size_t kFewestBufferWords = size_t{1} << 20;
constexpr size_t kRecordsInChunk = size_t{1} << 18;

}  // namespace

// Freeing waits for all kernels, so it should be rare.
void ProbeBuffer::reserve(size_t words) {
  if (words <= words_) return;
  words = std::max(words + words / 4, kFewestBufferWords);
  words_ = 0;
  if (memory_ != 0) cuda::driver().cuMemFree(std::exchange(memory_, 0));
  cuda::check(cuda::driver().cuMemAlloc(&memory_, words * kProbeWordBytes),
              "get GPU memory for the probes");
  words_ = words;
}

// The stack of a recursive kernel is not in its cubin, but the context's limit.
void ProbeBuffer::enlarge_stack() {
  size_t bytes = 0;
  cuda::check(cuda::driver().cuCtxGetLimit(&bytes, CU_LIMIT_STACK_SIZE),
              "ask for the stack's size");
  if (bytes == enlarged_stack_) return;
  cuda::check(
      cuda::driver().cuCtxSetLimit(CU_LIMIT_STACK_SIZE, bytes + instrument::kUserProbeStackBytes),
      "make room for the probes on the stack");
  cuda::driver().cuCtxGetLimit(&enlarged_stack_, CU_LIMIT_STACK_SIZE);
}

void ProbeBuffer::attach(std::vector<ProbedRun>& runs, CUstream stream) {
  size_t end = 0;
  for (ProbedRun& run : runs) {
    run.regions = lay_out_figures(run.results->files(), run.size, record_bytes_, end);
    end = run.regions.back().start + run.regions.back().words();
    if (run.needs_stack) enlarge_stack();
  }
  reserve(end);
  try {
    for (const ProbedRun& run : runs) {
      Bytes slot(instrument::kFirstTableOffset);
      slot[0] = 1;
      for (const FigureRegion& region : run.regions) {
        const CUdeviceptr start = memory_ + region.start * kProbeWordBytes;
        append(slot, instrument::FigureTable{start, region.rows, region.copies - 1});
        cuda::check(cuda::driver().cuMemsetD8Async(
                        start, 0, region.cleared_words() * kProbeWordBytes, stream),
                    "clear the probes' figures");
      }
      for (const CUdeviceptr address : run.slots) {
        cuda::check(cuda::driver().cuMemcpyHtoDAsync(address, slot.data(), slot.size(), stream),
                    "attach the probes");
      }
      if (run.any_attached == 0) continue;
      cuda::check(cuda::driver().cuMemsetD8Async(run.any_attached, 1, 1, stream),
                  "attach the probes");
    }
  } catch (const Error&) {
    detach(runs, stream);
    cuda::driver().cuStreamSynchronize(stream);
    throw;
  }
}

void ProbeBuffer::detach(const std::vector<ProbedRun>& runs, CUstream stream) {
  for (const ProbedRun& run : runs) {
    for (const CUdeviceptr address : run.slots)
      cuda::driver().cuMemsetD8Async(address, 0, kProbeWordBytes, stream);
    if (run.any_attached != 0) cuda::driver().cuMemsetD8Async(run.any_attached, 0, 1, stream);
  }
}

std::vector<uint64_t> ProbeBuffer::read(size_t start, size_t words, CUstream stream) const {
  std::vector<uint64_t> fetched(words);
  cuda::check(cuda::driver().cuMemcpyDtoHAsync(fetched.data(), memory_ + start * kProbeWordBytes,
                                               words * kProbeWordBytes, stream),
              "fetch the probes' figures");
  cuda::check(cuda::driver().cuStreamSynchronize(stream), "fetch the probes' figures");
  return fetched;
}

std::vector<uint64_t> ProbeBuffer::fetch(const ProbedRun& run, uint64_t launch,
                                         CUstream stream) const {
  std::vector<uint64_t> totals;
  for (const FigureRegion& region : run.regions) {
    const size_t figure = totals.size();
    totals.push_back(
        run.results->add(figure, region, read(region.start, region.cleared_words(), stream)));
    if (region.figure->kind != FigureKind::kRecords) continue;
    for (size_t first = 0; first < totals.back(); first += kRecordsInChunk) {
      const size_t records = std::min(totals.back() - first, kRecordsInChunk);
      run.results->add_records(figure, launch,
                               read(region.start + 1 + first * region.row_words(),
                                    records * region.row_words(), stream));
    }
  }
  return totals;
}

}  // namespace warpglass::collect
