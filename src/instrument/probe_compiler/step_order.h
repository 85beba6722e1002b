#pragma once

#include "instrument/probe_compiler/steps.h"

// Trades between a probe's speed and its registers. None changes what it does.
namespace warpglass::instrument {

// Arithmetic reads a loop's variable itself, not a copy, while the two are equal.
Steps without_needless_copies(Steps code);

// The first few slow steps that depend on nothing start at once, so that their waits overlap.
Steps with_slow_steps_first(Steps code);

// What can be asked or worked out again from the thread's indices is not kept in a register.
Steps with_questions_repeated(Steps code);

// A condition is kept as a word, if it is still needed more than `reach` steps after it was set.
Steps with_conditions_as_words(Steps code, size_t reach);

}  // namespace warpglass::instrument
