#pragma once

#include <cstdio>
#include <numeric>
#include <vector>

#include "harness.h"

namespace gpu_test {

constexpr unsigned kBlock = 256;
constexpr size_t kValues = size_t{1} << 20;
constexpr size_t kBytes = kValues * sizeof(unsigned);

// An array on the GPU, for the kernels of measured.h.
class Values {
 public:
  Values() {
    check(cudaMalloc(&data_, kBytes));
    check(cudaMemset(data_, 0, kBytes));
    check(cudaDeviceSynchronize());
  }

  void launch(const void* kernel, unsigned blocks, cudaStream_t stream = nullptr,
              unsigned threads = kBlock) {
    void* argument = &data_;
    check(cudaLaunchKernel(kernel, blocks, threads, &argument, 0, stream));
  }

  void print_sum() const {
    std::vector<unsigned> host(kValues);
    check(cudaDeviceSynchronize());
    check(cudaMemcpy(host.data(), data_, kBytes, cudaMemcpyDeviceToHost));
    std::printf("sum: %u\n", std::accumulate(host.begin(), host.end(), 0U));
  }

  cudaKernelNodeParams node(const void* kernel, unsigned blocks) {
    argument_ = static_cast<void*>(&data_);
    return {const_cast<void*>(kernel), blocks, kBlock, 0, &argument_};
  }

  [[nodiscard]] char* bytes() const { return static_cast<char*>(data_); }

 private:
  void* data_ = nullptr;
  void* argument_ = nullptr;
};

}  // namespace gpu_test
