#include "src/model/profile_sum.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/key_map.h"
#include "src/base/u64.h"

/* What is known of an item of the sum. */
struct item_note {
	uint64_t content; /* A hash of what the item is now. A late name changes it. */
	unsigned source; /* The last source that has had the item, counted from 1. */
};

/* Maps the items of one table of the source, which is the profile being added, to the items of the sum. */
struct table_map {
	ARRAY(uint32_t) by_source; /* By the source's index; 0 for an item that the sum has not needed. */
	struct key_map by_content; /* Items of the same content, or that once had it, are under rehashed keys. */
	ARRAY(struct item_note) notes; /* By the sum's index. */
};

struct profile_sum {
	struct profile *profile;
	const struct profile *source; /* Only during an addition. */
	struct string_pool *source_names; /* Retained. It tells one source from the next. */
	unsigned sources;
	struct table_map modules, symbols, frames, nodes, stacks;
	uint64_t sampled_ns;
	bool has_filtered; /* A filter has left some samples out. */
};

struct profile_sum *profile_sum_open(const struct sampling *sampling)
{
	struct profile_sum *sum = alloc_zeroed(1, sizeof *sum);

	sum->profile = profile_create(sampling);
	return sum;
}

void profile_sum_close(struct profile_sum *sum)
{
	if (!sum)
		return;
	struct table_map *maps[] = { &sum->modules, &sum->symbols, &sum->frames, &sum->nodes, &sum->stacks };

	for (size_t i = 0; i < COUNT_OF(maps); i++) {
		free(maps[i]->by_source.items);
		key_map_free(&maps[i]->by_content);
		free(maps[i]->notes.items);
	}
	string_pool_release(sum->source_names);
	profile_release(sum->profile);
	free(sum);
}

bool profile_sum_accepts(const struct profile_sum *sum, const struct sampling *sampling)
{
	const struct sampling *own = &sum->profile->sampling;

	return strcmp(own->event.name, sampling->event.name) == 0 && own->event.scope == sampling->event.scope &&
	       own->frequency == sampling->frequency && own->period == sampling->period &&
	       own->stacks == sampling->stacks && own->with_data == sampling->with_data &&
	       own->off_cpu == sampling->off_cpu && own->wall == sampling->wall &&
	       own->polls_waits == sampling->polls_waits && own->of_syscalls == sampling->of_syscalls &&
	       own->focus.serial == sampling->focus.serial && strcmp(own->during, sampling->during) == 0 &&
	       own->slower_than_ns == sampling->slower_than_ns;
}

static uint32_t mapped(const struct table_map *map, uint32_t index)
{
	return index < map->by_source.count ? map->by_source.items[index] : 0;
}

/*
 * The key of an item of the sum that can stand for an item of the source, or else a free key. Two items of one source
 * stay two even if they look alike, as two static functions of one name do.
 */
static uint64_t find_key(const struct profile_sum *sum, const struct table_map *map, uint32_t index, uint64_t content)
{
	uint64_t key = content;

	for (uint32_t found; (found = key_map_find(&map->by_content, key));) {
		const struct item_note *note = &map->notes.items[found];

		if (note->content == content && note->source != sum->sources)
			break;
		key = mix_u64(key, note->content == content ? index : 1);
	}
	return key;
}

/* The sum's index for an item of the source, which is `count` if the item is new to the sum. */
static uint32_t place(struct profile_sum *sum, struct table_map *map, uint32_t index, uint64_t content, size_t count)
{
	uint64_t key = find_key(sum, map, index, content);
	uint32_t found = key_map_find(&map->by_content, key);

	found = found ? found : key_map_add(&map->by_content, key, count);
	while (map->notes.count <= found)
		ARRAY_PUSH(&map->notes, (struct item_note){ 0 });
	while (map->by_source.count <= index)
		ARRAY_PUSH(&map->by_source, 0);
	map->notes.items[found] = (struct item_note){ content, sum->sources };
	return map->by_source.items[index] = found;
}

