#include "src/profile/sampling/ring_sizing.h"

#include <errno.h>
#include <unistd.h>

#include "src/base/u64.h"

enum {
	SMALL_BYTES = 64 << 10,
	SIDEBAND_BYTES = 16 << 10,
	BUSY_SIDEBAND_BYTES = 128 << 10, /* Of a CPU, or with the mappings of data. */
	FEWEST_CLAIMANTS = 4,
	GROWTH_SHARE = 4, /* A buffer grows to a quarter of what is left. */
};

static size_t page_bytes(void)
{
	return (size_t)getpagesize();
}

static bool is_flexible(const struct sampling *sampling)
{
	return sampling->on_full == ON_FULL_DRAIN && !sampling->buffer_bytes && !sampling->entries;
}

static size_t share_of(size_t left_bytes, size_t claimants)
{
	return left_bytes / 4 * 3 / max_u64(claimants, FEWEST_CLAIMANTS);
}

/* The most that each of this many members may have for its first buffer, out of `left_bytes`. */
static size_t first_bytes(const struct sampling *sampling, size_t left_bytes, size_t claimants, bool can_grow)
{
	/* Less the sideband's ring, and a page before each. */
	size_t share = max_u64(delta_u64(3 * page_bytes(), share_of(left_bytes, claimants)), page_bytes());
	size_t ample = sample_layout_ideal_bytes(sampling);

	if (sampling->entries)
		return share;
	/* Most of many threads are idle. */
	if (can_grow && is_flexible(sampling) && share < ample / 4)
		return min_u64(share, SMALL_BYTES);
	return min_u64(share, ample);
}

int ring_sizing_give_sideband(struct sample_source *member, struct sampler_state *common, size_t claimants)
{
	size_t bytes = common->sampling.with_data || member->place.cpu >= 0 ? BUSY_SIDEBAND_BYTES : SIDEBAND_BYTES;
	size_t left = locked_memory_left(common->setup.locked_memory);

	while (bytes > page_bytes() && bytes > share_of(left, claimants) / 8)
		bytes /= 2;
	return sample_source_open_sideband(member, common, max_u64(bytes / page_bytes(), 1));
}

static int give(struct sample_source *member, struct sampler_state *common, size_t most_bytes)
{
	struct sample_layout shape;
	struct error why;

	/* Our own limit, unlike the kernel's, gives way to a size that the user has asked for. */
	if (!sample_layout_fit(&common->sampling, most_bytes, &shape, &why) ||
	    (!common->setup.locked_memory->is_limited && !common->sampling.buffer_bytes &&
	     shape.buffer_bytes > locked_memory_left(common->setup.locked_memory)))
		return ENOMEM;
	return sample_source_open_buffer(member, common, &shape);
}

int ring_sizing_give_buffer(struct sample_source *member, struct sampler_state *common, size_t claimants)
{
	const struct sampling *sampling = &common->sampling;
	size_t left = locked_memory_left(common->setup.locked_memory);
	size_t bytes = first_bytes(sampling, left, claimants, !sample_source_only_holds_rings(member, common));
	int failure = give(member, common, bytes);

	/* The user's other programs may hold a part of what seems to be left. */
	while (failure == ENOMEM && !sampling->buffer_bytes && bytes >= 2 * page_bytes())
		failure = give(member, common, bytes /= 2);
	/* What the user asks for may not fit in a fair share. */
	for (struct sample_layout shape; failure == ENOMEM && !sampling->buffer_bytes && bytes < left; bytes *= 2)
		if (sample_layout_fit(sampling, bytes, &shape, &(struct error){ 0 }))
			return give(member, common, bytes);
	return failure;
}

void ring_sizing_grow(struct sample_source *member, struct sampler_state *common)
{
	size_t bytes = min_u64(sample_layout_ideal_bytes(&common->sampling),
	                       locked_memory_left(common->setup.locked_memory) / GROWTH_SHARE);

	/* A buffer that is nearly large enough stays: each change leaves a gap of some microseconds. */
	if (is_flexible(&common->sampling) && bytes >= 4 * sample_source_buffer_bytes(member) &&
	    !sample_source_only_holds_rings(member, common))
		give(member, common, bytes);
	common->lacked_copies |=
		sample_layout_wants_user_stack(&common->sampling) && !sample_event_shape(member->tap)->stack_bytes;
}

void ring_sizing_reclaim(struct sampler_state *common, bool for_newcomer)
{
	const struct vector *members = common->method == METHOD_THREADS ? &common->threads : &common->cpus;
	size_t wanted = GROWTH_SHARE * (size_t)(for_newcomer ? SMALL_BYTES : 4 * SMALL_BYTES);

	VECTOR_EACH (struct sample_source, member, members)
		if (locked_memory_left(common->setup.locked_memory) < wanted && !member->ran &&
		    is_flexible(&common->sampling) && sample_source_buffer_bytes(member) > SMALL_BYTES)
			give(member, common, SMALL_BYTES / 2);
	/* An idle thread's wait is the very thing that is measured off the CPU, and a stopped one must stay so. */
	for_newcomer &= !common->sampling.off_cpu && common->sampling.on_full != ON_FULL_STOP;
	VECTOR_EACH (struct sample_source, member, members)
		if (for_newcomer && locked_memory_left(common->setup.locked_memory) < wanted && !member->ran)
			sample_source_close(member, common);
}
