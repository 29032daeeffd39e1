/*
 * A file in Chrome's trace format, written event by event: its spans and counters, and at its end the names of the
 * tracks that have any. Times are microseconds since the run began.
 */
#pragma once

#include "src/base/key_map.h"
#include "src/model/snapshot.h"
#include "ui/report/printer.h"

enum {
	TRACE_MOST_MIB = 200, /* Viewers fail on larger files. */
};

/* A thread or, with a tid of 0, a process. */
struct trace_task {
	pid_t pid, tid;
	char name[TASK_NAME_SIZE];
	const char *command_line; /* A retained shared text, if arguments are wanted; or NULL. */
	bool has_calls, has_shares; /* Which of a thread's two tracks have spans. */
};

/* Set the first two members, and zero the rest. */
struct trace_file {
	struct printer *printer;
	double origin_time; /* Unix seconds. */
	uint64_t events, bytes;
	ARRAY(struct trace_task) tasks;
	struct key_map positions; /* Of the tasks, by their ids, counted from 1. */
};

void trace_file_begin(struct trace_file *file);
/* Writes the names of the tracks and the notices, ends the JSON, and frees the rest. */
void trace_file_end(struct trace_file *file, const struct vector *notices);
bool trace_file_is_full(const struct trace_file *file);

double trace_file_microseconds(const struct trace_file *file, double unix_seconds);
/* The position of a task in `tasks`. It is added if it is new, and so is a thread's process. */
size_t trace_file_task(struct trace_file *file, pid_t pid, pid_t tid);
/* Names the tasks that have been added and that the snapshot has. */
void trace_file_learn_names(struct trace_file *file, const struct snapshot *snapshot);
/* The id of the track with a thread's shares of each interval. No thread has it. */
pid_t trace_file_shares_track(pid_t tid);

/* An event without `args`. `phase` is its type, such as "X" for a span. Takes over `name`. */
struct cell trace_file_event(const char *phase, struct cell name, pid_t pid, pid_t tid, double microseconds);
struct cell trace_file_time_cell(double microseconds);
/* Writes the event, and frees it. */
void trace_file_write(struct trace_file *file, struct cell event);
