/* What is counted. An event list is immutable once shared, and any thread may hold a reference. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	EVENT_LIMIT = 32,
	EVENT_NAME_SIZE = 160,
};

enum event_scope {
	SCOPE_USER = 1,
	SCOPE_KERNEL = 2,
	SCOPE_BOTH = SCOPE_USER | SCOPE_KERNEL,
};

/* What the kernel accounts for every task by itself, in user and kernel mode together. */
enum usage_item {
	USAGE_NONE,
	USAGE_CPU_NS,
	USAGE_WAIT_NS,
	USAGE_TIMESLICES,
	USAGE_FAULTS,
	USAGE_MINOR_FAULTS,
	USAGE_MAJOR_FAULTS,
	USAGE_SWITCHES,
	USAGE_MIGRATIONS,
	USAGE_ITEM_COUNT,
};

/* The fields of perf_event_attr that say which event is meant. */
struct event_code {
	uint32_t type;
	uint64_t config, config1, config2;
	bool exclude_guest, exclude_host;
};

struct event {
	unsigned id; /* Stays the same from list to list, and is never reused. */
	char name[EVENT_NAME_SIZE]; /* As the user typed it. */
	const char *label; /* A default event's short column title; NULL for one that the user asked for. */
	char description[160];
	bool is_clock; /* Counts nanoseconds. */
	enum event_scope scope;
	bool via_perf; /* Otherwise `usage` is its only source. */
	struct event_code code;
	enum usage_item usage; /* The same figure in the same scope, for threads without a counter. */
	unsigned group; /* Hardware events that share a non-zero group are counted at the same times. */
};

struct event_list {
	atomic_uint references;
	size_t count;
	struct event events[EVENT_LIMIT];
};

/* A new list with the events of `original`, which may be NULL. */
struct event_list *event_list_copy(const struct event_list *original);
struct event_list *event_list_retain(struct event_list *list);
void event_list_release(struct event_list *list);

/* The position of the event with this id, or -1. */
int event_list_find(const struct event_list *list, unsigned id);
void event_list_remove(struct event_list *list, size_t position);

const char *event_scope_name(enum event_scope scope);
