#pragma once

#include "collect/core/recording.h"
#include "instrument/calls/rewriter.h"

namespace warpglass::collect {

// Unless WARPGLASS_BATCHES is 0.
bool wants_batches();

// Rewrites as `options` say, and as --no-inlined, --function and the WARPGLASS_ variables do.
// Inlined functions that cannot be shown become losses of the recording.
instrument::RewrittenCubin rewrite_with_settings(ByteView cubin, instrument::RewriteOptions options,
                                                 Recording& recording);

}  // namespace warpglass::collect
