#include "base/process.h"

#include <atomic>

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "base/error.h"
#include "base/files.h"

namespace warpglass {
namespace {

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

using Environment = std::map<std::string, std::string>;

std::atomic<const Environment*> frozen_environment = nullptr;

Environment current_environment() {
  Environment all;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (const size_t at = variable.find('='); at != std::string_view::npos)
      all.emplace(variable.substr(0, at), variable.substr(at + 1));
  }
  return all;
}

pid_t spawn(const Command& command, const posix_spawn_file_actions_t* actions,
            const posix_spawnattr_t* attributes) {
  Environment environment = command.environment;
  environment.merge(frozen_environment != nullptr ? Environment(*frozen_environment)
                                                  : current_environment());
  std::vector<std::string> variables;
  for (const auto& [name, value] : environment)
    variables.push_back(fmt::format("{}={}", name, value));
  std::vector<std::string> arguments = command.arguments;
  pid_t child = 0;
  errno = posix_spawnp(&child, arguments.at(0).c_str(), actions, attributes,
                       null_terminated(arguments).data(), null_terminated(variables).data());
  if (errno != 0) fail("cannot run {}: {}", arguments[0], system_error_text());
  return child;
}

ExitStatus decode(int status) {
  if (WIFSIGNALED(status)) return {128 + WTERMSIG(status), WTERMSIG(status)};
  return {WEXITSTATUS(status), 0};
}

std::string take_text(int descriptor) {
  const Bytes bytes = read_file(fmt::format("/proc/self/fd/{}", descriptor));
  close(descriptor);
  return {bytes.begin(), bytes.end()};
}

}  // namespace

ExitStatus run_in_foreground(const Command& command, const std::function<void()>& tick) {
  sigset_t watched;
  sigset_t original;
  sigemptyset(&watched);
  sigaddset(&watched, SIGCHLD);
  for (const int signal : kEndingSignals) sigaddset(&watched, signal);
  std::signal(SIGCHLD, SIG_DFL);  // if it were ignored, the exit status would be discarded
  pthread_sigmask(SIG_BLOCK, &watched, &original);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t of_child = original;
  for (const int signal : kEndingSignals) sigdelset(&of_child, signal);  // see PrivateFolder
  posix_spawnattr_setsigmask(&attributes, &of_child);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const pid_t child = spawn(command, nullptr, &attributes);
  posix_spawnattr_destroy(&attributes);

  int status = 0;
  int interruption = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    const timespec interval{0, 200'000'000};
    siginfo_t cause{};
    const int signal = sigtimedwait(&watched, &cause, &interval);
    const bool from_terminal = cause.si_code == SI_KERNEL && signal != SIGHUP;
    if (signal < 0) tick();
    if (signal < 0 || signal == SIGCHLD) continue;
    interruption = signal;
    if (!from_terminal) kill(child, signal);
  }
  const timespec no_wait{};
  for (int signal = 0; (signal = sigtimedwait(&watched, nullptr, &no_wait)) > 0;) {
    if (signal != SIGCHLD) interruption = signal;
  }
  pthread_sigmask(SIG_SETMASK, &original, nullptr);
  ExitStatus ended = decode(status);
  // Under nohup, a hang-up is no request to end.
  struct sigaction action {};
  if (sigaction(interruption, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
    ended.interruption = interruption;
  }
  return ended;
}

Captured run_captured(const Command& command) {
  const int out = memfd_create("stdout", MFD_CLOEXEC);
  const int err = memfd_create("stderr", MFD_CLOEXEC);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
  const pid_t child = spawn(command, &actions, nullptr);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return {decode(status), take_text(out), take_text(err)};
}

void start_detached(const Command& command) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  spawn(command, &actions, &attributes);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
}

std::optional<std::filesystem::path> find_program(const std::string& name) {
  const auto runs = [](const std::filesystem::path& path) {
    std::error_code ignored;
    return access(path.c_str(), X_OK) == 0 && !std::filesystem::is_directory(path, ignored);
  };
  if (name.find('/') != std::string::npos) {
    return runs(name) ? std::optional<std::filesystem::path>(name) : std::nullopt;
  }
  std::istringstream folders(environment_value("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    auto candidate = std::filesystem::path(folder) / name;
    if (runs(candidate)) return candidate;
  }
  return std::nullopt;
}

void freeze_environment() {
  if (frozen_environment == nullptr) frozen_environment = new Environment(current_environment());
}

std::vector<std::string> own_command() {
  std::vector<std::string> arguments;
  std::ifstream file("/proc/self/cmdline");
  for (std::string argument; std::getline(file, argument, '\0');) arguments.push_back(argument);
  return arguments;
}

DiscardedStdout::DiscardedStdout() : original_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)) {
  const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
  dup2(nowhere.get(), STDOUT_FILENO);
}

DiscardedStdout::~DiscardedStdout() {
  std::fflush(stdout);
  dup2(original_.get(), STDOUT_FILENO);
}

std::string this_host() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string environment_value(const char* name) {
  if (const Environment* const frozen = frozen_environment) {
    const auto found = frozen->find(name);
    return found != frozen->end() ? found->second : "";
  }
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace warpglass
