/* Counts a GPU's hardware metrics around a region of your own program. It is C99; link with
 * -lwarpglass_counters. See docs/reference/counters-api.md.
 *
 * Functions that return int give -1 after a failure, which wg_counters_error() describes.
 * A set is for one thread at a time, and a GPU counts one set at a time. */
#ifndef WARPGLASS_COUNTERS_H
#define WARPGLASS_COUNTERS_H

#include <stddef.h> /* NOLINT(modernize-deprecated-headers) */

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct wg_counters wg_counters; /* NOLINT(modernize-use-using) */

/* Makes a set for this thread's CUDA context, or for device 0 if it has none yet. `metrics` has
 * names between commas, as `warpglass metrics` lists them; a counter without a suffix means its
 * sum. Gives NULL after a failure. */
wg_counters* wg_counters_create(const char* metrics);
/* Call it before the context ends. NULL is allowed. */
void wg_counters_destroy(wg_counters* set);

/* The number of metrics, and the whole name of each, in the order given; NULL beyond the last. */
size_t wg_counters_size(const wg_counters* set);
const char* wg_counters_name(const wg_counters* set, size_t index);

/* How often the region must run between start and stop, doing the same work each time, before it
 * can be read. A few related metrics usually take one pass. */
int wg_counters_passes(const wg_counters* set);

/* Both wait for the context's queued work. All that it runs between them is counted. */
int wg_counters_start(wg_counters* set);
int wg_counters_stop(wg_counters* set);

/* Gives the values of the last whole region. `count` is the room in `values`. */
int wg_counters_read(const wg_counters* set, double* values, size_t count);

/* The cause of this thread's last failure; "" if there was none. */
const char* wg_counters_error(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
