#include <gmock/gmock.h>

#include <fstream>
#include <mutex>
#include <random>

#include "base/error.h"
#include "base/files.h"
#include "format/capture/arguments.h"
#include "format/capture/capture_file.h"
#include "support/scratch_folder.h"

namespace warpglass::format::capture {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Contents = std::map<std::pair<size_t, Moment>, Bytes>;

template <typename T>
Bytes argument(T value) {
  Bytes bytes;
  append(bytes, value);
  return bytes;
}

Capture sample() {
  Capture capture{.number = 7, .gpu = "a GPU", .arch = 90, .has_output = true};
  capture.launch = {"_Z5blendPfPKfS_if", {4, 1, 1}, {32, 1, 1}};
  capture.launch.arguments = {argument(uint64_t{0x10000}), argument(uint64_t{0x10100}),
                              argument(uint64_t{0x3fff00}), argument(-5), argument(0.5F)};
  capture.regions = {
      {0x10000, 1000}, {0x3fff00, 0x300}, {0x800000, 64, Region::Kind::kVariable, "tally"}};
  capture.doubts = {"it is a sample"};
  return capture;
}

Contents write_sample(const std::string& path) {
  Contents contents;
  const std::vector<Block> blocks = blocks_of(sample().regions);
  CaptureWriter writer(path, sample(), argument(0x1234));
  for (size_t index = 0; index < blocks.size(); ++index) {
    const Bytes before(blocks[index].size, static_cast<uint8_t>(index));
    const Bytes after(blocks[index].size, 1);
    writer.add_block(blocks[index].address, before, after);
    if (index != 0) contents[{index, Moment::kBefore}] = before;
    if (index != 1) contents[{index, Moment::kAfter}] = after;
  }
  writer.finish();
  return contents;
}

Contents contents_of(const CaptureReader& reader) {
  Contents contents;
  std::mutex mutex;
  reader.read_blocks([&](size_t index, Moment moment, ByteView bytes) {
    const std::lock_guard lock(mutex);
    contents[{index, moment}].assign(bytes.begin(), bytes.end());
  });
  return contents;
}

TEST(CaptureFile, KeepsAllButZerosAndWhatDidNotChange) {
  const test::ScratchFolder folder;
  const Contents written = write_sample(folder / "a.wgk");
  const CaptureReader reader(folder / "a.wgk");
  EXPECT_EQ(reader.capture(), sample());
  EXPECT_EQ(reader.blocks().size(), 4) << "the second region crosses a page's end";
  EXPECT_EQ(contents_of(reader), written);
}

// An H200 made it, of the case `plain` in tests/gpu/programs/captured.cu.
TEST(CaptureFile, OfVersion1HasWhatItsKernelReadAndWrote) {
  const CaptureReader reader(PROJECT_FOLDER "/tests/format/capture/version-1.wgk");
  const Capture& capture = reader.capture();
  EXPECT_EQ(capture.launch.blocks() * capture.launch.threads(), 1 << 20);
  EXPECT_EQ(argument_texts(capture.launch).at(1), "unsigned int 3");
  EXPECT_THAT(as_text(reader.cubin()), HasSubstr(capture.launch.symbol));
  const auto cells = load<uint64_t>(capture.launch.arguments.at(0), 0);
  size_t right = 0;
  for (const auto& [place, bytes] : contents_of(reader)) {
    const uint64_t first = (reader.blocks()[place.first].address - cells) / 4;
    const uint32_t factor = place.second == Moment::kAfter ? 3 : 1;
    for (size_t at = 0; first < 1 << 20 && at < bytes.size() / 4; ++at)
      right += load<uint32_t>(bytes, 4 * at) == factor * ((first + at) % 1000 + 1) ? 1 : 0;
  }
  EXPECT_EQ(right, 2 << 20);
}

TEST(CaptureFile, IsRefusedOrReadRightWhereverItIsCutOrDamaged) {
  const test::ScratchFolder folder;
  const Contents written = write_sample(folder / "a.wgk");
  const Bytes whole = read_file(folder / "a.wgk");
  std::mt19937 random(19);
  size_t refused = 0;
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string text(as_text(whole));
    std::ofstream(folder / "cut.wgk") << text.substr(0, at);
    EXPECT_THROW(CaptureReader(folder / "cut.wgk"), Error) << at;
    text[at] = static_cast<char>(text[at] ^ 1 << random() % 8);
    std::ofstream(folder / "damaged.wgk") << text;
    try {
      const CaptureReader reader(folder / "damaged.wgk");
      EXPECT_EQ(contents_of(reader), written) << at;
      EXPECT_EQ(reader.capture(), sample()) << at;
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, whole.size() * 9 / 10);
}

TEST(CaptureRecord, DecodesToSoundRegionsOrNotAtAll) {
  std::mt19937 random(19);
  size_t refused = 0;
  for (int round = 0; round < 5000; ++round) {
    Bytes payload = encode(sample());
    for (int change = 0; change < 2; ++change)
      payload[random() % payload.size()] = static_cast<uint8_t>(random());
    try {
      const Capture capture = decode_capture(payload);
      uint64_t end = 0;
      for (const Region& region : capture.regions) {
        EXPECT_GE(region.address, end);
        EXPECT_GT(end = region.end(), region.address);
      }
      EXPECT_LE(capture.memory_bytes(), kMostMemoryBytes);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 500);
}

TEST(CaptureFile, NamesAFileOfAnotherKind) {
  const test::ScratchFolder folder;
  std::ofstream(folder / "notes.wgk") << std::string(100, 'x');
  EXPECT_THAT([&] { CaptureReader(folder / "notes.wgk"); },
              ThrowsMessage<Error>(HasSubstr("a Warpglass capture")));
}

TEST(Arguments, AreShownByTheirTypesAndNameTheirMemory) {
  const Capture capture = sample();
  EXPECT_THAT(argument_texts(capture.launch),
              ElementsAre("float* 0x10000", "float const* 0x10100", "float* 0x3fff00", "int -5",
                          "float 0.5"));
  EXPECT_EQ(region_name(capture, capture.regions[0]), "arguments 1, 2");
  EXPECT_EQ(region_name(capture, capture.regions[2]), "the variable tally");
  EXPECT_THAT(writable_stretches(capture),
              ElementsAre(FieldsAre(0x10000, 0x100), FieldsAre(0x3fff00, 0x300)));
}

}  // namespace
}  // namespace warpglass::format::capture
