/* Reads the records that a group of probes writes. Pure: it asks the kernel nothing. */
#pragma once

#include <linux/perf_event.h>

#include "src/model/calls.h"

enum {
	PROBE_LIMIT = 64,
	MOST_MEMBERS = 1 + EVENT_LIMIT + PROBE_LIMIT,
	SWITCH_RECORDS = MOST_MEMBERS, /* In place of a member. */
};

struct hit {
	size_t site;
	uint64_t stack_pointer, goroutine; /* The latter is the register in which Go keeps it. */
	uint64_t amounts[AMOUNT_LIMIT]; /* The wall time is a moment, and the others run from the opening. */
	bool follows_gap; /* Something went unrecorded since the hit before. */
};

struct group_reading {
	uint64_t count, enabled_ns, running_ns;
	uint64_t values[MOST_MEMBERS];
};

struct hit_record {
	struct perf_event_header header;
	uint64_t id, time_ns;
	struct group_reading group; /* Only as long as its count says. The registers follow. */
};

struct hit_reader {
	/* How the group was opened. */
	size_t member_count, amount_count, site_count;
	uint64_t period; /* Of slices, which have one site; or 0. */
	unsigned char member_of_amount[AMOUNT_LIMIT], member_of_site[PROBE_LIMIT];
	uint64_t ids[PROBE_LIMIT];
	uint64_t addresses[PROBE_LIMIT]; /* Of breakpoints. */
	uint64_t limits[PROBE_LIMIT]; /* The count of hits at which the kernel disables each; or 0. */
	bool limit_is_final[PROBE_LIMIT];

	/* As of the last record. */
	uint64_t hits[PROBE_LIMIT]; /* By site. */
	uint64_t switches, unscheduled_ns, last_cpu_ns;
	uint64_t lost_slices; /* Since the last hit. */
	bool has_gap, saw_exec;
	bool is_void; /* Other code has taken a breakpoint's place, so no more hits are given. */
	bool has_run_out; /* One site has reached its limit, and hits of the others could be paired wrongly. */
};

/* Whether the record was a hit. `missed` then gets, for each site, the hits before it that have no record. */
bool hits_take(struct hit_reader *reader, const struct perf_event_header *record, struct hit *hit,
               uint64_t missed[PROBE_LIMIT]);
/* For code that was mapped, if no record tells of it. */
void hits_take_mapping(struct hit_reader *reader, uint64_t start, uint64_t length);
