#include "binary/architecture.h"

#include <array>

#include "base/error.h"

namespace warpglass::binary {
namespace {

constexpr LaunchConstants kBeforeBlackwell{0x0, 0xc, 0x28, 0x30};
constexpr LaunchConstants kBlackwell{0x360, 0x370, 0x37c, 0x140};

constexpr std::array<Architecture, 12> kArchitectures{{
    {75, false, false, 0x9, 0xa, 0xb, kBeforeBlackwell},
    {80, false, false, 0x5, 0x7, 0xa, kBeforeBlackwell},
    {86, false, false, 0x5, 0x7, 0xa, kBeforeBlackwell},
    {87, false, false, 0x5, 0x7, 0xa, kBeforeBlackwell},
    {88, false, false, 0x5, 0x7, 0xa, kBeforeBlackwell},
    {89, false, false, 0x5, 0x7, 0xa, kBeforeBlackwell},
    {90, true, true, 0x5, 0x7, 0xa, kBeforeBlackwell, true},
    {100, false, true, 0x5, 0x7, 0xa, kBlackwell},
    {103, false, true, 0x5, 0x7, 0xa, kBlackwell},
    {110, false, true, 0x5, 0x7, 0xa, kBlackwell},
    {120, false, true, 0x5, 0x7, 0xa, kBlackwell},
    {121, false, true, 0x5, 0x7, 0xa, kBlackwell},
}};

}  // namespace

std::span<const Architecture> architectures() { return kArchitectures; }

const Architecture& architecture(uint32_t sm) {
  std::string supported;
  for (const Architecture& known : kArchitectures) {
    if (known.sm == sm) return known;
    supported += fmt::format("{}sm_{}", supported.empty() ? "" : ", ", known.sm);
  }
  fail("its code is for sm_{}, and probes exist for {}", sm, supported);
}

std::string hardware_caveat(uint32_t sm) {
  for (const Architecture& known : kArchitectures) {
    if (known.sm == sm && known.run_on_hardware) return "";
  }
  return fmt::format(
      "the probes for sm_{} have never run on such a GPU. Compare your program's results with "
      "those of an untraced run.",
      sm);
}

}  // namespace warpglass::binary
