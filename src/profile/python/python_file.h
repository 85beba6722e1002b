#pragma once

#include <map>

#include "format/python/records.h"
#include "profile/part.h"

namespace warpglass::profile::python {

// What `record --python` added to the timelines. The host's part joins it with their work.
class PythonFiles final : public Part {
 public:
  void read(const format::ChunkHeader& header, format::ChunkReader& reader,
            Profile& profile) override;
  void finish(Profile& profile) override;

  // By the index of the file, each with all its batches in one. Every frame that they use is
  // defined, and the calls are in the order of their correlations.
  std::map<uint32_t, format::python::Batch> files;
};

}  // namespace warpglass::profile::python
