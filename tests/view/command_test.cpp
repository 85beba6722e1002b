#include <gmock/gmock.h>
#include <png.h>

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/process.h"
#include "format/chunk_file.h"
#include "view/profiles/profiles.h"
#include "view/threads/summary.h"

namespace warpglass::test {
namespace {

using testing::HasSubstr;

Captured run_view(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {WARPGLASS_PROGRAM, "view"});
  return run_captured({arguments});
}

TEST(ViewCommand, ThePictureShowsTheOneSlowThread) {
  const ScratchFolder profile;
  const ScratchFolder out;
  straggler_profile().write(profile / "1.wgc");
  ASSERT_EQ(run_view({profile.path(), "-o", out / "a.PNG"}).status.code, 0);

  png_image image{.version = PNG_IMAGE_VERSION};
  ASSERT_TRUE(png_image_begin_read_from_file(&image, (out / "a.PNG").c_str()));
  image.format = PNG_FORMAT_RGB;
  Bytes rgb(PNG_IMAGE_SIZE(image));
  ASSERT_TRUE(png_image_finish_read(&image, nullptr, rgb.data(), 0, nullptr));
  ASSERT_EQ(image.width, 1600);
  std::vector<int> coloured_rows;  // down the middle of the plot, which has rows 184 to 843
  for (int y = 0; y < 660; ++y) {
    const uint8_t* pixel = &rgb[((184 + y) * image.width + 700) * 3];
    if (std::max({pixel[0], pixel[1], pixel[2]}) - std::min({pixel[0], pixel[1], pixel[2]}) > 40)
      coloured_rows.push_back(y);
  }
  EXPECT_THAT(coloured_rows, testing::ElementsAre(kStraggler * 660 / 100'000));
}

TEST(ViewCommand, APictureOfAnIncompleteProfileComesWithAWarning) {
  const ScratchFolder profile;
  const ScratchFolder out;
  markup_profile().write(profile / "1.wgc");
  const Captured run =
      run_view({profile.path(), "-o", out / "a.png", "--depth", "9", "--order", "sm"});
  EXPECT_EQ(run.status.code, 0);
  EXPECT_THAT(run.err, HasSubstr("The profile is incomplete"));
}

TEST(ViewDocument, KeepsTheTracedLaunchesBesideALongTimeline) {
  namespace fs = std::filesystem;
  const ScratchFolder profile;
  const fs::path timeline = fs::path(EXAMPLE_RECORDING).replace_filename("timeline.wgp");
  for (int copy = 0; copy < 28; ++copy) {
    fs::copy(format::list_chunk_files(timeline).at(0),
             profile / ("a" + std::to_string(copy) + ".wgc"));
  }
  fs::copy(EXAMPLE_RECORDING, profile.path());
  const auto document =
      nlohmann::json::parse(view::summarize(analysis::Report(profile.path()), nullptr).document);
  const nlohmann::json& launches = document["tables"]["launches"];
  ASSERT_LT(launches["rows"].size(), launches["total"]);
  const nlohmann::json& columns = launches["columns"];
  const nlohmann::json& source =
      launches["rows"][0][std::find(columns.begin(), columns.end(), "source") - columns.begin()];
  EXPECT_EQ(document["texts"][std::stoi(source.get<std::string>())], "calls");
}

TEST(ViewCommand, APageSaysWhichLaunchesItLeavesOut) {
  const ScratchFolder profile;
  const ScratchFolder out;
  ProfileBuilder builder;
  for (uint64_t at = 0; at < 40; ++at)
    builder.launch_warp({{at * 100, start("k")}, {at * 101 + 1, exit_in("k")}});
  builder.write(profile / "1.wgc");
  EXPECT_THAT(run_view({profile.path(), "-o", out / "a.html"}).err,
              HasSubstr("threads of 32 of 40 launches"));
  EXPECT_EQ(run_view({profile.path(), "-o", out / "a.html", "--launch", "2"}).err, "");
}

TEST(ViewCommand, NamesEachMistakeAndKeepsAnEarlierFile) {
  const ScratchFolder out;
  const ScratchFolder empty;
  const std::string picture = out / "a.png";
  write_file(picture, view_of("earlier"));
  const std::vector<std::pair<std::vector<std::string>, std::string>> mistakes{
      {{EXAMPLE_RECORDING, "-o", out / "a.jpg"}, "must end in .html or .png"},
      {{EXAMPLE_RECORDING, "-o", picture, "--kernel", "absent"},
       "The kernels are transport::track_particles"},
      {{EXAMPLE_RECORDING, "-o", picture, "--launch", "7"}, "no traced launch matches"},
      {{EXAMPLE_RECORDING, "-o", picture, "--order", "size"}, "--order"},
      {{EXAMPLE_RECORDING, "-o", picture, "--port", "80"}, "excludes"},
      {{EXAMPLE_RECORDING, "-o", out / "absent/a.png"}, "cannot write"},
      {{out / "absent.wgp", "-o", picture}, "cannot open"},
      {{empty.path(), "-o", picture}, "no threads to draw"}};
  for (const auto& [arguments, message] : mistakes) {
    const Captured run = run_view(arguments);
    EXPECT_NE(run.status.code, 0) << message;
    EXPECT_THAT(run.err, HasSubstr(message));
  }
  EXPECT_EQ(read_file(picture).size(), 7);
}

}  // namespace
}  // namespace warpglass::test
