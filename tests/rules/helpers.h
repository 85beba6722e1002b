#pragma once

#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "base/error.h"
#include "profile/ncu/import.h"

namespace warpglass::test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

inline std::string in_source(const std::string& path) { return PROJECT_FOLDER "/" + path; }
inline std::string fixture(const std::string& name) {
  return in_source("tests/rules/fixtures/" + name);
}

inline std::string text_of_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

inline std::optional<profile::NcuImport> imported(std::string_view text) {
  return profile::read_ncu_output({reinterpret_cast<const uint8_t*>(text.data()), text.size()});
}

// The message of the Error that it throws; empty if it throws none.
inline std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace warpglass::test
