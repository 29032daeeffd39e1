/*
 * Decodes the perf records of inherited probes into hits, forks and exits. Inherited probes have a group of events and
 * a ring on each CPU, so a thread's amounts must be added up over all the CPUs that it has run on. Makes no system
 * call.
 */
#pragma once

#include "src/base/id_map.h"
#include "src/perf/probes/probe_group.h"

/* Where an amount of a hit comes from, if not from the group member with that index. */
enum {
	FROM_CLOCK = NO_MEMBER + 1, /* From the timestamps of the thread's PERF_RECORD_SWITCH records. */
	FROM_RECORDS, /* From counting samples: there is one for each occurrence of the event. */
};

/* What the samples with one perf id stand for. */
struct hit_source {
	uint64_t id;
	enum {
		SAMPLE_OF_SITE,
		SAMPLE_OF_AMOUNT, /* One occurrence of an event whose amount comes FROM_RECORDS. */
		SAMPLE_OF_SWITCH, /* A reading of the group as the thread leaves the CPU. */
	} kind;
	size_t index; /* The index of the site or of the amount. */
};

struct inherited_cpu {
	ARRAY(struct hit_source) meanings;
	uint32_t lacked_events; /* From call_request_lacked_events(), for this CPU's type of core. */
	uint64_t loss_ns; /* Until when records of this CPU may have been lost. */
};

struct inherited_reader {
	/* How the groups were opened. */
	size_t member_count, amount_count, site_count, cpu_count;
	bool has_readings; /* Samples of sites hold a reading of the group. */
	/* Each context switch records a reading. Otherwise a thread's counts on a CPU that it has left would be stale.
	 */
	bool reads_at_switches;
	bool has_values; /* Samples of sites hold `struct hit_values`. */
	unsigned char source_of_amount[AMOUNT_LIMIT], member_of_site[SITE_LIMIT];
	struct inherited_cpu *cpus;

	/* The state as of the last record: */
	uint64_t loss_ns; /* The latest loss of any CPU. */
	/* The hits of all threads by site, including those whose records are known to be lost. */
	uint64_t hits[SITE_LIMIT];
	struct id_map threads;
};

/* What one record says of a thread. */
struct inherited_event {
	enum {
		INHERITED_USAGE, /* Only the thread's usage has changed. */
		INHERITED_HIT,
		INHERITED_FORK,
		INHERITED_COMM,
		INHERITED_EXEC, /* Its process has a new program, and no probes any more. */
		INHERITED_EXIT,
	} kind;
	pid_t pid, tid;
	pid_t parent_tid; /* For a fork. */
	char name[TASK_NAME_SIZE];
	struct probe_usage usage; /* For INHERITED_USAGE and INHERITED_HIT. */
	struct probe_hit hit;
	struct blocked_span blocked; /* For INHERITED_USAGE: what the record has begun or ended, on perf's clock. */
	uint64_t missed[SITE_LIMIT]; /* For each site, the thread's hits before this one that have no record. */
};

/* A record's timestamp, on perf's clock; 0 for a record that is too short to have one. */
uint64_t inherited_records_time(const struct perf_event_header *record);
/* Decodes one record. Pass those of all CPUs in time order. False if this record makes no event. */
bool inherited_records_take(struct inherited_reader *reader, size_t cpu, const struct perf_event_header *record,
                            struct inherited_event *event);
/* Tells the reader that records of a CPU may have been lost up to a time. */
void inherited_records_note_loss(struct inherited_reader *reader, size_t cpu, uint64_t until_ns);
void inherited_records_free(struct inherited_reader *reader);
