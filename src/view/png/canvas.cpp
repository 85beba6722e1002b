#include "view/png/canvas.h"

#include <utf8.h>

#include <png.h>

#include <cmath>

#include "base/error.h"
#include "view/page/assets.h"

#define STB_TRUETYPE_IMPLEMENTATION
#include <stb/stb_truetype.h>

namespace warpglass::view {
namespace {

std::vector<int> code_points(std::string_view text) {
  const std::u32string points = utf8::utf8to32(utf8::replace_invalid(text));
  return {points.begin(), points.end()};
}

}  // namespace

Rgb blend(Rgb from, Rgb to, double amount) {
  Rgb mixed = 0;
  for (const int shift : {16, 8, 0}) {
    const double level = std::lerp<double>(from >> shift & 255, to >> shift & 255, amount);
    mixed |= static_cast<Rgb>(std::lround(level)) << shift;
  }
  return mixed;
}

Canvas::Canvas(int width, int height, Rgb background)
    : width_(width),
      height_(height),
      pixels_(static_cast<size_t>(width) * height, background),
      font_(std::make_unique<stbtt_fontinfo>()) {
  if (stbtt_InitFont(font_.get(), view_of(picture_font()).data(), 0) == 0) {
    fail("this build's font cannot be read");
  }
}

Canvas::~Canvas() = default;

void Canvas::tint(int x, int y, Rgb colour, double amount) {
  if (x < 0 || y < 0 || x >= width_ || y >= height_) return;
  Rgb& pixel = pixels_[y * width_ + x];
  pixel = amount == 1 ? colour : blend(pixel, colour, amount);
}

void Canvas::fill(int left, int top, int width, int height, Rgb colour) {
  for (int y = top; y < top + height; ++y) {
    for (int x = left; x < left + width; ++x) tint(x, y, colour, 1);
  }
}

void Canvas::write(std::string_view text, int x, int baseline, const Pen& pen) {
  constexpr int kEllipsis = 0x2026;
  const float scale = stbtt_ScaleForMappingEmToPixels(font_.get(), pen.size);
  const auto advance = [&](int point) {
    int units = 0;
    stbtt_GetCodepointHMetrics(font_.get(), point, &units, nullptr);
    return static_cast<float>(units) * scale;
  };
  std::vector<int> points = code_points(text);
  float width = 0;
  for (const int point : points) width += advance(point);
  if (width > static_cast<float>(pen.max_width)) {
    width += advance(kEllipsis);
    auto kept = points.begin();
    while (kept != points.end() && width > static_cast<float>(pen.max_width))
      width -= advance(*kept++);
    points.insert(points.erase(points.begin(), kept), kEllipsis);
  }

  float at = static_cast<float>(x) - width * pen.align;
  for (const int point : points) {
    int columns = 0, rows = 0, left = 0, top = 0;
    uint8_t* const glyph = stbtt_GetCodepointBitmapSubpixel(
        font_.get(), scale, scale, at - std::floor(at), 0, point, &columns, &rows, &left, &top);
    for (int i = 0; i < columns * rows; ++i) {
      tint(static_cast<int>(std::floor(at)) + left + i % columns, baseline + top + i / columns,
           pen.colour, glyph[i] / 255.0);
    }
    stbtt_FreeBitmap(glyph, nullptr);
    at += advance(point);
  }
}

Bytes Canvas::png() const {
  Bytes rgb;
  rgb.reserve(pixels_.size() * 3);
  for (const Rgb pixel : pixels_) {
    for (const int shift : {16, 8, 0}) rgb.push_back(pixel >> shift);
  }
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(width_),
                  .height = static_cast<png_uint_32>(height_),
                  .format = PNG_FORMAT_RGB};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  Bytes file(size);
  if (png_image_write_to_memory(&image, file.data(), &size, 0, rgb.data(), 0, nullptr) == 0) {
    fail("cannot make a PNG: {}", image.message);
  }
  file.resize(size);
  return file;
}

}  // namespace warpglass::view
