/* One process of a trigger with its threads: from their hits to entries and exits. */
#pragma once

#include "src/base/id_map.h"
#include "src/calls/pairing.h"
#include "src/calls/placement.h"

/* A thread. */
struct strand {
	const struct task *task; /* The roster's, which keeps its name current. */
	struct host *host;
	struct probes *probes; /* Or NULL. */
	enum probe_method method; /* Of those. */
	struct track *tracks[FUNCTION_LIMIT]; /* Each from its first hit on. */
	struct pairing pairings[FUNCTION_LIMIT];
	uint64_t hits, hits_since_ns, weighed_cpu_ns; /* For the probes' share of its time. */
	bool is_busy, was_probed, was_weighed;
};

enum host_state {
	HOST_LOADING, /* It is traced, and its libraries are not all there yet. */
	HOST_UNKNOWN, /* Its sites may be those of a program that it has left. */
	HOST_KNOWN,
};

struct waiting_hit;

struct host {
	pid_t pid;
	struct book *book;
	struct vector strands;
	struct sites sites;
	enum probe_method method;

	/* For the prober: */
	enum host_state state;
	uint64_t question; /* The serial of the placement that is awaited, or 0. */
	uint64_t signature; /* Of the maps that the sites are for. */
	uint64_t check_ns, check_pause_ns;
	bool is_initial, is_final;
	bool is_late; /* It has been running its code for a while when the next answer comes. */

	/* Goroutines change threads, so their hits are put in order first. */
	ARRAY(struct waiting_hit) waiting;
	struct id_map goroutines_by_id;
	struct vector goroutines;
};

/* Takes what waits in the strand's buffer. */
void host_drain(struct strand *strand, struct ring_spare *spare);
/* Begins the first slice. */
void host_begin_slices(struct strand *strand);
/* Before its probes are closed. The calls under way in it count as abandoned, or else stay open. */
void host_finish(struct strand *strand, struct ring_spare *spare, bool abandons);
/* Both bring the tracks' totals up to date. */
void host_note_ages(struct host *host);
void host_name_tracks(const struct strand *strand);
/* After host_finish(). */
void host_close_tracks(struct strand *strand);
