#pragma once

#include <string>
#include <string_view>

namespace warpglass {

// A cubin symbol as its author wrote it, such as "ns::step<float>(Particle&)". The compiler's
// marks for clones, private copies and file-local names are removed.
std::string demangle(std::string_view symbol);

// A demangled name without its return type and parameters: "ns::step<float>".
std::string without_signature(std::string_view demangled);

// The same, and without "(anonymous namespace)::", which no author writes.
std::string as_written(std::string_view demangled);

// Whether a report may have shortened the name to this label. A label with "..." has some of the
// name's words, in their order, so several names can have the same.
bool is_label_of(std::string_view label, std::string_view demangled);

// Whether it is NCCL's or NVSHMEM's, which wait for the kernels of other GPUs. The name may be
// mangled.
bool is_communication_kernel(std::string_view name);

// Whether it only holds up a stream while XLA or PyTorch time other kernels. It may be mangled.
bool is_delay_kernel(std::string_view name);

// Whether it is of a library whose users cannot change its kernels, such as cuBLAS or PyTorch.
bool is_library_kernel(std::string_view demangled);

}  // namespace warpglass
