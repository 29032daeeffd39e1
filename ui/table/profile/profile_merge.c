#include "ui/table/profile/profile_merge.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "ui/table/profile/profile_amount.h"

enum {
	/* Beyond this many entries in the sum's tables, new stacks lose their callers and their threads' ids. */
	MOST_ENTRIES = 2000000,
};

/* Tells the tables apart in `positions`. */
enum merged_table {
	MERGED_MODULE = 1,
	MERGED_SYMBOL,
	MERGED_FRAME,
	MERGED_NODE,
	MERGED_STACK,
};

/* One part on its way into a sum. */
struct merging {
	struct profile *sum;
	struct key_map *positions;
	const struct profile *part;
	uint32_t *nodes; /* The sum's node for each of the part's; or 0. */
};

static const char *intern(const struct merging *merging, const char *text)
{
	return text ? string_pool_intern(merging->sum->names, text) : NULL;
}

static uint64_t key_of(enum merged_table table, const uint64_t *values, size_t count)
{
	uint64_t key = table;

	for (size_t i = 0; i < count; i++)
		key = mix_u64(key, values[i]);
	return key;
}

static uint32_t add_module(struct merging *merging, uint32_t index)
{
	const struct profile_module *from = &merging->part->modules.items[index];
	struct profile_module module = { intern(merging, from->name), intern(merging, from->remark),
		                         intern(merging, from->path), intern(merging, from->build_id) };
	uint64_t values[] = { (uintptr_t)module.name, (uintptr_t)module.path, (uintptr_t)module.build_id };
	uint64_t key = key_of(MERGED_MODULE, values, COUNT_OF(values));
	uint32_t found = key_map_find(merging->positions, key);

	if (found || !index)
		return found;
	ARRAY_PUSH(&merging->sum->modules, module);
	return key_map_add(merging->positions, key, merging->sum->modules.count - 1);
}

static uint32_t add_symbol(struct merging *merging, uint32_t index, bool keeps_ids)
{
	if (!index)
		return 0;
	const struct symbol *from = &merging->part->symbols.items[index];
	struct symbol symbol = { from->kind, intern(merging, from->name), add_module(merging, from->module),
		                 keeps_ids ? from->pid : 0, keeps_ids ? from->tid : 0 };
	uint64_t values[] = { symbol.kind, (uintptr_t)symbol.name, symbol.module, (uint64_t)symbol.pid,
		              (uint64_t)symbol.tid };
	uint64_t key = key_of(MERGED_SYMBOL, values, COUNT_OF(values));
	uint32_t found = key_map_find(merging->positions, key);

	if (found)
		return found;
	ARRAY_PUSH(&merging->sum->symbols, symbol);
	return key_map_add(merging->positions, key, merging->sum->symbols.count - 1);
}

static uint32_t add_frame(struct merging *merging, uint32_t index)
{
	if (!index)
		return 0;
	const struct frame *from = &merging->part->frames.items[index];
	struct frame frame = { add_symbol(merging, from->symbol, true), add_frame(merging, from->inlined_into),
		               intern(merging, from->file), from->line, from->address };
	uint64_t values[] = { frame.symbol, frame.inlined_into, (uintptr_t)frame.file, frame.line, frame.address };
	uint64_t key = key_of(MERGED_FRAME, values, COUNT_OF(values));
	uint32_t found = key_map_find(merging->positions, key);

	if (found)
		return found;
	ARRAY_PUSH(&merging->sum->frames, frame);
	return key_map_add(merging->positions, key, merging->sum->frames.count - 1);
}

static uint32_t add_node(struct merging *merging, uint32_t parent, uint32_t part_node)
{
	struct call_node node = { parent, add_frame(merging, merging->part->nodes.items[part_node].frame) };
	uint64_t key = key_of(MERGED_NODE, (uint64_t[]){ node.parent, node.frame }, 2);
	uint32_t found = key_map_find(merging->positions, key);

	if (found)
		return found;
	ARRAY_PUSH(&merging->sum->nodes, node);
	return key_map_add(merging->positions, key, merging->sum->nodes.count - 1);
}

static uint32_t add_with_callers(struct merging *merging, uint32_t node)
{
	if (node && !merging->nodes[node])
		merging->nodes[node] =
			add_node(merging, add_with_callers(merging, merging->part->nodes.items[node].parent), node);
	return merging->nodes[node];
}

static void add_stack(struct merging *merging, const struct stack *from)
{
	struct profile *sum = merging->sum;
	bool has_room = merging->positions->count < MOST_ENTRIES;
	struct stack stack = { has_room ? add_with_callers(merging, from->node) : add_node(merging, 0, from->node),
		               add_symbol(merging, from->thread, has_room),
		               add_symbol(merging, from->data_symbol, true), .level = from->level };
	uint64_t values[] = { stack.node, stack.thread, stack.data_symbol, stack.level };
	uint64_t key = key_of(MERGED_STACK, values, COUNT_OF(values));
	uint32_t found = key_map_find(merging->positions, key);
	struct weights weights = from->weights;

	if (!found) {
		ARRAY_PUSH(&sum->stacks, stack);
		found = key_map_add(merging->positions, key, sum->stacks.count - 1);
	}
	if (!sum->sampling.of_syscalls)
		weights.total *=
			profile_amount_per_weight(&merging->part->sampling) / profile_amount_per_weight(&sum->sampling);
	profile_add_weights(&sum->stacks.items[found].weights, &weights);
	sum->shortened_stacks += has_room ? 0 : (uint64_t)weights.samples;
}

