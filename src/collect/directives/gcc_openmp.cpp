#include <array>
#include <cstring>

#include "collect/directives/regions.h"
#include "cuda/interposing.h"

namespace warpglass::collect::directives {
namespace {

using GompWord = uintptr_t;

// The first four are in the order of kTargetDirectives.
constexpr std::array kGompFunctions{"GOMP_target_ext", "GOMP_target_data_ext",
                                    "GOMP_target_end_data", "GOMP_target_update_ext",
                                    "GOMP_target_enter_exit_data"};
std::array<std::atomic<void*>, kGompFunctions.size()> real_gomp_functions;

// The last function serves two directives, and a flag tells which.
template <size_t kFunction, typename... Words>
void gomp_stand_in(Words... words) {
  constexpr size_t kFlags = 5;
  constexpr GompWord kExits = 1 << 1;
  size_t directive = kFunction;
  if constexpr (kFunction == 4) directive = (std::array{words...}[kFlags] & kExits) != 0 ? 2 : 1;
  begin_region("OpenMP", kTargetDirectives[directive], place_of_call(__builtin_return_address(0)));
  reinterpret_cast<void (*)(Words...)>(real_gomp_functions[kFunction].load())(words...);
  end_region("OpenMP");
}

template <size_t kFunction, size_t... kArguments>
void* address_of_gomp_stand_in(std::index_sequence<kArguments...> /*unused*/) {
  return reinterpret_cast<void*>(&gomp_stand_in<kFunction, decltype(GompWord{kArguments})...>);
}

}  // namespace

void follow_gcc_openmp() {
  const std::array stand_ins{address_of_gomp_stand_in<0>(std::make_index_sequence<9>()),
                             address_of_gomp_stand_in<1>(std::make_index_sequence<5>()),
                             address_of_gomp_stand_in<2>(std::make_index_sequence<0>()),
                             address_of_gomp_stand_in<3>(std::make_index_sequence<7>()),
                             address_of_gomp_stand_in<4>(std::make_index_sequence<7>())};
  cuda::Interposer{"libgomp",
                   [&](const char* name) -> std::optional<cuda::StandIn> {
                     for (size_t at = 0; name[0] == 'G' && at < kGompFunctions.size(); ++at) {
                       if (std::strcmp(name, kGompFunctions[at]) == 0)
                         return cuda::StandIn{stand_ins[at], &real_gomp_functions[at]};
                     }
                     return std::nullopt;
                   }}
      .run();
}

}  // namespace warpglass::collect::directives
