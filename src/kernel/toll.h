/* What a session costs its thread at each context switch. */
#pragma once

#include <sys/types.h>

#include "src/model/event.h"

/* Any kind of perf events whose toll is to be measured. */
struct toll_subject {
	void *(*open)(const void *argument, pid_t tid); /* On that thread of ours; NULL on failure. */
	void (*close)(void *opened); /* Takes NULL. */
	const void *argument;
};

/* A figure for software counters on a usual machine, to go by until there is a measured one. */
uint64_t toll_guess_ns(const struct event_list *events);
/* Times two threads of our own that wake each other. It takes some 20 ms, and pins the calling thread. 0 on failure. */
uint64_t toll_measure_ns(const struct event_list *events);
uint64_t toll_measure_subject_ns(const struct toll_subject *subject);
