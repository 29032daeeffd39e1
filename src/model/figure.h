/*
 * The figures that the kernel accounts for every task by itself. They need no counter and no privilege, and include
 * both user and kernel mode. An event can stand for one: it is then shown, sorted, used in formulas, recorded and
 * exported like any other event. To add a figure, give it an id here, a row in figure.c and a source in
 * src/os/task_acct.c.
 */
#pragma once

#include <stdbool.h>

enum figure_id {
	FIGURE_NONE,
	FIGURE_CPU_NS,
	FIGURE_WAIT_NS,
	FIGURE_TIMESLICES,
	FIGURE_FAULTS,
	FIGURE_MINOR_FAULTS,
	FIGURE_MAJOR_FAULTS,
	FIGURE_SWITCHES,
	FIGURE_MIGRATIONS,
	FIGURE_USER_NS,
	FIGURE_SYSTEM_NS,
	FIGURE_IO_WAIT_NS,
	FIGURE_READ_BYTES,
	FIGURE_WRITE_BYTES,
	FIGURE_RSS,
	FIGURE_SWAP,
	FIGURE_ANON,
	FIGURE_SLEEPS,
	FIGURE_COUNT,
};

#define FIGURE_BIT(figure) (1U << (figure))
/* What the kernel rounds a figure of FIGURE_KIND_ROUNDED down to. */
#define FIGURE_STEP_NS 1e7

/* How a figure adds up, over time and from threads to their process. */
enum figure_kind {
	FIGURE_KIND_COUNT, /* A process has the sum of its threads. */
	/* The kernel rounds it down to 10 ms for each thread, so a process has its own figure, and not their sum. */
	FIGURE_KIND_ROUNDED,
	/* The kernel's figure for a process includes the children that the process has reaped. */
	FIGURE_KIND_WITH_CHILDREN,
	/* The size of something that a process has now, such as its memory. Threads have none. See `struct figure`. */
	FIGURE_KIND_LEVEL,
};

struct figure_type {
	const char *key; /* What recordings call it. It must never change. */
	const char *unit; /* As in `struct event`. */
	/*
	 * The fields below are NULL if users cannot ask for the figure, or ask by the name of an equivalent perf event.
	 */
	const char *name;
	const char *title; /* The title of its column. */
	const char *description;
	enum figure_kind kind;
	const char *growth_name; /* For a level: the name of the column that shows its growth. */
};

extern const struct figure_type figure_types[FIGURE_COUNT];

static inline bool figure_is_level(enum figure_id figure)
{
	return figure_types[figure].kind == FIGURE_KIND_LEVEL;
}

/* The figure that users call `name`, in any letter case; or FIGURE_NONE. */
enum figure_id figure_find(const char *name);
