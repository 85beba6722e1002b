#include "record/python_guest.h"

#include <unistd.h>

#include "base/bytes.h"
#include "base/files.h"
#include "record/system_check.h"

namespace warpglass::record {

void add_python_guest(const format::Settings& settings, Command& command) {
  const bool attributes = settings.task == format::Task::kTimeline && settings.timeline.python;
  const std::string own = environment_value("PYTHONPATH");
  command.environment["PYTHONPATH"] =
      (collector_path().parent_path() / "python/site").string() + (own.empty() ? "" : ":" + own);
  command.environment["WARPGLASS_PYTHON"] = attributes ? "stacks" : "tuners";
}

void tell_caller(const std::string& text) {
  write_fully(STDOUT_FILENO, view_of(std::string_view(text.c_str(), text.size() + 1)));
}

void run_in_caller(const format::Settings& settings) {
  tell_caller(settings.profile);
  tell_caller(settings.encode());
  char stopped = 0;
  while (read(STDIN_FILENO, &stopped, 1) < 0 && errno == EINTR) {
  }
}

}  // namespace warpglass::record
