/* The events that the kernel names the same on every CPU, as perf spells them. */
#pragma once

#include "src/model/event.h"

struct generic_event {
	const char *name;
	uint32_t type;
	uint32_t config;
	const char *description;
	const char *alias; /* Or NULL. */
	const char *arm_name; /* What Arm's core PMUs call it in sysfs; or NULL. */
	enum figure_id usage;
	bool is_clock;
	bool kernel_only; /* It happens in kernel mode, so a user-mode counter opens and reads 0 for ever. */
	bool always_advances; /* A counter that reads 0 for a running thread is a hypervisor's dummy. */
};

enum {
	GENERIC_CACHE_EVENTS = 7 * 3 * 2, /* Caches, operations, results. */
	GENERIC_TEXT_SIZE = 128,
};

/* All but the cache events. Ends with a NULL name. */
extern const struct generic_event generic_events[];

/* NULL for any other event. */
const struct generic_event *generic_find(struct event_code code);
/* Of a name without modifiers, in any letter case. */
bool generic_parse(const char *name, struct event_code *code);
/* False if it is no generic event. */
bool generic_describe(struct event_code code, char text[GENERIC_TEXT_SIZE]);
/* The usual name of the cache event with this number. False for the like of stores to the instruction cache. */
bool generic_name_cache_event(unsigned number, char name[GENERIC_TEXT_SIZE]);
