/* perf's generic events: the software, hardware and cache events that have the same name and code on every CPU. */
#pragma once

#include "src/model/event.h"

struct generic_event {
	const char *name;
	uint32_t type;
	uint32_t config;
	const char *description;
	const char *alias; /* Or NULL. */
	const char *arm_name; /* What Arm's core PMUs call it in sysfs; or NULL. */
	enum figure_id figure; /* The same count from /proc, for threads without a counter; or FIGURE_NONE. */
	bool is_clock;
	bool kernel_only; /* It happens in kernel mode, so a user-mode counter opens but always reads 0. */
	/* It advances whenever a thread runs, so a counter that stays at 0 is a hypervisor's dummy. */
	bool always_advances;
};

enum {
	GENERIC_CACHE_EVENTS = 7 * 3 * 2, /* Caches, operations, results. */
	GENERIC_TEXT_SIZE = 128,
};

/* The generic events except the cache events, whose names are put together from words. Ends with a NULL name. */
extern const struct generic_event generic_events[];

/* The row of generic_events with this code, or NULL. */
const struct generic_event *generic_find(struct event_code code);
/* Finds the code of a generic event's name, which has no modifiers and may be in any letter case. */
bool generic_parse(const char *name, struct event_code *code);
/* Writes the description of a generic event. False if the code is not that of one. */
bool generic_describe(struct event_code code, char text[GENERIC_TEXT_SIZE]);
/*
 * Names the cache event with this number. False for one that makes no sense, such as stores to the instruction cache.
 */
bool generic_name_cache_event(unsigned number, char name[GENERIC_TEXT_SIZE]);
