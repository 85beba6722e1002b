// Cures load imbalance inside a kernel. Header-only, for C++17 and sm_75 or later. The manual is
// docs/reference/balance.md.
//
//   __global__ void walk(warpglass::Tasks<Walker> tasks, Result* results) {
//     tasks.run([&](unsigned index, Walker& walker) { walker = Walker(index); return true; },
//               [&](Walker& walker) { return take_a_step(walker, results); });  // true: more to do
//   }
//
//   warpglass::Balancer<Walker> balancer;
//   cudaError_t status = balancer.launch(walk, count, {/*threads=*/128}, results);
#pragma once

#include "balance/balancer.cuh"
#include "balance/options.h"
#include "balance/tasks.cuh"