/* An item of the source has changed. Returns its index in the sum, where later sources find it by its new content. */
static uint32_t place_anew(struct profile_sum *sum, struct table_map *map, uint32_t index, uint64_t content)
{
	uint32_t own = mapped(map, index);

	if (map->notes.items[own].content == content)
		return own;
	uint64_t key = find_key(sum, map, index, content);

	if (!key_map_find(&map->by_content, key))
		key_map_add(&map->by_content, key, own);
	map->notes.items[own].content = content;
	return own;
}

/* Puts an item into a table of the sum, unless that has its like, and gives its index there. */
#define PUT(sum, table, index, content, item)                                                                          \
	({                                                                                                             \
		uint32_t index_ = place(sum, &(sum)->table, index, content, (sum)->profile->table.count);              \
		if (index_ == (sum)->profile->table.count)                                                             \
			ARRAY_PUSH(&(sum)->profile->table, item);                                                      \
		(sum)->profile->table.items[index_] = (item);                                                          \
		index_;                                                                                                \
	})

static const char *pooled(struct profile_sum *sum, const char *text)
{
	return text ? string_pool_intern(sum->profile->names, text) : NULL;
}

static uint32_t id_of(const char *text)
{
	return text ? string_pool_id(text) : 0;
}

static uint64_t hash_module(const struct profile_module *module)
{
	return mix_u64(id_of(module->name), key_map_pair(id_of(module->path), id_of(module->build_id)));
}

static uint64_t hash_symbol(const struct symbol *symbol)
{
	return mix_u64(mix_u64(symbol->kind, key_map_pair(symbol->module, id_of(symbol->name))),
	               key_map_pair((uint32_t)symbol->pid, (uint32_t)symbol->tid));
}

static uint64_t hash_frame(const struct frame *frame)
{
	return mix_u64(mix_u64(frame->address, key_map_pair(frame->symbol, frame->inlined_into)),
	               key_map_pair(id_of(frame->file), frame->line));
}

/* Each of these gives an item of the source with the sum's strings and indexes, and each take_*() puts it there. */

static struct profile_module translate_module(struct profile_sum *sum, uint32_t index)
{
	const struct profile_module *module = &sum->source->modules.items[index];

	return (struct profile_module){ pooled(sum, module->name), pooled(sum, module->remark),
		                        pooled(sum, module->path), pooled(sum, module->build_id) };
}

static uint32_t take_module(struct profile_sum *sum, uint32_t index)
{
	if (!index || mapped(&sum->modules, index))
		return mapped(&sum->modules, index);
	struct profile_module module = translate_module(sum, index);

	return PUT(sum, modules, index, hash_module(&module), module);
}

static struct symbol translate_symbol(struct profile_sum *sum, uint32_t index)
{
	struct symbol symbol = sum->source->symbols.items[index];

	symbol.name = pooled(sum, symbol.name);
	symbol.module = take_module(sum, symbol.module);
	return symbol;
}

static uint32_t take_symbol(struct profile_sum *sum, uint32_t index)
{
	if (!index || mapped(&sum->symbols, index))
		return mapped(&sum->symbols, index);
	struct symbol symbol = translate_symbol(sum, index);
	uint32_t own = PUT(sum, symbols, index, hash_symbol(&symbol), symbol);

	while (sum->profile->origins.count <= own)
		ARRAY_PUSH(&sum->profile->origins, (struct symbol_origin){ 0 });
	sum->profile->origins.items[own] = profile_symbol_origin(sum->source, index);
	return own;
}

static uint32_t take_frame(struct profile_sum *sum, uint32_t index);

static struct frame translate_frame(struct profile_sum *sum, uint32_t index)
{
	struct frame frame = sum->source->frames.items[index];

	frame.symbol = take_symbol(sum, frame.symbol);
	frame.inlined_into = take_frame(sum, frame.inlined_into);
	frame.file = pooled(sum, frame.file);
	return frame;
}

