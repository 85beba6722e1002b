#include "collect/live/sample_log.h"

#include <utility>

namespace warpglass::collect {
namespace {

constexpr size_t kSamplesInLiveChunk = 8192;
constexpr uint64_t kLongestLiveChunkNs = 250'000'000;
// A sample this many intervals long stands for others that the hardware did not take, or it is the
// first, whose start is not known. Its counters may have run over.
constexpr uint64_t kMostIntervalsInSample = 4;

}  // namespace

void SampleLog::count_gap(uint64_t until_ns) {
  if (until_ns > reached_ns_) lost_ += (until_ns - reached_ns_ + interval_ns_ / 2) / interval_ns_;
}

void SampleLog::add(format::LiveSample sample, bool is_partial) {
  if (sample.end_ns <= std::max(sample.start_ns, reached_ns_)) return;
  if (sample.end_ns - sample.start_ns > kMostIntervalsInSample * interval_ns_) return;
  // CUPTI converts each batch's times anew, so they may not meet exactly.
  const bool is_first = !std::exchange(has_begun_, true);
  const bool follows = !is_first && sample.start_ns < reached_ns_ + interval_ns_ / 2;
  if (follows) sample.start_ns = reached_ns_;
  if (!is_first || sample.start_ns > reached_ns_ + 2 * interval_ns_) count_gap(sample.start_ns);
  reached_ns_ = sample.end_ns;
  if (is_partial) return;
  std::vector<format::LiveSample>& samples = unwritten_.samples;
  if (sample.shares.empty() && !samples.empty() && samples.back().shares.empty() &&
      samples.back().end_ns == sample.start_ns) {
    samples.back().end_ns = sample.end_ns;
  } else {
    samples.push_back(std::move(sample));
  }
  if (samples.size() == kSamplesInLiveChunk ||
      reached_ns_ - samples[0].start_ns > kLongestLiveChunkNs) {
    write();
  }
}

void SampleLog::write() {
  std::vector<format::LiveSample>& samples = unwritten_.samples;
  if (!samples.empty()) {
    output_.write(format::ChunkType::kLiveSamples, encode(unwritten_),
                  {samples[0].start_ns, reached_ns_});
  }
  samples.clear();
  if (lost_ == 0) return;
  output_.write({format::Loss::Kind::kRecordsDropped, "samples of the live counters",
                 "they came faster than they could be read. Raise --pm-sampling-interval",
                 std::exchange(lost_, 0)});
}

void SampleLog::finish(uint64_t end_ns) {
  // The last interval is cut short.
  count_gap(end_ns - std::min(end_ns, 2 * interval_ns_));
  write();
}

}  // namespace warpglass::collect
