#pragma once

#include "cuda/cupti_library.h"

// A graph's work belongs to the stack that captured it. CUPTI tells of each node as it is made, and
// of each copy of it, such as that in an executable graph.
namespace warpglass::collect::python {

void ask_for_graph_nodes(cuda::Cupti& cupti);
// For the events that this asks for. It passes over any other.
void note_graph_event(const cuda::Cupti& cupti, CUpti_CallbackId event, const void* descriptor);

// Follows graphs while nothing is recorded, by using CUPTI for just that time. It does nothing if
// another profiler has CUPTI. For one thread at a time.
void watch_graphs(bool on);

}  // namespace warpglass::collect::python
