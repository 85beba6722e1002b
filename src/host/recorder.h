#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>

namespace warpglass::host {

// Records the host's side of a run, from outside the program: see docs/reference/host.md. Make it
// on the thread that then starts the program.
class HostRecorder {
 public:
  // A duration of 0 has no end. Throws Error if nothing can be recorded; says so on stderr if only
  // perf events are missing.
  HostRecorder(const std::filesystem::path& profile, uint64_t delay_ns, uint64_t duration_ns);
  // After the program's end. It resolves the symbols.
  ~HostRecorder();

  // Adds the variables that load the preloaded library into the program, and lead it here.
  void add_environment(std::map<std::string, std::string>& environment) const;

 private:
  class Session;
  std::unique_ptr<Session> session_;
};

}  // namespace warpglass::host
