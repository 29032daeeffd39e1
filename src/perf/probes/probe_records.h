/* Decodes the perf records of one thread's probe group into hits, and detects lost ones. Makes no system call. */
#pragma once

#include <linux/perf_event.h>

#include "src/model/calls.h"
#include "src/perf/probes/off_cpu_clock.h"
#include "src/perf/registers.h"

enum {
	SITE_LIMIT = 64,
	MAX_GROUP_MEMBERS = 1 + EVENT_LIMIT + SITE_LIMIT,
	/* In place of a member's index: the amount is the number of PERF_RECORD_SWITCH records. */
	SWITCH_RECORDS = MAX_GROUP_MEMBERS,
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

struct probe_reader {
	/* How the group was opened: */
	size_t member_count, amount_count, site_count;
	uint64_t slice_period; /* The events in a slice; 0 for calls. Slices have one site. */
	bool has_values;
	unsigned char member_of_amount[AMOUNT_LIMIT], member_of_site[SITE_LIMIT];
	uint64_t ids[SITE_LIMIT]; /* The perf id of each site's event. */
	uint64_t addresses[SITE_LIMIT];
	uint64_t limits[SITE_LIMIT]; /* The number of hits at which the kernel disables each breakpoint; or 0. */
	bool limit_is_final[SITE_LIMIT]; /* The breakpoint's limit can no longer be raised. */

	/* As of the last record: */
	uint64_t hits[SITE_LIMIT];
	uint64_t switches, unscheduled_ns, last_cpu_ns;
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
/* The size that no record of a hit exceeds. */
size_t probe_records_largest(bool has_values);
/* Tells the reader of newly mapped code whose PERF_RECORD_MMAP may have been lost. */
void probe_records_take_mapping(struct probe_reader *reader, uint64_t start, uint64_t length);
