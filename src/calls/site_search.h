/*
 * Finds the probe sites of a call request in one process: each function's entry and all its exits. That reads and
 * disassembles binaries, so the collector creates the search as a job, and the analyser thread runs it.
 */
#pragma once

#include "src/calls/probed_code.h"
#include "src/perf/probes/probe_group.h"
#include "src/profile/analysis/analyser.h"
#include "src/symbols/lookup/function_lookup.h"

/* What a hit at one site means. Each member has a bit for each function of the request. */
struct site_role {
	uint8_t enters, exits, is_tail_call;
	/* With `enters`: the site is in a caller, and whether it is a call there, as opposed to a jump. */
	uint8_t is_in_caller, is_call;
	/* The site jumps back to the function's entry, or follows such a jump that is not taken. */
	uint8_t loops, ends_loop;
};

/* All the probe sites of one process. Zeroed means none. */
struct site_set {
	size_t count;
	struct probe_site sites[SITE_LIMIT]; /* Each owns its descriptor. */
	struct site_role roles[SITE_LIMIT];
	ino_t inodes[SITE_LIMIT];
	uint64_t mapping_hash; /* A hash of the files and offsets that were mapped at the sites when they were found. */
	uint8_t go_functions; /* A bit for each function that is written in Go. */
	uint8_t looping_functions; /* A bit for each function whose entry is also hit at each turn of a loop. */
	bool upset_uprobes; /* The kernel cannot put a uprobe on some site. */
	bool are_certain; /* Every site is known to be code. A uprobe needs that, because it overwrites the byte. */
	struct probed_code *code; /* Retained if calls get details; otherwise NULL. */
};

enum {
	REMARK_COUNT = 5
};

struct function_result {
	bool is_found;
	bool is_absent; /* The process lacks the function, as opposed to having one that cannot be probed. */
	bool has_near_names; /* It is absent, and the refusal lists similar names. */
	bool is_in_executable, is_go;
	/* Only with `judges`: if it is refused here, no code that the process loads or starts can be what was meant. */
	bool is_refusal_final;
	char symbol[NAME_SIZE], module[NAME_SIZE / 4];
	unsigned exit_count;
	struct error refusal,
		/*
	         * `refusal` says why the function cannot be probed. The remarks, or empty ones, say what its
	         * measurements will miss.
	         */
		remarks[REMARK_COUNT];
};

struct site_search {
	struct analyser_job job;
	struct call_request request; /* Without its events. */
	pid_t pid, tid;
	uint64_t id;
	char *maps; /* The text of /proc/PID/maps. */
	struct function_lookup_effort effort;
	bool judges; /* The process is a command that has run none of its code, and is to be ended if it is of no use.
	              */
	bool follows_programs; /* The user has asked for the programs that the process starts to be followed. */

	/* The results: */
	struct site_set sites;
	struct function_result functions[FUNCTION_LIMIT];
	ino_t complete_program; /* The inode of the process's executable, if all functions were found; or 0. */
	/* All functions are in the executable itself, so loading or unloading a library needs no new search. */
	bool is_all_in_executable;
	bool is_pending; /* The process is still starting, and has yet to choose the version of some function. */
};

/* Creates the job. It takes over `maps`, the text of /proc/PID/maps. */
struct site_search *site_search_create(const struct call_request *request, pid_t pid, pid_t tid, char *maps);

/* The functions that need a site's probe. */
static inline unsigned site_search_users(struct site_role role)
{
	return role.enters | role.exits | role.loops | role.ends_loop;
}

bool site_search_same_sites(const struct site_set *a, const struct site_set *b);
/* Whether the text of /proc/PID/maps has the same code at the sites as when they were found. */
bool site_search_is_still_mapped(const struct site_set *set, const char *maps);
/* The copy has no descriptors, so it serves for breakpoints only. */
void site_search_copy_sites(struct site_set *copy, const struct site_set *set);
void site_search_free_sites(struct site_set *set);
