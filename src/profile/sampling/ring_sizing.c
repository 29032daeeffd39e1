#include "src/profile/sampling/ring_sizing.h"

#include <errno.h>
#include <unistd.h>

#include "src/base/u64.h"

enum {
	SMALL_BYTES = 64 << 10,
	SIDEBAND_BYTES = 16 << 10,
	BUSY_SIDEBAND_BYTES = 128 << 10, /* Of a CPU, or with the mappings of data. */
	MIN_SHARERS = 4,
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

static size_t share_of(size_t left_bytes, size_t sharers)
{
	return left_bytes / 4 * 3 / max_u64(sharers, MIN_SHARERS);
}

/* The most that each of this many members may have for its first buffer, out of `left_bytes`. */
static size_t first_bytes(const struct sampling *sampling, size_t left_bytes, size_t sharers, bool can_grow)
{
	/* Less the sideband's ring, and a page before each. */
	size_t share = max_u64(delta_u64(3 * page_bytes(), share_of(left_bytes, sharers)), page_bytes());
	size_t ideal = sample_layout_ideal_bytes(sampling);

	if (sampling->entries)
		return share;
	/* Most of many threads are idle. */
	if (can_grow && is_flexible(sampling) && share < ideal / 4)
		return min_u64(share, SMALL_BYTES);
	return min_u64(share, ideal);
}

int ring_sizing_give_sideband(struct sample_source *source, struct sampler_state *state, size_t sharers)
{
	size_t bytes = state->sampling.with_data || source->place.cpu >= 0 ? BUSY_SIDEBAND_BYTES : SIDEBAND_BYTES;
	size_t left = locked_memory_left(state->setup.locked_memory);

	while (bytes > page_bytes() && bytes > share_of(left, sharers) / 8)
		bytes /= 2;
	return sample_source_open_sideband(source, state, max_u64(bytes / page_bytes(), 1));
}

static int give(struct sample_source *source, struct sampler_state *state, size_t max_bytes)
{
	struct sample_layout layout;
	struct error why;

	/* Our own limit, unlike the kernel's, gives way to a size that the user has asked for. */
	if (!sample_layout_fit(&state->sampling, max_bytes, &layout, &why) ||
	    (!state->setup.locked_memory->is_limited && !state->sampling.buffer_bytes &&
	     layout.buffer_bytes > locked_memory_left(state->setup.locked_memory)))
		return ENOMEM;
	return sample_source_open_buffer(source, state, &layout);
}

int ring_sizing_give_buffer(struct sample_source *source, struct sampler_state *state, size_t sharers)
{
	const struct sampling *sampling = &state->sampling;
	size_t left = locked_memory_left(state->setup.locked_memory);
	size_t bytes = first_bytes(sampling, left, sharers, !sample_source_only_holds_rings(source, state));
	int failure = give(source, state, bytes);

	/* The user's other programs may hold a part of what seems to be left. */
	while (failure == ENOMEM && !sampling->buffer_bytes && bytes >= 2 * page_bytes())
		failure = give(source, state, bytes /= 2);
	/* What the user asks for may not fit in a fair share. */
	for (struct sample_layout layout; failure == ENOMEM && !sampling->buffer_bytes && bytes < left; bytes *= 2)
		if (sample_layout_fit(sampling, bytes, &layout, &(struct error){ 0 }))
			return give(source, state, bytes);
	return failure;
}

void ring_sizing_grow(struct sample_source *source, struct sampler_state *state)
{
	size_t bytes = min_u64(sample_layout_ideal_bytes(&state->sampling),
	                       locked_memory_left(state->setup.locked_memory) / GROWTH_SHARE);

	/* A buffer that is nearly large enough stays: each change leaves a gap of some microseconds. */
	if (is_flexible(&state->sampling) && bytes >= 4 * sample_source_buffer_bytes(source) &&
	    !sample_source_only_holds_rings(source, state))
		give(source, state, bytes);
	state->lacked_user_stacks |=
		sample_layout_wants_user_stack(&state->sampling) && !sample_event_shape(source->event)->stack_bytes;
}

void ring_sizing_reclaim(struct sampler_state *state, bool for_unsampled_thread)
{
	const struct vector *sources = state->method == METHOD_THREADS ? &state->threads : &state->cpus;
	size_t wanted = GROWTH_SHARE * (size_t)(for_unsampled_thread ? SMALL_BYTES : 4 * SMALL_BYTES);

	VECTOR_EACH (struct sample_source, source, sources)
		if (locked_memory_left(state->setup.locked_memory) < wanted && !source->ran &&
		    is_flexible(&state->sampling) && sample_source_buffer_bytes(source) > SMALL_BYTES)
			give(source, state, SMALL_BYTES / 2);
	/* An idle thread's wait is the very thing that is measured off the CPU, and a stopped one must stay so. */
	for_unsampled_thread &= !state->sampling.off_cpu && state->sampling.on_full != ON_FULL_STOP;
	VECTOR_EACH (struct sample_source, source, sources)
		if (for_unsampled_thread && locked_memory_left(state->setup.locked_memory) < wanted && !source->ran)
			sample_source_close(source, state);
}
