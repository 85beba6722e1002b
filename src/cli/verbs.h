#pragma once

#include <string>

// One struct and one function for each verb. A verb returns the exit status, or throws Error.
// The structs are plain so that only main.cpp needs CLI11, which is slow to compile.
namespace warpglass::cli {

struct ReportOptions {
  std::string profile;
  bool json = false;
};
int run_report(const ReportOptions& options);

struct ExportOptions {
  std::string profile;
  std::string format;
  std::string table = "functions";
  std::string output;  // empty for stdout
};
int run_export(const ExportOptions& options);

}  // namespace warpglass::cli
