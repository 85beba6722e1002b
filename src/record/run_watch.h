#pragma once

#include <memory>

#include "base/process.h"
#include "format/settings.h"

namespace warpglass::record {

// Work that `record` does outside the program during one run. It is made just before the program
// starts, and destroyed when that has ended, before the profile is read.
class RunWatch {
 public:
  virtual ~RunWatch() = default;
  // Five times a second.
  virtual void tick() {}
};

// May add to the command's environment. Gives null if the settings ask for no such work.
std::unique_ptr<RunWatch> watch_run(const format::Settings& settings, Command& command);

}  // namespace warpglass::record
