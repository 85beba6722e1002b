#include "cuda/verdict_metrics.h"

namespace warpglass::cuda {
namespace {

using Formulas = MetricPlan::Formulas;

constexpr const char* kOfPeak = ".avg.pct_of_peak_sustained_elapsed";
constexpr double kSchedulersInSm = 4;

Formulas as_they_are(const MetricNames& names) {
  Formulas formulas;
  for (const std::string& name : names) formulas[name] = {name};
  return formulas;
}

// NVIDIA's "Triage" counters are made to be read together. Their prefix differs between chips.
class StandIns {
 public:
  explicit StandIns(const MetricCatalog& catalog) {
    for (const std::string& name : catalog.base_names()) {
      if (name.find("Triage") == std::string::npos) continue;
      triage_.try_emplace(name.substr(name.rfind('.') + 1), name);
    }
  }

  [[nodiscard]] std::string triage(const std::string& name) const {
    const auto found = triage_.find(name);
    return found != triage_.end() ? found->second : name;
  }

  // A share of the peak, from the first of `counters` that fits.
  [[nodiscard]] static MetricChoices share(const std::string& stored, const MetricNames& counters) {
    MetricChoices choices;
    for (const std::string& name : counters) {
      choices.push_back({{stored + kOfPeak, {name + kOfPeak}}});
    }
    return choices;
  }

  [[nodiscard]] MetricChoices realtime_share(const std::string& stored) const {
    return share(stored, {triage(stored + "_realtime"), stored});
  }

