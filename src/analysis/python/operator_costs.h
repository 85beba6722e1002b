#pragma once

#include <optional>

#include "profile/timeline/timeline.h"

// How much arithmetic and traffic does a product or an attention need, and how fast could it be?
namespace warpglass::analysis::python {

struct Tensor {
  std::string_view type;
  std::vector<uint64_t> sizes;

  [[nodiscard]] double bytes() const;
};

struct Inputs {
  std::vector<Tensor> tensors;
  std::vector<bool> booleans;
};

// Of a text such as "bf16[8,64], true". It passes over what it cannot read.
Inputs parse_inputs(std::string_view text);

struct Cost {
  double flops = 0;
  double bytes = 0;       // with each tensor read or written once
  std::string_view type;  // of the operands
};

// Of one call. Nothing for any other operator, or for shapes that do not fit it.
std::optional<Cost> product_cost(std::string_view op, const Inputs& inputs);
// For aten::_scaled_dot_product_... and their backward operators. Causal masks halve the work.
std::optional<Cost> attention_cost(std::string_view op, const Inputs& inputs);

// By the GPU's highest clock, and without sparsity. Either is 0 if it is not known.
struct Roofs {
  double flops_per_s = 0;
  double bytes_per_s = 0;

  // The time at this part of the arithmetic's peak, and at `memory_part` of the memory's.
  [[nodiscard]] std::optional<double> least_ns(const Cost& cost, double part = 1,
                                               double memory_part = 1) const;
};

// With tensor cores, f32 is computed as TF32.
Roofs roofs_of(const profile::timeline::Gpu& gpu, std::string_view type, bool with_tensor_cores);

// By the names that cuBLAS and CUTLASS give their kernels.
bool lacks_tensor_cores(std::string_view kernel);

}  // namespace warpglass::analysis::python
