#include "src/sampling/rations.h"

#include <errno.h>
#include <unistd.h>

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
	return left_bytes / 4 * 3 / clock_max(claimants, FEWEST_CLAIMANTS);
}

/* The most that each of this many members may have for its first buffer, out of `left_bytes`. */
static size_t first_bytes(const struct sampling *sampling, size_t left_bytes, size_t claimants, bool can_grow)
{
	/* Less the sideband's ring, and a page before each. */
	size_t share = clock_max(clock_span(3 * page_bytes(), share_of(left_bytes, claimants)), page_bytes());
	size_t ample = shape_ample_bytes(sampling);

	if (sampling->entries)
		return share;
	/* Most of many threads are idle. */
	if (can_grow && is_flexible(sampling) && share < ample / 4)
		return clock_min(share, SMALL_BYTES);
	return clock_min(share, ample);
}

int rations_give_sideband(struct member *member, struct common *common, size_t claimants)
{
	size_t bytes = common->sampling.with_data || member->place.cpu >= 0 ? BUSY_SIDEBAND_BYTES : SIDEBAND_BYTES;
	size_t left = lockable_left(common->setup.lockable);

	while (bytes > page_bytes() && bytes > share_of(left, claimants) / 8)
		bytes /= 2;
	return member_open_sideband(member, common, clock_max(bytes / page_bytes(), 1));
}

static int give(struct member *member, struct common *common, size_t most_bytes)
{
	struct shape shape;
	struct error why;

	/* Our own limit, unlike the kernel's, gives way to a size that the user has asked for. */
	if (!shape_fit(&common->sampling, most_bytes, &shape, &why) ||
	    (!common->setup.lockable->is_limited && !common->sampling.buffer_bytes &&
	     shape.buffer_bytes > lockable_left(common->setup.lockable)))
		return ENOMEM;
	return member_open_buffer(member, common, &shape);
}

int rations_give_buffer(struct member *member, struct common *common, size_t claimants)
{
	const struct sampling *sampling = &common->sampling;
	size_t left = lockable_left(common->setup.lockable);
	size_t bytes = first_bytes(sampling, left, claimants, !member_only_holds_rings(member, common));
	int failure = give(member, common, bytes);

	/* The user's other programs may hold a part of what seems to be left. */
	while (failure == ENOMEM && !sampling->buffer_bytes && bytes >= 2 * page_bytes())
		failure = give(member, common, bytes /= 2);
	/* What the user asks for may not fit in a fair share. */
	for (struct shape shape; failure == ENOMEM && !sampling->buffer_bytes && bytes < left; bytes *= 2)
		if (shape_fit(sampling, bytes, &shape, &(struct error){ 0 }))
			return give(member, common, bytes);
	return failure;
}

void rations_grow(struct member *member, struct common *common)
{
	size_t bytes =
		clock_min(shape_ample_bytes(&common->sampling), lockable_left(common->setup.lockable) / GROWTH_SHARE);

	/* A buffer that is nearly large enough stays: each change leaves a gap of some microseconds. */
	if (is_flexible(&common->sampling) && bytes >= 4 * member_buffer_bytes(member) &&
	    !member_only_holds_rings(member, common))
		give(member, common, bytes);
	common->lacked_copies |= shape_wants_copy(&common->sampling) && !tap_shape(member->tap)->stack_bytes;
}

void rations_reclaim(struct common *common, bool for_newcomer)
{
	const struct vector *members = common->method == METHOD_THREADS ? &common->threads : &common->cpus;
	size_t wanted = GROWTH_SHARE * (size_t)(for_newcomer ? SMALL_BYTES : 4 * SMALL_BYTES);

	VECTOR_EACH (struct member, member, members)
		if (lockable_left(common->setup.lockable) < wanted && !member->ran && is_flexible(&common->sampling) &&
		    member_buffer_bytes(member) > SMALL_BYTES)
			give(member, common, SMALL_BYTES / 2);
	/* An idle thread's wait is the very thing that is measured off the CPU, and a stopped one must stay so. */
	for_newcomer &= !common->sampling.off_cpu && common->sampling.on_full != ON_FULL_STOP;
	VECTOR_EACH (struct member, member, members)
		if (for_newcomer && lockable_left(common->setup.lockable) < wanted && !member->ran)
			member_close(member, common);
}
