/*
 * Reads the records of inherited probes. Those have a group of events and a ring on each CPU, so a thread's amounts
 * must be put together from all the CPUs that it has run on. Pure: it asks the kernel nothing.
 */
#pragma once

#include "src/base/id_map.h"
#include "src/base/vector.h"
#include "src/perf/probes/probe_group.h"

/* Where an amount of a hit comes from, if not from the member of the group with that number. */
enum {
	FROM_CLOCK = SWITCH_RECORDS + 1, /* The times of the thread's switch records. */
	FROM_RECORDS, /* One for each occurrence of its event. */
};

/* What a sample stands for. */
struct hit_source {
	uint64_t id;
	enum {
		SAMPLE_OF_SITE,
		SAMPLE_OF_AMOUNT, /* One that comes FROM_RECORDS. */
		SAMPLE_OF_SWITCH, /* A reading of the group as the thread leaves the CPU. */
	} kind;
	size_t index; /* Of the site or of the amount. */
};

struct inherited_cpu {
	ARRAY(struct hit_source) meanings;
	uint64_t loss_ns; /* Until when records of this CPU may have been lost. */
};

struct inherited_reader {
	/* How the groups were opened. */
	size_t member_count, amount_count, site_count, cpu_count;
	bool has_readings; /* Samples of sites hold a reading of the group. */
	unsigned char source_of_amount[AMOUNT_LIMIT], member_of_site[SITE_LIMIT];
	struct inherited_cpu *cpus;

	/* As of the last record. */
	uint64_t loss_ns; /* The latest of any CPU. */
	uint64_t hits[SITE_LIMIT]; /* By site, of all threads, with those that are known to have no record. */
	struct id_map threads_by_id;
	struct vector threads;
};

/* What one record says of a thread. */
struct inherited_event {
	enum {
		INHERITED_USAGE, /* Only its usage has changed. */
		INHERITED_HIT,
		INHERITED_FORK,
		INHERITED_COMM,
		INHERITED_EXEC, /* Its process has a new program, and no probes any more. */
		INHERITED_EXIT,
	} kind;
	pid_t pid, tid;
	pid_t parent_tid; /* At a birth. */
	char name[TASK_NAME_SIZE];
	struct probe_usage usage; /* For the first two kinds. */
	struct probe_hit hit;
	uint64_t missed[SITE_LIMIT]; /* For each site, the thread's hits before this one that have no record. */
};

/* On perf's clock; 0 for a record that is too short to have one. */
uint64_t inherited_records_time(const struct perf_event_header *record);
/* Give it the records of all CPUs in the order of their times. False if this one says nothing. */
bool inherited_records_take(struct inherited_reader *reader, size_t cpu, const struct perf_event_header *record,
                            struct inherited_event *event);
void inherited_records_note_loss(struct inherited_reader *reader, size_t cpu, uint64_t until_ns);
void inherited_records_free(struct inherited_reader *reader);
