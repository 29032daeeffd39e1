#include "src/model/profile.h"

#include <stdlib.h>

#include "src/base/alloc.h"

const char *const profile_level_names[LEVEL_COUNT] = {
	"unknown", "L1", "fill buffer", "L2", "L3", "cache", "RAM", "remote cache", "remote RAM", "device", "miss",
};

struct profile *profile_create(const struct sampling *sampling)
{
	struct profile *profile = alloc_zeroed(1, sizeof *profile);

	profile->sampling = *sampling;
	profile->names = names_create();
	const char *empty = names_add(profile->names, "");

	ARRAY_PUSH(&profile->modules, (struct profile_module){ empty, empty });
	ARRAY_PUSH(&profile->symbols, (struct symbol){ .name = empty });
	ARRAY_PUSH(&profile->frames, (struct frame){ 0 });
	ARRAY_PUSH(&profile->nodes, (struct node){ 0 });
	ARRAY_PUSH(&profile->stacks, (struct stack){ 0 });
	return profile_retain(profile);
}

#define OWN_COPY(array) ((array).items = alloc_copy((array).items, (array).count * sizeof *(array).items))

struct profile *profile_copy(const struct profile *profile)
{
	struct profile *copy = alloc_copy(profile, sizeof *profile);

	atomic_init(&copy->references, 1);
	names_retain(copy->names);
	OWN_COPY(copy->modules);
	OWN_COPY(copy->symbols);
	OWN_COPY(copy->frames);
	OWN_COPY(copy->nodes);
	OWN_COPY(copy->stacks);
	return copy;
}

struct profile *profile_retain(struct profile *profile)
{
	if (profile)
		atomic_fetch_add(&profile->references, 1);
	return profile;
}

void profile_release(struct profile *profile)
{
	if (!profile || atomic_fetch_sub(&profile->references, 1) > 1)
		return;
	names_release(profile->names);
	free(profile->modules.items);
	free(profile->symbols.items);
	free(profile->frames.items);
	free(profile->nodes.items);
	free(profile->stacks.items);
	free(profile);
}

size_t profile_unfold(const struct profile *profile, const struct stack *stack, const struct frame *frames[MOST_FRAMES])
{
	size_t count = 0;

	for (uint32_t node = stack->node; node; node = profile->nodes.items[node].parent) {
		/* The real calls always have room; the inlined ones give way. */
		bool has_room = count + DEEPEST_INLINING + DEEPEST_STACK + 1 < MOST_FRAMES;

		for (uint32_t at = profile->nodes.items[node].frame; at; at = profile->frames.items[at].host)
			if (has_room || !profile->frames.items[at].host)
				frames[count++] = &profile->frames.items[at];
	}
	return count;
}

const struct frame *profile_outermost(const struct profile *profile, const struct frame *frame)
{
	while (frame->host)
		frame = &profile->frames.items[frame->host];
	return frame;
}

void profile_add_weights(struct weights *sum, const struct weights *more)
{
	sum->samples += more->samples;
	sum->total += more->total;
	sum->recent += more->recent;
	sum->latency += more->latency;
	sum->latency_samples += more->latency_samples;
}

uint64_t profile_lost(const struct profile *profile)
{
	return profile->status.counts.lost + profile->status.dropped;
}

bool profile_has_whole_stacks(const struct profile *profile)
{
	const double nearly_all = 0.97;

	return profile->judged_stacks && (double)profile->whole_stacks >= nearly_all * (double)profile->judged_stacks +
	                                                                          (double)profile->shortened_stacks;
}
