#include "profile/ncu/labels.h"

#include <algorithm>
#include <map>

#include "profile/ncu/csv_records.h"

namespace warpglass::profile {
namespace {

using Labels = std::map<std::string_view, std::string, std::less<>>;

std::string of_peak(const char* counter) {
  return std::string(counter) + ".avg.pct_of_peak_sustained_elapsed";
}

const Labels& header_labels() {
  static const Labels labels{
      {"achieved active warps per sm", "sm__warps_active.avg.per_cycle_active"},
      {"achieved occupancy", "sm__warps_active.avg.pct_of_peak_sustained_active"},
      {"active warps per scheduler", "smsp__warps_active.avg.per_cycle_active"},
      {"avg. active threads per warp", "smsp__thread_inst_executed_per_inst_executed.ratio"},
      {"avg. not predicated off threads per warp",
       "smsp__thread_inst_executed_pred_on_per_inst_executed.ratio"},
      {"block limit barriers", "launch__occupancy_limit_barriers"},
      {"block limit registers", "launch__occupancy_limit_registers"},
      {"block limit shared mem", "launch__occupancy_limit_shared_mem"},
      {"block limit sm", "launch__occupancy_limit_blocks"},
      {"block limit warps", "launch__occupancy_limit_warps"},
      {"block size", "launch__block_size"},
      {"branch efficiency", "smsp__sass_average_branch_targets_threads_uniform.pct"},
      {"cluster size", "launch__cluster_size"},
      {"compute (sm) throughput", of_peak("sm__throughput")},
      {"compute (sm) [%]", of_peak("sm__throughput")},
      {"dram frequency", "dram__cycles_elapsed.avg.per_second"},
      {"dram throughput", of_peak("gpu__dram_throughput")},
      {"driver shared memory per block", "launch__shared_mem_per_block_driver"},
      {"duration", "gpu__time_duration.sum"},
      {"dynamic shared memory per block", "launch__shared_mem_per_block_dynamic"},
      {"elapsed cycles", "gpc__cycles_elapsed.max"},
      {"eligible warps per scheduler", "smsp__warps_eligible.avg.per_cycle_active"},
      {"executed instructions", "smsp__inst_executed.sum"},
      {"executed ipc active", "sm__inst_executed.avg.per_cycle_active"},
      {"executed ipc elapsed", "sm__inst_executed.avg.per_cycle_elapsed"},
      {"grid size", "launch__grid_size"},
      {"issue slots busy", of_peak("sm__inst_issued")},
      {"issued warp per scheduler", "smsp__issue_active.avg.per_cycle_active"},
      {"l1/tex cache throughput", "l1tex__throughput.avg.pct_of_peak_sustained_active"},
      {"l1/tex hit rate", "l1tex__t_sector_hit_rate.pct"},
      {"l2 cache throughput", of_peak("lts__throughput")},
      {"l2 hit rate", "lts__t_sector_hit_rate.pct"},
      {"local memory spilling requests", "derived__local_spilling_requests"},
      {"mem pipes busy", of_peak("sm__memory_throughput")},
      {"memory [%]", of_peak("gpu__compute_memory_throughput")},
      {"one or more eligible", "smsp__issue_active.avg.pct_of_peak_sustained_active"},
      {"registers per thread", "launch__registers_per_thread"},
      {"shared memory configuration size", "launch__shared_mem_config_size"},
      {"sm active cycles", "sm__cycles_active.avg"},
      {"sm busy", of_peak("sm__instruction_throughput")},
      {"sm frequency", "gpc__cycles_elapsed.avg.per_second"},
      {"static shared memory per block", "launch__shared_mem_per_block_static"},
      {"theoretical occupancy", "sm__maximum_warps_per_active_cycle_pct"},
      {"threads", "launch__thread_count"},
      {"warp cycles per issued instruction", "smsp__average_warp_latency_per_inst_issued.ratio"},
      {"waves per sm", "launch__waves_per_multiprocessor"},
      {"# sms", "launch__sm_count"},
  };
  return labels;
}

std::string look_up(const Labels& labels, std::string_view label) {
  const auto found = labels.find(label);
  return found != labels.end() ? found->second : "";
}

// The rows that `--print-details all` adds.
std::string metric_of_body_row(std::string label, const std::string& item) {
  static const Labels by_cycles{{"alu", of_peak("sm__pipe_alu_cycles_active")},
                                {"fma", of_peak("sm__pipe_fma_cycles_active")},
                                {"fp64", of_peak("sm__pipe_fp64_cycles_active")},
                                {"tensor (all)", of_peak("sm__pipe_tensor_cycles_active")}};
  static const Labels by_instructions{{"lsu", of_peak("sm__inst_executed_pipe_lsu")},
                                      {"xu", of_peak("sm__inst_executed_pipe_xu")}};
  if (item == "pipe utilization (% of elapsed cycles)") return look_up(by_cycles, label);
  if (item == "pipe utilization (% of peak instructions executed over elapsed cycles)") {
    return look_up(by_instructions, label);
  }
  if (item != "warp state (all cycles)") return "";
  if (label.starts_with("stall ")) label.erase(0, label.find(' ') + 1);
  std::replace(label.begin(), label.end(), ' ', '_');
  return "smsp__average_warps_issue_stalled_" + label + "_per_issue_active.ratio";
}

std::pair<std::string_view, std::string_view> name_and_unit(std::string_view title) {
  const size_t open = title.ends_with(']') ? title.rfind('[') : title.npos;
  if (open == title.npos) return {title, ""};
  return {without_blanks(title.substr(0, open)), title.substr(open + 1, title.size() - open - 2)};
}

}  // namespace

std::string plain_title(std::string_view title) {
  std::string plain = lower_case(name_and_unit(title).first);
  std::ranges::replace(plain, '_', ' ');
  return plain;
}

std::optional<NcuFact> fact_of_title(std::string_view plain) {
  using enum NcuFact;
  static const std::map<std::string_view, NcuFact> facts{
      {"id", kId},
      {"kernel name", kKernel},
      {"demangled name", kKernel},
      {"function name", kFunction},
      {"process", kProcess},
      {"process id", kPid},
      {"process name", kProgram},
      {"host name", kHost},
      {"context", kContext},
      {"grid size", kGrid},
      {"block size", kBlock},
      {"cc", kComputeCapability},
      {"device", kDevice},
      {"device name", kDeviceName},
      {"device  attribute display name", kDeviceName},
      {"invocations", kInvocations},
  };
  const auto found = facts.find(plain);
  return found != facts.end() ? std::optional(found->second) : std::nullopt;
}

bool is_kernel_title(std::string_view title) {
  const std::optional<NcuFact> fact = fact_of_title(plain_title(title));
  return fact == NcuFact::kKernel || fact == NcuFact::kFunction;
}

std::optional<TitledMetric> metric_of_title(std::string_view title) {
  const auto [name, unit] = name_and_unit(title);
  if (name.find("__") == name.npos) return std::nullopt;
  // Only the names that have a group, such as "TPC.TriageCompute.sm__cycles_active", have capitals.
  const bool has_group = name.find('.') < name.find("__");
  return TitledMetric{has_group ? std::string(name) : lower_case(name), std::string(unit)};
}

std::string metric_of_label(std::string_view label, std::string_view item, std::string_view unit) {
  // --print-metric-name gives "name" or "Label (name)", and --metrics the name.
  if (label.find("__") != label.npos) {
    if (!label.ends_with(')')) return std::string(label);
    label.remove_suffix(1);
    return std::string(label.substr(label.rfind('(') + 1));
  }
  const std::string lower = lower_case(label);
  if (!item.empty()) return metric_of_body_row(lower, lower_case(item));
  if (lower == "memory throughput") {  // two sections use this label
    return unit.find('/') != unit.npos ? "dram__bytes.sum.per_second"
                                       : of_peak("gpu__compute_memory_throughput");
  }
  return look_up(header_labels(), lower);
}

}  // namespace warpglass::profile
