/*
 * Top-down analysis divides a core's pipeline slots into shares by what became of them. Each share is a metric, with
 * the same name and meaning on every CPU. Its formula is over events of pfmtop's own, whose names begin with "td.".
 */
#pragma once

#include <stdbool.h>

#define TOPDOWN_SET "topdown"
#define TOPDOWN_PREFIX "td."
#define TOPDOWN_E_CORE_PREFIX TOPDOWN_PREFIX "e."
#define TOPDOWN_LOW_POWER_PREFIX TOPDOWN_PREFIX "lp."

enum share {
	SHARE_RETIRING,
	SHARE_BAD_SPECULATION,
	SHARE_FRONTEND,
	SHARE_BACKEND,
	SHARE_SMT,
	/* Level 2 splits each of the first four shares in two. */
	SHARE_MEMORY,
	SHARE_CORE,
	SHARE_FETCH_LATENCY,
	SHARE_FETCH_BANDWIDTH,
	SHARE_MISPREDICTS,
	SHARE_MACHINE_CLEARS,
	SHARE_HEAVY,
	SHARE_LIGHT,
	SHARE_COUNT,
	SHARE_NONE = SHARE_COUNT,
	SHARE_FIRST_OF_LEVEL_2 = SHARE_MEMORY,
};

struct share_type {
	const char *name, *title, *help;
	enum share parent; /* SHARE_NONE at level 1. */
	double threshold; /* The percentage from which the share is worth a look; 0 if it never is. */
};

extern const struct share_type share_types[SHARE_COUNT];

/* The share with this metric's name, in any letter case; or SHARE_NONE. */
enum share shares_find(const char *name);
/* Whether the name is that of an event which the shares are worked out from. */
bool shares_is_input(const char *event_name);
