/*
 * Decodes the perf records of one thread's probe group into hits, detects lost ones, and adds up the counts of the
 * types of core. Makes no system call.
 */
#pragma once

#include <linux/perf_event.h>

#include "src/model/calls.h"
#include "src/perf/probes/off_cpu_clock.h"
#include "src/perf/registers.h"

enum {
	SITE_LIMIT = 64,
	MAX_GROUP_MEMBERS = 3 + EVENT_LIMIT + SITE_LIMIT, /* The leader, and two more on a hybrid CPU. */
	/* In place of a member's index: the amount is the number of PERF_RECORD_SWITCH records. */
	SWITCH_RECORDS = MAX_GROUP_MEMBERS,
	NO_MEMBER, /* The group has no counter for the amount. */
	ARGUMENT_STACK_BYTES = 512, /* How much of the stack is copied at an entry, for the arguments on it. */
};

/* What a hit shows of the arguments or the result. Only a request for arguments has the kernel copy this. */
struct hit_values {
	struct registers registers;
	size_t stack_bytes;
	unsigned char stack[ARGUMENT_STACK_BYTES];
};

/* A thread has run into a probe. */
struct probe_hit {
	size_t site;
	uint64_t stack_pointer, goroutine; /* `goroutine` is the register in which Go keeps the current one. */
	uint64_t amounts[AMOUNT_LIMIT]; /* The wall time is a timestamp; the others count from the group's opening. */
	/* For each event, the CPU time up to which its amount lacks something. It is unknown for an older call. */
	uint64_t unknown_until_ns[EVENT_LIMIT];
	bool follows_move; /* Since its previous hit, the thread has run on another type of core. */
	bool follows_loss; /* Something went unrecorded since the thread's previous hit. */
	struct off_cpu_totals off_cpu;
	struct hit_values values;
};

/* What read() gives for PERF_FORMAT_GROUP. */
struct group_reading {
	uint64_t count, enabled_ns, running_ns;
	uint64_t values[MAX_GROUP_MEMBERS];
};

/* The PERF_RECORD_SAMPLE of a hit. */
struct probe_record {
	struct perf_event_header header;
	uint64_t id, time_ns;
	struct group_reading group; /* Only as long as its count says. The registers follow. */
};

/* One perf group of probes and counters. A hybrid CPU takes one for each type of core. */
struct group_state {
	/* How it was opened: */
	size_t member_count;
	unsigned char member_of_amount[AMOUNT_LIMIT], member_of_site[SITE_LIMIT];
	uint64_t ids[SITE_LIMIT]; /* The perf id of each site's event. */
	uint64_t switch_id; /* That of the event that reads the group at each context switch; or 0. */
	uint32_t lacked_events; /* From call_request_lacked_events(). */
	uint64_t limits[SITE_LIMIT]; /* The number of hits at which the kernel disables each breakpoint; or 0. */
	bool limit_is_final[SITE_LIMIT]; /* The breakpoint's limit can no longer be raised. */

	/* As of its last record: */
	uint64_t hits[SITE_LIMIT], amounts[AMOUNT_LIMIT];
	uint64_t unscheduled_ns;
	bool has_left; /* It was read as the thread left its CPU, so it has not counted since. */
};

struct probe_reader {
	/* How the groups were opened: */
	size_t amount_count, site_count, group_count;
	struct group_state *groups;
	uint64_t slice_period; /* The events in a slice; 0 for calls. Slices have one site, and one group. */
	bool has_values;
	uint64_t addresses[SITE_LIMIT];

	/* As of the last record: */
	uint64_t amounts[AMOUNT_LIMIT], unknown_until_ns[EVENT_LIMIT]; /* As in a hit: the sums of all groups. */
	const struct group_state *last_group; /* The one that was read last; or NULL. */
	uint64_t last_off_cpu_ns; /* The thread's time off the CPU at that reading. */
	bool has_moved; /* Since the last hit, the thread has run on another type of core. */
	uint64_t switches, last_cpu_ns;
	struct off_cpu_clock off_cpu;
	struct blocked_span blocked; /* What the last record has begun or ended. */
	uint64_t lost_slices; /* The slices that were lost since the last hit. */
	bool has_loss, saw_exec;
	bool code_was_replaced; /* Other code is mapped at a breakpoint's address, so no more hits are given. */
	bool has_reached_limit; /* One site is disabled, so hits of the others could be paired wrongly. */
};

/*
 * Decodes one record, and returns whether it was a hit. `missed` then gets, for each site, the hits before it that have
 * no record.
 */
bool probe_records_take(struct probe_reader *reader, const struct perf_event_header *record, struct probe_hit *hit,
                        uint64_t missed[SITE_LIMIT]);
/* Fills in what a hit has from the registers of its record, which start at `words`, and from its thread's clock. */
void probe_records_decode_state(const struct perf_event_header *record, const uint64_t *words, bool has_values,
                                const struct off_cpu_clock *clock, struct probe_hit *hit);
/* Notes in a hit's `unknown_until_ns` that these events, as bits, lack something up to this CPU time. */
void probe_records_note_unknown(uint64_t unknown_until_ns[EVENT_LIMIT], uint32_t events, uint64_t cpu_ns);
/* Whether a hit's amount has all that happened since an earlier hit, which came at this CPU time. */
bool probe_records_is_known(const struct probe_hit *hit, size_t amount, uint64_t since_cpu_ns);
/* The size that no record of a hit exceeds. */
size_t probe_records_largest(bool has_values);
/* Tells the reader of newly mapped code whose PERF_RECORD_MMAP may have been lost. */
void probe_records_take_mapping(struct probe_reader *reader, uint64_t start, uint64_t length);
