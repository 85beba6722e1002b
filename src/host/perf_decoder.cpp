#include "host/perf_decoder.h"

#include <sys/uio.h>

#include <algorithm>

namespace warpglass::host {
namespace {

// A sample's registers come in the kernel's order. These are their DWARF numbers; 16 is rip.
constexpr std::array<uint8_t, 17> kSampledOrder{0, 3, 2,  1,  4,  5,  6,  7, 16,
                                                8, 9, 10, 11, 12, 13, 14, 15};

// A process's code, and the copy of one thread's stack.
struct SampledSpace {
  const CodeMap& code;
  HostWriter& writer;
  uint64_t stack_start;
  ByteView stack;
  pid_t live_thread = 0;  // whose memory, as it is by now, stands in for what the copy lacks

  [[nodiscard]] CodePlace find(uint64_t instruction) const {
    return code.find(instruction, writer);
  }

  bool read(uint64_t address, uint64_t& value) const {
    const uint64_t offset = address - stack_start;
    if (offset < stack.size() && stack.size() - offset >= sizeof value) {
      value = load<uint64_t>(stack, offset);
      return true;
    }
    const iovec here{&value, sizeof value};
    const iovec there{reinterpret_cast<void*>(address), sizeof value};
    return live_thread != 0 && process_vm_readv(live_thread, &here, 1, &there, 1, 0) > 0;
  }
};

// The thread has run on since its sample, so a frame from its live stack is believed only if it
// calls the one before it. The system's libraries start programs and threads through pointers.
bool is_proven_caller(Frame caller, Frame callee, HostWriter& writer) {
  if (caller == kNoFrame || callee == kNoFrame) return false;
  ModuleFile& file = writer.module(module_of(caller));
  const bool is_system = file.path().find("/libc.so") != std::string::npos ||
                         file.path().find("/libstdc++.so") != std::string::npos;
  if (is_system || file.rule_at(address_of(caller)).kind == FrameRule::Kind::kOutermost) {
    return true;
  }
  return module_of(caller) == module_of(callee) &&
         file.calls_directly(address_of(caller), address_of(callee));
}

// The copy ends after 64 KiB, or at a page of a large frame that was never touched.
Walked walk_sample(SampledSpace space, const Registers& registers, pid_t thread,
                   WalkedFrame* frames) {
  const Walked copied = StackWalk(space, registers).into(frames);
  if (copied.whole) return copied;
  space.live_thread = thread;
  const Walked live = StackWalk(space, registers).into(frames);
  bool is_proven = live.whole;
  for (uint32_t outer = copied.frames; is_proven && outer < live.frames; ++outer) {
    is_proven = is_proven_caller(frames[outer].code, frames[outer - 1].code, space.writer);
  }
  if (is_proven) return live;
  space.live_thread = 0;
  return StackWalk(space, registers).into(frames);
}

std::string text_at(ByteView body, size_t offset) {
  const ByteView rest = slice(body, offset, body.size() - offset);
  return {rest.begin(), std::ranges::find(rest, 0)};
}

}  // namespace

void CodeMap::split_at(uint64_t address) {
  auto before = mappings_.lower_bound(address);
  if (before == mappings_.begin()) return;
  if ((--before)->second.end <= address) return;
  Mapping rest = before->second;
  rest.file_offset += address - before->first;
  before->second.end = address;
  mappings_[address] = rest;
}

void CodeMap::add(uint64_t start, Mapping mapping) {
  split_at(start);
  split_at(mapping.end);
  mappings_.erase(mappings_.lower_bound(start), mappings_.lower_bound(mapping.end));
  if (mapping.module != 0) mappings_[start] = mapping;
}

CodePlace CodeMap::find(uint64_t instruction, HostWriter& writer) const {
  auto found = mappings_.upper_bound(instruction);
  if (found == mappings_.begin()) return {};
  if ((--found)->second.end <= instruction) return {};
  const auto& [start, mapping] = *found;
  ModuleFile& file = writer.module(mapping.module);
  const uint64_t address = file.address_at(instruction - start + mapping.file_offset);
  return {make_frame(mapping.module, address), file.rule_at(address)};
}

PerfDecoder::Thread& PerfDecoder::thread_of(uint32_t pid, uint32_t tid) {
  const auto [known, is_new] = threads_.try_emplace(tid, Thread{{.pid = pid, .tid = tid}});
  if (is_new) ++processes_[pid].threads;
  return known->second;
}

void PerfDecoder::change_state(Thread& thread, Event::Kind state, uint64_t time_ns, uint32_t core) {
  Event& last = thread.state;
  if (last.start_ns != 0 && time_ns > last.start_ns) {
    last.duration_ns = time_ns - last.start_ns;
    writer_.add(last);
  }
  last.kind = state;
  last.start_ns = std::max(last.start_ns, time_ns);
  last.core = state == Event::Kind::kRunning ? core : 0;
}

void PerfDecoder::on_switch(const PerfRecord& record) {
  const bool leaves = (record.header.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0;
  const bool is_preempted = (record.header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0;
  Thread& thread = thread_of(record.pid, record.tid);
  // If a switch was lost, the time since the last one stays unknown.
  if (leaves != (thread.state.kind == Event::Kind::kRunning)) thread.state.start_ns = 0;
  const Event::Kind off_core = is_preempted ? Event::Kind::kWaiting : Event::Kind::kBlocked;
  change_state(thread, leaves ? off_core : Event::Kind::kRunning, record.time_ns, record.core);
}

void PerfDecoder::on_sample(const PerfRecord& record) {
  const auto process = processes_.find(record.pid);
  ByteReader body(record.body);
  if (process == processes_.end() || !writer_.window().meets(record.time_ns, record.time_ns) ||
      body.fixed<uint64_t>() != PERF_SAMPLE_REGS_ABI_64) {
    return;
  }
  Registers registers;
  for (const uint8_t number : kSampledOrder) {
    (number < kRegisterCount ? registers.values[number] : registers.instruction) =
        body.fixed<uint64_t>();
  }
  const auto room = body.fixed<uint64_t>();
  const size_t start = sizeof(uint64_t) * (kSampledOrder.size() + 2);
  const uint64_t copied = room == 0 ? 0 : load<uint64_t>(record.body, start + room);
  // A thread within exec or exit has no stack. Its time is then shown as not sampled.
  if (copied == 0) return;
  const SampledSpace space{process->second.code, writer_, registers.values[kRsp],
                           slice(record.body, start, copied)};
  const Walked walked = walk_sample(space, registers, record.tid, frames_.data());
  writer_.add({.kind = Event::Kind::kSample,
               .pid = record.pid,
               .tid = record.tid,
               .start_ns = record.time_ns,
               .stack = writer_.stacks().stack_of(
                   record.pid, std::span(frames_).first(walked.frames), walked.whole)});
}

void PerfDecoder::on_mapping(const PerfRecord& record) {
  const auto start = load<uint64_t>(record.body, 8);
  CodeMap::Mapping mapping{start + load<uint64_t>(record.body, 16)};
  const std::string path = text_at(record.body, 32);
  if (path == ModuleFile::kKernelCode) {
    mapping.module = writer_.module_number(path, {});
  } else if (path.starts_with('/') && !path.starts_with("//")) {
    mapping.file_offset = load<uint64_t>(record.body, 24);
    mapping.module = writer_.module_number(path, version_of(path));
  }
  processes_[record.pid].code.add(start, mapping);
}

void PerfDecoder::on_name(const PerfRecord& record) {
  Thread& thread = thread_of(load<uint32_t>(record.body, 0), load<uint32_t>(record.body, 4));
  thread.name = text_at(record.body, 8);
  writer_.name_thread(thread.state.pid, thread.state.tid, thread.name);
  if ((record.header.misc & PERF_RECORD_MISC_COMM_EXEC) == 0) return;
  processes_[record.pid].code = {};
  change_state(thread, Event::Kind::kRunning, record.time_ns, record.core);
}

void PerfDecoder::on_fork(const PerfRecord& record) {
  const auto pid = load<uint32_t>(record.body, 0);
  Thread& child = thread_of(pid, load<uint32_t>(record.body, 8));
  child.name = thread_of(record.pid, record.tid).name;
  if (pid != record.pid) processes_[pid].code = processes_[record.pid].code;
  writer_.name_thread(pid, child.state.tid, child.name);
  change_state(child, Event::Kind::kWaiting, record.time_ns, 0);
}

void PerfDecoder::on_exit(const PerfRecord& record) {
  const auto thread = threads_.find(load<uint32_t>(record.body, 8));
  if (thread == threads_.end()) return;
  change_state(thread->second, Event::Kind::kBlocked, record.time_ns, 0);
  const uint32_t pid = thread->second.state.pid;
  if (--processes_[pid].threads == 0) processes_.erase(pid);
  threads_.erase(thread);
}

void PerfDecoder::add(const PerfRecord& record) {
  switch (record.header.type) {
    case PERF_RECORD_SAMPLE:
      return on_sample(record);
    case PERF_RECORD_SWITCH:
      return on_switch(record);
    case PERF_RECORD_MMAP:
      return on_mapping(record);
    case PERF_RECORD_COMM:
      return on_name(record);
    case PERF_RECORD_FORK:
      return on_fork(record);
    case PERF_RECORD_EXIT:
      return on_exit(record);
    case PERF_RECORD_LOST:
      (record.from_sampler ? writer_.lost().samples : writer_.lost().switches) +=
          load<uint64_t>(record.body, 8);
      break;
    default:
      break;
  }
}

void PerfDecoder::finish(uint64_t time_ns) {
  for (auto& [tid, thread] : threads_) change_state(thread, Event::Kind::kBlocked, time_ns, 0);
}

}  // namespace warpglass::host
