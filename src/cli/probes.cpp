#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "cli/verbs.h"
#include "format/probes/attachment_file.h"
#include "record/probe_sources.h"

namespace warpglass::cli {
namespace {

struct ProbesOptions {
  std::string name;
};

int run_probes(const ProbesOptions& options) {
  std::string text;
  if (options.name.empty()) {
    for (const record::ShippedProbe& probe : record::shipped_probes()) {
      text += fmt::format("{:<15} {}\n", probe.name, probe.purpose);
    }
    text += fmt::format("{:<15} Stands for {}.\n", record::kCuresName, record::kCuresProbes);
  } else if (options.name.find_first_of("./") == std::string::npos) {
    text = record::shipped_probe(options.name).source;
  } else {
    record::compile_probes({options.name});
    text = fmt::format("{} is ready for `warpglass record --probe`.\n", options.name);
  }
  OutputFile out("");
  out.write(view_of(text));
  out.finish();
  return 0;
}

struct AttachOptions {
  std::string profile = "run.wgp";
  bool attach = false;
};

int run_attach(const AttachOptions& options) {
  format::send_attachment(options.profile, options.attach);
  // So that a script's next step finds it done.
  std::this_thread::sleep_for(3 * format::kAttachmentPollInterval);
  return 0;
}

void add_attachment_verb(Verb verb, bool attach) {
  AttachOptions& options = verb.runs(run_attach);
  options.attach = attach;
  verb.text("profile", "PROFILE", options.profile,
            "The profile that `record --probe` is writing (run.wgp)");
}

}  // namespace

void add_probes(CommandLine& command_line) {
  Verb verb =
      command_line.add_verb("probes", "List the shipped probes, print one, or check your own");
  verb.text("probe", "NAME|FILE", verb.runs(run_probes).name,
            "A probe to print, or a file to compile");
  add_attachment_verb(command_line.add_verb("attach", "Switch a running program's probes on"),
                      true);
  add_attachment_verb(
      command_line.add_verb("detach", "Switch them off: its kernels run their own code"), false);
}

}  // namespace warpglass::cli
