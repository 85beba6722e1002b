#pragma once

#include <regex.h>

#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "format/records.h"
#include "instrument/channel_layout.h"

namespace warpglass::collect {

// What `warpglass record` asks of the collector. It travels in the environment, which reaches
// every child process too.
struct Settings {
  std::filesystem::path profile;  // absolute
  format::Selection selection;
  uint32_t ring_slots = 0;  // 0 to suit the GPU

  [[nodiscard]] std::map<std::string, std::string> as_environment() const;
  static Settings from_environment();
};

// Selects the kernels in whose demangled name, without parameters, a POSIX extended regular
// expression matches. A whole symbol or signature, copied from a report, selects its kernel too.
class KernelFilter {
 public:
  // Throws Error for a pattern that is no regular expression.
  explicit KernelFilter(std::string pattern);

  [[nodiscard]] bool selects(const std::string& symbol) const;

 private:
  std::string pattern_;
  std::shared_ptr<regex_t> compiled_;
};

}  // namespace warpglass::collect
