#include "src/profile/sampling/ring_sizing.h"

#include <unistd.h>

#include "src/base/u64.h"
#include "src/perf/sample_layout.h"

enum {
	SMALL_BYTES = 64 << 10,
	SIDEBAND_BYTES = 16 << 10,
	BUSY_SIDEBAND_BYTES = 128 << 10,
	MIN_SHARERS = 4,
	/* With at most so many sharers, a ring is made roomy beyond its share, as long as that leaves this much memory.
	 */
	FEW_SHARERS = 5,
	RESERVED_BYTES = 2560 << 10,
	GROWTH_SHARE = 4, /* A ring may grow to a quarter of the free memory. */
};

bool ring_sizing_is_automatic(const struct sampling *sampling)
{
	return sampling->on_full == ON_FULL_DRAIN && !sampling->buffer_bytes && !sampling->entries;
}

static size_t fair_share(size_t left_bytes, size_t sharers)
{
	return left_bytes / 4 * 3 / max_u64(sharers, MIN_SHARERS);
}

size_t ring_sizing_sideband_pages(size_t left_bytes, size_t sharers, bool is_busy)
{
	size_t page = (size_t)getpagesize();
	size_t bytes = is_busy ? BUSY_SIDEBAND_BYTES : SIDEBAND_BYTES;

	while (bytes > page && bytes > fair_share(left_bytes, sharers) / 8)
		bytes /= 2;
	return max_u64(bytes / page, 1);
}

/* Three pages of a share go to the sideband's ring and to the control page of each ring. */
static size_t share_for_samples(size_t left_bytes, size_t sharers)
{
	size_t page = (size_t)getpagesize();

	return max_u64(delta_u64(3 * page, fair_share(left_bytes, sharers)), page);
}

size_t ring_sizing_first_bytes_of_cpu(const struct sampling *sampling, size_t left_bytes, size_t sharers)
{
	return max_u64(ring_sizing_first_bytes(sampling, left_bytes, sharers, true),
	               min_u64(share_for_samples(left_bytes, sharers), sample_layout_ideal_bytes(sampling)));
}

size_t ring_sizing_first_bytes(const struct sampling *sampling, size_t left_bytes, size_t sharers, bool can_grow)
{
	size_t page = (size_t)getpagesize();
	size_t share = share_for_samples(left_bytes, sharers);
	size_t ideal = sample_layout_ideal_bytes(sampling);

	if (sampling->entries)
		return share;
	/* Where there are many threads, most are idle, so the memory is kept for those that prove busy. */
	if (can_grow && ring_sizing_is_automatic(sampling) && share < ideal / 4)
		return min_u64(share, SMALL_BYTES);
	/* Each window maps a thread's ring anew, and most threads make few calls. */
	if (can_grow && sampling->of_syscalls)
		return ideal / 4;
	/* A burst can come on any CPU, so the rings of inherited events divide most of the memory evenly. */
	if (!can_grow && sample_layout_keeps_copies_apart(sampling))
		return min_u64(max_u64(left_bytes / (4 * sharers + 1) * 4, page),
		               sample_layout_largest_bytes(sampling));
	if (can_grow && sharers > FEW_SHARERS)
		return min_u64(share, ideal);
	size_t roomy = sample_layout_roomy_bytes(sampling);
	bool takes_more = roomy != ideal && sharers <= 2 * (size_t)FEW_SHARERS && left_bytes >= roomy + RESERVED_BYTES;

	return min_u64(max_u64(share, takes_more ? max_u64(roomy, left_bytes / (sharers + 2)) : 0),
	               sample_layout_largest_bytes(sampling));
}

size_t ring_sizing_grown_bytes(const struct sampling *sampling, size_t left_bytes, size_t bytes)
{
	size_t grown = min_u64(sample_layout_ideal_bytes(sampling), left_bytes / GROWTH_SHARE);

	grown = max_u64(grown, min_u64(sample_layout_largest_bytes(sampling), left_bytes / GROWTH_SHARE / 2));
	/* A ring that is nearly large enough stays, because each replacement leaves a gap of some microseconds. */
	return ring_sizing_is_automatic(sampling) && grown >= 4 * bytes ? grown : 0;
}

bool ring_sizing_is_short(size_t left_bytes, bool for_unsampled_thread)
{
	return left_bytes < GROWTH_SHARE * (size_t)(for_unsampled_thread ? SMALL_BYTES : 4 * SMALL_BYTES);
}

size_t ring_sizing_shrunk_bytes(const struct sampling *sampling, size_t bytes)
{
	return ring_sizing_is_automatic(sampling) && bytes > SMALL_BYTES ? SMALL_BYTES / 2 : 0;
}
