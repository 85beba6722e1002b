#include "base/error.h"
#include "cli/verbs.h"
#include "record/system_check.h"

namespace warpglass::cli {
namespace {

struct DoctorOptions {};

int run_doctor(const DoctorOptions& /*options*/) {
  using State = record::Check::State;
  // First, so that it chooses which CUPTI is loaded.
  const record::Check counters = record::check_counters();
  std::vector<record::Check> checks = record::check_system();
  checks.push_back(counters);
  bool sees_gpu = false;
  bool has_gpu = false;  // that has probes
  bool has_the_rest = true;
  for (const record::Check& check : checks) {
    const bool blocks = check.state == State::kBlocking;
    const char* mark = blocks ? "FAIL" : check.state == State::kNote ? "note" : "ok";
    fmt::print("{:<5} {:<12} {}\n", mark, check.subject, check.finding);
    if (!check.remedy.empty()) fmt::print("{:<18} {}\n", "", check.remedy);
    if (check.subject.starts_with("GPU")) {
      sees_gpu = sees_gpu || check.subject != "GPU";  // the others have their number
      has_gpu = has_gpu || !blocks;
    } else {
      has_the_rest = has_the_rest && !blocks;
    }
  }
  const bool ready = has_gpu && has_the_rest;
  fmt::print("\nThe timeline {} be recorded.\n", sees_gpu && has_the_rest ? "can" : "cannot");
  fmt::print("{}\n", ready ? "Call tracing can work here."
                           : "Call tracing cannot work here. Profiles can still be read.");
  fmt::print("Counters and samples {}.\n",
             counters.state == State::kGood ? "can be recorded" : "cannot be recorded");
  return ready ? 0 : 1;
}

}  // namespace

void add_doctor(CommandLine& command_line) {
  command_line.add_verb("doctor", "Check that this machine can record").runs(run_doctor);
}

}  // namespace warpglass::cli
