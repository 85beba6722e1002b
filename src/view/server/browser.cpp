#include "view/server/browser.h"

#include <sstream>

#include "base/error.h"
#include "base/process.h"

namespace warpglass::view {
namespace {

std::string browser_program() {
  std::istringstream listed(environment_value("BROWSER"));
  for (std::string program; std::getline(listed, program, ':');) {
    if (find_program(program)) return program;
  }
  const bool has_display =
      !environment_value("DISPLAY").empty() || !environment_value("WAYLAND_DISPLAY").empty();
  const bool is_remote = !environment_value("SSH_CONNECTION").empty();
  return has_display && !is_remote && find_program("xdg-open") ? "xdg-open" : "";
}

}  // namespace

std::string directions(const Server& server) {
  const std::string user = environment_value("USER");
  return fmt::format(
      "The viewer is at\n\n    {0}\n\n"
      "To reach it from another machine, first run this there:\n\n"
      "    ssh -N -L {1}:127.0.0.1:{1} {2}{3}\n\nCtrl-C stops it.\n",
      server.url(), server.port(), user.empty() ? "" : user + "@", this_host());
}

void open_browser_if_any(Server& server) {
  const std::string program = browser_program();
  if (program.empty()) return;
  try {
    start_detached({{program, server.one_time_url()}});
  } catch (const Error& error) {
    tell_user(error.what());
  }
}

}  // namespace warpglass::view
