// Compiles a kernel with NVRTC and loads it through each of the driver's entry points.
#include <nvrtc.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "call_counter.h"
#include "driver_api.h"

using namespace gpu_test;

namespace {

constexpr const char* kSource = R"(
__device__ __noinline__ unsigned scramble(unsigned value) { return (value ^ value >> 7) * 77 + 1; }

extern "C" __global__ void compiled(unsigned* results, unsigned argument) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned value = thread;
  for (unsigned i = 0; i < thread % argument; ++i) value = scramble(value);
  results[thread] = value;
})";

unsigned compiled_thread(unsigned thread, unsigned argument) {
  unsigned value = thread;
  for (unsigned i = 0; i < thread % argument; ++i) {
    const CountedCall call("scramble");
    value = (value ^ value >> 7) * 77 + 1;
  }
  return value;
}

void check_nvrtc(nvrtcResult status) {
  if (status == NVRTC_SUCCESS) return;
  std::fprintf(stderr, "NVRTC failed: %s\n", nvrtcGetErrorString(status));
  std::exit(1);
}

enum class Code { kCubin, kPtx };

std::string compile(Code code) {
  check(cudaFree(nullptr));  // makes the primary context current
  const bool ptx = code == Code::kPtx;
  const std::string architecture =
      (ptx ? "-arch=compute_" : "-arch=sm_") +
      std::to_string(10 * device_attribute(cudaDevAttrComputeCapabilityMajor) +
                     device_attribute(cudaDevAttrComputeCapabilityMinor));
  const char* option = architecture.c_str();
  nvrtcProgram program = nullptr;
  check_nvrtc(nvrtcCreateProgram(&program, kSource, "compiled.cu", 0, nullptr, nullptr));
  check_nvrtc(nvrtcCompileProgram(program, 1, &option));
  size_t size = 0;
  check_nvrtc((ptx ? nvrtcGetPTXSize : nvrtcGetCUBINSize)(program, &size));
  std::string image(size, '\0');
  check_nvrtc((ptx ? nvrtcGetPTX : nvrtcGetCUBIN)(program, image.data()));
  check_nvrtc(nvrtcDestroyProgram(&program));
  return image;
}

void launch_function(CUfunction function) {
  constexpr unsigned kBlocks = 6;
  constexpr unsigned kThreads = 96;
  Launch launch({"compiled", nullptr, compiled_thread}, kBlocks, kThreads, 9);
  check(cuLaunchKernel(function, kBlocks, 1, 1, kThreads, 1, 1, 0, nullptr, launch.arguments(),
                       nullptr));
  launch.verify();
}

void launch_and_unload(CUmodule module) {
  CUfunction function = nullptr;
  check(cuModuleGetFunction(&function, module, "compiled"));
  launch_function(function);
  check(cuModuleUnload(module));
}

void cubin_in_memory() {
  CUmodule module = nullptr;
  check(cuModuleLoadData(&module, compile(Code::kCubin).data()));
  launch_and_unload(module);
}

void ptx_in_memory() {
  CUmodule module = nullptr;
  check(cuModuleLoadDataEx(&module, compile(Code::kPtx).data(), 0, nullptr, nullptr));
  launch_and_unload(module);
}

void from_file(Code code) {
  const std::string image = compile(code);
  std::string path = std::filesystem::temp_directory_path() / "warpglass-module-XXXXXX";
  close(mkstemp(path.data()));
  std::ofstream(path, std::ios::binary) << image;
  CUmodule module = nullptr;
  const CUresult status = cuModuleLoad(&module, path.c_str());
  std::filesystem::remove(path);
  check(status);
  launch_and_unload(module);
}

void library_in_memory() {
  const std::string image = compile(Code::kCubin);
  CUlibrary library = nullptr;
  check(cuLibraryLoadData(&library, image.data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  CUkernel kernel = nullptr;
  check(cuLibraryGetKernel(&kernel, library, "compiled"));
  launch_function(reinterpret_cast<CUfunction>(kernel));  // cuLaunchKernel takes either handle
  check(cuLibraryUnload(library));
}

}  // namespace

int main(int argc, char** argv) {
  return run_cases(argc, argv,
                   {{"cubin", cubin_in_memory},
                    {"ptx", ptx_in_memory},
                    {"cubin_file", [] { from_file(Code::kCubin); }},
                    {"ptx_file", [] { from_file(Code::kPtx); }},
                    {"library", library_in_memory}});
}
