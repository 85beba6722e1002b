// One kernel for each way of reaching, or leaving, a function.
#include "callees.cuh"

INLINED unsigned direct_thread(unsigned thread, unsigned argument) {
  unsigned value = mix_often(thread, (thread + argument) % 7);
  if (value % 4 == 1) value = invert(value);
  return mix(value);
}
WORKLOAD(kDirect, direct)

INLINED unsigned repeated_thread(unsigned thread, unsigned argument) {
  return mix_often(thread, argument);
}
WORKLOAD(kRepeated, repeated)

TRACED unsigned mix_from_two_sites(unsigned value) {
  COUNT_CALL(mix_from_two_sites);
  const unsigned first = mix(value);
  if (value % 4 != 0) return first;
  const unsigned second = mix(first);
  return first ^ second;
}
const int gpu_test::kFirstSiteLine = __LINE__ - 5;
const int gpu_test::kSecondSiteLine = __LINE__ - 4;

INLINED unsigned two_sites_thread(unsigned thread, unsigned) { return mix_from_two_sites(thread); }
WORKLOAD(kTwoSites, two_sites)

INLINED unsigned recursive_thread(unsigned thread, unsigned argument) {
  return descend(thread % 6, thread + argument);
}
WORKLOAD(kRecursive, recursive)

using Operation = unsigned (*)(unsigned);

TRACED unsigned apply(Operation operation, unsigned value) {
  COUNT_CALL(apply);
  return operation(value) + 1;
}

// Lanes of one warp reach three callees from one site, and `halve` is called directly as well.
INLINED unsigned function_pointers_thread(unsigned thread, unsigned argument) {
  volatile Operation operations[] = {halve, invert, mix_inverted};
  const unsigned value = operations[thread % 3](thread + argument);
  return halve(apply(operations[value % 3], value));
}
WORKLOAD(kFunctionPointers, function_pointers)

struct Shape {
  __host__ __device__ virtual unsigned area(unsigned size) const = 0;
};

struct Square : Shape {
  TRACED unsigned area(unsigned size) const override {
    COUNT_CALL(Square::area);
    return size * size;
  }
};

struct Triangle : Shape {
  TRACED unsigned area(unsigned size) const override {
    COUNT_CALL(Triangle::area);
    return halve(size * size) + 1;
  }
};

INLINED unsigned virtual_calls_thread(unsigned thread, unsigned argument) {
  // Constants, or a -G build would call their constructors.
  constexpr Square square{};
  constexpr Triangle triangle{};
  const Shape* volatile shapes[] = {&square, &triangle};
  return shapes[thread % 5 / 3]->area(thread + argument);
}
WORKLOAD(kVirtualCalls, virtual_calls)

INLINED unsigned jump_table_thread(unsigned thread, unsigned argument) {
  unsigned value = thread + argument;
#pragma unroll 1
  for (unsigned step = 0; step < 4; ++step) {
    // clang-format off
    switch (value % 13) {
      case 0: value = mix(value) + 1; break;
      case 1: value = halve(value) * 3; break;
      case 2: value = invert(value) ^ thread; break;
      case 3: value = mix_inverted(value) - step; break;
      case 4: value = mix_often(value, step) >> 1; break;
      case 5: value = value * value + 5; break;
      case 6: value = halve(mix(value)) | 6; break;
      case 7: value = mix(invert(value)) << 2; break;
      case 8: value = invert(halve(value)) & 0xffff; break;
      case 9: value = mix(value + 9) * thread; break;
      case 10: value = halve(value + thread) - 10; break;
      case 11: value = invert(value * 11) / 3; break;
      default: value += 12;
    }
    // clang-format on
  }
  return value;
}
WORKLOAD(kJumpTable, jump_table)

TRACED unsigned exit_deeper(unsigned thread) {
  COUNT_CALL(exit_deeper);
  return mix(exit_if(thread % 3 == 0, thread)) + 1;
}

// Single lanes and whole warps leave at once, one call deep and two calls deep.
INLINED unsigned early_exits_thread(unsigned thread, unsigned) {
  const unsigned warp = thread / 32;
  if (thread % 7 == 0 || warp % 5 == 1) exit_thread();
  return exit_deeper(exit_if(thread % 4 == 0 || warp % 5 == 2, thread));
}
WORKLOAD(kEarlyExits, early_exits)
