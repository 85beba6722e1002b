#include "collect/memory/survey.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "collect/memory/survey_layout.h"
#include "cuda/driver.h"
#include "cuda/embedded_image.h"

WARPGLASS_EMBED_IMAGE(warpglass_survey_image, IMAGE_PATH);

namespace warpglass::collect {
namespace {

constexpr const char* kSurveyAction = "read the program's GPU memory";

}  // namespace

void MemorySurvey::prepare(size_t bytes) {
  if (kernel_ == nullptr) {
    CUmodule module = nullptr;
    cuda::check(cuda::driver().cuModuleLoadData(&module, warpglass_survey_image), kSurveyAction);
    cuda::check(cuda::driver().cuModuleGetFunction(&kernel_, module, "warpglass_survey"),
                kSurveyAction);
  }
  if (bytes <= buffer_bytes_) return;
  if (std::exchange(buffer_bytes_, 0) != 0) cuda::driver().cuMemFree(buffer_);
  cuda::check(cuda::driver().cuMemAlloc(&buffer_, std::bit_ceil(bytes)), kSurveyAction);
  buffer_bytes_ = std::bit_ceil(bytes);
}

std::pair<std::vector<uint64_t>, std::vector<uint64_t>> MemorySurvey::run(
    std::span<const Region> regions, std::span<const Region> targets) {
  if (regions.empty()) return {{}, std::vector<uint64_t>(targets.size())};
  std::vector<SurveyedRegion> read;
  uint64_t blocks = 0;
  for (const Region& region : regions) {
    read.push_back({region.begin, region.end(), blocks, 0});
    blocks += region.size / kSurveyBlockBytes + 1;
  }
  std::vector<SurveyTarget> aimed_at(std::max<size_t>(targets.size(), 1));  // no copy is empty
  std::ranges::transform(targets, aimed_at.begin(), [](const Region& target) {
    return SurveyTarget{target.begin, target.end(), 0};
  });
  const size_t read_bytes = std::span(read).size_bytes();
  const size_t aimed_bytes = std::span(aimed_at).size_bytes();
  prepare(read_bytes + aimed_bytes);

  const cuda::Driver& cuda = cuda::driver();
  CUdeviceptr targets_on_gpu = buffer_ + read_bytes;
  auto region_count = static_cast<uint32_t>(read.size());
  auto target_count = static_cast<uint32_t>(targets.size());
  std::array<void*, 4> arguments{&buffer_, &region_count, &targets_on_gpu, &target_count};
  cuda::check(cuda.cuMemcpyHtoDAsync(buffer_, read.data(), read_bytes, stream_), kSurveyAction);
  cuda::check(cuda.cuMemcpyHtoDAsync(targets_on_gpu, aimed_at.data(), aimed_bytes, stream_),
              kSurveyAction);
  cuda::check(cuda.cuLaunchKernel(kernel_, static_cast<unsigned>(blocks), 1, 1, kSurveyThreads, 1,
                                  1, 0, stream_, arguments.data(), nullptr),
              kSurveyAction);
  cuda::check(cuda.cuMemcpyDtoHAsync(read.data(), buffer_, read_bytes, stream_), kSurveyAction);
  cuda::check(cuda.cuMemcpyDtoHAsync(aimed_at.data(), targets_on_gpu, aimed_bytes, stream_),
              kSurveyAction);
  cuda::check(cuda.cuStreamSynchronize(stream_), kSurveyAction);

  std::pair<std::vector<uint64_t>, std::vector<uint64_t>> results;
  for (const SurveyedRegion& region : read) results.first.push_back(region.checksum);
  for (size_t at = 0; at < targets.size(); ++at) results.second.push_back(aimed_at[at].pointer);
  return results;
}

}  // namespace warpglass::collect
