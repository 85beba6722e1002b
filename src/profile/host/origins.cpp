#include "profile/host/origins.h"

namespace warpglass::profile::host {
namespace {

using format::python::Source;
using timeline::Interval;
using timeline::Origin;

const Source* find_source(const std::vector<Source>& sources, uint64_t id) {
  const auto after = std::ranges::upper_bound(sources, id, {}, &Source::id);
  return after != sources.begin() && std::prev(after)->id == id ? &*std::prev(after) : nullptr;
}

}  // namespace

size_t OriginJoiner::Launching::Hash::operator()(const Launching& launching) const {
  return MixedHash()((uint64_t{launching.frame} << 32 | launching.detail) +
                     (uint64_t{launching.native} << 44) + (uint64_t{launching.name} << 16));
}

OriginJoiner::OriginJoiner(timeline::Process& traced, python::PythonFile& python, Host& host,
                           timeline::Timeline& timeline)
    : traced_(traced),
      process_(host.processes[{traced.host, traced.pid}]),
      python_(python),
      host_(host),
      timeline_(timeline) {
  process_.pid = traced.pid;
  process_.rank = traced.rank;
  if (process_.recording == nullptr) process_.threads[traced.pid].name = Process::kOnlyPython;
}

void OriginJoiner::join_stretch() {
  stacks_.update();
  frame_origins_.resize(python_.frames.size() + 1, timeline::kNone);
  ranges_.read_ranges(timeline_, traced_);
  for (timeline::Track& track : traced_.tracks) {
    for (Interval& interval : track.intervals) {
      if (track.kind == timeline::TrackKind::kStream &&
          timeline_.stretch.holds(interval.start_ns)) {
        add_work(interval);
      } else if (track.kind == timeline::TrackKind::kCalls &&
                 timeline_.details[interval.detail].origin == 0) {
        interval.detail = detail_with_origin(interval.detail, origin_of_call(interval.correlation));
      }
    }
  }
  for (timeline::Allocation& each : traced_.allocations)
    each.origin = origin_of_call(each.correlation);
  add_blocks();
  add_samples();
  if (timeline_.is_last_stretch()) put_in_ranges();
}

// A process keeps its id through exec, but counts its calls anew, so the time must fit too.
const Launch* OriginJoiner::native_launch(uint32_t correlation) const {
  const Launch* found = nullptr;
  for (const Launch& each :
       std::ranges::equal_range(process_.launches, correlation, {}, &Launch::correlation)) {
    if (found == nullptr || traced_.time_of(each.time_ns) <= traced_.end_ns) found = &each;
  }
  return found;
}

// Most are asked for in order.
const Source* OriginJoiner::source_of_call(uint32_t correlation) {
  const std::vector<Source>& calls = python_.calls;
  for (size_t at = last_source_; at + 1 < std::min(last_source_ + 4, calls.size()); ++at) {
    if (calls[at].id > correlation) break;
    if (calls[at + 1].id <= correlation) continue;
    last_source_ = at;
    return calls[at].id == correlation ? &calls[at] : nullptr;
  }
  const Source* const found = find_source(calls, correlation);
  if (found != nullptr) last_source_ = found - calls.data();
  return found;
}

const Origin& OriginJoiner::native_origin(ContextId launcher) {
  const auto [known, is_new] = native_origins_.try_emplace(launcher);
  // The launcher is CUDA's function, or the program's stub of a kernel.
  const Context& call = contexts_[launcher];
  if (const ContextId caller = contexts_.responsible_for(call.caller).function;
      is_new && caller != kThreadStart) {
    const Context& site =
        caller == call.caller ? call : contexts_[contexts_.responsible_for(call.caller).callee];
    known->second.line = {timeline_.names.add(site.file), site.line,
                          timeline_.names.add(contexts_[caller].function->name)};
    known->second.entry = known->second.line;
  }
  return known->second;
}

uint32_t OriginJoiner::origin_of_frame(format::python::FrameId frame) {
  if (frame_origins_[frame] == timeline::kNone)
    frame_origins_[frame] = timeline_.add_origin(stacks_[frame].origin);
  return frame_origins_[frame];
}

uint32_t OriginJoiner::origin_of_call(uint32_t correlation) {
  if (const Source* const source = source_of_call(correlation))
    return origin_of_frame(source->frame);
  const Launch* const launch = native_launch(correlation);
  return launch != nullptr ? timeline_.add_origin(native_origin(launch->context)) : 0;
}

uint32_t OriginJoiner::detail_with_origin(uint32_t detail, uint32_t origin) {
  if (origin == 0) return detail;
  const auto [known, is_new] =
      details_.try_emplace(uint64_t{detail} << 32 | origin, timeline_.details.size());
  if (is_new)
    timeline_.details.emplace_back(timeline::Detail(timeline_.details[detail])).origin = origin;
  return known->second;
}

// Python's stack stands for the native frames up to the interpreter's innermost.
ContextId OriginJoiner::below_interpreter(ContextId python, ContextId native) {
  ContextId base = native;
  while (base != kThreadStart && !contexts_[base].function->name.starts_with("_PyEval_EvalFrame"))
    base = contexts_[base].caller;
  return contexts_.graft(python, native, base);
}

ContextId OriginJoiner::context_of(const python::PythonStacks::Stack& stack,
                                   const Launching& launching) {
  if (stack.line == 0) return stack.context;
  const Function api{launching.call != 0 ? timeline_.names[launching.call - 1] : "[CUDA]", "",
                     Function::Role::kCuda};
  return contexts_.add({stack.context, contexts_.function(api), stack.file, stack.line});
}

OriginJoiner::Joined OriginJoiner::join(const Launching& launching) {
  Joined joined{.context = launching.native != 0 ? launching.native - 1 : kThreadStart,
                .thread = launching.native_thread};
  Origin origin = native_origin(joined.context);
  if (launching.frame != 0) {
    const python::PythonStacks::Stack& stack = stacks_[launching.frame - 1];
    joined.context = below_interpreter(context_of(stack, launching),
                                       launching.is_captured ? kThreadStart : joined.context);
    joined.thread = stack.thread;
    origin = stack.origin;
    origin.continues = launching.continues && !stack.is_generated;
    if (stack.is_generated) origin.op = launching.name;
  }
  joined.detail = detail_with_origin(launching.detail, timeline_.add_origin(origin));
  return joined;
}

void OriginJoiner::add_work(Interval& work) {
  const Interval* const call = work.link ? &traced_.at(work.link) : nullptr;
  const uint64_t node = timeline_.details[work.detail].node;
  const Source* const captured = node != 0 ? find_source(python_.nodes, node) : nullptr;
  const Source* const source = captured != nullptr ? captured : source_of_call(work.correlation);
  const Launch* const launch = native_launch(work.correlation);
  const Launching launching{.frame = source != nullptr ? source->frame + 1 : 0,
                            .native = launch != nullptr ? launch->context + 1 : 0,
                            .call = call != nullptr ? call->name + 1 : 0,
                            .name = work.name,
                            .detail = work.detail,
                            .native_thread = launch != nullptr ? launch->thread : 0,
                            .kind = work.kind,
                            .continues = source != nullptr && source->continues,
                            .is_captured = captured != nullptr};
  const auto [known, is_new] = joined_.try_emplace(launching);
  Joined& joined = known.value();
  if (is_new) joined = join(launching);
  work.detail = joined.detail;
  const ContextId ranges =
      call != nullptr ? ranges_.note(joined.context, joined.thread, call->start_ns) : kThreadStart;
  if (is_new || ranges != joined.ranges) {
    const bool is_known = source != nullptr || launch != nullptr;
    Work& sums = is_known ? work_[{joined.thread, ranges}] : host_.work_without_stack;
    joined.sum = &sums[{joined.context, work.name, work.kind}];
    joined.ranges = ranges;
  }
  ++joined.sum->launches;
  joined.sum->gpu_ns += work.duration_ns();
}

void OriginJoiner::add_blocks() {
  traced_.blocks.clear();
  traced_.blocks.reserve(python_.blocks.size());
  auto next = python_.blocks.begin();
  for (; next != python_.blocks.end(); ++next) {
    const uint64_t time_ns = traced_.time_of(next->time_ns);
    if (time_ns >= timeline_.stretch.end_ns) break;
    const auto gpu = traced_.gpus.find(next->gpu);
    if (gpu == traced_.gpus.end()) continue;
    traced_.blocks.push_back({time_ns, next->address, next->bytes, next->allocated_bytes,
                              next->reserved_bytes, gpu->second, origin_of_frame(next->frame)});
  }
  python_.blocks.erase(python_.blocks.begin(), next);
}

void OriginJoiner::add_samples() {
  std::map<uint32_t, timeline::Track> tracks;
  for (const format::python::Sample& sample : python_.samples) {
    const python::PythonStacks::Stack& stack = stacks_[sample.frame];
    if (stack.origin.line.line == 0) continue;
    const uint64_t start_ns = traced_.time_of(sample.start_ns);
    Interval interval{start_ns, std::max(start_ns, traced_.time_of(sample.end_ns)),
                      timeline_.names.add(timeline_.line_text(stack.origin.line))};
    interval.detail = detail_with_origin(0, origin_of_frame(sample.frame));
    std::vector<Interval>& all = tracks[stack.thread].intervals;
    if (all.empty() || all.back().detail != interval.detail || all.back().end_ns != start_ns)
      all.push_back(interval);
    all.back().end_ns = interval.end_ns;
  }
  for (auto& [thread, track] : tracks) {
    track.name = timeline::kPythonTrack;
    track.thread = thread;
    track.arrange();
    traced_.tracks.push_back(std::move(track));
  }
}

void OriginJoiner::put_in_ranges() {
  std::vector<std::pair<ContextId*, ContextId>> stacks;  // with their ranges
  const auto note = [&](ContextId& stack, uint32_t thread, uint64_t recorded_ns) {
    if (recorded_ns >= traced_.origin_ns + traced_.start_ns &&
        recorded_ns <= traced_.origin_ns + traced_.end_ns)
      stacks.emplace_back(&stack, ranges_.note(stack, thread, traced_.time_of(recorded_ns)));
  };
  for (auto& [id, thread] : process_.threads) {
    for (Sample& sample : thread.samples) note(sample.context, id, sample.time_ns);
    for (BlockingCall& call : thread.calls) note(call.context, id, call.start_ns);
  }
  for (const auto& [stack, ranges] : stacks) *stack = ranges_.place(*stack, ranges);
  for (const auto& [where, work] : work_) {
    const auto [thread, ranges] = where;
    for (const auto& [key, sum] : work) {
      const auto& [stack, name, kind] = key;
      WorkSum& all = process_.threads[thread].work[{ranges_.place(stack, ranges), name, kind}];
      all.launches += sum.launches;
      all.gpu_ns += sum.gpu_ns;
    }
  }
}

}  // namespace warpglass::profile::host
