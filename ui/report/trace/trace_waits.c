#include "ui/report/trace/trace_waits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/model/wall_time.h"
#include "ui/table/waits/wait_columns.h"

/* Intervals that are closer than this follow each other. */
static const double jitter_us = 2000;

struct share_track {
	/* A thread's last span. It is held back, so that a wait that fills interval after interval is one span. */
	struct wall_part part; /* Its wait is retained, or NULL if there is no span. Its object is not kept. */
	double begin, end;
	double wall_ns; /* Of the span's intervals. */
	bool fills_intervals;
	char *object; /* An owned copy; empty if the wait has none. */
	bool was_busy; /* For a process: its counter is not at 0. */
};

static size_t track_of(struct trace_waits *waits, struct trace_file *file, pid_t pid, pid_t tid)
{
	size_t position = trace_file_task(file, pid, tid);

	while (waits->tracks.count <= position)
		ARRAY_PUSH(&waits->tracks, (struct share_track){ 0 });
	return position;
}

static struct cell describe_share(const struct share_track *track, const char *object)
{
	const struct wait *wait = track->part.wait;
	const struct wait_frame *frame = wait_own_frame(wait);
	struct cell arguments = { .kind = CELL_OBJECT };
	struct cell percent = cell_number(100 * track->part.ns / track->wall_ns);

	percent.decimals = 1;
	cell_add(&arguments, "note",
	         cell_text(track->fills_intervals
	                           ? "all of these intervals"
	                           : "a sum over its interval; its place in the interval means nothing"));
	cell_add(&arguments, "kind", cell_text(wait == wait_unread ? NULL : wait_kind_names[wait->kind]));
	cell_add(&arguments, "ns", cell_number(track->part.ns));
	cell_add(&arguments, "pct", percent);
	cell_add(&arguments, "estimated", cell_flag(track->part.is_estimate));
	cell_add(&arguments, "object", cell_if(*object, cell_text(object)));
	cell_add(&arguments, "function", cell_if(frame, cell_text(frame ? frame->function : NULL)));
	cell_add(&arguments, "stack", cell_if(wait->stack, wait_columns_stack(wait->stack)));
	cell_add(&arguments, "culprit", cell_if(wait->culprit.role, wait_columns_culprit(&wait->culprit)));
	return arguments;
}

static void end_span(struct share_track *track, struct trace_file *file, size_t position)
{
	struct trace_task *thread = &file->tasks.items[position];
	struct wait *wait = track->part.wait;
	const char *object = track->object;

	if (!wait)
		return;
	struct cell name = cell_format("%sshare: %s%s%s", track->part.is_estimate ? "~" : "",
	                               wait == wait_unread      ? "blocked, not read"
	                               : wait->kind == WAIT_CPU ? "waiting for a CPU"
	                                                        : wait_kind_names[wait->kind],
	                               *object ? " " : "", object);
	struct cell event =
		trace_file_event("X", name, thread->pid, trace_file_shares_track(thread->tid), track->begin);

	cell_add(&event, "cat", cell_text("share"));
	cell_add(&event, "dur", trace_file_time_cell(track->end - track->begin));
	cell_add(&event, "args", describe_share(track, object));
	trace_file_write(file, event);
	thread->has_shares = true;
	wait_release(wait);
	free(track->object);
	track->part = (struct wall_part){ 0 };
}

static const char *object_of(const struct wall_part *part)
{
	return part->object ? part->object : "";
}

static bool goes_on(const struct share_track *track, const struct wall_time *time, double begin)
{
	return track->part.wait && track->fills_intervals && time->count == 1 && begin - track->end < jitter_us &&
	       time->parts->wait->hash == track->part.wait->hash &&
	       strcmp(object_of(time->parts), track->object) == 0 &&
	       time->parts->is_estimate == track->part.is_estimate;
}

/* The parts fill the time that the thread has lived in the interval. Whole microseconds keep the spans from
 * overlapping. */
static void write_thread(struct trace_waits *waits, struct trace_file *file, const struct snapshot *snapshot,
                         const struct task *thread, const struct wall_time *time)
{
	size_t position = track_of(waits, file, thread->pid, thread->tid);
	struct share_track *track = &waits->tracks.items[position];
	double interval_end = trace_file_microseconds(file, snapshot->time);
	double begin = interval_end - 1e6 * snapshot_seconds(snapshot);

	if (thread->since_ns > snapshot->begin_ns)
		begin += (double)(thread->since_ns - snapshot->begin_ns) / 1e3;
	double end = round(fmin(begin + time->wall_ns / 1e3, interval_end));
	double passed_ns = 0;

	begin = fmax(round(begin), track->end);
	if (goes_on(track, time, begin)) {
		track->end = fmax(end, track->end);
		track->part.ns += time->parts->ns;
		track->wall_ns += time->wall_ns;
		return;
	}
	for (const struct wall_part *part = time->parts; part < time->parts + time->count; part++) {
		double from = round(begin + (end - begin) * passed_ns / time->wall_ns);
		double to = round(begin + (end - begin) * fmin((passed_ns += part->ns) / time->wall_ns, 1));

		if (to <= from)
			continue;
		end_span(track, file, position);
		*track = (struct share_track){ *part, from, to, time->wall_ns, .fills_intervals = time->count == 1 };
		wait_retain(part->wait);
		track->object = alloc_string(object_of(part));
	}
}

static void write_counter(struct trace_file *file, pid_t pid, double at, double percent)
{
	struct cell event = trace_file_event("C", cell_text("CPU%, the mean of each interval"), pid, 0, fmax(at, 0));
	struct cell arguments = { .kind = CELL_OBJECT };
	struct cell value = cell_number(percent);

	value.decimals = 1;
	cell_add(&arguments, "cpu_pct", value);
	cell_add(&event, "args", arguments);
	trace_file_write(file, event);
}

static void write_process(struct trace_waits *waits, struct trace_file *file, const struct snapshot *snapshot,
                          const struct row *process)
{
	struct count cpu = process->figures[SLOT_CPU].interval;
	double seconds = snapshot_seconds(snapshot);
	size_t position = track_of(waits, file, process->task.pid, 0);
	struct wall_time time;

	if (cpu.state == VALUE_EXACT && seconds > 0 && (cpu.number > 0 || waits->tracks.items[position].was_busy)) {
		write_counter(file, process->task.pid, trace_file_microseconds(file, snapshot->time - seconds),
		              100 * cpu.number / NS_PER_SECOND / seconds);
		waits->tracks.items[position].was_busy = cpu.number > 0;
	}
	if (process->task.life == ROW_JUST_ENDED && waits->tracks.items[position].was_busy)
		write_counter(file, process->task.pid, trace_file_microseconds(file, snapshot->time), 0);
	VECTOR_EACH (const struct row, thread, &process->process->rows) {
		wall_time_of_thread(snapshot, process, thread, &time);
		if (time.count)
			write_thread(waits, file, snapshot, &thread->task, &time);
	}
}

void trace_waits_write(struct trace_waits *waits, struct trace_file *file, const struct snapshot *snapshot)
{
	VECTOR_EACH (const struct row, process, &snapshot->processes)
		if (process->task.kind == ROW_PROCESS && !row_ended_earlier(process))
			write_process(waits, file, snapshot, process);
}

void trace_waits_end(struct trace_waits *waits, struct trace_file *file)
{
	for (size_t i = 0; i < waits->tracks.count; i++)
		end_span(&waits->tracks.items[i], file, i);
	free(waits->tracks.items);
}
