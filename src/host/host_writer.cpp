#include "host/host_writer.h"

#include <algorithm>

#include "host/blocking_calls.h"
#include "host/symbols.h"

namespace warpglass::host {
namespace {

namespace records = format::host;

constexpr size_t kEventsPerChunk = 16384;
constexpr size_t kSymbolsPerChunk = 16384;
constexpr uint32_t kLastModuleNumber = UINT16_MAX;

}  // namespace

HostWriter::HostWriter(const std::filesystem::path& file, const records::Run& run,
                       TimeWindow window)
    : file_(file), disk_(file.parent_path()), window_(window) {
  file_.write(format::ChunkType::kHostRun, encode(run));
}

uint32_t HostWriter::module_number(const std::string& path, FileVersion version) {
  const uint32_t next = records::kFirstModule + modules_.size();
  if (next > kLastModuleNumber) return 0;
  const auto [known, is_new] = module_numbers_.try_emplace({path, version}, next);
  if (is_new) {
    modules_.emplace_back(path, version);
    definitions_.modules.push_back(path);
  }
  return known->second;
}

void HostWriter::name_thread(uint32_t pid, uint32_t tid, std::string name) {
  definitions_.threads.push_back({pid, tid, std::move(name)});
}

void HostWriter::add(Event event) {
  const std::optional<Event> kept = event.within(window_.start_ns, window_.end_ns);
  if (!has_room_ || !kept) return;
  events_.push_back(*kept);
  if (events_.size() >= kEventsPerChunk) flush();
}

void HostWriter::flush() {
  definitions_.stacks = stacks_.take_new_stacks();
  lost_.completed_stacks = stacks_.completed_stacks();
  if (definitions_ != records::Definitions{}) {
    file_.write(format::ChunkType::kHostDefinitions, encode(std::exchange(definitions_, {})));
  }
  if (std::exchange(lost_written_, lost_) != lost_)
    file_.write(format::ChunkType::kHostLost, encode(lost_));
  if (events_.empty()) return;
  std::ranges::sort(events_, {}, [](const Event& event) {
    return std::tuple(event.kind, event.tid, event.start_ns);
  });
  format::TimeBounds times{UINT64_MAX, 0};
  for (const Event& event : events_) {
    times = {std::min(times.first_ns, event.start_ns), std::max(times.last_ns, event.end_ns())};
  }
  const Bytes payload = encode(events_);
  events_.clear();
  has_room_ = disk_.admits(payload.size());
  if (has_room_) file_.write(format::ChunkType::kHostEvents, payload, times);
}

void HostWriter::write_symbols(uint32_t number, const std::vector<uint64_t>& addresses) {
  std::vector<records::Symbol> symbols;
  if (number == records::kCallModule) {
    for (const uint64_t call : addresses) {
      symbols.push_back({{number, call}, {{kCallNames.at(call).shown}}});
    }
  } else if (number >= records::kFirstModule) {
    symbols = resolve_symbols(module(number).unchanged_descriptor(), number, addresses);
  }
  for (size_t first = 0; first < symbols.size(); first += kSymbolsPerChunk) {
    const auto part = std::span(symbols).subspan(first);
    const auto end = part.begin() + std::min(part.size(), kSymbolsPerChunk);
    file_.write(format::ChunkType::kHostSymbols, encode(std::vector(part.begin(), end)));
  }
}

void HostWriter::finish() {
  flush();
  std::map<uint32_t, std::vector<uint64_t>> addresses;
  for (const Frame frame : stacks_.frames_seen())
    addresses[module_of(frame)].push_back(address_of(frame));
  for (const auto& [number, list] : addresses) write_symbols(number, list);
  if (has_room_) file_.write(format::ChunkType::kEnd, {});
}

}  // namespace warpglass::host
