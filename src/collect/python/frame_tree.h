#pragma once

#include <string_view>
#include <unordered_map>

#include "format/python/records.h"

namespace warpglass::collect::python {

using format::python::Frame;
using format::python::FrameId;

// All stacks that the process has had, each frame once. It outlives recordings, since a graph may
// be captured before one begins. For one thread at a time.
class FrameTree {
 public:
  // A frame without its caller. 0 is one that stacks leave out.
  using Symbol = uint32_t;

  // `describe` gives the Frame if the key is new. A frame without a name is left out.
  template <typename Describe>
  Symbol symbol(std::string_view key, Describe describe) {
    const auto known = symbols_by_key_.find(key);
    return known != symbols_by_key_.end() ? known->second : add_symbol(key, describe());
  }
  Symbol symbol(const Frame& frame);
  // Once the tree is full, a new frame counts as its caller.
  FrameId child(FrameId caller, Symbol symbol);
  [[nodiscard]] bool is_full() const;

  // A file holds only the frames that it uses, and has its own numbers for them.
  void begin_file() { ids_in_file_.clear(), frames_in_file_ = 0; }
  void renumber(format::python::Batch& batch);

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  Symbol add_symbol(std::string_view key, Frame frame);
  FrameId id_in_file(FrameId id, std::vector<Frame>& definitions);

  std::unordered_map<std::string, Symbol, Hash, std::equal_to<>> symbols_by_key_;
  std::vector<Frame> symbols_{1};
  std::unordered_map<uint64_t, FrameId> children_;
  std::vector<std::pair<FrameId, Symbol>> frames_{1};
  std::vector<FrameId> ids_in_file_;
  FrameId frames_in_file_ = 0;
};

}  // namespace warpglass::collect::python
