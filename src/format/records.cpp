#include "format/records.h"

#include "base/error.h"
#include "format/inlined_frames.h"
#include "format/masked_command.h"

namespace warpglass::format {
namespace {

template <typename... Numbers>
void append_numbers(Bytes& bytes, Numbers... numbers) {
  (append_varint(bytes, static_cast<uint64_t>(numbers)), ...);
}

void append_text(Bytes& bytes, const std::string& text) { append_blob(bytes, view_of(text)); }

template <typename Enum>
Enum read_enum(ByteReader& reader, Enum last) {
  const uint64_t value = reader.varint();
  if (value > static_cast<uint64_t>(last)) fail("it is damaged (unknown kind {})", value);
  return static_cast<Enum>(value);
}

void check_indices(const SiteTable& table) {
  for (const Site& site : table.sites) {
    const bool names_callee = site.kind == SiteKind::kCall || site.kind == SiteKind::kExternalCall;
    const bool callee_fits =
        site.callee < table.functions.size() || (!names_callee && site.callee == kNoFunction);
    if (site.function >= table.functions.size() || !callee_fits) {
      fail("it is damaged (a site names a function that is not there)");
    }
  }
}

}  // namespace

Bytes encode(const Process& process) {
  Bytes bytes;
  append_text(bytes, process.writer_version);
  append_text(bytes, process.host);
  append_numbers(bytes, process.pid, process.command.size());
  for (const std::string& argument : masked_command(process.command)) append_text(bytes, argument);
  const Selection& selection = process.selection;
  append_text(bytes, selection.kernel);
  append_numbers(bytes, selection.launch_skip, selection.launch_count, selection.sample_blocks);
  append_text(bytes, selection.exclude);
  append_text(bytes, selection.nvtx);
  append_numbers(bytes, selection.from_start, process.task, process.parent_pid, process.rank,
                 process.ranks);
  return bytes;
}

Process decode_process(ByteView payload) {
  ByteReader reader(payload);
  Process process{reader.text(), reader.text(), reader.varint32()};
  for (size_t left = reader.count(); left > 0; --left) process.command.push_back(reader.text());
  process.command = masked_command(std::move(process.command));
  process.selection = {reader.text(), reader.varint32(), reader.varint32(), reader.varint32()};
  if (process.selection.sample_blocks == 0) fail("it is damaged (one block in 0 is sampled)");
  if (reader.at_end()) return process;  // as release 0.1 wrote it
  process.selection.exclude = reader.text();
  process.selection.nvtx = reader.text();
  process.selection.from_start = reader.varint() != 0;
  process.task = static_cast<Task>(reader.varint32());
  if (reader.at_end()) return process;
  process.parent_pid = reader.varint32();
  process.rank = reader.varint32();
  process.ranks = reader.varint32();
  return process;
}

Bytes encode(const Context& context) {
  Bytes bytes;
  append_numbers(bytes, context.id);
  append_text(bytes, context.device_name);
  append_numbers(bytes, context.arch, context.sm_count, context.probe_cost_ns.size());
  for (const uint32_t cost : context.probe_cost_ns) append_numbers(bytes, cost);
  append_numbers(bytes, context.held_cost_ns, context.batch_cost_ns.size());
  for (const uint32_t cost : context.batch_cost_ns) append_numbers(bytes, cost);
  return bytes;
}

Context decode_context(ByteView payload) {
  ByteReader reader(payload);
  Context context{reader.varint32(), reader.text(), reader.varint32(), reader.varint32()};
  context.probe_cost_ns.resize(reader.count());
  for (uint32_t& cost : context.probe_cost_ns) cost = reader.varint32();
  if (reader.at_end()) return context;
  context.held_cost_ns = reader.varint32();
  context.batch_cost_ns.resize(reader.count());
  for (uint32_t& cost : context.batch_cost_ns) cost = reader.varint32();
  return context;
}

Bytes encode(const Module& module) {
  Bytes bytes;
  const SiteTable& table = module.sites;
  append_numbers(bytes, table.first_site, table.functions.size());
  for (const Function& function : table.functions) {
    append_text(bytes, function.symbol);
    append_numbers(bytes, function.kind, function.section, function.offset);
  }
  append_numbers(bytes, table.sites.size());
  for (const Site& site : table.sites) {
    // Adding one turns kNoFunction into 0, which takes one byte.
    append_numbers(bytes, site.kind, site.function, site.offset, site.callee + 1U);
  }
  append_blob(bytes, module.cubin);
  append_inlined_frames(bytes, table);
  for (const Function& function : table.functions) append_numbers(bytes, function.batch_size);
  return bytes;
}

Module decode_module(ByteView payload) {
  ByteReader reader(payload);
  Module module;
  SiteTable& table = module.sites;
  table.first_site = reader.varint32();
  for (size_t left = reader.count(); left > 0; --left) {
    table.functions.push_back({reader.text(), read_enum(reader, FunctionKind::kExternal),
                               reader.varint32(), reader.varint32()});
  }
  for (size_t left = reader.count(); left > 0; --left) {
    table.sites.push_back({read_enum(reader, SiteKind::kFrameChange), reader.varint32(),
                           reader.varint32(), reader.varint32() - 1U});
  }
  check_indices(table);
  const ByteView cubin = reader.blob();
  module.cubin.assign(cubin.begin(), cubin.end());
  read_inlined_frames(reader, table);
  if (reader.at_end()) return module;
  for (Function& function : table.functions) function.batch_size = reader.byte();
  return module;
}

Bytes encode(const std::vector<Launch>& launches) {
  Bytes bytes;
  append_numbers(bytes, launches.size());
  for (const Launch& launch : launches) {
    append_numbers(bytes, launch.context, launch.number, launch.entry_site, launch.grid_id);
    for (const uint32_t extent : launch.grid) append_numbers(bytes, extent);
    for (const uint32_t extent : launch.block) append_numbers(bytes, extent);
  }
  return bytes;
}

std::vector<Launch> decode_launches(ByteView payload) {
  ByteReader reader(payload);
  std::vector<Launch> launches;
  for (size_t left = reader.count(); left > 0; --left) {
    Launch launch{reader.varint32(), reader.varint32(), reader.varint32(), reader.varint()};
    for (uint32_t& extent : launch.grid) extent = reader.varint32();
    for (uint32_t& extent : launch.block) extent = reader.varint32();
    launches.push_back(launch);
  }
  return launches;
}

Bytes encode(const Loss& loss) {
  Bytes bytes;
  append_numbers(bytes, loss.kind);
  append_text(bytes, loss.subject);
  append_text(bytes, loss.cause);
  append_numbers(bytes, loss.count);
  return bytes;
}

Loss decode_loss(ByteView payload) {
  ByteReader reader(payload);
  Loss loss{read_enum(reader, Loss::Kind::kProbesUntried), reader.text(), reader.text()};
  if (!reader.at_end()) loss.count = reader.varint();
  return loss;
}

Bytes encode(const KernelSeen& kernel) {
  Bytes bytes;
  append_text(bytes, kernel.symbol);
  append_numbers(bytes, kernel.selected);
  return bytes;
}

KernelSeen decode_kernel_seen(ByteView payload) {
  ByteReader reader(payload);
  return {reader.text(), reader.varint() != 0};
}

}  // namespace warpglass::format
