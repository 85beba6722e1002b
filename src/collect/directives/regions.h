#pragma once

#include <array>
#include <string>
#include <string_view>

// The regions of OpenACC and OpenMP, which stand on the timeline as calls of those libraries.
namespace warpglass::collect::directives {

// In the order of OpenMP's ompt_target_t.
inline constexpr std::array kTargetDirectives{"omp target", "omp target enter data",
                                              "omp target exit data", "omp target update"};

// "solve.f90:42" for the call that returns there, or "app+0x1a2b" without debug information. The
// first one in each program or library takes the time to read its lines.
std::string place_of_call(const void* return_address);

void begin_region(const char* library, std::string_view directive, std::string_view place);
void end_region(const char* library);

// The entries that acc_register_library and ompt_start_tool stand for.
void register_with_openacc(void (*register_callback)(int event, void* callback, int mode));
void* start_openmp_tool();

// GCC's OpenMP has no tool interface, so the calls that it compiles into are followed instead.
void follow_gcc_openmp();

}  // namespace warpglass::collect::directives
