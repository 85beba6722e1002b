#include "format/records.h"

#include "format/fields.h"
#include "format/masked_command.h"

namespace warpglass::format {

void list_fields(auto& field, Is<Process> auto& process) {
  auto& selection = process.selection;
  field(process.writer_version, process.host, process.pid, process.command, selection.kernel,
        selection.launch_skip, selection.launch_count, selection.sample_blocks);
  field.require(selection.sample_blocks != 0, "one block in 0 is sampled");
  if (field.may_end()) return;
  field(selection.exclude, selection.nvtx, selection.from_start, process.task);
  if (field.may_end()) return;
  field(process.parent_pid, process.rank, process.ranks);
  if (field.may_end()) return;
  field(selection.delay_ns, selection.duration_ns);
}

void list_fields(auto& field, Is<Context> auto& context) {
  field(context.id, context.device_name, context.arch, context.sm_count, context.probe_cost_ns);
  if (field.may_end()) return;
  field(context.held_cost_ns, context.batch_cost_ns);
  if (field.may_end()) return;
  field(context.quick_cost_ns);
  if (field.may_end()) return;
  field(context.new_lanes_cost_ns);
}

void list_fields(auto& field, Is<Function> auto& function) {
  field(function.symbol);
  field.kind(function.kind, FunctionKind::kExternal);
  field(function.section, function.offset);
}

void list_fields(auto& field, Is<Site> auto& site) {
  field.kind(site.kind, SiteKind::kFrameChange);
  field(site.function, site.offset);
  field.index(site.callee);
}

void list_fields(auto& field, Is<InlinedFrame> auto& frame) {
  field(frame.function);
  field.index(frame.parent);
  field(frame.offset, frame.symbol, frame.file, frame.line, frame.call_file, frame.call_line);
}

void list_fields(auto& field, Is<Phase> auto& phase) {
  field.kind(phase.kind, PhaseKind::kAwaitGrid);
  field(phase.deeds, phase.ended_by, phase.code, phase.product_size, phase.product_groups,
        phase.counts_iterations, phase.function);
}

void list_fields(auto& field, Is<Module> auto& module) {
  auto& table = module.sites;
  field(table.first_site, table.functions, table.sites, module.cubin);
  if (field.may_end()) return;
  field(table.frames);
  if (!table.frames.empty()) {
    for (auto& site : table.sites) field.index(site.frame);
  }
  if (field.may_end()) return;
  for (auto& function : table.functions) field(function.batch_size);
  if (field.may_end()) return;
  for (auto& function : table.functions) field(function.has_quick_probes);
  if (field.may_end()) return;
  field(table.phases);
}

void list_fields(auto& field, Is<Launch> auto& launch) {
  field(launch.context, launch.number, launch.entry_site, launch.grid_id, launch.grid,
        launch.block);
}

void list_fields(auto& field, Is<Loss> auto& loss) {
  field.kind(loss.kind, Loss::Kind::kPhasesNotShown);
  field(loss.subject, loss.cause);
  if (field.may_end()) return;
  field(loss.count);
}

void list_fields(auto& field, Is<KernelSeen> auto& kernel) {
  field(kernel.symbol, kernel.selected);
}

void list_fields(auto& field, Is<Folded> auto& function) {
  field(function.symbol, function.is_inlined);
}

namespace {

void check_indices(const SiteTable& table) {
  std::vector<uint32_t> depths;  // of the frames that are checked, which alone may be parents
  const auto check_frame = [&](uint32_t frame, uint32_t function) {
    FieldReader::require(
        frame == kNoFrame || (frame < depths.size() && table.frames[frame].function == function),
        "it names an inlined function that is not there");
  };
  for (const InlinedFrame& frame : table.frames) {
    check_frame(frame.parent, frame.function);
    depths.push_back(frame.parent == kNoFrame ? 1 : depths[frame.parent] + 1);
    FieldReader::require(
        frame.function < table.functions.size() && depths.back() <= kDeepestInlining,
        "an inlined function has no place");
  }
  for (const auto& [frame, phase] : table.phases) {
    FieldReader::require(frame < table.frames.size(), "a phase has no frame");
    const uint32_t parent = table.frames[frame].parent;
    FieldReader::require(parent == kNoFrame || table.phases.contains(parent),
                         "a phase lies in a function");
  }
  for (const Site& site : table.sites) {
    const bool names_callee = site.kind == SiteKind::kCall || site.kind == SiteKind::kExternalCall;
    const bool callee_fits =
        site.callee < table.functions.size() || (!names_callee && site.callee == kNoFunction);
    FieldReader::require(site.function < table.functions.size() && callee_fits,
                         "a site names a function that is not there");
    check_frame(site.frame, site.function);
  }
}

Process without_secrets(Process process) {
  process.command = masked_command(std::move(process.command));
  return process;
}

}  // namespace

Bytes encode(const Process& process) { return encode_fields(without_secrets(process)); }
Bytes encode(const Context& context) { return encode_fields(context); }
Bytes encode(const Module& module) { return encode_fields(module); }
Bytes encode(const std::vector<Launch>& launches) { return encode_fields(launches); }
Bytes encode(const Loss& loss) { return encode_fields(loss); }
Bytes encode(const KernelSeen& kernel) { return encode_fields(kernel); }
Bytes encode(const Folded& function) { return encode_fields(function); }

Process decode_process(ByteView payload) {
  return without_secrets(decode_fields<Process>(payload));
}
Context decode_context(ByteView payload) { return decode_fields<Context>(payload); }
Module decode_module(ByteView payload) {
  auto module = decode_fields<Module>(payload);
  check_indices(module.sites);
  return module;
}
std::vector<Launch> decode_launches(ByteView payload) {
  return decode_fields<std::vector<Launch>>(payload);
}
Loss decode_loss(ByteView payload) { return decode_fields<Loss>(payload); }
KernelSeen decode_kernel_seen(ByteView payload) { return decode_fields<KernelSeen>(payload); }
Folded decode_folded(ByteView payload) { return decode_fields<Folded>(payload); }

}  // namespace warpglass::format
