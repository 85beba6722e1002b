#pragma once

#include <array>
#include <csignal>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"

namespace warpglass {

// Those by which a user or a scheduler asks a program to end.
inline constexpr std::array kEndingSignals{SIGINT, SIGQUIT, SIGTERM, SIGHUP};

struct Command {
  std::vector<std::string> arguments;              // the first is looked up on PATH; no shell
  std::map<std::string, std::string> environment;  // added to this process's own
};

struct ExitStatus {
  int code = 0;  // as a shell gives it: 128 + the signal, if one ended the program
  int signal = 0;
  int interruption = 0;  // a signal, such as Ctrl-C's, that asked this process to end meanwhile
};

struct Captured {
  ExitStatus status;
  std::string out;
  std::string err;
};

// Runs with this process's standard streams and calls `tick` five times a second. Signals that ask
// for an end are outlived, and passed on unless the terminal has sent them to both.
ExitStatus run_in_foreground(const Command& command, const std::function<void()>& tick);

Captured run_captured(const Command& command);

// It has no standard streams, is not waited for, and outlives a Ctrl-C.
void start_detached(const Command& command);

std::optional<std::filesystem::path> find_program(const std::string& name);

// The value of an environment variable, or "" where it is not set.
std::string environment_value(const char* name);

// From now on the functions above use a copy of the environment as it is. That is for a guest in
// another program, which may clear or change its own at any time.
void freeze_environment();

std::string this_host();
// This process's program and arguments.
std::vector<std::string> own_command();

// While it lives, what this process and those that it starts print on stdout goes nowhere.
class DiscardedStdout {
 public:
  DiscardedStdout();
  DiscardedStdout(const DiscardedStdout&) = delete;
  DiscardedStdout& operator=(const DiscardedStdout&) = delete;
  ~DiscardedStdout();

 private:
  Descriptor original_;
};

}  // namespace warpglass
