#include "analysis/python/work_sums.h"

#include <cmath>

#include "analysis/python/operator_costs.h"

namespace warpglass::analysis::python {

using timeline::Interval, timeline::Origin, timeline::Timeline;

void WorkSum::add(const WorkSum& more) {
  launches += more.launches;
  gpu_ns += more.gpu_ns;
  kernel_ns += more.kernel_ns;
  backward_ns += more.backward_ns;
}

void Fault::add(AtLine& line, double work_ns, double saved_ns, const timeline::Instance& instance) {
  all_ns += work_ns;
  all_saved_ns += saved_ns;
  line.saved_ns += saved_ns;
  line.longest.keep_longer(instance);
}

void Fault::add(const Fault& more) {
  all_ns += more.all_ns;
  for (const auto& [line, at] : more.lines) add(lines[line], 0, at.saved_ns, at.longest);
}

bool WorkSums::is_unfused_attention(const Timeline& timeline, const Origin& origin) const {
  return timeline.names[origin.attention].ends_with("_math") ||
         attention_lines.contains(origin.line);
}

void WorkSums::add(const WorkSums& more, const Timeline& timeline) {
  for (const SummedWork& group : more.groups) {
    const uint64_t key = uint64_t{group.longest.origin} << 32 | group.name;
    const auto [first, last] = group_indexes_.equal_range(key);
    const auto same = std::find_if(first, last, [&](const auto& entry) {
      return timeline.gpus[groups[entry.second].gpu_id].name == timeline.gpus[group.gpu_id].name;
    });
    if (same == last) {
      group_indexes_.emplace(key, groups.size());
      groups.push_back(group);
    } else {
      groups[same->second].add(group);
      groups[same->second].longest.keep_longer(group.longest);
    }
  }
  attention_lines.insert(more.attention_lines.begin(), more.attention_lines.end());
  fused_attention_ns += more.fused_attention_ns;
  chain_fault.add(more.chain_fault);
  chains += more.chains;
  chain_links += more.chain_links;
}

WorkFinder::Group& WorkFinder::group_of(const Timeline& timeline, const timeline::OwnedTrack& owned,
                                        const Interval& work, Stream& stream) {
  const uint32_t origin = timeline.details[work.detail].origin;
  Group*& group = stream.groups[uint64_t{origin} << 32 | work.name];
  if (group == nullptr) {
    group =
        &groups_.emplace_back(Group{{{}, work.name, class_of(timeline, work), owned.track->gpu}});
    const std::string& op = timeline.names[timeline.origins[origin].op];
    group->is_batched_product = op == "aten::bmm" || op == "aten::baddbmm";
    group->is_softmax = op == "aten::_softmax";
  }
  const uint64_t ns = work.duration_ns();
  group->add({1, ns, work.kind == timeline::Kind::kKernel ? ns : 0,
              timeline.origins[origin].is_backward ? ns : 0});
  group->longest.keep_longer({{work.start_ns, work.end_ns}, owned.process, origin});
  return *group;
}

// Looks for a batched product, a softmax over its result and another such product.
void WorkFinder::follow_attention(const Timeline& timeline, const Group& group, Stream& stream) {
  // No attention has so many kernels between its products.
  constexpr size_t kMostBetween = 4096;
  const Origin& origin = timeline.origins[group.longest.origin];
  if (origin.is_backward || origin.continues || origin.line.line == 0) return;
  std::vector<timeline::CodeLine>& lines = stream.since_product;
  if (group.is_batched_product && stream.has_softmax) {
    sums_.attention_lines.insert(lines.begin(), lines.end());
    sums_.attention_lines.insert(origin.line);
    const std::optional<Cost> half =
        product_cost(timeline.names[origin.op], parse_inputs(timeline.names[origin.inputs]));
    sums_.fused_attention_ns += half ? roofs_of(timeline.gpus[group.gpu_id], half->type, true)
                                           .least_ns({2 * half->flops}, kAttentionPart)
                                           .value_or(INFINITY)
                                     : INFINITY;
  }
  const bool opens = group.is_batched_product && !stream.has_softmax;
  if (group.is_batched_product || group.of == KernelClass::kProduct || lines.size() == kMostBetween)
    lines.clear(), stream.has_softmax = false;
  if (opens || !lines.empty()) lines.push_back(origin.line);
  stream.has_softmax |= !lines.empty() && group.is_softmax;
}

// A fused kernel reads the chain's inputs and writes its result, which takes about as long as its
// two longest links do.
void WorkFinder::end_chain(const Timeline& timeline, Stream& stream) {
  constexpr size_t kShortestChain = 3;
  uint64_t all_ns = 0;
  std::pair<uint64_t, uint64_t> longest_ns;
  for (const auto& [group, span] : stream.chain) {
    const uint64_t ns = span.duration_ns();
    all_ns += ns;
    longest_ns = {std::max(longest_ns.first, ns),
                  std::clamp(ns, longest_ns.second, longest_ns.first)};
  }
  if (stream.chain.size() >= kShortestChain && all_ns != 0) {
    const double saved =
        1 - static_cast<double>(longest_ns.first + longest_ns.second) / static_cast<double>(all_ns);
    for (const auto& [group, span] : stream.chain) {
      const timeline::Instance& like = group->longest;
      if (group->chain_line == nullptr)
        group->chain_line = &sums_.chain_fault.lines[timeline.origins[like.origin].line];
      const auto ns = static_cast<double>(span.duration_ns());
      sums_.chain_fault.add(*group->chain_line, ns, saved * ns, {span, like.process, like.origin});
    }
    ++sums_.chains;
    sums_.chain_links += stream.chain.size();
  }
  stream.chain.clear();
}

void WorkFinder::add_stretch(const Timeline& timeline) {
  constexpr size_t kLongestChain = 65'536;
  std::vector<std::pair<std::span<const Interval>, Stream*>> tracks;
  for (const timeline::Process& process : timeline.processes) {
    if (!process.has_python) continue;
    for (const timeline::OwnedTrack& owned :
         timeline::tracks_of(process, timeline::TrackKind::kStream)) {
      Stream& stream = streams_[{process.file, owned.track->gpu, owned.track->stream}];
      stream.of_work.clear();
      for (const Interval& work :
           tracks.emplace_back(timeline.in_stretch(*owned.track), &stream).first) {
        stream.of_work.push_back(&group_of(timeline, owned, work, stream));
        follow_attention(timeline, *stream.of_work.back(), stream);
      }
    }
  }
  for (Group& group : groups_) {
    const Origin& origin = timeline.origins[group.longest.origin];
    group.fuses = (group.of == KernelClass::kElementwise || group.of == KernelClass::kReduction) &&
                  origin.op != 0 && !origin.is_compiled && !origin.is_trial &&
                  !sums_.is_unfused_attention(timeline, origin);
  }
  for (const auto& [work, stream] : tracks) {
    for (size_t at = 0; at < work.size(); ++at) {
      if (work[at].kind == timeline::Kind::kMemset) continue;
      Group* const group = stream->of_work[at];
      if (group->fuses) stream->chain.push_back({group, {work[at].start_ns, work[at].end_ns}});
      if (!group->fuses || stream->chain.size() == kLongestChain) end_chain(timeline, *stream);
    }
  }
  if (!timeline.is_last_stretch()) return;
  for (auto& [key, stream] : streams_) end_chain(timeline, stream);
}

WorkSums WorkFinder::finish() {
  sums_.groups.assign(groups_.begin(), groups_.end());
  return std::move(sums_);
}

}  // namespace warpglass::analysis::python
