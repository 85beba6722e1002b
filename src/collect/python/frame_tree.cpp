#include "collect/python/frame_tree.h"

#include <fmt/format.h>

#include <algorithm>

namespace warpglass::collect::python {
namespace {

constexpr size_t kMostSymbols = 500'000;

}  // namespace

bool FrameTree::is_full() const {
  return frames_.size() > format::python::kMaxFrames || symbols_by_key_.size() >= kMostSymbols;
}

FrameTree::Symbol FrameTree::add_symbol(std::string_view key, Frame frame) {
  if (is_full()) return 0;
  const Symbol symbol = frame.name.empty() ? 0 : symbols_.size();
  if (symbol != 0) symbols_.push_back(std::move(frame));
  symbols_by_key_.emplace(key, symbol);
  return symbol;
}

FrameTree::Symbol FrameTree::symbol(const Frame& frame) {
  return symbol(fmt::format("{}\n{}\n{}\n{}", static_cast<int>(frame.kind), frame.number,
                            frame.name, frame.detail),
                [&] { return frame; });
}

FrameId FrameTree::child(FrameId caller, Symbol symbol) {
  if (symbol == 0) return caller;
  const uint64_t key = uint64_t{caller} << 32 | symbol;
  if (const auto known = children_.find(key); known != children_.end()) return known->second;
  if (is_full()) return caller;
  frames_.emplace_back(caller, symbol);
  return children_[key] = frames_.size() - 1;
}

FrameId FrameTree::id_in_file(FrameId id, std::vector<Frame>& definitions) {
  std::vector<FrameId> missing;
  for (FrameId each = id; each != 0 && ids_in_file_[each] == 0; each = frames_[each].first)
    missing.push_back(each);
  std::ranges::reverse(missing);
  for (const FrameId each : missing) {
    const auto [caller, symbol] = frames_[each];
    definitions.emplace_back(symbols_[symbol]).caller = ids_in_file_[caller];
    ids_in_file_[each] = ++frames_in_file_;
  }
  return ids_in_file_[id];
}

void FrameTree::renumber(format::python::Batch& batch) {
  ids_in_file_.resize(frames_.size());
  for_each_use(batch, [&](auto& uses) {
    for (auto& use : uses) use.frame = id_in_file(use.frame, batch.frames);
  });
}

}  // namespace warpglass::collect::python
