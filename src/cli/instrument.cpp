#include "base/error.h"
#include "base/files.h"
#include "base/names.h"
#include "binary/architecture.h"
#include "binary/elf/fatbin.h"
#include "cli/output_check.h"
#include "cli/verbs.h"
#include "instrument/calls/image_file.h"

namespace warpglass::cli {
namespace {

struct InstrumentOptions {
  std::string input;
  std::string output;
};

int run_instrument(const InstrumentOptions& options) {
  if (options.output.empty()) fail("-o needs the name of a file");
  check_output(options.output, {options.input});
  remove_drafts_on_signals();
  OutputFile output(options.output);
  if (output.is_terminal()) {
    fail("will not write a cubin to a terminal.\n  Name a file with -o, or use a pipe.");
  }
  const Bytes input = read_file(options.input, binary::kMaxImageBytes);
  instrument::RewrittenFile result;
  try {
    result = instrument::rewrite_file(input);
  } catch (const Error& error) {
    fail("cannot instrument {}: {}", options.input, error.what());
  }
  output.write(result.bytes);
  output.finish();
  for (const instrument::RewrittenFile::Part& part : result.parts) {
    tell_user(fmt::format("sm_{}: {} probes in {} kernel{} and the functions called", part.sm,
                          part.probes, part.kernels, part.kernels == 1 ? "" : "s"));
    for (const instrument::SkippedKernel& kernel : part.skipped) {
      tell_user(fmt::format("{} is left as it was: {}", demangle(kernel.symbol), kernel.reason));
    }
    const std::string caveat = binary::hardware_caveat(part.sm);
    if (!caveat.empty()) tell_user(caveat);
  }
  return 0;
}

}  // namespace

void add_instrument(CommandLine& command_line) {
  Verb verb = command_line.add_verb("instrument", "Put probes into a cubin, with no GPU");
  InstrumentOptions& options = verb.runs(run_instrument);
  verb.text("CUBIN", "", options.input, "A linked cubin, or a fatbin").required();
  verb.text("-o,--output", "CUBIN", options.output, "The file to write, or - for stdout")
      .required();
  verb.footer(
      "Examples:\n"
      "  warpglass instrument kernels.cubin -o probed.cubin\n"
      "  warpglass instrument kernels.fatbin -o probed.fatbin");
}

}  // namespace warpglass::cli
