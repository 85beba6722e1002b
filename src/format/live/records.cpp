#include "format/live/records.h"

#include <algorithm>

#include "format/fields.h"

namespace warpglass::format {

void list_fields(auto& field, Is<LiveSetUp> auto& set_up) {
  constexpr size_t kMostNames = 256;
  field(set_up.gpu, set_up.arch, set_up.interval_ns, set_up.metrics, set_up.facts);
  field.require(set_up.interval_ns != 0 && set_up.interval_ns <= UINT32_MAX &&
                    std::max(set_up.metrics.size(), set_up.facts.size()) <= kMostNames,
                "the live counters have no interval, or too many metrics");
}

void list_fields(auto& field, Is<LiveSamples> auto& chunk) {
  field(chunk.gpu);
  uint64_t last_ns = 0;
  field.each(chunk.samples, [&](auto& sample) {
    field.increase(sample.start_ns, last_ns);
    field.increase(sample.end_ns, sample.start_ns);
    field.require(last_ns <= sample.start_ns && sample.start_ns <= sample.end_ns,
                  "its samples are out of order");
    field(sample.sm_mhz, sample.shares);
    last_ns = sample.end_ns;
  });
}

Bytes encode(const LiveSetUp& set_up) { return encode_fields(set_up); }
Bytes encode(const LiveSamples& samples) { return encode_fields(samples); }

LiveSetUp decode_live_set_up(ByteView payload) { return decode_fields<LiveSetUp>(payload); }
LiveSamples decode_live_samples(ByteView payload) { return decode_fields<LiveSamples>(payload); }

}  // namespace warpglass::format
