#include <charconv>

#include "analysis/wording.h"
#include "base/error.h"
#include "cli/output_check.h"
#include "cli/verbs.h"
#include "output/json_document.h"
#include "output/text/inspection_text.h"
#include "profile/launch_choice.h"

namespace warpglass::cli {
namespace {

struct InspectOptions {
  std::string binary;
  std::string kernel;
  std::string arch;
  uint32_t block_size = 0;
  bool json = false;
};

// Takes "sm_90", "sm_90a", "compute_90" and "90".
uint32_t architecture_number(const std::string& name) {
  const size_t start =
      name.starts_with("sm_") || name.starts_with("compute_") ? name.find('_') + 1 : 0;
  uint32_t sm = 0;
  const std::string_view rest =
      std::from_chars(name.data() + start, name.data() + name.size(), sm).ptr;
  if (!name.empty() && (sm == 0 || (!rest.empty() && rest != "a" && rest != "f"))) {
    fail("--arch {} is no architecture, such as sm_90", name);
  }
  return sm;
}

int run_inspect(const InspectOptions& options) {
  check_output("-", {options.binary});
  const profile::LaunchChoice choice = profile::parse_launch_choice(options.kernel, "");
  const analysis::Inspection inspection = analysis::inspect(
      options.binary, {[&](const std::string& symbol) { return choice.has_kernel(symbol); },
                       architecture_number(options.arch), options.block_size});
  output::Sink sink;
  if (options.json) {
    output::write_json_document(inspection.notes, inspection.tables(), sink);
  } else {
    output::write_inspection(inspection, sink);
  }
  sink.finish();
  if (inspection.problems.empty()) return 0;
  fail("{} of {} could not be read. The first is {}",
       analysis::counted(inspection.problems.size(), "part"), options.binary,
       analysis::printable(inspection.problems.front()));
}

}  // namespace

void add_inspect(CommandLine& command_line) {
  Verb verb = command_line.add_verb("inspect", "Show what a binary's kernels need, with no GPU");
  InspectOptions& options = verb.runs(run_inspect);
  verb.text("BINARY", "", options.binary, "A program, library, object, archive, fatbin or cubin")
      .required();
  verb.text("--kernel", "REGEX", options.kernel, "Show only kernels whose name matches");
  verb.text("--arch", "sm_NN", options.arch, "Show only the code for this architecture");
  verb.number("--block-size", "N", options.block_size,
              "Threads in a block, for the occupancy (the launch bound, or 256)", 1,
              binary::kMostThreadsInBlock);
  verb.flag("--json", options.json, "Print the tables as JSON");
  verb.footer(
      "Examples:\n"
      "  warpglass inspect ./app\n"
      "  warpglass inspect libmine.so --kernel gemm --arch sm_90 --block-size 128");
}

}  // namespace warpglass::cli
