#include "src/live/sheet.h"

#include <stdlib.h>

#include "src/base/alloc.h"

void sheet_start(struct sheet *sheet, const struct event_list *events)
{
	sheet->slots = row_slots(events);
	sheet->figures = alloc_zeroed(sheet->slots, sizeof *sheet->figures);
	sheet->changed = true;
}

struct sheet *sheet_started(struct sheet *sheet, const struct event_list *events)
{
	if (!sheet->figures)
		sheet_start(sheet, events);
	return sheet;
}

void sheet_free(struct sheet *sheet)
{
	row_release(sheet->row);
	free(sheet->figures);
}

void sheet_add_to_interval(struct sheet *sheet, size_t slot, struct count count)
{
	sheet->figures[slot].interval = count_add(sheet->figures[slot].interval, count);
	sheet->changed = true;
}

void sheet_add_to_total(struct sheet *sheet, size_t slot, struct count count)
{
	sheet->figures[slot].total = count_add(sheet->figures[slot].total, count);
	sheet->changed = true;
}

void sheet_add(struct sheet *sheet, size_t slot, struct count count)
{
	sheet_add_to_interval(sheet, slot, count);
	sheet_add_to_total(sheet, slot, count);
}

bool sheet_is_due(const struct sheet *sheet)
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
		wait->interval.is_guess = doubt.is_late;
	}
	if (doubt.total_ns > 0) {
		wait->total = count_add(wait->total, count_unknown(VALUE_NOT_COUNTED, (uint64_t)doubt.total_ns));
		row->task.unsplit_ns += row->task.kind == ROW_THREAD ? (uint64_t)doubt.total_ns : 0;
	}
}

size_t sheet_publish(struct sheet *sheet, const struct event_list *events)
{
	struct figure *figures = sheet->figures;

	sheet->row_is_busy = false;
	for (size_t slot = 0; slot < sheet->slots; slot++) {
		struct count *interval = &figures[slot].interval;

		if (slot >= SLOT_FIRST_EVENT && events->events[slot - SLOT_FIRST_EVENT].usage == USAGE_CPU_NS)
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

void sheet_switch(struct sheet *sheet, const struct event_list *from, const struct event_list *to)
{
	struct figure *old = sheet->figures;

	if (!old)
		return;
	sheet_start(sheet, to);
	for (size_t slot = 0; slot < sheet->slots; slot++) {
		int origin = row_slot_in(from, to, slot);

		if (origin >= 0)
			sheet->figures[slot] = old[origin];
	}
	free(old);
}

void sheet_zero(struct sheet *sheet, uint64_t now_ns)
{
	for (size_t slot = 0; slot < sheet->slots; slot++)
		sheet->figures[slot] = (struct figure){ .total = at_rest(sheet->figures[slot].total) };
	sheet->task.since_ns = now_ns;
	sheet->task.unsplit_ns = 0;
	sheet->changed = true;
}

void sheet_end(struct sheet *sheet, bool exited, uint64_t now_ns)
{
	sheet->task.life = ROW_JUST_ENDED;
	if (exited)
		sheet->task.state = STATE_EXITED;
	if (!sheet->task.until_ns)
		sheet->task.until_ns = now_ns;
	sheet->changed = true;
}

void sheet_absorb(struct sheet *former, const struct sheet *expired, const struct event_list *events)
{
	sheet_started(former, events);
	for (size_t slot = 0; slot < former->slots; slot++)
		sheet_add_to_total(former, slot, expired->figures[slot].total);
}

void sheet_forget(struct sheet *sheet)
{
	sheet_free(sheet);
	*sheet = (struct sheet){ .task = sheet->task };
}

void sheet_publish_among_processes(struct sheet *sheet, struct snapshot *snapshot)
{
	if (sheet_is_due(sheet)) {
		snapshot->fresh_bytes += sheet_publish(sheet, snapshot->events);
		sheet->row->process = alloc_zeroed(1, sizeof *sheet->row->process);
	}
	if (sheet->figures)
		vector_push(&snapshot->processes, row_retain(sheet->row));
}
