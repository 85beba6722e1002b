#include "profile/python/python_file.h"

#include <algorithm>

#include "base/error.h"
#include "format/chunk_file.h"
#include "profile/profile.h"

namespace warpglass::profile::python {
namespace {

template <typename T>
void move_to_end(std::vector<T>& more, std::vector<T>& all) {
  std::ranges::move(more, std::back_inserter(all));
}

}  // namespace

void PythonFiles::read(const format::ChunkHeader& header, format::ChunkReader& reader,
                       Profile& profile) {
  if (header.type != format::ChunkType::kPython) return;
  const auto file = static_cast<uint32_t>(profile.processes.size() - 1);
  // After a lost chunk the frames would get the wrong numbers, and so the work the wrong lines.
  if (profile.processes.back().damaged_chunks != 0)
    fail("Python's stacks cannot be read past damage");
  format::python::Batch more = format::python::decode_batch(reader.payload());
  format::python::Batch& all = files[file];
  size_t frames = all.frames.size();
  for (const format::python::Frame& frame : more.frames) {
    if (frame.caller > frames++) fail("a Python frame has a caller that is not defined");
  }
  if (frames > format::python::kMaxFrames)
    fail("it has more than {} Python frames", format::python::kMaxFrames);
  for_each_use(more, [frames](const auto& uses) {
    for (const auto& use : uses) {
      if (use.frame > frames) fail("it uses a Python frame that is not defined");
    }
  });
  move_to_end(more.frames, all.frames);
  move_to_end(more.calls, all.calls);
  move_to_end(more.nodes, all.nodes);
  move_to_end(more.samples, all.samples);
  move_to_end(more.blocks, all.blocks);
  move_to_end(more.compiled, all.compiled);
}

void PythonFiles::finish(Profile& /*profile*/) {
  for (auto& [file, all] : files) {
    for (auto* sources : {&all.calls, &all.nodes})
      std::ranges::stable_sort(*sources, {}, &format::python::Source::id);
  }
}

}  // namespace warpglass::profile::python
