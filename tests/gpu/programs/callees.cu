#include "traced.cuh"

TRACED unsigned mix(unsigned value) {
  COUNT_CALL(mix);
  return (value ^ value >> 13) * 0x9e3779b1u + 7;
}

TRACED unsigned mix_often(unsigned value, unsigned times) {
  COUNT_CALL(mix_often);
  for (unsigned i = 0; i < times; ++i) value = mix(value);
  return value;
}

// Work after each recursive call keeps the compiler from making a loop of it.
TRACED unsigned descend(unsigned depth, unsigned value) {
  COUNT_CALL(descend);
  if (depth == 0) return mix(value);
  value = descend(depth - 1, value + 1);
  if (value % 3 == 0) value += descend(depth / 2, value);
  return (value >> 3) - depth * value;
}

TRACED unsigned halve(unsigned value) {
  COUNT_CALL(halve);
  return value / 2;
}

TRACED unsigned invert(unsigned value) {
  COUNT_CALL(invert);
  return ~value;
}

TRACED unsigned mix_inverted(unsigned value) {
  COUNT_CALL(mix_inverted);
  return mix(~value) + 1;
}

TRACED unsigned exit_if(bool condition, unsigned value) {
  COUNT_CALL(exit_if);
  if (condition) exit_thread();
  return value + 1;
}