 private:
  std::map<std::string, std::string> triage_;
};

// An instruction that is issued again is rare, so those executed stand for those issued.
Formulas issue_metrics(const std::string& executed) {
  return {{std::string("sm__inst_executed") + kOfPeak, {executed + kOfPeak}},
          {"smsp__inst_executed.sum", {executed + ".sum"}},
          {"smsp__issue_active.avg.per_cycle_active",
           {executed + ".avg", "sm__cycles_active.avg", 1 / kSchedulersInSm}},
          {"smsp__average_warp_latency_per_inst_issued.ratio",
           {"sm__warps_active.sum", executed + ".sum"}}};
}

MetricChoices stall_metric(const std::string& reason, const MetricNames& executed) {
  MetricChoices choices;
  for (const std::string& name : executed) {
    choices.push_back({{"smsp__average_warps_issue_stalled_" + reason + "_per_issue_active.ratio",
                        {"smsp__warps_issue_stalled_" + reason + ".sum", name + ".sum"}}});
  }
  return choices;
}

// The schedulers' counter fits where the SM's does not. On GH100 its peak is given as if each
// scheduler had the pipe to itself; what other chips do has not been measured.
MetricChoices address_pipe(const MetricCatalog& catalog) {
  const std::string name = std::string("sm__inst_executed_pipe_adu") + kOfPeak;
  if (catalog.chip() != "GH100") return {as_they_are({name})};
  return {{{name, {std::string("smsp__inst_executed_pipe_adu") + kOfPeak, "", kSchedulersInSm}}}};
}

}  // namespace

std::string name_on_chip(const MetricCatalog& catalog, const std::string& name) {
  if (catalog.can_measure(name)) return name;
  // GB202 and its relatives have dram__bytes_op_read and dram__sectors_op_write, for example.
  for (const std::string_view direction : {"_read", "_write"}) {
    const size_t at = name.find(direction);
    if (at != std::string::npos) return std::string(name).insert(at, "_op");
  }
  return name;
}

Formulas clock_metrics() {
  return as_they_are(
      {"gpu__time_duration.sum", "sm__cycles_elapsed.avg", "sm__cycles_elapsed.avg.per_second"});
}

std::vector<MetricChoices> verdict_metrics(const MetricCatalog& catalog) {
  const StandIns stand_ins(catalog);
  const auto share = [](const std::string& name) { return StandIns::share(name, {name}); };
  const MetricNames executed{stand_ins.triage("sm__inst_executed_realtime"), "sm__inst_executed"};
  Formulas occupancy =
      as_they_are({"sm__warps_active.avg.pct_of_peak_sustained_active", "sm__cycles_active.avg"});
  occupancy["smsp__warps_active.avg.per_cycle_active"] = {"sm__warps_active.avg.per_cycle_active",
                                                          "", 1 / kSchedulersInSm};
  const std::string read = "dram__bytes_read.sum";
  const std::string written = "dram__bytes_write.sum";
  const std::string to_sms = "lts__lts2xbar_cycles_active";
  const std::string xu = "sm__inst_executed_pipe_xu";
  const std::string wavefronts = "l1tex__data_pipe_lsu_wavefronts";
  return {
      {clock_metrics()},
      StandIns::share("dram__throughput", {"dram__throughput", "fbpa__dram_sectors"}),
      {as_they_are({"dram__cycles_elapsed.avg.per_second"})},
      {{{read, {name_on_chip(catalog, read)}}, {written, {name_on_chip(catalog, written)}}}},
      {occupancy},
      {issue_metrics(executed[0]), issue_metrics(executed[1])},
      stand_ins.realtime_share("sm__pipe_tensor_cycles_active"),
      stand_ins.realtime_share("sm__pipe_fp64_cycles_active"),
      share("sm__inst_executed_pipe_lsu"),
      StandIns::share("sm__pipe_alu_cycles_active",
                      {"sm__inst_executed_pipe_alu", "sm__pipe_alu_cycles_active",
                       stand_ins.triage("sm__inst_executed_pipe_alu_realtime")}),
      StandIns::share(xu, {xu + "_realtime", stand_ins.triage(xu + "_realtime"), xu}),
      StandIns::share("sm__pipe_fmaheavy_cycles_active",
                      {stand_ins.triage("sm__inst_executed_pipe_fmaheavy_realtime"),
                       "sm__pipe_fmaheavy_cycles_active"}),
      StandIns::share(wavefronts, {stand_ins.triage(wavefronts), wavefronts}),
      stall_metric("long_scoreboard", executed),
      address_pipe(catalog),
      share("gpu__dram_throughput"),
      share("lts__t_sectors"),
      StandIns::share(to_sms, {to_sms + "_realtime", to_sms}),
      share("lts__t_tag_requests"),
      share("lts__d_sectors"),
      share("lts__xbar2lts_cycles_active"),
      share("lts__d_atomic_input_cycles_active"),
  };
}

std::vector<MetricChoices> sampled_verdict_metrics(const MetricCatalog& catalog) {
  const StandIns stand_ins(catalog);
  const auto share = [](const std::string& name) { return StandIns::share(name, {name}); };
  const auto pipe = [&](const std::string& name) {
    const std::string stored = "sm__pipe_" + name + "_cycles_active";
    const std::string executed = "sm__inst_executed_pipe_" + name;
    return StandIns::share(stored, {stand_ins.triage(executed + "_realtime"), executed, stored});
  };
  const std::string wavefronts = "l1tex__data_pipe_lsu_wavefronts";
  return {
      StandIns::share("dram__throughput", {"dram__throughput", "dramc__throughput"}),
      share("sm__cycles_active"),
      StandIns::share("sm__warps_active", {"sm__warps_active_realtime", "sm__warps_active"}),
      stand_ins.realtime_share("sm__inst_executed"),
      stand_ins.realtime_share("sm__pipe_tensor_cycles_active"),
      stand_ins.realtime_share("sm__pipe_fp64_cycles_active"),
      pipe("fmaheavy"),
      pipe("alu"),
      stand_ins.realtime_share("sm__inst_executed_pipe_xu"),
      // The load/store and address pipes seem to fit too, but on GH100 their counts are then wrong.
      StandIns::share(wavefronts, {stand_ins.triage(wavefronts), wavefronts}),
      StandIns::share("lts__throughput", {stand_ins.triage("lts__throughput"), "lts__t_sectors"}),
  };
}

}  // namespace warpglass::cuda
