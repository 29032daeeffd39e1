#include "src/collect/row_builder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"

/* A builder's figures. Idle threads whose figures are the same share them until one is changed. */
struct shared_figures {
	size_t references;
	struct figure items[];
};

static struct shared_figures *holder_of(const struct figure *figures)
{
	return (struct shared_figures *)((char *)figures - offsetof(struct shared_figures, items));
}

static struct figure *figures_create(const struct figure *figures, size_t slots)
{
	struct shared_figures *holder = alloc_zeroed(1, sizeof *holder + slots * sizeof *figures);

	holder->references = 1;
	if (figures)
		memcpy(holder->items, figures, slots * sizeof *figures);
	return holder->items;
}

static struct figure *figures_retain(const struct figure *figures)
{
	holder_of(figures)->references++;
	return holder_of(figures)->items;
}

static void figures_release(const struct figure *figures)
{
	if (figures && --holder_of(figures)->references == 0)
		free(holder_of(figures));
}

struct row_builder *row_builder_start(struct row_builder *builder, const struct event_list *events)
{
	if (builder->figures)
		return builder;
	builder->slots = row_slots(events);
	builder->figures = figures_create(NULL, builder->slots);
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
	figures_release(builder->figures);
	*builder = (struct row_builder){ .task = builder->task };
}

struct figure *row_builder_edit(struct row_builder *builder)
{
	const struct figure *old = builder->figures;

	if (holder_of(old)->references > 1) {
		builder->figures = figures_create(old, builder->slots);
		figures_release(old);
	}
	builder->changed = true;
	return (struct figure *)builder->figures;
}

static bool are_equal(const struct figure *a, const struct figure *b, size_t slots)
{
	for (size_t slot = 0; a != b && slot < slots; slot++)
		if (!count_equals(a[slot].total, b[slot].total) || !count_equals(a[slot].interval, b[slot].interval))
			return false;
	return true;
}

void row_builder_share(struct row_builder *builder, const struct row_builder *other)
{
	const struct figure *old = builder->figures;

	if (!other || other->slots != builder->slots || !are_equal(old, other->figures, builder->slots))
		return;
	builder->figures = figures_retain(other->figures);
	figures_release(old);
}

void row_builder_add_to_interval(struct row_builder *builder, size_t slot, struct count count)
{
	struct figure *figure = &row_builder_edit(builder)[slot];

	if (!is_level(builder, slot))
		figure->interval = count_add(figure->interval, count);
}

void row_builder_add_to_total(struct row_builder *builder, size_t slot, struct count count)
{
	struct figure *figure = &row_builder_edit(builder)[slot];

	if (!is_level(builder, slot))
		figure->total = count_add(figure->total, count);
}

void row_builder_add(struct row_builder *builder, size_t slot, struct count count)
{
	struct figure *figure = &row_builder_edit(builder)[slot];

	if (!is_level(builder, slot))
		*figure = (struct figure){ count_add(figure->interval, count), count_add(figure->total, count) };
}

void row_builder_set_level(struct row_builder *builder, const struct event_list *events, enum figure_id figure,
                           struct count size, bool is_newborn)
{
	for (size_t i = 0; i < events->count; i++) {
		struct figure level = builder->figures[SLOT_FIRST_EVENT + i];
		struct count next = size;

		if (events->events[i].figure != figure)
			continue;
		if (events->events[i].copy_of && count_is_known(level.total))
			next = count_exact(fmax(level.total.number, size.number), 0);
		else if (events->events[i].copy_of && builder->task.state == STATE_EXITED)
			next = count_unknown(VALUE_NOT_COUNTED, 1); /* It was never read while it had any memory. */
		if (next.state == level.total.state && next.number == level.total.number)
			continue;
		if (count_is_known(next) && (count_is_known(level.total) || is_newborn))
			level.interval = count_exact(level.interval.number + next.number - level.total.number, 1);
		else if (!count_is_known(next))
			level.interval = next;
		level.total = next;
		row_builder_edit(builder)[SLOT_FIRST_EVENT + i] = level;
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

/* The figures of the row for this interval. Returns whether any has a count for the interval. */
static bool finish_figures(const struct row_builder *builder, const struct event_list *events, struct figure *finished)
{
	bool has_activity = builder->wait_doubt.interval_ns > 0 || builder->wait_doubt.is_late;

	for (size_t slot = 0; slot < builder->slots; slot++) {
		size_t source = row_source_slot(events, slot);
		struct count *interval = &finished[slot].interval;

		finished[slot] = builder->figures[source];
		if (interval->state == VALUE_NONE)
			*interval = idle_count(finished[slot].total);
		has_activity |= interval->number != 0 || interval->missed_ns > 0;
		if (source == SLOT_WAIT)
			mark_wait(&finished[slot], builder->wait_doubt);
	}
	return has_activity;
}

size_t row_builder_publish(struct row_builder *builder, const struct event_list *events,
                           const struct row_builder *neighbour)
{
	struct figure finished[SLOT_LIMIT];
	const struct row *like = neighbour && neighbour->slots == builder->slots ? neighbour->published : NULL;

	builder->published_activity = finish_figures(builder, events, finished);
	bool shares = like && !builder->published_activity && are_equal(finished, like->figures, builder->slots);
	struct row *row =
		shares ? row_create_like(&builder->task, like) : row_create(&builder->task, finished, builder->slots);

	row->task.unsplit_ns += row->task.kind == ROW_THREAD ? (uint64_t)builder->wait_doubt.total_ns : 0;
	row_release(builder->published);
	builder->published = row;
	struct figure *figures = row_builder_edit(builder);

	for (size_t slot = 0; slot < builder->slots; slot++)
		figures[slot] = (struct figure){ .total = figures[row_source_slot(events, slot)].total };
	row_builder_share(builder, neighbour);
	builder->wait_doubt = (struct wait_doubt){ .total_ns = builder->wait_doubt.total_ns };
	builder->changed = false;
	return row_bytes(shares ? 0 : builder->slots);
}

void row_builder_publish_at_top(struct row_builder *builder, struct snapshot *snapshot)
{
	if (row_builder_is_due(builder)) {
		snapshot->fresh_bytes += row_builder_publish(builder, snapshot->events, NULL);
		builder->published->process = alloc_zeroed(1, sizeof *builder->published->process);
	}
	if (builder->figures)
		vector_push(&snapshot->processes, row_retain(builder->published));
}

void row_builder_switch(struct row_builder *builder, const struct event_list *from, const struct event_list *to)
{
	const struct figure *old = builder->figures;

	if (!old)
		return;
	builder->figures = NULL;
	row_builder_start(builder, to);
	for (size_t slot = 0; slot < builder->slots; slot++) {
		int old_slot = row_slot_in(from, to, slot);

		if (old_slot >= 0)
			row_builder_edit(builder)[slot] = old[old_slot];
	}
	figures_release(old);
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
		row_builder_edit(builder)[slot] = (struct figure){ .total = total };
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
