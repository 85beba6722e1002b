#include "collect/images/image_rewriter.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "binary/elf/elf_file.h"
#include "binary/elf/fatbin.h"

namespace warpglass::collect {
namespace {

ByteView magic_of(const void* image) {
  // Short PTX text must not be read beyond its end; no magic number has a zero byte.
  return view_of({static_cast<const char*>(image), strnlen(static_cast<const char*>(image), 4)});
}

// One GPU of each architecture: a library is loaded into the contexts of all of them.
std::vector<cuda::Gpu> kinds_of_gpu() {
  std::vector<cuda::Gpu> kinds;
  for (cuda::Gpu& gpu : cuda::all_gpus()) {
    if (std::ranges::count(kinds, gpu.sm, &cuda::Gpu::sm) == 0) kinds.push_back(std::move(gpu));
  }
  return kinds;
}

}  // namespace

const uint8_t* unwrap(const void* image) {
  const ByteView magic = magic_of(image);
  const bool wrapped = magic.size() == 4 && load<uint32_t>(magic, 0) == FatbinWrapper().magic;
  return wrapped ? static_cast<const FatbinWrapper*>(image)->fatbin
                 : static_cast<const uint8_t*>(image);
}

Bytes read_image_file(const char* path) {
  Bytes contents = read_file(path, binary::kMaxImageBytes);
  if (binary::is_elf(contents)) const binary::ElfFile checked(contents);
  if (binary::is_fatbin(contents)) binary::read_fatbin(contents);
  if (contents.size() >= 4 && load<uint32_t>(contents, 0) == FatbinWrapper().magic) {
    fail("{} is neither a cubin, a fatbin nor PTX", path);
  }
  contents.push_back(0);  // PTX is text
  return contents;
}

Bytes ImageRewriter::rewrite_for(uint32_t gpu_sm, const Bytes& cubin, ProbedImage& probed) {
  Bytes rewritten = rewrite_cubin(cubin, probed);
  if (!rewritten.empty()) probed.growth.add(gpu_sm, cubin, rewritten);
  return rewritten;
}

ProbedImage ImageRewriter::rewrite(const void* image, const CompileOptions& options) {
  ProbedImage probed;
  const uint8_t* start = unwrap(image);
  if (binary::is_elf(magic_of(start))) {
    probed.bytes = rewrite_for(0, Bytes(start, start + binary::elf_size(start)), probed);
    return probed;
  }
  std::vector<binary::FatbinEntry> entries;
  if (binary::is_fatbin(magic_of(start))) {
    entries = binary::read_fatbin({start, binary::fatbin_size(start)});
    const bool only_cubins = std::ranges::all_of(entries, &binary::FatbinEntry::is_cubin);
    const bool for_no_gpu_here = std::ranges::none_of(kinds_of_gpu(), [&](const cuda::Gpu& gpu) {
      return best_cubin(entries, gpu.sm).has_value();
    });
    // A wrapper may bring the PTX of files that were linked, beside the fatbin.
    const bool has_more = start != image && static_cast<const FatbinWrapper*>(image)->version > 1;
    if (only_cubins && for_no_gpu_here && !has_more) return {};
  }

  if (environment_value("CUDA_FORCE_PTX_JIT") == "1")
    fail("CUDA_FORCE_PTX_JIT is set, so the driver would not load the probes");
  Bytes body;
  std::set<uint32_t> added;
  for (const cuda::Gpu& gpu : kinds_of_gpu()) {
    const auto entry = best_cubin(entries, gpu.sm);
    if (!added.insert(entry ? entry->sm() : gpu.sm).second) continue;
    const Bytes original = entry ? entry->contents() : compile_with_driver(image, options, gpu);
    const Bytes rewritten = rewrite_for(gpu.sm, original, probed);
    const Bytes& chosen = rewritten.empty() ? original : rewritten;
    if (entry) {
      entry->append_with(chosen, body);
    } else {
      binary::append_cubin_entry(chosen, body);
    }
  }
  if (!probed.kernels.empty()) probed.bytes = binary::make_fatbin(body);
  return probed;
}

}  // namespace warpglass::collect
