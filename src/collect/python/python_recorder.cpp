#include "collect/python/python_recorder.h"

#include <dlfcn.h>

#include <thread>

#include "collect/core/clock.h"
#include "collect/core/guest.h"
#include "collect/python/graph_nodes.h"
#include "collect/python/thread_stack.h"

namespace warpglass::collect::python {
namespace {

constexpr uint64_t kLeastQuietNs = 100'000;
constexpr uint64_t kSamplePeriodNs = 1'000'000;
// A thread that has been quiet for long is sampled less often, up to this many periods apart.
constexpr uint64_t kMostPeriods = 10;

bool runs_python() {
  const auto is_running = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "Py_IsInitialized"));
  return is_running != nullptr && is_running() != 0;
}

}  // namespace

PythonRecorder* PythonRecorder::for_process(Core& core) {
  if (!core.settings.timeline.python) return nullptr;
  if (Program::of_process() != nullptr) return new PythonRecorder(core);
  if (runs_python()) {
    core.recording.write(format::Loss{
        format::Loss::Kind::kPartUnavailable, "Python's stacks",
        "they need CPython 3.10 or later with its global lock, started without -E, -I and -S, and "
        "with the PYTHONPATH that `warpglass` sets"});
  }
  return nullptr;
}

PythonRecorder::PythonRecorder(Core& core) : recording_(core.recording) {
  ask_for_graph_nodes(core.cupti);
}

void PythonRecorder::start() {
  Program& program = *Program::of_process();
  {
    const std::lock_guard lock(program.mutex);
    if (!has_started_) program.frames.begin_file(), program.unwritten = {};
    program.is_recorded = true;
    for (const auto& [id, source] : program.graph_nodes) program.unwritten.nodes.push_back(source);
  }
  program.launch_ns = now_ns();
  if (!std::exchange(has_started_, true))
    start_collector_thread([this] { attempt([this] { sample_until_finished(); }); }).detach();
}

void PythonRecorder::stop() {
  const std::lock_guard lock(Program::of_process()->mutex);
  Program::of_process()->is_recorded = false;
}

void PythonRecorder::flush() {
  if (!has_started_) return;
  Program& program = *Program::of_process();
  std::unique_lock lock(program.mutex);
  format::python::Batch batch = std::exchange(program.unwritten, {});
  program.frames.renumber(batch);
  const bool is_full = program.frames.is_full();
  lock.unlock();
  if (batch != format::python::Batch{})
    recording_.write_chunk(format::ChunkType::kPython, encode(batch));
  if (is_full && !std::exchange(has_told_of_full_tree_, true)) {
    recording_.write(
        format::Loss{format::Loss::Kind::kPartUnavailable, "new Python stacks and shapes",
                     "the process has had too many, so their work counts to a caller"});
  }
}

void PythonRecorder::note_call(const DriverCall& call) {
  Program& program = *Program::of_process();
  if (!program.is_followed) return;
  ThreadStack& stack = ThreadStack::of_thread();
  const bool makes_work = call.launches() || call.kind == CallKind::kCopy;
  const format::python::Source source =
      makes_work ? stack.source_of(call.correlation(), ThreadStack::Work::kLaunch)
                 : format::python::Source{call.correlation(), stack.frame()};
  const std::lock_guard lock(program.mutex);
  if (source.frame != 0 && program.is_recorded) program.unwritten.calls.push_back(source);
}

// It never takes the interpreter's lock. That would hold the program up, and would find a thread
// only where it next lets go of the lock.
void PythonRecorder::sample_until_finished() {
  Program& program = *Program::of_process();
  FrameCache cache(Interpreter::Whose::kOthers);
  for (uint64_t sampled_ns = 0, periods = 1; !is_finished_;) {
    std::this_thread::sleep_for(std::chrono::nanoseconds(periods * kSamplePeriodNs));
    const uint64_t launch_ns = program.launch_ns;
    const uint64_t now = now_ns();
    periods = std::clamp<uint64_t>((now - launch_ns) / (100 * kSamplePeriodNs), 1, kMostPeriods);
    if (now - launch_ns < kLeastQuietNs || !program.is_followed) continue;
    const Address top =
        program.interpreter(Interpreter::Whose::kOthers).top_frame(program.launching_state);
    const size_t depth = cache.read(program, top).size();
    const uint64_t start_ns = std::max(launch_ns, std::exchange(sampled_ns, now));
    const std::lock_guard lock(program.mutex);
    if (depth == 0 || !program.is_recorded || program.launch_ns != launch_ns) continue;
    const FrameId frame =
        cache.add(program, cache.root(program, program.launching_thread), 0, depth);
    std::vector<format::python::Sample>& samples = program.unwritten.samples;
    if (samples.empty() || samples.back().frame != frame || samples.back().end_ns != start_ns)
      samples.push_back({start_ns, now, frame});
    samples.back().end_ns = now;
  }
}

}  // namespace warpglass::collect::python
