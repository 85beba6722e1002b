#pragma once

#include "traced.cuh"

TRACED unsigned mix(unsigned value);
TRACED unsigned mix_often(unsigned value, unsigned times);
TRACED unsigned descend(unsigned depth, unsigned value);
TRACED unsigned halve(unsigned value);
TRACED unsigned invert(unsigned value);
TRACED unsigned mix_inverted(unsigned value);
TRACED unsigned exit_if(bool condition, unsigned value);

// Without separate compilation, each file that calls them needs the definitions.
#ifndef __CUDACC_RDC__
#include "callees.cu"
#endif
