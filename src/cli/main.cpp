#include <CLI/CLI.hpp>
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
  add_report(app, action);
  add_export(app, action);
  try {
    app.parse(argc, argv);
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
