#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace warpglass::binary {

// One piece of GPU code in a file. It is valid only while it is being visited.
struct DeviceCode {
  enum class Form : uint8_t {
    kCubin,
    kPtx,
    kOther
  };  // the last is mostly for link-time optimisation
  Form form = Form::kCubin;
  uint32_t sm = 0;
  bool specific = false;            // as sm_90a is
  bool has_cubin = true;            // in its fatbin, for any architecture
  std::string_view member;          // of an archive; otherwise empty
  std::function<Bytes()> contents;  // decompresses

  // "sm_90", "sm_90a" or "compute_90".
  [[nodiscard]] std::string architecture_name() const;
};

// Visits the GPU code of an executable, a shared library, an object file, an archive of those, a
// fatbin, a cubin or a PTX file. Where a piece is damaged, or `visit` throws Error for it, it goes
// on with the next, and gives the causes at the end. Throws Error if the file is none of those.
std::vector<std::string> visit_device_code(const std::filesystem::path& path,
                                           const std::function<void(const DeviceCode&)>& visit);

// The symbols of the kernels in a PTX text.
std::vector<std::string> ptx_kernels(ByteView ptx);

}  // namespace warpglass::binary
