#pragma once

#include <memory>
#include <string_view>

#include "base/bytes.h"

struct stbtt_fontinfo;

namespace warpglass::view {

using Rgb = uint32_t;  // 0xRRGGBB

Rgb blend(Rgb from, Rgb to, double amount);

// An image to draw on. Whatever falls outside it is left out.
class Canvas {
 public:
  Canvas(int width, int height, Rgb background);
  Canvas(const Canvas&) = delete;
  Canvas& operator=(const Canvas&) = delete;
  ~Canvas();

  void fill(int left, int top, int width, int height, Rgb colour);

  struct Pen {
    Rgb colour;
    float size;
    float align = 0;  // 0 starts at x, 1 ends there
    int max_width = INT32_MAX;
  };
  // If `text` is too wide, it loses its start: names differ at their end.
  void write(std::string_view text, int x, int baseline, const Pen& pen);

  [[nodiscard]] Bytes png() const;

 private:
  void tint(int x, int y, Rgb colour, double amount);

  int width_;
  int height_;
  std::vector<Rgb> pixels_;
  std::unique_ptr<stbtt_fontinfo> font_;
};

}  // namespace warpglass::view
