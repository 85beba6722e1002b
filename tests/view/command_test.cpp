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

struct DrawnPicture {
  // `arguments` lack the output.
  explicit DrawnPicture(std::vector<std::string> arguments) {
    const ScratchFolder out;
    arguments.insert(arguments.end(), {"-o", out / "a.PNG"});
    const Captured run = run_view(arguments);
    EXPECT_EQ(run.status.code, 0) << run.err;
    if (png_image_begin_read_from_file(&image, (out / "a.PNG").c_str()) == 0) return;
    image.format = PNG_FORMAT_RGB;
    rgb.resize(PNG_IMAGE_SIZE(image));
    EXPECT_TRUE(png_image_finish_read(&image, nullptr, rgb.data(), 0, nullptr));
  }

  [[nodiscard]] std::vector<uint32_t> colours(size_t left, size_t top, size_t width,
                                              size_t height = 1) const {
    std::vector<uint32_t> found;
    for (size_t at = 0; at < width * height; ++at) {
      const size_t byte = ((top + at / width) * image.width + left + at % width) * 3;
      found.push_back(rgb.at(byte) << 16 | rgb.at(byte + 1) << 8 | rgb.at(byte + 2));
    }
    return found;
  }

  png_image image{.version = PNG_IMAGE_VERSION};
  Bytes rgb;
};

TEST(ViewCommand, ThePictureGivesNoWaitingShareForAKernelWithoutCalls) {
  const ScratchFolder profile;
  small_kernels_profile().write(profile / "1.wgc");
  // In both kernels, no lane is seen to wait or to finish early.
  const auto idle_figures_look_alike = [&](const char* kernel) {
    const DrawnPicture picture({profile.path(), "--kernel", kernel, "--depth", "0"});
    return picture.colours(1520, 272, 60, 22) == picture.colours(1520, 298, 60, 22);
  };
  EXPECT_TRUE(idle_figures_look_alike("twice"));
  EXPECT_FALSE(idle_figures_look_alike("plain"));
}

TEST(ViewCommand, APictureOfATimelineIsFilledByTheWorkAndMarksItsGaps) {
  const DrawnPicture picture({PROJECT_FOLDER "/tests/python/recordings/starved_loader.wgp"});
  // Under the first heading stand the GPU's gaps, and then its stream.
  const std::vector<uint32_t> gaps = picture.colours(250, 102, 1300);
  const std::vector<uint32_t> stream = picture.colours(250, 144, 1300);
  EXPECT_GT(std::ranges::count(gaps, 0xb3261e), 1300 / 3);
  const auto is_work = [](uint32_t colour) { return colour != 0xffffff; };
  EXPECT_TRUE(std::any_of(stream.begin(), stream.begin() + 65, is_work));
  EXPECT_TRUE(std::any_of(stream.end() - 65, stream.end(), is_work));
}

TEST(ViewCommand, ThePictureShowsTheOneSlowThread) {
  const ScratchFolder profile;
  straggler_profile().write(profile / "1.wgc");
  const auto [image, rgb] = DrawnPicture({profile.path()});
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
      {{EXAMPLE_RECORDING, "-o", picture, "--timeline"}, "has no timeline"},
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
