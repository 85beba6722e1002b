#pragma once

#include <string>

// Of a kernel of kernels.cu, for cudaLaunchKernel.
const void* kernel_named(const std::string& name);

// The addresses of its variables, for cudaMemcpyToSymbol and the like.
const void* launch_counter_symbol();
const void* target_symbol();

struct Target {
  unsigned* words;
  unsigned count;
};
