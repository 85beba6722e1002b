#include <exception>
#include <new>

#include "base/error.h"
#include "cli/verbs.h"

int main(int argc, char** argv) {
  using namespace warpglass::cli;
  try {
    CommandLine command_line(argc, argv);
    for (const auto add_verb : {add_explain, add_record, add_capture, add_replay, add_report,
                                add_view, add_diff, add_export, add_share, add_inspect, add_metrics,
                                add_probes, add_instrument, add_doctor, add_completion}) {
      add_verb(command_line);
    }
    return command_line.run();
  } catch (const std::bad_alloc&) {
    warpglass::tell_user("out of memory");
  } catch (const std::exception& error) {
    warpglass::tell_user(error.what());
  }
  return kFailure;
}