static uint32_t take_frame(struct profile_sum *sum, uint32_t index)
{
	if (!index || mapped(&sum->frames, index))
		return mapped(&sum->frames, index);
	struct frame frame = translate_frame(sum, index);

	return PUT(sum, frames, index, hash_frame(&frame), frame);
}

static uint32_t take_node(struct profile_sum *sum, uint32_t index)
{
	if (!index || mapped(&sum->nodes, index))
		return mapped(&sum->nodes, index);
	struct call_node node = sum->source->nodes.items[index];

	node.parent = take_node(sum, node.parent);
	node.frame = take_frame(sum, node.frame);
	return PUT(sum, nodes, index, key_map_pair(node.parent, node.frame), node);
}

static uint32_t take_stack(struct profile_sum *sum, uint32_t index)
{
	if (mapped(&sum->stacks, index))
		return mapped(&sum->stacks, index);
	const struct stack *theirs = &sum->source->stacks.items[index];
	struct stack stack = { .node = take_node(sum, theirs->node), .level = theirs->level };

	stack.thread = take_symbol(sum, theirs->thread);
	stack.data_symbol = take_symbol(sum, theirs->data_symbol);
	uint64_t content =
		mix_u64(key_map_pair(stack.node, stack.thread), key_map_pair(stack.data_symbol, stack.level));
	uint32_t own = place(sum, &sum->stacks, index, content, sum->profile->stacks.count);

	if (own == sum->profile->stacks.count)
		ARRAY_PUSH(&sum->profile->stacks, stack);
	return own;
}

/* A remark, a name or a line can come late, and so can the functions that are inlined at an address. */
static void take_late_names(struct profile_sum *sum, const struct profile *earlier)
{
	const struct profile *source = sum->source;

	for (uint32_t i = 1; i < earlier->modules.count; i++) {
		if (!mapped(&sum->modules, i) ||
		    memcmp(&source->modules.items[i], &earlier->modules.items[i], sizeof(struct profile_module)) == 0)
			continue;
		struct profile_module module = translate_module(sum, i);

		sum->profile->modules.items[place_anew(sum, &sum->modules, i, hash_module(&module))] = module;
	}
	for (uint32_t i = 1; i < earlier->symbols.count; i++) {
		if (!mapped(&sum->symbols, i) ||
		    profile_symbol_equals(&source->symbols.items[i], &earlier->symbols.items[i]))
			continue;
		struct symbol symbol = translate_symbol(sum, i);

		sum->profile->symbols.items[place_anew(sum, &sum->symbols, i, hash_symbol(&symbol))] = symbol;
	}
	for (uint32_t i = 1; i < earlier->frames.count; i++) {
		if (!mapped(&sum->frames, i) ||
		    profile_frame_equals(&source->frames.items[i], &earlier->frames.items[i]))
			continue;
		struct frame frame = translate_frame(sum, i);

		sum->profile->frames.items[place_anew(sum, &sum->frames, i, hash_frame(&frame))] = frame;
	}
}

static void begin_source(struct profile_sum *sum)
{
	string_pool_release(sum->source_names);
	sum->source_names = string_pool_retain(sum->source->names);
	sum->sources++;
	sum->modules.by_source.count = sum->symbols.by_source.count = sum->frames.by_source.count = 0;
	sum->nodes.by_source.count = sum->stacks.by_source.count = 0;
}

/* A share that was measured over other time, or other tasks, is only an estimate for the sum. */
static struct count as_estimate(struct count share)
{
	return share.state == VALUE_EXACT && share.number > 0
	               ? (struct count){ share.number, 1, 1, .state = VALUE_ESTIMATED, .may_be_high = true }
	               : share;
}

/* The mean of two shares, of which the second holds for `part` of the time. */
static struct count blend(struct count before, struct count now, double part)
{
	if (!count_is_known(now) || !count_is_known(before))
		return count_is_known(before) ? as_estimate(before) : as_estimate(now);
	return as_estimate(count_derive(before.number + part * (now.number - before.number), before, now));
}

