#pragma once

#include <string>
#include <string_view>

namespace warpglass {

// A cubin symbol as its author wrote it, such as "ns::step<float>(Particle&)". The compiler's
// marks for clones, private copies and file-local names are removed.
std::string demangle(std::string_view symbol);

// A demangled name without its return type and parameters: "ns::step<float>".
std::string without_signature(std::string_view demangled);

// Whether it is NCCL's or NVSHMEM's, which wait for the kernels of other GPUs. The name may be
// mangled.
bool is_communication_kernel(std::string_view name);

}  // namespace warpglass
