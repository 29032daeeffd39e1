/*
 * The figures that the kernel accounts for every task by itself. They need no counter and no privilege, and include
 * both user and kernel mode. An event can stand for one: it is then shown, sorted, used in formulas, recorded and
 * exported like any other event. To add a figure, give it an id here, a row in figure.c and a source in
 * src/os/task_acct.c.
 */
#pragma once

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
	FIGURE_COUNT,
};

#define FIGURE_BIT(figure) (1U << (figure))

struct figure_type {
	const char *key; /* What recordings call it. It must never change. */
	const char *unit; /* As in `struct event`. */
	/* The rest is NULL if users cannot ask for it, or do so by the name of a perf event that counts the same. */
	const char *name;
	const char *title; /* For its column. */
	const char *description;
};

extern const struct figure_type figure_types[FIGURE_COUNT];

/* The figure that users call `name`, in any letter case; or FIGURE_NONE. */
enum figure_id figure_find(const char *name);
