// libFuzzer's entry points for the reader that $WARPGLASS_FUZZ names. scripts/fuzz runs them.
// A reader may refuse its input with Error; any other way of failing is a finding.
#include <cstdlib>
#include <map>

#include "analysis/inspect/inspection.h"
#include "analysis/report.h"
#include "analysis/tables.h"
#include "base/error.h"
#include "base/files.h"
#include "binary/lines/line_table.h"
#include "fuzz/chunk_mutator.h"
#include "instrument/calls/image_file.h"
#include "instrument/calls/rewriter.h"
#include "output/json.h"
#include "output/text/inspection_text.h"
#include "output/text/text.h"
#include "profile/source/sources.h"
#include "support/scratch_folder.h"

namespace warpglass::test {
namespace {

const ScratchFolder& scratch() {
  static const ScratchFolder folder;
  return folder;
}

std::string saved_as(const std::string& name, ByteView bytes) {
  const std::filesystem::path path = scratch() / name;
  std::filesystem::create_directories(path.parent_path());
  write_file(path, bytes);
  return path;
}

void unless_refused(const std::function<void()>& read) {
  try {
    read();
  } catch (const Error&) {
  }
}

void report_on(const std::string& path, rules::RuleSet rules = rules::load_rules()) {
  const analysis::Report report(path, std::move(rules));
  output::Sink sink("/dev/null");
  output::write_text(report, sink);
  output::write_json_tables(report_tables(report, analysis::Reach::kViewer), sink);
}

void read_image(ByteView bytes) {
  unless_refused([&] { instrument::rewrite_file(bytes); });
  output::Sink sink("/dev/null");
  const auto every_kernel = [](const std::string&) { return true; };
  output::write_inspection(analysis::inspect(saved_as("image", bytes), {every_kernel}), sink);
}

void read_cubin(ByteView bytes) {
  const binary::LineTable lines(bytes);
  unless_refused([&] { instrument::rewrite_cubin(bytes, {.keep_original = true}); });
  read_image(bytes);
}

void read_profile(ByteView bytes) {
  saved_as("run.wgp/process.wgc", bytes);
  report_on(scratch() / "run.wgp");
}

// Some inputs lie beside the timeline of the same run, so that the two are joined. It is slow.
void read_host(ByteView bytes) {
  constexpr size_t kOneJoinedIn = 16;
  [[maybe_unused]] static const auto timeline =
      saved_as("joined.wgp/process.wgc", read_file(HOST_TIMELINE));
  const std::string profile = bytes.size() % kOneJoinedIn == 0 ? "joined.wgp" : "run.wgp";
  saved_as(profile + "/process.wgh", bytes);
  report_on(scratch() / profile);
}

void read_sources(ByteView bytes) {
  saved_as("run.wgp/source.wgs", bytes);
  profile::load_sources(scratch() / "run.wgp");
}

void read_csv(ByteView bytes) { report_on(saved_as("ncu.csv", bytes)); }

void read_rules(ByteView bytes) {
  report_on(MEASURED_KERNELS, rules::parse_rules({{"user.toml", {bytes.begin(), bytes.end()}}}));
}

using Reader = void (*)(ByteView);

Reader chosen_reader() {
  const std::map<std::string_view, Reader> readers{{"fatbin", read_image},    {"cubin", read_cubin},
                                                   {"profile", read_profile}, {"host", read_host},
                                                   {"sources", read_sources}, {"csv", read_csv},
                                                   {"rules", read_rules}};
  const char* name = std::getenv("WARPGLASS_FUZZ");
  return readers.at(name != nullptr ? name : "");
}

}  // namespace
}  // namespace warpglass::test

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto reader = warpglass::test::chosen_reader();
  warpglass::test::unless_refused([&] { reader({data, size}); });
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  using namespace warpglass::test;
  static const bool has_chunks = chosen_reader() == read_profile || chosen_reader() == read_host ||
                                 chosen_reader() == read_sources;
  constexpr unsigned kOneRawIn = 20;
  if (has_chunks && seed % kOneRawIn != 0) {
    const auto mutated = mutate_a_chunk(saved_as("mutant", {data, size}), seed, LLVMFuzzerMutate);
    if (!mutated.empty() && mutated.size() <= max_size) {
      return std::copy(mutated.begin(), mutated.end(), data) - data;
    }
  }
  return LLVMFuzzerMutate(data, size, max_size);
}
