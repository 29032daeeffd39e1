/* Where a trigger's probes go in one process. The analyser's thread works that out, as a job. */
#pragma once

#include "src/perf/probes/probe_group.h"
#include "src/profile/analysis/analyser.h"
#include "src/symbols/function_lookup.h"

/* What a hit of one site means. Each has a bit for each function. */
struct site_role {
	uint8_t enters, leaves, is_partial;
};

struct site_set {
	size_t count;
	struct probe_site places[SITE_LIMIT]; /* Each owns its descriptor. */
	struct site_role roles[SITE_LIMIT];
	ino_t inodes[SITE_LIMIT];
	uint64_t mapping; /* As site_search_identify() gave it when they were found. */
	uint8_t of_go;
	bool are_certain; /* Safe for a uprobe, which writes to the code. */
};

struct function_result {
	bool is_found, is_absent;
	bool is_own; /* It is in the program itself. */
	char symbol[NAME_SIZE], module[NAME_SIZE / 4];
	unsigned exit_count;
	struct error refusal, remarks[3];
};

struct site_search {
	struct analyser_job job;
	struct call_request request; /* Without its events. */
	pid_t pid, tid;
	uint64_t serial; /* Of the question. */
	char *maps;
	struct function_lookup_effort effort;

	struct site_set sites;
	struct function_result functions[FUNCTION_LIMIT];
	ino_t complete_program; /* The process's program, if all were found; or 0. */
	bool is_final; /* All are in the program itself, so no library that comes or goes can matter. */
};

/* Takes over the maps. */
struct site_search *site_search_create(const struct call_request *request, pid_t pid, pid_t tid, char *maps);
bool site_search_has_same_sites(const struct site_search *placement, const struct site_set *sites);
/* A number that stands for the code which these maps have at the sites' addresses. */
uint64_t site_search_identify(const struct site_set *sites, const char *maps);
/* The copy has no descriptors, so it serves for breakpoints only. */
void site_search_copy_sites(struct site_set *copy, const struct site_set *sites);
void site_search_free_sites(struct site_set *sites);
