/* Where a trigger's probes go in one process. The analyser's thread works that out, as a job. */
#pragma once

#include "src/analysis/analyser.h"
#include "src/kernel/probes.h"
#include "src/symbols/lookup.h"

/* What a hit of one site means. Each has a bit for each function. */
struct role {
	uint8_t enters, leaves, is_partial;
};

struct sites {
	size_t count;
	struct probe_site places[PROBE_LIMIT]; /* Each owns its descriptor. */
	struct role roles[PROBE_LIMIT];
	ino_t inodes[PROBE_LIMIT];
	uint64_t mapping; /* As placement_identify() gave it when they were found. */
	uint8_t of_go;
	bool are_certain; /* Safe for a uprobe, which writes to the code. */
};

struct placed {
	bool is_found, is_absent;
	bool is_own; /* It is in the program itself. */
	char symbol[NAME_SIZE], module[NAME_SIZE / 4];
	unsigned exit_count;
	struct error refusal, remarks[3];
};

struct placement {
	struct job job;
	struct trigger trigger; /* Without its events. */
	pid_t pid, tid;
	uint64_t serial; /* Of the question. */
	char *maps;
	struct lookup_effort effort;

	struct sites sites;
	struct placed functions[FUNCTION_LIMIT];
	ino_t complete_program; /* The process's program, if all were found; or 0. */
	bool is_final; /* All are in the program itself, so no library that comes or goes can matter. */
};

/* Takes over the maps. */
struct placement *placement_create(const struct trigger *trigger, pid_t pid, pid_t tid, char *maps);
bool placement_has_same_sites(const struct placement *placement, const struct sites *sites);
/* A number that stands for the code which these maps have at the sites' addresses. */
uint64_t placement_identify(const struct sites *sites, const char *maps);
/* The copy has no descriptors, so it serves for breakpoints only. */
void placement_copy_sites(struct sites *copy, const struct sites *sites);
void placement_free_sites(struct sites *sites);
