#include <CLI/CLI.hpp>
#include <charconv>
#include <exception>
#include <functional>
#include <memory>
#include <new>

#include "base/error.h"
#include "cli/verbs.h"

namespace warpglass::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kUsageError = 2;

// What to run once the whole command line has been accepted.
using Action = std::function<int()>;

// Makes `verb` choose `run` as the action, and gives the options for its flags to fill.
template <typename Options>
Options& bind_verb(CLI::App& verb, Action& action, int (*run)(const Options&)) {
  const auto options = std::make_shared<Options>();
  verb.callback([&action, options, run] { action = [options, run] { return run(*options); }; });
  return *options;
}

CLI::Validator whole_number(uint32_t least, uint32_t most = INT32_MAX) {
  const auto check = [least, most](std::string& text) {
    uint32_t number = 0;
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, number);
    if (error != std::errc() || stop != end || number < least || number > most) {
      return fmt::format("'{}' is not a whole number from {} to {}", text, least, most);
    }
    text = std::to_string(number);  // CLI11 would take a leading zero to mean octal
    return std::string();
  };
  return {check, ""};
}

// Removes the program and its arguments, which CLI11 would split where they look like "[a,b]".
std::vector<std::string> take_command(CLI::App& verb, std::vector<std::string>& arguments) {
  auto first = arguments.begin() + 1;
  for (; first != arguments.end() && first->starts_with('-') && *first != "--"; ++first) {
    const CLI::Option* option = verb.get_option_no_throw(*first);
    if (option != nullptr && option->get_expected_min() > 0 && first + 1 != arguments.end())
      ++first;
  }
  const bool marked = first != arguments.end() && *first == "--";
  std::vector<std::string> command(marked ? first + 1 : first, arguments.end());
  arguments.erase(first, arguments.end());
  return command;
}

void add_record(CLI::App& app, Action& action, std::vector<std::string>& arguments) {
  CLI::App& verb = *app.add_subcommand("record", "Run a program and record what its kernels do");
  RecordOptions& options = bind_verb(verb, action, run_record);
  const auto add_number = [&](const char* name, uint32_t& value, uint32_t least, const char* help) {
    return verb.add_option(name, value, help)->type_name("N")->transform(whole_number(least));
  };
  verb.add_flag("--calls", options.calls, "Trace every device-function call of every thread");
  verb.add_option("-o,--output", options.profile, "The profile to write or replace (run.wgp)")
      ->type_name("NAME.wgp");
  verb.add_option("--kernel", options.kernel, "Trace only kernels whose name matches")
      ->type_name("REGEX");
  add_number("--launch-skip", options.launch_skip, 0, "Leave out the first N matching launches");
  add_number("--launch-count", options.launch_count, 1, "Trace at most N matching launches");
  add_number("--sample-blocks", options.sample_blocks, 1, "Trace one block in N");
  add_number("--buffer-size", options.buffer_kib, 1,
             "GPU memory for each SM's records, a power of two")
      ->type_name("KIB");
  verb.footer(
      "The program and its arguments come last:\n"
      "  warpglass record --calls -o run.wgp -- ./app --steps 10");
  if (!arguments.empty() && arguments[0] == "record")
    options.command = take_command(verb, arguments);
}

void add_instrument(CLI::App& app, Action& action) {
  CLI::App& verb = *app.add_subcommand("instrument", "Put probes into a cubin, with no GPU");
  InstrumentOptions& options = bind_verb(verb, action, run_instrument);
  verb.add_option("CUBIN", options.input, "A linked cubin, or a fatbin")->required();
  verb.add_option("-o,--output", options.output, "The file to write")
      ->type_name("CUBIN")
      ->required();
}

void add_report(CLI::App& app, Action& action) {
  CLI::App& verb = *app.add_subcommand("report", "Explain a profile: findings, lanes, call tree");
  ReportOptions& options = bind_verb(verb, action, run_report);
  verb.add_option("PROFILE", options.profile, "A folder written by `warpglass record`")->required();
  verb.add_flag("--json", options.json, "Print the findings and tables as JSON");
}

void add_export(CLI::App& app, Action& action) {
  CLI::App& verb = *app.add_subcommand("export", "Write a profile's data for other tools");
  ExportOptions& options = bind_verb(verb, action, run_export);
  verb.add_option("PROFILE", options.profile, "A folder written by `warpglass record`")->required();
  verb.add_option("--format", options.format, "The format to write")
      ->required()
      ->check(CLI::IsMember({"csv"}));
  verb.add_option("--table", options.table,
                  "functions (the default), tree, launches, lanes, waves, losses, findings, "
                  "threads or timeline")
      ->type_name("NAME");
  verb.add_option("-o,--output", options.output, "The file to write, instead of stdout")
      ->type_name("PATH");
}

int run(int argc, char** argv) {
  CLI::App app("Shows what each thread of a CUDA program did, and when.", "warpglass");
  app.set_version_flag("--version", "warpglass " WARPGLASS_VERSION);
  app.require_subcommand(0, 1);
  Action action;
  std::vector<std::string> arguments(argv + 1, argv + argc);
  add_record(app, action, arguments);
  add_report(app, action);
  add_export(app, action);
  add_instrument(app, action);
  bind_verb(*app.add_subcommand("doctor", "Check that this machine can record"), action,
            run_doctor);
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    const auto verbs = app.get_subcommands();
    tell_user(fmt::format("{}\n  See `warpglass {}--help`.", error.what(),
                          verbs.empty() ? "" : verbs.front()->get_name() + " "));
    return kUsageError;
  }
  if (action) return action();
  fmt::print(stderr, "{}", app.help());
  return kUsageError;
}

}  // namespace
}  // namespace warpglass::cli

int main(int argc, char** argv) {
  try {
    return warpglass::cli::run(argc, argv);
  } catch (const std::bad_alloc&) {
    warpglass::tell_user("out of memory");
  } catch (const std::exception& error) {
    warpglass::tell_user(error.what());
  }
  return warpglass::cli::kFailure;
}