#define ADD_GAIN(member) (own->member = was.member + delta_u64(earlier->member, sum->source->member))

static void add_progress(struct profile_sum *sum, const struct profile *earlier, uint64_t ns)
{
	struct profile *own = sum->profile;
	const struct sampling_status *status = &sum->source->status;
	struct profile was = { 0 };

	profile_copy_progress(&was, own);
	profile_copy_progress(own, sum->source);
	ADD_GAIN(samples), ADD_GAIN(calls), ADD_GAIN(status.dropped);
	ADD_GAIN(unwound_stacks), ADD_GAIN(whole_stacks), ADD_GAIN(late_stacks), ADD_GAIN(shortened_stacks);
	ADD_GAIN(status.counts.lost), ADD_GAIN(status.counts.lost_copies), ADD_GAIN(status.counts.skipped);
	ADD_GAIN(status.counts.throttled), ADD_GAIN(status.counts.notifications), ADD_GAIN(status.counts.restarts);
	ADD_GAIN(status.counts.overshoot), ADD_GAIN(status.counts.stopped_ns), ADD_GAIN(status.counts.running_ns);
	own->estimated_ns += was.estimated_ns - earlier->estimated_ns;
	own->has_levels |= was.has_levels;
	own->status.missed_processes |= was.status.missed_processes;
	sum->sampled_ns += ns;
	own->status.begin_ns = delta_u64(sum->sampled_ns, status->end_ns);
	/* If the sum is all of one source, that one's shares hold. */
	if (own->status.begin_ns == status->begin_ns && !sum->has_filtered)
		return;
	double part = sum->sources > 1 && sum->sampled_ns ? (double)ns / (double)sum->sampled_ns : 1;

	own->status.unsampleable = blend(was.status.unsampleable, status->unsampleable, part);
	own->status.missed = blend(was.status.missed, status->missed, part);
}

void profile_sum_add(struct profile_sum *sum, const struct profile *profile, const struct profile *earlier,
                     const struct thread_filter *filter)
{
	struct profile_delta gains = profile_delta(earlier, profile);
	double samples = (double)sum->profile->samples;

	sum->source = profile;
	if (profile->names != sum->source_names)
		begin_source(sum);
	else if (earlier)
		take_late_names(sum, earlier);
	for (size_t i = 0; i < gains.stacks.count; i++) {
		struct stack_delta gain = gains.stacks.items[i];
		const struct symbol *thread = &profile->symbols.items[profile->stacks.items[gain.stack].thread];

		if (filter && !filter->keeps(filter->context, profile, thread)) {
			sum->has_filtered = true;
			continue;
		}
		uint32_t own = take_stack(sum, gain.stack);

		gain.weights.recent = 0;
		profile_add_weights(&sum->profile->stacks.items[own].weights, &gain.weights);
		samples += gain.weights.samples;
	}
	add_progress(sum, earlier ? earlier : &(struct profile){ 0 },
	             delta_u64(earlier ? earlier->status.end_ns : profile->status.begin_ns, profile->status.end_ns));
	if (filter)
		sum->profile->samples = (uint64_t)samples;
	profile_decay(sum->profile);
	free(gains.stacks.items);
	sum->source = NULL;
}

void profile_sum_zero(struct profile_sum *sum)
{
	struct profile *profile = sum->profile;

	for (struct stack *stack = profile->stacks.items; stack < profile->stacks.items + profile->stacks.count;
	     stack++)
		*stack = (struct stack){ stack->node, stack->thread, stack->data_symbol, .level = stack->level };
	profile_copy_progress(profile, &(struct profile){ 0 });
	profile->decayed_ns = sum->sampled_ns = 0;
	sum->has_filtered = false;
}

const struct profile *profile_sum_profile(const struct profile_sum *sum)
{
	return sum->profile;
}

uint32_t profile_sum_find_symbol(const struct profile_sum *sum, uint32_t symbol)
{
	return mapped(&sum->symbols, symbol);
}
