#include "profile/python/python_file.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "profile/python/python_stacks.h"

namespace warpglass::profile::python {
namespace {

using format::python::Source;

template <typename T>
void move_to_end(std::vector<T>& more, std::vector<T>& all) {
  all.insert(all.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

void merge_sources(std::vector<Source>& more, std::vector<Source>& all) {
  if (more.empty()) return;
  if (!std::ranges::is_sorted(more, {}, &Source::id))
    std::ranges::stable_sort(more, {}, &Source::id);
  const auto added = all.insert(all.end(), more.begin(), more.end());
  std::ranges::inplace_merge(
      std::ranges::upper_bound(all.begin(), added, added->id, {}, &Source::id), added, all.end(),
      {}, &Source::id);
}

format::python::Batch decode(const PythonFile::Payload& payload, size_t earlier_frames) {
  format::python::Batch more = format::python::decode_batch(payload());
  size_t count = earlier_frames;
  for (const format::python::Frame& frame : more.frames) {
    if (frame.caller > count++) fail("a Python frame has a caller that is not defined");
  }
  if (count > format::python::kMaxFrames)
    fail("it has more than {} Python frames", format::python::kMaxFrames);
  for_each_use(more, [count](const auto& uses) {
    for (const auto& use : uses) {
      if (use.frame > count) fail("it uses a Python frame that is not defined");
    }
  });
  return more;
}

}  // namespace

void PythonFile::add(const Payload& payload) {
  if (std::exchange(is_damaged_, true)) fail("Python's stacks cannot be read past damage");
  format::python::Batch more = decode(payload, frames_in_added_chunks_);
  is_damaged_ = false;
  frames_in_added_chunks_ += more.frames.size();
  if (!has_all_definitions_) {
    has_generated_code_ |=
        std::ranges::any_of(more.frames, is_generated_file, &format::python::Frame::detail);
    move_to_end(more.frames, frames);
    move_to_end(more.compiled, compiled);
  }
  merge_sources(more.calls, calls);
  merge_sources(more.nodes, nodes);
  if (!more.calls.empty()) first_call_of_last_chunk_ = more.calls[0].id;
  move_to_end(more.samples, samples);
  move_to_end(more.blocks, blocks);
}

bool PythonFile::needs_later_definitions() {
  return has_generated_code_ && !std::exchange(has_all_definitions_, true);
}

void PythonFile::add_definitions(const Payload& payload) try {
  if (is_damaged_ || is_damaged_later_) return;
  format::python::Batch more = decode(payload, frames.size());
  move_to_end(more.frames, frames);
  move_to_end(more.compiled, compiled);
} catch (const Error&) {
  is_damaged_later_ = true;  // add() tells of it when it comes to that chunk
}

void PythonFile::drop_before(const timeline::Process& process, uint64_t call, uint64_t time_ns) {
  calls.erase(calls.begin(), std::ranges::lower_bound(calls, call, {}, &Source::id));
  std::erase_if(samples,
                [&](const auto& sample) { return process.time_of(sample.end_ns) < time_ns; });
}

uint64_t last_call_in(const timeline::Timeline& timeline, const timeline::Process& process) {
  if (timeline.is_last_stretch()) return UINT64_MAX;
  uint32_t last = 0;
  for (const timeline::Track& track : process.tracks) {
    for (const timeline::Interval& interval : timeline.in_stretch(track))
      last = std::max(last, interval.correlation);
  }
  return last;
}

}  // namespace warpglass::profile::python
