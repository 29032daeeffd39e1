#include "ui/report/trace/trace_file.h"

#include <stdlib.h>
#include <string.h>

#include "src/model/run_header.h"
#include "ui/report/formats/json.h"
#include "ui/report/run_title.h"

enum {
	SHARES_TRACK_OFFSET = 100000000, /* Above any tid, and round, so that the tid can still be read. */
};

void trace_file_begin(struct trace_file *file)
{
	fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", file->printer->out);
}

bool trace_file_is_full(const struct trace_file *file)
{
	return file->bytes >= (uint64_t)TRACE_MOST_MIB << 20;
}

double trace_file_microseconds(const struct trace_file *file, double unix_seconds)
{
	return (unix_seconds - file->origin_time) * 1e6;
}

static uint32_t find_task(const struct trace_file *file, pid_t pid, pid_t tid)
{
	return key_map_find(&file->positions, key_map_pair((uint32_t)pid, (uint32_t)tid));
}

size_t trace_file_task(struct trace_file *file, pid_t pid, pid_t tid)
{
	if (find_task(file, pid, tid))
		return find_task(file, pid, tid) - 1;
	if (tid)
		trace_file_task(file, pid, 0);
	ARRAY_PUSH(&file->tasks, (struct trace_task){ pid, .tid = tid });
	return key_map_add(&file->positions, key_map_pair((uint32_t)pid, (uint32_t)tid), file->tasks.count) - 1;
}

void trace_file_learn_names(struct trace_file *file, const struct snapshot *snapshot)
{
	VECTOR_EACH (const struct row, process, &snapshot->processes) {
		uint32_t found = process->task.kind == ROW_PROCESS ? find_task(file, process->task.pid, 0) : 0;

		if (!found)
			continue;
		struct trace_task *task = &file->tasks.items[found - 1];

		memcpy(task->name, process->task.name, TASK_NAME_SIZE);
		if (file->printer->with_arguments && process->process->command_line) {
			shared_text_release(task->command_line);
			task->command_line = shared_text_retain(process->process->command_line);
		}
		VECTOR_EACH (const struct row, thread, &process->process->rows)
			if (thread->task.kind == ROW_THREAD &&
			    (found = find_task(file, process->task.pid, thread->task.tid)))
				memcpy(file->tasks.items[found - 1].name, thread->task.name, TASK_NAME_SIZE);
	}
}

pid_t trace_file_shares_track(pid_t tid)
{
	return SHARES_TRACK_OFFSET + tid;
}

struct cell trace_file_time_cell(double microseconds)
{
	struct cell cell = cell_number(microseconds);

	cell.decimals = 3;
	return cell;
}

struct cell trace_file_event(const char *phase, struct cell name, pid_t pid, pid_t tid, double microseconds)
{
	struct cell event = { .kind = CELL_OBJECT };

	cell_add(&event, "ph", cell_text(phase));
	cell_add(&event, "name", name);
	cell_add(&event, "pid", cell_number(pid));
	cell_add(&event, "tid", cell_number(tid));
	cell_add(&event, "ts", trace_file_time_cell(microseconds));
	return event;
}

void trace_file_write(struct trace_file *file, struct cell event)
{
	FILE *out = file->printer->out;
	long before = ftell(out);

	fputs(file->events++ ? ",\n" : "\n", out);
	printer_hide_folder(file->printer, &event);
	json_print_cell(out, &event);
	file->bytes += (uint64_t)(ftell(out) - before);
	cell_free(&event);
}

static void write_metadata(struct trace_file *file, const char *name, pid_t pid, pid_t tid, const char *key,
                           struct cell value)
{
	struct cell event = trace_file_event("M", cell_text(name), pid, tid, 0);
	struct cell arguments = { .kind = CELL_OBJECT };

	cell_add(&arguments, key, value);
	cell_add(&event, "args", arguments);
	trace_file_write(file, event);
}

static void write_names(struct trace_file *file, const struct trace_task *task)
{
	if (!task->tid && *task->name)
		write_metadata(file, "process_name", task->pid, 0, "name", cell_text(task->name));
	if (task->command_line)
		write_metadata(file, "process_labels", task->pid, 0, "labels", cell_text(task->command_line));
	if (task->has_calls && *task->name)
		write_metadata(file, "thread_name", task->pid, task->tid, "name", cell_text(task->name));
	if (task->has_shares)
		write_metadata(file, "thread_name", task->pid, trace_file_shares_track(task->tid), "name",
		               cell_format("%s (%d): shares of each interval, not in order", task->name, task->tid));
}

static struct cell describe_run(const struct trace_file *file, const struct vector *notices)
{
	const struct run_header *header = file->printer->header;
	struct cell run = { .kind = CELL_OBJECT };
	struct cell list = { .kind = CELL_LIST };
	char text[NUMBER_SIZE];

	cell_add(&run, "version", cell_format("pfmtop %s", header->version));
	cell_add(&run, "target", cell_text(run_title_target(header)));
	cell_add(&run, "host", cell_text(header->host));
	cell_add(&run, "kernel", cell_text(header->kernel));
	number_format_moment(text, file->origin_time);
	cell_add(&run, "begins", cell_format("%s", text));
	cell_add(&run, "time", (struct cell){ CELL_NUMBER, .count = count_exact(file->origin_time, 0), .decimals = 5 });
	VECTOR_EACH (const char, notice, notices)
		cell_add(&list, NULL, cell_text(notice));
	cell_add(&run, "notices", list);
	printer_hide_folder(file->printer, &run);
	return run;
}

void trace_file_end(struct trace_file *file, const struct vector *notices)
{
	struct cell run = describe_run(file, notices);

	for (size_t i = 0; i < file->tasks.count; i++) {
		write_names(file, &file->tasks.items[i]);
		shared_text_release(file->tasks.items[i].command_line);
	}
	fputs("\n],\"otherData\":", file->printer->out);
	json_print_cell(file->printer->out, &run);
	fputs("}\n", file->printer->out);
	cell_free(&run);
	free(file->tasks.items);
	key_map_free(&file->positions);
}
