#include "instrument/calls/image_file.h"

#include <algorithm>

#include "base/error.h"
#include "binary/elf/cubin.h"
#include "binary/elf/fatbin.h"

namespace warpglass::instrument {
namespace {

Bytes rewrite_part(ByteView cubin, std::vector<RewrittenFile::Part>& parts) {
  RewrittenCubin result = rewrite_cubin(cubin, {});
  const std::vector<Site>& sites = result.sites.sites;
  const auto kernels = std::ranges::count(sites, SiteKind::kKernelEntry, &Site::kind);
  parts.push_back({binary::cubin_architecture(cubin), static_cast<size_t>(kernels), sites.size(),
                   std::move(result.skipped)});
  return result.image.empty() ? Bytes(cubin.begin(), cubin.end()) : std::move(result.image);
}

}  // namespace

RewrittenFile rewrite_file(ByteView file) {
  RewrittenFile result;
  if (binary::is_elf(file)) {
    result.bytes = rewrite_part(file, result.parts);
    return result;
  }
  if (!binary::is_fatbin(file)) {
    fail("it is neither a cubin nor a fatbin.\n  `nvcc -cubin -arch=ARCH` makes a cubin of {}",
         "source or PTX.");
  }
  Bytes body;
  for (const binary::FatbinEntry& entry : binary::read_fatbin(file)) {
    const Bytes contents = entry.contents();
    entry.append_with(entry.is_cubin() ? rewrite_part(contents, result.parts) : contents, body);
  }
  if (result.parts.empty()) {
    fail("it holds no machine code.\n  `warpglass record` has the driver compile such code; {}",
         "here, compile it with `nvcc -cubin -arch=ARCH` first.");
  }
  result.bytes = binary::make_fatbin(body);
  return result;
}

}  // namespace warpglass::instrument
