#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace CLI {
class App;
class Option;
}  // namespace CLI

// What a verb uses to declare its flags. It hides CLI11, which is slow to compile.
namespace warpglass::cli {

constexpr int kFailure = 1;
constexpr int kUsageError = 2;

class Flag {
 public:
  explicit Flag(CLI::Option* option) : option_(option) {}

  Flag required();
  Flag one_of(const std::vector<std::string>& values);
  Flag excludes(Flag other);
  // For what only Warpglass itself gives.
  Flag hidden();

 private:
  CLI::Option* option_;
};

// What may be typed after a verb's name.
struct VerbWords {
  std::string verb;
  std::map<std::string, std::vector<std::string>> flags;  // each with its values, if they are few
};

class CommandLine;

// A name without a leading dash is a positional argument. `type` names the value in the help.
class Verb {
 public:
  Verb(CommandLine& command_line, CLI::App& app) : command_line_(command_line), app_(app) {}

  // Gives the options for the flags to fill. `run` returns the exit status, or throws Error.
  template <typename Options>
  Options& runs(int (*run)(const Options&)) {
    const auto options = std::make_shared<Options>();
    on_chosen([options, run] { return run(*options); });
    return *options;
  }

  Flag flag(const char* name, bool& value, const std::string& help);
  // "--name{default}": bare, it gives the default; "--name=other" gives another value.
  Flag flag(const char* name, std::string& value, const std::string& help);
  Flag text(const char* name, const char* type, std::string& value, const std::string& help);
  // May be given more than once.
  Flag texts(const char* name, const char* type, std::vector<std::string>& values,
             const std::string& help);
  Flag number(const char* name, const char* type, uint32_t& value, const std::string& help,
              uint32_t least = 0, uint32_t most = INT32_MAX);
  // A program and its arguments, which come last. Declare it after all flags.
  void command(std::vector<std::string>& value);
  void footer(const std::string& text);
  // For a verb without options.
  void on_chosen(std::function<int()> action);

 private:
  CommandLine& command_line_;
  CLI::App& app_;
};

class CommandLine {
 public:
  CommandLine(int argc, char** argv);
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;
  ~CommandLine();

  Verb add_verb(const char* name, const char* help);
  [[nodiscard]] std::vector<VerbWords> words() const;
  // Runs the chosen verb once the whole command line has been accepted.
  int run();

 private:
  friend class Verb;

  std::vector<std::string> arguments_;
  std::unique_ptr<CLI::App> app_;
  std::function<int()> action_;
};

}  // namespace warpglass::cli
