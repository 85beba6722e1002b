#pragma once

#include <cstdint>
#include <string>
#include <vector>

// One struct and one function for each verb. A verb returns the exit status, or throws Error.
// The structs are plain so that only main.cpp needs CLI11, which is slow to compile.
namespace warpglass::cli {

struct RecordOptions {
  std::vector<std::string> command;
  std::string profile = "run.wgp";
  bool calls = false;
  std::string kernel;
  uint32_t launch_skip = 0;
  uint32_t launch_count = 0;  // 0 for all
  uint32_t sample_blocks = 1;
  uint32_t buffer_kib = 0;  // 0 to suit the GPU
};
int run_record(const RecordOptions& options);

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

struct InstrumentOptions {
  std::string input;
  std::string output;
};
int run_instrument(const InstrumentOptions& options);

struct DoctorOptions {};
int run_doctor(const DoctorOptions& options);

}  // namespace warpglass::cli
