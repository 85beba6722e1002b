#pragma once

#include "analysis/job/sums.h"

// The fields of a summary, as in format/fields.h. Names, origins, GPUs, processes and times each
// have a call of their own, since they are translated. Only the build that wrote it reads it.
namespace warpglass::analysis::job {

void list(auto& field, timeline::Times& times) {
  field(times.count, times.total_ns, times.min_ns, times.max_ns);
}

void list(auto& field, timeline::Span& span) {
  field.time(span.start_ns);
  field.increase(span.end_ns, span.start_ns);
}

void list(auto& field, timeline::Instance& instance) {
  field.process_or_none(instance.process);
  if (instance.process == nullptr) return;
  list(field, static_cast<timeline::Span&>(instance));
  field.origin(instance.origin);
}

void list(auto& field, timeline::CodeLine& line) {
  field.names(line.file, line.function);
  field(line.line);
}

void list(auto& field, timeline::Origin& origin) {
  list(field, origin.line);
  list(field, origin.entry);
  field.names(origin.op, origin.inputs, origin.fused, origin.module, origin.module_class,
              origin.attention, origin.attention_inputs);
  field(origin.is_python, origin.continues, origin.is_backward, origin.is_compiled, origin.is_trial,
        origin.in_loader, origin.in_optimizer);
}

void list(auto& field, timeline::TotalSums& sums) {
  for (auto& totals : sums.named) {
    field.entries(totals, [&](uint64_t& key, timeline::NamedTotal& total) {
      field.kind(total.kind, timeline::Kind::kOther);
      field.names(total.name, total.variant);
      list(field, total.times);
      field(total.bytes, total.faults, total.failures, total.load.launches, total.load.gpu_ns,
            total.load.other_threads_gpu_ns);
      key = uint64_t{total.name} << 32 | total.variant;
    });
  }
  field.each(sums.graphs, [&](timeline::GraphTotal& graph) {
    field.process(graph.process);
    field(graph.graph, graph.launches, graph.gpu_ns);
    field.require(graph.launches != 0, "a graph has no launch");
    field.each(graph.nodes, [&](timeline::NodeTotal& node) {
      field(node.node);
      field.kind(node.kind, timeline::Kind::kOther);
      field.names(node.name);
      list(field, node.times);
    });
  });
  field.each(sums.processes, [&](timeline::ProcessTotal& total) {
    field.process(total.process);
    list(field, total.kernels);
    field(total.copy_ns, total.calls, total.peak_device_bytes);
    field.entries(total.by_kernel, [&](timeline::NameId& name, timeline::Times& times) {
      field.names(name);
      list(field, times);
    });
  });
}

void list(auto& field, timeline::Gap& gap) {
  list(field, static_cast<timeline::Span&>(gap));
  field.kind(gap.cause, timeline::GapCause::kOther);
  field.gpu(gap.gpu);
  field.process(gap.process);
  field.names(gap.next, gap.wait, gap.doing.range, gap.doing.call);
  field.increase(gap.own.start_ns, gap.start_ns);
  field.difference(gap.own.end_ns, gap.end_ns);
  field.index(gap.doing.thread);
  field(gap.recording_ns, gap.doing.in_calls_ns, gap.doing.in_loader, gap.doing.in_mpi);
  list(field, gap.doing.line);
}

void list(auto& field, timeline::GapGroup& group) {
  list(field, group.times);
  list(field, group.longest);
  field(group.in_calls_ns, group.after_waits);
}

void list(auto& field, timeline::LaunchBurst& burst) {
  list(field, static_cast<timeline::Instance&>(burst));
  field(burst.gaps, burst.launches, burst.idle_ns, burst.busy_ns, burst.graph_launches,
        burst.call_ns);
}

void list(auto& field, timeline::GpuUses& uses) {
  field.each(uses.gpus, [&](timeline::GpuUse& use) {
    field.gpu(use.gpu);
    list(field, use.span);
    field(use.busy_ns, use.kernel_ns, use.processes, use.idle_ns);
  });
  field.each(uses.long_gaps, [&](timeline::Gap& gap) { list(field, gap); });
  field.entries(uses.host_gaps, [&](timeline::GapGroup::Key& key, timeline::GapGroup& group) {
    field.names(std::get<0>(key), std::get<1>(key));
    list(field, std::get<2>(key));
    list(field, group);
  });
  field.entries(uses.mpi_gaps, [&](timeline::NameId& call, timeline::GapGroup& group) {
    field.names(call);
    list(field, group);
  });
  field(uses.unstarted_ns, uses.graph_recording_ns);
  list(field, uses.bursts);
  list(field, uses.worst_burst);
  field.entries(uses.syncs, [&](timeline::NameId& call, timeline::SyncCost& cost) {
    field.names(call);
    list(field, cost.gaps);
    list(field, cost.longest);
    field(cost.after_results, cost.dense_ns);
    field.entries(cost.origins, [&](uint32_t& origin, timeline::Times& times) {
      field.origin(origin);
      list(field, times);
    });
  });
  field.entries(uses.late_launch_ns, [&](timeline::CodeLine& line, uint64_t& ns) {
    list(field, line);
    field(ns);
  });
}

void list(auto& field, timeline::Transfers& copies) {
  list(field, copies.pageable);
  field(copies.pageable_bytes, copies.pageable_between_kernels_ns, copies.pinned_bytes,
        copies.pinned_ns);
  list(field, copies.longest);
}

void list(auto& field, timeline::Paging& paging) {
  field(paging.gpu_faults, paging.cpu_faults, paging.to_device_bytes, paging.to_host_bytes,
        paging.serving_ns);
  field.entries(paging.by_kernel, [&](timeline::NameId& kernel, uint64_t& ns) {
    field.names(kernel);
    field(ns);
  });
  list(field, paging.longest);
}

void list(auto& field, timeline::MemoryPeak& peak) {
  field.process(peak.process);
  field.gpu_or_none(peak.gpu);
  field.time(peak.time_ns);
  field(peak.is_pytorchs, peak.allocated_bytes, peak.reserved_bytes);
  field.each(peak.holders, [&](timeline::MemoryHolder& holder) {
    list(field, holder.line);
    field.names(holder.op);
    field(holder.is_backward, holder.largest_bytes, holder.bytes, holder.blocks);
  });
}

void list(auto& field, timeline::RankActivity& activity) {
  field.process(activity.process);
  field(activity.gpus, activity.computing_ns, activity.communicating_ns, activity.exposed_ns,
        activity.exchange_kernels_ns, activity.exposed_kernels_ns, activity.computing_in_slice_ns,
        activity.exposed_in_slice_ns);
  list(field, activity.longest_exposed);
}

void list(auto& field, timeline::Collectives& collectives) {
  field.entries(collectives.all, [&](timeline::Collectives::Key& key, timeline::Collective& each) {
    field.names(key.first, key.second, each.library);
    field(each.members, each.recorded_members, each.calls, each.has_uneven_calls, each.total_ns,
          each.bytes);
    list(field, each.member_totals);
    field.process(each.quickest);
    field.entries(each.compared, [&](uint64_t& hash, timeline::Times& times) {
      field(hash);
      list(field, times);
    });
  });
}

void list(auto& field, python::WorkSums& sums) {
  field.each(sums.groups, [&](python::SummedWork& group) {
    field(group.launches, group.gpu_ns, group.kernel_ns, group.backward_ns);
    field.names(group.name);
    field.kind(group.of, python::KernelClass::kOther);
    field.gpu(group.gpu_id);
    list(field, group.longest);
  });
  std::vector<timeline::CodeLine> lines(sums.attention_lines.begin(), sums.attention_lines.end());
  field.each(lines, [&](timeline::CodeLine& line) { list(field, line); });
  sums.attention_lines.insert(lines.begin(), lines.end());
  python::Fault& fault = sums.chain_fault;
  field(sums.fused_attention_ns, sums.chains, sums.chain_links, fault.all_ns, fault.all_saved_ns);
  field.entries(fault.lines, [&](timeline::CodeLine& line, python::Fault::AtLine& at) {
    list(field, line);
    field(at.saved_ns);
    list(field, at.longest);
  });
}

void list(auto& field, python::StepSums& sums) {
  field.each(sums.steps, [&](python::Step& step) {
    list(field, static_cast<timeline::Span&>(step));
    field.process(step.process);
    field.kind(step.found_by, python::Step::FoundBy::kRepetition);
    field(step.number, step.recording_ns, step.gpu_ns, step.launches);
  });
  field(sums.halvings, sums.most_in_process);
  field.each(sums.over_ranks, [&](python::StepOverRanks& step) {
    list(field, step.work);
    list(field, step.slowest);
  });
  field.entries(sums.operators, [&](timeline::NameId& op, std::vector<double>& times) {
    field.names(op);
    field(times);
  });
}

void list(auto& field, SensorSums& sums) {
  field.each(sums.gpus, [&](GpuSensorSum& sum) {
    field.gpu(sum.gpu);
    bool has_energy = sum.energy.has_value();
    Energy energy = sum.energy.value_or(Energy());
    field(has_energy, energy.joules, energy.uncertainty, sum.readings, sum.limits.power_mw,
          sum.limits.sm_mhz, sum.duration_ns, sum.at_work, sum.throttled, sum.reasons);
    if (has_energy) sum.energy = energy;
    for (SensorRange* range :
         {&sum.watts, &sum.celsius, &sum.sm_mhz, &sum.memory_mhz, &sum.throttled_sm_mhz})
      field(range->readings, range->least, range->mean, range->most);
    list(field, sum.longest_throttling);
  });
  field.each(sums.ranges, [&](RangeEnergySum& sum) {
    field.names(sum.name_id, sum.domain_id);
    field.gpu(sum.gpu);
    field(sum.ranges, sum.left_out, sum.duration_ns, sum.energy.joules, sum.energy.uncertainty);
  });
  field(sums.problem);
}

void list(auto& field, Sums& sums) {
  list(field, sums.totals);
  list(field, sums.uses);
  list(field, sums.transfers);
  list(field, sums.paging);
  field.each(sums.memory_peaks, [&](timeline::MemoryPeak& peak) { list(field, peak); });
  field.each(sums.activities, [&](timeline::RankActivity& activity) { list(field, activity); });
  list(field, sums.collectives);
  list(field, sums.python);
  list(field, sums.steps);
  list(field, sums.sensors);
  field.each(sums.damage, [&](auto& damage) {
    field.process(damage.first);
    field(damage.second.chunks, damage.second.first);
  });
  field(sums.has_whole_graphs);
  field.time(sums.end_ns);
}

}  // namespace warpglass::analysis::job
