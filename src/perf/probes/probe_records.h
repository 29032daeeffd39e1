/* Reads the records that a group of probes writes. Pure: it asks the kernel nothing. */
#pragma once

#include <linux/perf_event.h>

#include "src/model/calls.h"

enum {
	SITE_LIMIT = 64,
	MAX_GROUP_MEMBERS = 1 + EVENT_LIMIT + SITE_LIMIT,
	SWITCH_RECORDS = MAX_GROUP_MEMBERS, /* In place of a member. */
};

struct probe_hit {
	size_t site;
	uint64_t stack_pointer, goroutine; /* The latter is the register in which Go keeps it. */
	uint64_t amounts[AMOUNT_LIMIT]; /* The wall time is a moment, and the others run from the opening. */
	bool follows_loss; /* Something went unrecorded since the hit before. */
};

struct group_reading {
	uint64_t count, enabled_ns, running_ns;
	uint64_t values[MAX_GROUP_MEMBERS];
};

struct probe_record {
	struct perf_event_header header;
	uint64_t id, time_ns;
	struct group_reading group; /* Only as long as its count says. The registers follow. */
};

struct probe_reader {
	/* How the group was opened. */
	size_t member_count, amount_count, site_count;
	uint64_t slice_period; /* Of slices, which have one site; or 0. */
	unsigned char member_of_amount[AMOUNT_LIMIT], member_of_site[SITE_LIMIT];
	uint64_t ids[SITE_LIMIT];
	uint64_t addresses[SITE_LIMIT]; /* Of breakpoints. */
	uint64_t limits[SITE_LIMIT]; /* The count of hits at which the kernel disables each; or 0. */
	bool limit_is_final[SITE_LIMIT];

	/* As of the last record. */
	uint64_t hits[SITE_LIMIT]; /* By site. */
	uint64_t switches, unscheduled_ns, last_cpu_ns;
	uint64_t lost_slices; /* Since the last hit. */
	bool has_loss, saw_exec;
	bool code_was_replaced; /* Other code has taken a breakpoint's place, so no more hits are given. */
	bool has_reached_limit; /* One site has reached its limit, and hits of the others could be paired wrongly. */
};

/* Whether the record was a hit. `missed` then gets, for each site, the hits before it that have no record. */
bool probe_records_take(struct probe_reader *reader, const struct perf_event_header *record, struct probe_hit *hit,
                        uint64_t missed[SITE_LIMIT]);
/* For code that was mapped, if no record tells of it. */
void probe_records_take_mapping(struct probe_reader *reader, uint64_t start, uint64_t length);
