/*
 * An event is something to count: its name, its perf encoding, and the figure of the kernel's accounting that can stand
 * in for a counter. An event list is immutable once shared, and any thread may hold a reference.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "src/model/figure.h"

enum {
	EVENT_LIMIT = 32,
	EVENT_NAME_SIZE = 160,
	EVENT_TITLE_SIZE = 64,
	EVENT_PART_LIMIT = 4,
	PMU_NAME_SIZE = 48,
	PRECISION_HIGHEST = 4, /* Stands for the highest precise_ip that the PMU has. */
};

enum event_scope {
	SCOPE_USER = 1,
	SCOPE_KERNEL = 2,
	SCOPE_BOTH = SCOPE_USER | SCOPE_KERNEL,
};

/* The fields of perf_event_attr that say which event is meant. */
struct event_code {
	uint32_t type, bp_type;
	uint64_t config, config1, config2;
	bool exclude_guest, exclude_host, exclude_idle, pinned;
	uint8_t precision; /* For sampling: 0 to 3, or PRECISION_HIGHEST. */
};

/* One of the counters that an event needs. A hybrid CPU needs one for each type of core. */
struct event_part {
	struct event_code code;
	char pmu[PMU_NAME_SIZE]; /* As in sysfs, if that PMU serves only some of the CPUs; otherwise empty. */
	unsigned core; /* On a CPU with several types of core, a bit that stands for this PMU's; otherwise 0. */
};

/* Why an event is in a list. */
enum event_role {
	EVENT_ASKED_FOR,
	EVENT_OF_SET,
	EVENT_FOR_METRIC,
};

struct event {
	unsigned id; /* Stays the same from list to list, and is never reused. */
	char name[EVENT_NAME_SIZE]; /* As the user typed it. */
	char title[EVENT_TITLE_SIZE]; /* The title of its column; empty to use the name. */
	enum event_role role;
	bool is_default; /* The event comes from the default set, and the user has not named it. */
	char description[160];
	bool is_clock; /* It counts nanoseconds, in user and kernel mode whatever its scope. */
	double scale; /* What one count is worth in `unit`; 0 for 1. */
	char unit[24]; /* Empty for a plain count. */
	enum event_scope scope, asked_scope;
	bool via_perf; /* It has perf counters. Otherwise `figure` is its only source. */
	struct event_code code; /* The encoding that the name stands for. */
	/* The counters that are opened for it and added up: one for each type of core. */
	struct event_part parts[EVENT_PART_LIMIT];
	unsigned part_count;
	/* An uncore event's counters, which run at once and add up, in place of `parts`. The resolver owns them. */
	const struct event_part *boxes;
	unsigned box_count;
	bool uses_core_counter;
	bool misses_some_cores; /* Some type of core lacks it, so a thread's count may be a lower bound. */
	unsigned missing_cores; /* The types of core that lack it, as bits of `core`. Not kept in recordings. */
	/*
	 * If not 0, the event is by definition of one type of core, and so is 0 on these other types. Their events of
	 * the same sort tell how long a thread ran there. Not kept in recordings.
	 */
	unsigned other_cores;
	/*
	 * NULL unless a hypervisor may keep the event's counter stopped. A count of 0 is then unknown until some
	 * session has seen the event count and has set this flag. The resolver owns it.
	 */
	atomic_bool *has_counted;
	enum figure_id figure; /* The kernel's own accounting of the same thing, for threads without a counter. */
	unsigned group; /* Hardware events that share a non-zero group are counted at the same times. */
	/* If not 0, this event is a hidden copy of the event with that id, counted in a metric's group. */
	unsigned copy_of;
};

struct event_list {
	atomic_uint references;
	size_t count;
	struct event events[EVENT_LIMIT]; /* The copies come last. */
};

struct event_list *event_list_create(void);
struct event_list *event_list_retain(struct event_list *list);
void event_list_release(struct event_list *list);

/* A new list of the events for which `is_wanted` holds. */
struct event_list *event_list_filter(const struct event_list *list, bool (*is_wanted)(const struct event *));
/* How many events the list has without its hidden copies (see `copy_of`). */
size_t event_list_originals(const struct event_list *list);
/* Whether the list has any event that the kernel does not account by itself. */
bool event_list_needs_sessions(const struct event_list *events);
/* The position of the event with this id, or -1. */
int event_list_find(const struct event_list *list, unsigned id);
/* The position of the first hidden copy of the event with this id, or -1. */
int event_list_find_copy(const struct event_list *list, unsigned id);
/* A FIGURE_BIT for each figure of this kind that an event of the list stands for. */
unsigned event_list_figures(const struct event_list *list, enum figure_kind kind);
/* Whether two lists have the same events, in the same order, groups and roles, and under the same titles. */
bool event_list_equals(const struct event_list *a, const struct event_list *b);
/* Whether the event is in both lists, with the same others in its group. */
bool event_list_keeps(const struct event_list *from, const struct event_list *to, unsigned id);

/* Whether the event counts only user mode, for lack of privilege, although kernel mode was asked for too. */
bool event_is_narrowed(const struct event *event);
/* Whether the event is counted on only some types of core because its name says so, as cpu_core/cycles/ does. */
bool event_names_its_cores(const struct event *event);
/* The event that `code` selects, with the filters, pinning and precision of `modifiers`. */
struct event_code event_code_with_modifiers(struct event_code code, struct event_code modifiers);
const char *event_scope_name(enum event_scope scope);
