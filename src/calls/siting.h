/* The part of a prober that keeps each process's probes where its code is. It is for prober.c alone. */
#pragma once

#include "src/calls/lineage.h"
#include "src/calls/prober.h"

#define NEVER UINT64_MAX

struct prober {
	struct trigger trigger;
	struct book book;
	struct arming arming;
	struct herald herald;
	struct windows windows;
	struct vector hosts, lineages;
	struct id_map hosts_by_id, strands_by_id;
	size_t initial_left;
	struct prober_setup setup;
	bool has_begun;
	ino_t searched_program; /* The first one, but for launchers, in which all the functions were found; or 0. */
	uint64_t questions, begin_ns, round_ns, check_ns, review_ns;
	struct error failure;
};

/* Asks where a process's probes go, unless it has the same code as at the last time. */
void siting_check(struct prober *prober, struct host *host);
/* For a process that has left its code for other code, or is about to. */
void siting_doubt(struct prober *prober, struct host *host);
/* Closes a process's probes and forgets where they were. */
void siting_forget(struct prober *prober, struct host *host);
/* Once all the processes that the prober began with are known, each function must be in one of them. */
void siting_pass_initial(struct prober *prober, struct host *host);

/* Gives a process probes of its own at its sites. The second is for after a gap, in which its code may have changed. */
bool siting_open_window(struct prober *prober, struct host *host, bool at_exec, struct error *why);
void siting_reopen_window(struct prober *prober, struct host *host);

/* `held_pid` is a process whose exec has not gone unnoticed; or 0. */
void siting_drain_lineage(struct prober *prober, struct lineage *lineage, pid_t held_pid);
void siting_drain_lineages(struct prober *prober, pid_t held_pid);
/* Its processes get probes of their own, after a short gap. */
void siting_end_lineage(struct prober *prober, struct lineage *lineage);

/* Both say once that first calls may be missing. */
void siting_tell_of_late_threads(struct prober *prober);
void siting_tell_of_late_programs(struct prober *prober);
