#include "src/model/profile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"

const char *const profile_level_names[LEVEL_COUNT] = {
	"unknown", "L1", "fill buffer", "L2", "L3", "cache", "RAM", "remote cache", "remote RAM", "device", "miss",
};

struct profile *profile_create(const struct sampling *sampling)
{
	struct profile *profile = alloc_zeroed(1, sizeof *profile);

	profile->sampling = *sampling;
	profile->names = string_pool_create();
	const char *empty = string_pool_intern(profile->names, "");

	ARRAY_PUSH(&profile->modules, (struct profile_module){ empty, .remark = empty });
	ARRAY_PUSH(&profile->symbols, (struct symbol){ .name = empty });
	ARRAY_PUSH(&profile->frames, (struct frame){ 0 });
	ARRAY_PUSH(&profile->nodes, (struct call_node){ 0 });
	ARRAY_PUSH(&profile->stacks, (struct stack){ 0 });
	return profile_retain(profile);
}

struct profile *profile_copy(const struct profile *profile)
{
	struct profile *copy = alloc_copy(profile, sizeof *profile);

	atomic_init(&copy->references, 1);
	string_pool_retain(copy->names);
	ARRAY_UNSHARE(&copy->modules);
	ARRAY_UNSHARE(&copy->symbols);
	ARRAY_UNSHARE(&copy->frames);
	ARRAY_UNSHARE(&copy->nodes);
	ARRAY_UNSHARE(&copy->stacks);
	ARRAY_UNSHARE(&copy->origins);
	return copy;
}

void profile_copy_progress(struct profile *to, const struct profile *from)
{
	to->status = from->status;
	to->time = from->time;
	to->samples = from->samples;
	to->calls = from->calls;
	to->unwound_stacks = from->unwound_stacks;
	to->whole_stacks = from->whole_stacks;
	to->late_stacks = from->late_stacks;
	to->shortened_stacks = from->shortened_stacks;
	to->estimated_ns = from->estimated_ns;
	to->has_levels = from->has_levels;
}

size_t profile_bytes(const struct profile *profile)
{
	enum {
		TYPICAL_NAME_BYTES = 128 /* With the name's entry in the hash table. */
	};

	return sizeof *profile + profile->symbols.count * (sizeof(struct symbol) + TYPICAL_NAME_BYTES) +
	       profile->frames.count * sizeof(struct frame) + profile->nodes.count * sizeof(struct call_node) +
	       profile->stacks.count * sizeof(struct stack);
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
	string_pool_release(profile->names);
	free(profile->modules.items);
	free(profile->symbols.items);
	free(profile->frames.items);
	free(profile->nodes.items);
	free(profile->stacks.items);
	free(profile->origins.items);
	free(profile);
}

size_t profile_stack_frames(const struct profile *profile, const struct stack *stack,
                            const struct frame *frames[MAX_STACK_FRAMES])
{
	size_t count = 0;

	for (uint32_t node = stack->node; node; node = profile->nodes.items[node].parent) {
		/* Inlined frames are left out once the array would have no room for all the real calls. */
		bool has_room = count + MAX_INLINE_DEPTH + MAX_STACK_DEPTH + 1 < MAX_STACK_FRAMES;

		for (uint32_t at = profile->nodes.items[node].frame; at; at = profile->frames.items[at].inlined_into)
			if (has_room || !profile->frames.items[at].inlined_into)
				frames[count++] = &profile->frames.items[at];
	}
	return count;
}

const struct frame *profile_outermost(const struct profile *profile, const struct frame *frame)
{
	while (frame->inlined_into)
		frame = &profile->frames.items[frame->inlined_into];
	return frame;
}

const char *profile_innermost_module(const struct profile *profile, const struct stack *stack)
{
	const struct frame *frame = &profile->frames.items[profile->nodes.items[stack->node].frame];

	return profile->modules.items[profile->symbols.items[frame->symbol].module].name;
}

struct symbol_origin profile_symbol_origin(const struct profile *profile, uint32_t symbol)
{
	return symbol < profile->origins.count ? profile->origins.items[symbol]
	                                       : (struct symbol_origin){ profile->sampling.id, symbol };
}

bool profile_symbol_equals(const struct symbol *a, const struct symbol *b)
{
	return a->name == b->name && a->module == b->module && a->pid == b->pid && a->tid == b->tid;
}

bool profile_frame_equals(const struct frame *a, const struct frame *b)
{
	return a->symbol == b->symbol && a->file == b->file && a->line == b->line && a->inlined_into == b->inlined_into;
}

void profile_add_weights(struct weights *sum, const struct weights *more)
{
	sum->samples += more->samples;
	sum->total += more->total;
	sum->recent += more->recent;
	sum->latency += more->latency;
	sum->latency_samples += more->latency_samples;
	sum->baseline += more->baseline;
}

void profile_subtract_weights(struct weights *weights, const struct weights *part)
{
	weights->samples -= part->samples;
	weights->total -= part->total;
	weights->latency -= part->latency;
	weights->latency_samples -= part->latency_samples;
}

double profile_decay_factor(uint64_t passed_ns)
{
	return exp2(-(double)passed_ns / RECENT_HALF_LIFE_NS);
}

void profile_decay(struct profile *profile)
{
	double left = profile_decay_factor(delta_u64(profile->decayed_ns, profile->status.end_ns));
	struct stack *end = profile->stacks.items + profile->stacks.count;
	bool has_new_samples = false;

	for (const struct stack *stack = profile->stacks.items; stack < end && !has_new_samples; stack++)
		has_new_samples = stack->weights.total != stack->decayed_total;
	if (!has_new_samples)
		return;
	for (struct stack *stack = profile->stacks.items; stack < end; stack++) {
		stack->weights.recent = left * stack->weights.recent + (stack->weights.total - stack->decayed_total);
		stack->decayed_total = stack->weights.total;
	}
	profile->decayed_ns = profile->status.end_ns;
}

struct profile_delta profile_delta(const struct profile *earlier, const struct profile *profile)
{
	struct profile_delta delta = { 0 };

	for (uint32_t i = 1; i < profile->stacks.count; i++) {
		struct stack_delta change = { i, profile->stacks.items[i].weights };

		if (earlier && i < earlier->stacks.count) {
			profile_subtract_weights(&change.weights, &earlier->stacks.items[i].weights);
			change.weights.recent = change.weights.total;
		}
		if (change.weights.samples > 0 || change.weights.total > 0)
			ARRAY_PUSH(&delta.stacks, change);
	}
	if (delta.stacks.count) /* The history keeps deltas for long, so give back the spare capacity. */
		delta.stacks.items = alloc_resize(delta.stacks.items, delta.stacks.count, sizeof(struct stack_delta));
	delta.stacks.capacity = delta.stacks.count;
	return delta;
}

bool profile_lacks_inlined(const struct profile_module *module)
{
	return strstr(module->remark, INLINED_NOT_SHOWN);
}

uint64_t profile_lost(const struct profile *profile)
{
	return profile->status.counts.lost + profile->status.dropped;
}

bool profile_has_whole_stacks(const struct profile *profile)
{
	const double nearly_all = 0.97;

	return profile->unwound_stacks &&
	       (double)profile->whole_stacks >=
	               nearly_all * (double)profile->unwound_stacks + (double)profile->shortened_stacks;
}

bool profile_has_late_stacks(const struct profile *profile)
{
	const double few = 0.01;

	return (double)profile->late_stacks > few * (double)profile->unwound_stacks;
}
