#pragma once

#include <cstdint>
#include <cstring>

// Only arithmetic that IEEE 754 rounds exactly is used, so that host and GPU agree in every bit.
namespace transport {

// A 64-bit linear congruential generator. Each particle has its own.
class Random {
 public:
  __host__ __device__ explicit Random(uint64_t stream) : state_(stream) {
    // Neighbouring seeds would give correlated sequences.
    for (int round = 0; round < 3; ++round) {
      step();
      state_ ^= state_ >> 29;
    }
  }

  // Strictly between 0 and 1.
  __host__ __device__ float uniform() {
    step();
    return (static_cast<float>(static_cast<uint32_t>(state_ >> 41)) + 0.5f) * 0x1p-23f;
  }

  // Exponentially distributed, with mean 1.
  __host__ __device__ float exponential() { return -logarithm(uniform()); }

 private:
  __host__ __device__ void step() { state_ = state_ * 6364136223846793005u + 1442695040888963407u; }

  // The host's logf and the GPU's round differently.
  __host__ __device__ static float logarithm(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof(bits));
    const int exponent = static_cast<int>(bits >> 23) - 126;
    bits = (bits & 0x007fffff) | 0x3f000000;
    float mantissa;  // from 0.5 to 1
    memcpy(&mantissa, &bits, sizeof(bits));
    const float z = (mantissa - 1) / (mantissa + 1);
    const float square = z * z;
    const float series = 1 + square * (1.0f / 3 + square * (1.0f / 5 + square * (1.0f / 7)));
    return static_cast<float>(exponent) * 0.69314718f + 2 * z * series;
  }

  uint64_t state_;
};

}  // namespace transport
