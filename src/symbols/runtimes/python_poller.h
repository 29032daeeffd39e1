/*
 * A thread that reads the Python stacks of the processes in a profile, at about the rate of its samples. The kernel
 * cannot put those into a sample, and by the time that a sample is analysed they have long changed. Reading a process's
 * memory can block; that holds up only this thread, and the samples of that time then lack their Python callers.
 *
 * The functions here belong to one other thread.
 */
#pragma once

#include "src/symbols/runtimes/python_reader.h"

/* A thread's Python stack at one moment. Its owner passes it to free(). */
struct python_reading {
	pid_t tid;
	uint64_t time_ns;
	uint64_t functions_hash; /* Of the frames' functions, without their lines. */
	int credit; /* For python_history.c. */
	bool is_cut;
	size_t depth;
	struct python_frame frames[];
};

struct python_poller;
/* The readings of one process. */
struct python_feed;

/* NULL, with the reason, if the thread cannot be started. */
struct python_poller *python_poller_start(const struct runtime_watch *watch, struct error *why);
/* Does not wait for a thread that is blocked. The feeds stay valid, but get no more readings. */
void python_poller_stop(struct python_poller *poller);

/* Begins to read a process, through its thread `tid`. NULL, with the reason, if its memory cannot be read. */
struct python_feed *python_poller_add(struct python_poller *poller, const struct python_layout *layout, pid_t pid,
                                      pid_t tid, struct error *why);
/* The functions that its readings refer to are freed too. Accepts NULL. */
void python_poller_remove(struct python_feed *feed);

/*
 * Takes the new readings, in the order of time. For a feed that is new, it first gives the thread a moment to make
 * some.
 * `*is_full` tells whether the process has more functions than can be kept.
 */
struct vector python_poller_take(struct python_feed *feed, bool *is_full);

/* Makes a reading of a stack. */
struct python_reading *python_poller_make_reading(const struct python_stack *stack, pid_t tid, uint64_t time_ns);
