#include "profile/host/origins.h"

#include "profile/host/memory_curves.h"
#include "profile/host/range_contexts.h"
#include "profile/python/python_stacks.h"

namespace warpglass::profile::host {
namespace {

using format::python::Source;
using timeline::Interval;
using timeline::Origin;

const Source* find_source(const std::vector<Source>& sources, uint64_t id) {
  const auto after = std::ranges::upper_bound(sources, id, {}, &Source::id);
  return after != sources.begin() && std::prev(after)->id == id ? &*std::prev(after) : nullptr;
}

class OriginJoiner {
 public:
  OriginJoiner(timeline::Process& traced, Process& process, const format::python::Batch& python,
               Host& host, timeline::Timeline& timeline)
      : traced_(traced), process_(process), python_(python), host_(host), timeline_(timeline) {}

  void join() {
    for (timeline::Track& track : traced_.tracks) {
      for (Interval& interval : track.intervals) {
        if (track.kind == timeline::TrackKind::kStream) add_work(interval);
        if (track.kind == timeline::TrackKind::kCalls)
          set_origin(interval, origin_of_call(interval.correlation));
      }
    }
    for (timeline::Allocation& each : traced_.allocations)
      each.origin = id_of(origin_of_call(each.correlation));
    add_blocks();
    add_memory_curves(timeline_, traced_);
    add_samples();
    put_in_ranges();
  }

 private:
  // A process keeps its id through exec, but counts its calls anew, so the time must fit too.
  [[nodiscard]] const Launch* native_launch(uint32_t correlation) const {
    const Launch* found = nullptr;
    for (const Launch& each :
         std::ranges::equal_range(process_.launches, correlation, {}, &Launch::correlation)) {
      if (found == nullptr || traced_.time_of(each.time_ns) <= traced_.end_ns) found = &each;
    }
    return found;
  }

  void put_in_ranges() {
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

  uint32_t id_of(const Origin& origin) {
    const auto [known, is_new] = origin_ids_.try_emplace(origin, timeline_.origins.size());
    if (is_new) timeline_.origins.push_back(origin);
    return known->second;
  }

  void set_origin(Interval& interval, const Origin& origin) {
    const uint32_t id = id_of(origin);
    if (id == 0) return;
    const auto [known, is_new] =
        details_.try_emplace(uint64_t{interval.detail} << 32 | id, timeline_.details.size());
    if (is_new)
      timeline_.details.emplace_back(timeline::Detail(timeline_.details[interval.detail])).origin =
          id;
    interval.detail = known->second;
  }

  const Origin& native_origin(ContextId launcher) {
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

  const Origin& origin_of_call(uint32_t correlation) {
    if (const Source* const source = find_source(python_.calls, correlation))
      return stacks_[source->frame].origin;
    const Launch* const launch = native_launch(correlation);
    return native_origin(launch != nullptr ? launch->context : kThreadStart);
  }

  // Python's stack stands for the native frames up to the interpreter's innermost.
  ContextId below_interpreter(ContextId python, ContextId native) {
    ContextId base = native;
    while (base != kThreadStart && !contexts_[base].function->name.starts_with("_PyEval_EvalFrame"))
      base = contexts_[base].caller;
    return contexts_.graft(python, native, base);
  }

  ContextId context_of(const python::PythonStacks::Stack& stack, const Interval* call) {
    if (stack.line == 0) return stack.context;
    const Function api{call != nullptr ? timeline_.names[call->name] : "[CUDA]", "",
                       Function::Role::kCuda};
    return contexts_.add({stack.context, contexts_.function(api), stack.file, stack.line});
  }

  void add_work(Interval& work) {
    const Interval* const call = work.link ? &traced_.at(work.link) : nullptr;
    const uint64_t node = timeline_.details[work.detail].node;
    const Source* const captured = node != 0 ? find_source(python_.nodes, node) : nullptr;
    const Source* const source =
        captured != nullptr ? captured : find_source(python_.calls, work.correlation);
    const Launch* const launch = native_launch(work.correlation);
    ContextId context = launch != nullptr ? launch->context : kThreadStart;
    uint32_t thread = launch != nullptr ? launch->thread : 0;
    Origin origin = native_origin(context);
    if (source != nullptr) {
      const python::PythonStacks::Stack& stack = stacks_[source->frame];
      context =
          below_interpreter(context_of(stack, call), captured != nullptr ? kThreadStart : context);
      thread = stack.thread;
      origin = stack.origin;
      origin.continues = source->continues && !stack.is_generated;
      if (stack.is_generated) origin.op = work.name;
    }
    set_origin(work, origin);
    const ContextId ranges =
        call != nullptr ? ranges_.note(context, thread, call->start_ns) : kThreadStart;
    const bool is_known = source != nullptr || launch != nullptr;
    Work& sums = is_known ? work_[{thread, ranges}] : host_.work_without_stack;
    WorkSum& sum = sums[{context, work.name, work.kind}];
    ++sum.launches;
    sum.gpu_ns += work.duration_ns();
  }

  void add_blocks() {
    for (const format::python::Block& block : python_.blocks) {
      const auto gpu = traced_.gpus.find(block.gpu);
      if (gpu == traced_.gpus.end()) continue;
      traced_.blocks.push_back({traced_.time_of(block.time_ns), block.address, block.bytes,
                                block.allocated_bytes, block.reserved_bytes, gpu->second,
                                id_of(stacks_[block.frame].origin)});
    }
  }

  void add_samples() {
    std::map<uint32_t, timeline::Track> tracks;
    for (const format::python::Sample& sample : python_.samples) {
      const python::PythonStacks::Stack& stack = stacks_[sample.frame];
      if (stack.origin.line.line == 0) continue;
      const uint64_t start_ns = traced_.time_of(sample.start_ns);
      Interval interval{start_ns, std::max(start_ns, traced_.time_of(sample.end_ns)),
                        timeline_.names.add(timeline_.line_text(stack.origin.line))};
      set_origin(interval, stack.origin);
      std::vector<Interval>& all = tracks[stack.thread].intervals;
      if (all.empty() || all.back().detail != interval.detail || all.back().end_ns != start_ns)
        all.push_back(interval);
      all.back().end_ns = interval.end_ns;
    }
    for (auto& [thread, track] : tracks) {
      track.name = timeline::kPythonTrack;
      track.thread = thread;
      traced_.tracks.push_back(std::move(track));
    }
  }

  timeline::Process& traced_;
  Process& process_;
  const format::python::Batch& python_;
  Host& host_;
  timeline::Timeline& timeline_;
  Contexts& contexts_ = host_.contexts;
  const python::PythonStacks stacks_{python_, contexts_, timeline_.names};
  RangeContexts ranges_{timeline_, traced_, contexts_};
  std::map<std::pair<uint32_t, ContextId>, Work> work_;  // by thread and ranges
  std::map<Origin, uint32_t> origin_ids_{{Origin{}, 0}};
  std::unordered_map<ContextId, Origin> native_origins_;
  std::unordered_map<uint64_t, uint32_t>
      details_;  // by the detail without an origin, and the origin
};

}  // namespace

void join_origins(timeline::Process& traced, Process& process, const format::python::Batch& python,
                  Host& host, timeline::Timeline& timeline) {
  OriginJoiner(traced, process, python, host, timeline).join();
}

}  // namespace warpglass::profile::host