static void add_stacks(struct merged_profile *merged, const struct profile *part)
{
	struct merging merging = { merged->profile, &merged->positions, part,
		                   alloc_zeroed(part->nodes.count, sizeof(uint32_t)) };

	for (size_t i = 1; i < part->stacks.count; i++)
		if (part->stacks.items[i].weights.samples > 0)
			add_stack(&merging, &part->stacks.items[i]);
	free(merging.nodes);
}

static double length_ns(const struct profile *profile)
{
	return (double)delta_u64(profile->status.begin_ns, profile->status.end_ns);
}

/* Weighs two shares of CPU time by the lengths of their profiles, which makes the result an estimate. */
static struct count mean_share(struct count a, struct count b, double share_of_b)
{
	struct count mean = count_derive(a.number + share_of_b * (b.number - a.number), a, b);

	if (mean.state == VALUE_EXACT && a.number != b.number)
		mean = (struct count){ mean.number, 1, 1, .state = VALUE_ESTIMATED, .may_be_high = true };
	return mean;
}

static void add_buffer_counts(struct buffer_counts *sum, const struct buffer_counts *more)
{
	sum->lost += more->lost;
	sum->skipped += more->skipped;
	sum->throttled += more->throttled;
	sum->notifications += more->notifications;
	sum->restarts += more->restarts;
	sum->overshoot += more->overshoot;
	sum->stopped_ns += more->stopped_ns;
	sum->running_ns += more->running_ns;
}

static void add_progress(struct merged_profile *merged, const struct profile *part)
{
	struct profile *sum = merged->profile;
	struct sampling_status *status = &sum->status;
	double share = length_ns(part) > 0 ? length_ns(part) / (merged->sampled_ns + length_ns(part)) : 0;

	status->unsampleable = mean_share(status->unsampleable, part->status.unsampleable, share);
	status->missed = mean_share(status->missed, part->status.missed, share);
	status->missed_processes |= part->status.missed_processes;
	status->dropped += part->status.dropped;
	add_buffer_counts(&status->counts, &part->status.counts);
	/* By the wall clock, since the other one begins anew at a reboot. */
	if (part->time > sum->time) {
		status->end_ns += (uint64_t)((part->time - sum->time) * NS_PER_SECOND);
		sum->time = part->time;
	}
	sum->samples += part->samples;
	sum->calls += part->calls;
	sum->unwound_stacks += part->unwound_stacks;
	sum->whole_stacks += part->whole_stacks;
	sum->late_stacks += part->late_stacks;
	sum->shortened_stacks += part->shortened_stacks;
	sum->estimated_ns += part->estimated_ns;
	sum->has_levels |= part->has_levels;
}

/* A profile that stays alone is not copied. */
static void add_part(struct merged_profile *merged, struct profile *part)
{
	struct profile *first = merged->profile;

	if (merged->parts == 1) {
		merged->profile = profile_create(&first->sampling);
		profile_copy_progress(merged->profile, first);
		add_stacks(merged, first);
		profile_release(first);
	}
	if (merged->parts) {
		add_progress(merged, part);
		add_stacks(merged, part);
	} else {
		merged->profile = profile_retain(part);
	}
	merged->parts++;
	merged->sampled_ns += length_ns(part);
}

static bool is_same_kind(const struct sampling *a, const struct sampling *b)
{
	return strcmp(a->event.name, b->event.name) == 0 && a->event.scope == b->event.scope && a->wall == b->wall &&
	       a->off_cpu == b->off_cpu && a->polls_waits == b->polls_waits && a->of_syscalls == b->of_syscalls &&
	       a->with_data == b->with_data && a->focus.serial == b->focus.serial &&
	       strcmp(a->during, b->during) == 0 && a->slower_than_ns == b->slower_than_ns &&
	       sampling_has_varying_period(a) == sampling_has_varying_period(b);
}

static void add_latest(struct profile_merge *merge)
{
	size_t kind = 0;

	if (!merge->latest)
		return;
	while (kind < merge->count && !is_same_kind(&merge->kinds[kind].profile->sampling, &merge->latest->sampling))
		kind++;
	if (kind < PROFILE_MERGE_KINDS) {
		merge->count += kind == merge->count;
		add_part(&merge->kinds[kind], merge->latest);
	} else {
		merge->left_out++;
	}
	profile_release(merge->latest);
	merge->latest = NULL;
}

void profile_merge_take(struct profile_merge *merge, struct profile *profile)
{
	if (merge->latest && merge->latest->sampling.id != profile->sampling.id)
		add_latest(merge);
	profile_release(merge->latest);
	merge->latest = profile_retain(profile);
}

static int by_falling_length(const void *first, const void *second)
{
	return ORDER(((const struct merged_profile *)second)->sampled_ns,
	             ((const struct merged_profile *)first)->sampled_ns);
}

void profile_merge_finish(struct profile_merge *merge)
{
	add_latest(merge);
	array_sort(merge->kinds, merge->count, sizeof *merge->kinds, by_falling_length);
}

void profile_merge_free(struct profile_merge *merge)
{
	profile_release(merge->latest);
	for (size_t i = 0; i < merge->count; i++) {
		profile_release(merge->kinds[i].profile);
		key_map_free(&merge->kinds[i].positions);
	}
}

char *profile_merge_describe(const struct merged_profile *merged)
{
	char sampled[NUMBER_SIZE];

	number_format(sampled, merged->sampled_ns, UNIT_TIME);
	return merged->parts > 1
	               ? alloc_format("the sum of %u profiles, which together lasted %s", merged->parts, sampled)
	               : NULL;
}
