#include "src/collect/row_builder.h"

#include <stdlib.h>

#include "src/base/alloc.h"

void row_builder_start(struct row_builder *sheet, const struct event_list *events)
{
	sheet->slots = row_slots(events);
	sheet->figures = alloc_zeroed(sheet->slots, sizeof *sheet->figures);
	sheet->changed = true;
}

struct row_builder *row_builder_started(struct row_builder *sheet, const struct event_list *events)
{
	if (!sheet->figures)
		row_builder_start(sheet, events);
	return sheet;
}

void row_builder_free(struct row_builder *sheet)
{
	row_release(sheet->row);
	free(sheet->figures);
}

void row_builder_add_to_interval(struct row_builder *sheet, size_t slot, struct count count)
{
	sheet->figures[slot].interval = count_add(sheet->figures[slot].interval, count);
	sheet->changed = true;
}

void row_builder_add_to_total(struct row_builder *sheet, size_t slot, struct count count)
{
	sheet->figures[slot].total = count_add(sheet->figures[slot].total, count);
	sheet->changed = true;
}

void row_builder_add(struct row_builder *sheet, size_t slot, struct count count)
{
	row_builder_add_to_interval(sheet, slot, count);
	row_builder_add_to_total(sheet, slot, count);
}

bool row_builder_is_due(const struct row_builder *sheet)
{
	return sheet->figures && (sheet->changed || sheet->row_is_busy);
}

/* The figure of a task that did not run: a true zero, except where it can never be counted. */
static struct count at_rest(struct count total)
{
	bool countable = total.state != VALUE_NONE && total.state != VALUE_DENIED && total.state != VALUE_UNSUPPORTED;

	return (struct count){ .state = countable ? VALUE_EXACT : total.state };
}

static void mark_wait(struct row *row, struct wait_doubt doubt)
{
	struct figure *wait = &row->figures[SLOT_WAIT];

	if (doubt.interval_ns > 0 || doubt.is_late) {
		wait->interval =
			count_add(wait->interval, count_unknown(VALUE_NOT_COUNTED, (uint64_t)doubt.interval_ns + 1));
		wait->interval.may_be_high = doubt.is_late;
	}
	if (doubt.total_ns > 0) {
		wait->total = count_add(wait->total, count_unknown(VALUE_NOT_COUNTED, (uint64_t)doubt.total_ns));
		row->task.unsplit_ns += row->task.kind == ROW_THREAD ? (uint64_t)doubt.total_ns : 0;
	}
}

size_t row_builder_publish(struct row_builder *sheet, const struct event_list *events)
{
	struct figure *figures = sheet->figures;

	sheet->row_is_busy = false;
	for (size_t slot = 0; slot < sheet->slots; slot++) {
		struct count *interval = &figures[slot].interval;

		if (slot >= SLOT_FIRST_EVENT && events->events[slot - SLOT_FIRST_EVENT].figure == FIGURE_CPU_NS)
			figures[slot] = figures[SLOT_CPU];
		if (interval->state == VALUE_NONE)
			*interval = at_rest(figures[slot].total);
		sheet->row_is_busy |= interval->number > 0 || interval->missed_ns > 0;
	}
	row_release(sheet->row);
	sheet->row = row_create(&sheet->task, figures, sheet->slots);
	mark_wait(sheet->row, sheet->wait_doubt);
	sheet->row_is_busy |= sheet->wait_doubt.interval_ns > 0 || sheet->wait_doubt.is_late;
	sheet->wait_doubt = (struct wait_doubt){ .total_ns = sheet->wait_doubt.total_ns };
	sheet->changed = false;
	for (size_t slot = 0; slot < sheet->slots; slot++)
		figures[slot].interval = (struct count){ 0 };
	return sizeof *sheet->row + sheet->slots * sizeof *figures;
}

void row_builder_switch(struct row_builder *sheet, const struct event_list *from, const struct event_list *to)
{
	struct figure *old = sheet->figures;

	if (!old)
		return;
	row_builder_start(sheet, to);
	for (size_t slot = 0; slot < sheet->slots; slot++) {
		int origin = row_slot_in(from, to, slot);

		if (origin >= 0)
			sheet->figures[slot] = old[origin];
	}
	free(old);
}

void row_builder_zero(struct row_builder *sheet, uint64_t now_ns)
{
	for (size_t slot = 0; slot < sheet->slots; slot++)
		sheet->figures[slot] = (struct figure){ .total = at_rest(sheet->figures[slot].total) };
	sheet->task.since_ns = now_ns;
	sheet->task.unsplit_ns = 0;
	sheet->changed = true;
}

void row_builder_end(struct row_builder *sheet, bool exited, uint64_t now_ns)
{
	sheet->task.life = ROW_JUST_ENDED;
	if (exited)
		sheet->task.state = STATE_EXITED;
	if (!sheet->task.until_ns)
		sheet->task.until_ns = now_ns;
	sheet->changed = true;
}

void row_builder_absorb(struct row_builder *former, const struct row_builder *expired, const struct event_list *events)
{
	row_builder_started(former, events);
	for (size_t slot = 0; slot < former->slots; slot++)
		row_builder_add_to_total(former, slot, expired->figures[slot].total);
}

void row_builder_forget(struct row_builder *sheet)
{
	row_builder_free(sheet);
	*sheet = (struct row_builder){ .task = sheet->task };
}

void row_builder_publish_among_processes(struct row_builder *sheet, struct snapshot *snapshot)
{
	if (row_builder_is_due(sheet)) {
		snapshot->fresh_bytes += row_builder_publish(sheet, snapshot->events);
		sheet->row->process = alloc_zeroed(1, sizeof *sheet->row->process);
	}
	if (sheet->figures)
		vector_push(&snapshot->processes, row_retain(sheet->row));
}
