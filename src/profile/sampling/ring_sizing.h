/*
 * Decides how much of the locked memory each ring buffer gets. A few threads get rings of the ideal size or more. Many
 * threads get small ones, and those that prove busy grow later, at the cost of idle ones if need be. Pure arithmetic.
 *
 * `left_bytes` is the locked memory that is still free, and `sharers` is the number of threads or CPUs that are
 * expected to ask for a ring, including this one.
 */
#pragma once

#include "src/model/sampling.h"

/* Whether the sizes are pfmtop's to choose and to change: rings are drained, and no --buffer or --entries is given. */
bool ring_sizing_is_automatic(const struct sampling *sampling);
/* The data pages of a sideband ring. `is_busy` is for the ring of a CPU, or one that also reports data mappings. */
size_t ring_sizing_sideband_pages(size_t left_bytes, size_t sharers, bool is_busy);
/* The most bytes for a first sample ring. `can_grow` says that a larger one can replace it later. */
size_t ring_sizing_first_bytes(const struct sampling *sampling, size_t left_bytes, size_t sharers, bool can_grow);
/* The same for a CPU that is sampled. All CPUs may be busy at once, so none starts smaller than its share. */
size_t ring_sizing_first_bytes_of_cpu(const struct sampling *sampling, size_t left_bytes, size_t sharers);
/* The most bytes for the replacement of a ring of `bytes` that keeps filling; 0 if it should stay. */
size_t ring_sizing_grown_bytes(const struct sampling *sampling, size_t left_bytes, size_t bytes);
/*
 * Whether idle threads should give memory back: so that busy ones can grow, or, with `for_unsampled_thread`, so that a
 * thread can get a ring at all.
 */
bool ring_sizing_is_short(size_t left_bytes, bool for_unsampled_thread);
/* The most bytes for the replacement of an idle thread's ring of `bytes` in such a shortage; 0 if it should stay. */
size_t ring_sizing_shrunk_bytes(const struct sampling *sampling, size_t bytes);
