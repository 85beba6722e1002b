// Writes a profile for the browser tests: write_view_profile NAME FOLDER
#include "view/profiles/profiles.h"

int main(int argc, char** argv) {
  using namespace warpglass::test;
  if (argc != 3) return 2;
  const std::string_view name = argv[1];
  const std::filesystem::path folder = argv[2];
  std::filesystem::create_directories(folder);
  if (name == "probes") {
    write_wasteful_probes(folder / "1.wgc");
    return 0;
  }
  ProfileBuilder builder = name == "straggler" ? straggler_profile()
                           : name == "markup"  ? markup_profile()
                           : name == "small"   ? small_kernels_profile()
                           : name == "starved" ? starved_profile()
                           : name == "wide"    ? wide_profile()
                                               : random_profile(1, 500, 1000);
  builder.events_in_run = 500;
  builder.write(folder / "1.wgc");
}
