#include "src/collect/row_builder.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/alloc.h"

struct row_builder *row_builder_start(struct row_builder *builder, const struct event_list *events)
{
	if (builder->figures)
		return builder;
	builder->slots = row_slots(events);
	builder->figures = alloc_zeroed(builder->slots, sizeof *builder->figures);
	builder->level_slots = 0;
	for (size_t i = 0; i < events->count; i++)
		builder->level_slots |= (uint64_t)figure_is_level(events->events[i].figure) << (SLOT_FIRST_EVENT + i);
	builder->changed = true;
	return builder;
}

static bool is_level(const struct row_builder *builder, size_t slot)
{
	return builder->level_slots >> slot & 1;
}

void row_builder_reset(struct row_builder *builder)
{
	row_release(builder->published);
	free(builder->figures);
	*builder = (struct row_builder){ .task = builder->task };
}

void row_builder_add_to_interval(struct row_builder *builder, size_t slot, struct count count)
{
	if (!is_level(builder, slot))
		builder->figures[slot].interval = count_add(builder->figures[slot].interval, count);
	builder->changed = true;
}

void row_builder_add_to_total(struct row_builder *builder, size_t slot, struct count count)
{
	if (!is_level(builder, slot))
		builder->figures[slot].total = count_add(builder->figures[slot].total, count);
	builder->changed = true;
}

void row_builder_add(struct row_builder *builder, size_t slot, struct count count)
{
	row_builder_add_to_interval(builder, slot, count);
	row_builder_add_to_total(builder, slot, count);
}

void row_builder_set_level(struct row_builder *builder, const struct event_list *events, enum figure_id figure,
                           struct count size, bool is_newborn)
{
	for (size_t i = 0; i < events->count; i++) {
		struct figure *level = &builder->figures[SLOT_FIRST_EVENT + i];
		struct count next = size;

		if (events->events[i].figure != figure)
			continue;
		if (events->events[i].copy_of && count_is_known(level->total))
			next = count_exact(fmax(level->total.number, size.number), 0);
		if (next.state == level->total.state && next.number == level->total.number)
			continue;
		if (count_is_known(next) && (count_is_known(level->total) || is_newborn))
			level->interval = count_exact(level->interval.number + next.number - level->total.number, 1);
		else if (!count_is_known(next))
			level->interval = next;
		level->total = next;
		builder->changed = true;
	}
}

bool row_builder_is_due(const struct row_builder *builder)
{
	return builder->figures && (builder->changed || builder->published_activity);
}

/* The count of a task that did not run: a true zero, unless the figure can never be counted for it. */
static struct count idle_count(struct count total)
{
	bool countable = total.state != VALUE_NONE && total.state != VALUE_DENIED && total.state != VALUE_UNSUPPORTED;

	return (struct count){ .state = countable ? VALUE_EXACT : total.state };
}

static void mark_wait(struct figure *wait, struct wait_doubt doubt)
{
	if (doubt.interval_ns > 0 || doubt.is_late) {
		wait->interval =
			count_add(wait->interval, count_unknown(VALUE_NOT_COUNTED, (uint64_t)doubt.interval_ns + 1));
		wait->interval.may_be_high = doubt.is_late;
	}
	if (doubt.total_ns > 0)
		wait->total = count_add(wait->total, count_unknown(VALUE_NOT_COUNTED, (uint64_t)doubt.total_ns));
}

size_t row_builder_publish(struct row_builder *builder, const struct event_list *events)
{
	struct figure *figures = builder->figures;
	struct wait_doubt doubt = builder->wait_doubt;

	builder->published_activity = doubt.interval_ns > 0 || doubt.is_late;
	for (size_t slot = 0; slot < builder->slots; slot++) {
		struct count *interval = &figures[slot].interval;

		figures[slot] = figures[row_source_slot(events, slot)];
		if (interval->state == VALUE_NONE)
			*interval = idle_count(figures[slot].total);
		builder->published_activity |= interval->number != 0 || interval->missed_ns > 0;
	}
	row_release(builder->published);
	struct row *row = builder->published = row_create(&builder->task, figures, builder->slots);

	row->task.unsplit_ns += row->task.kind == ROW_THREAD ? (uint64_t)doubt.total_ns : 0;
	for (size_t slot = 0; slot < builder->slots; slot++) {
		if (row_source_slot(events, slot) == SLOT_WAIT)
			mark_wait(&row->figures[slot], doubt);
		figures[slot].interval = (struct count){ 0 };
	}
	builder->wait_doubt = (struct wait_doubt){ .total_ns = doubt.total_ns };
	builder->changed = false;
	return sizeof *row + builder->slots * sizeof *figures;
}

void row_builder_publish_at_top(struct row_builder *builder, struct snapshot *snapshot)
{
	if (row_builder_is_due(builder)) {
		snapshot->fresh_bytes += row_builder_publish(builder, snapshot->events);
		builder->published->process = alloc_zeroed(1, sizeof *builder->published->process);
	}
	if (builder->figures)
		vector_push(&snapshot->processes, row_retain(builder->published));
}

void row_builder_switch(struct row_builder *builder, const struct event_list *from, const struct event_list *to)
{
	struct figure *old = builder->figures;

	if (!old)
		return;
	builder->figures = NULL;
	row_builder_start(builder, to);
	for (size_t slot = 0; slot < builder->slots; slot++) {
		int old_slot = row_slot_in(from, to, slot);

		if (old_slot >= 0)
			builder->figures[slot] = old[old_slot];
	}
	free(old);
}

void row_builder_zero(struct row_builder *builder, const struct event_list *events, uint64_t now_ns)
{
	/* A level keeps its size, and its peak begins there. */
	for (size_t slot = 0; slot < builder->slots; slot++) {
		struct count total = builder->figures[slot].total;

		if (!is_level(builder, slot))
			total = idle_count(total);
		else if (events->events[slot - SLOT_FIRST_EVENT].copy_of)
			total = builder->figures[SLOT_FIRST_EVENT +
			                         event_list_find(events,
			                                         events->events[slot - SLOT_FIRST_EVENT].copy_of)]
			                .total;
		builder->figures[slot] = (struct figure){ .total = total };
	}
	builder->task.since_ns = now_ns;
	builder->task.unsplit_ns = 0;
	builder->changed = true;
}

void row_builder_end(struct row_builder *builder, bool exited, uint64_t now_ns)
{
	builder->task.life = ROW_JUST_ENDED;
	if (exited)
		builder->task.state = STATE_EXITED;
	if (!builder->task.until_ns)
		builder->task.until_ns = now_ns;
	builder->changed = true;
}

void row_builder_absorb(struct row_builder *sum, const struct row_builder *expired, const struct event_list *events)
{
	row_builder_start(sum, events);
	for (size_t slot = 0; slot < sum->slots; slot++)
		row_builder_add_to_total(sum, slot, expired->figures[slot].total);
}
