#pragma once

#include "collect/python/program.h"

namespace warpglass::collect::python {

// Looks up what name_modules() needs. Throws Error if Python lacks it.
void prepare_to_name_modules();

// Gives a path to each nn.Module on this thread's stack that has none, and to all below it, as
// named_modules() would, after the class of the outermost. It takes the interpreter's lock but runs
// no Python code, so the program's signal handlers and torch.compile see nothing of it.
void name_modules(Program& program, const std::vector<RawFrame>& stack);

}  // namespace warpglass::collect::python
