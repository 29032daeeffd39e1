#include "src/perf/probes/inherited_records.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"

enum {
	SAMPLE_ID_WORDS = 3, /* The event's id, the thread's ids and the time. */
	READING_WORDS = offsetof(struct group_reading, values) / sizeof(uint64_t),
	REGISTER_WORDS = 3, /* At least the ABI, and the two of PROBE_REGISTERS_MASK. */
};

struct task_ids {
	uint32_t pid, tid;
};

/* The last reading of a thread's group on one CPU. */
struct last_reading {
	uint64_t time_ns;
	uint64_t values[];
};

struct thread_state {
	pid_t pid, tid;
	uint64_t amounts[AMOUNT_LIMIT]; /* Only those that come from a group member or FROM_RECORDS. */
	uint64_t unknown_until_ns[EVENT_LIMIT];
	uint64_t clock_ns, clock_since_ns, switches, hits;
	uint64_t fork_ns, hit_ns; /* The time of its fork, or 0 if unknown; and of its last hit. */
	bool has_loss;
	struct off_cpu_clock off_cpu;
	struct last_reading *readings[]; /* By CPU; or NULL. */
};

static size_t count_words(const struct perf_event_header *record)
{
	return record->size / sizeof(uint64_t);
}

uint64_t inherited_records_time(const struct perf_event_header *record)
{
	const uint64_t *words = (const uint64_t *)record;

	if (count_words(record) <= SAMPLE_ID_WORDS)
		return 0;
	return words[record->type == PERF_RECORD_SAMPLE ? SAMPLE_ID_WORDS : count_words(record) - 2];
}

static struct thread_state *thread_of(struct inherited_reader *reader, const struct inherited_event *event)
{
	struct thread_state *thread = id_map_find(&reader->threads, event->tid);

	if (thread)
		return thread;
	thread = alloc_zeroed(1, sizeof *thread + reader->cpu_count * sizeof(void *));
	thread->pid = event->pid;
	thread->tid = event->tid;
	id_map_put(&reader->threads, thread->tid, thread);
	return thread;
}

static void forget(struct inherited_reader *reader, struct thread_state *thread)
{
	if (!thread)
		return;
	id_map_remove(&reader->threads, thread->tid, thread);
	for (size_t cpu = 0; cpu < reader->cpu_count; cpu++)
		free(thread->readings[cpu]);
	free(thread);
}

static void advance_clock(struct thread_state *thread, uint64_t time_ns)
{
	thread->clock_ns += thread->clock_since_ns ? delta_u64(thread->clock_since_ns, time_ns) : 0;
	thread->clock_since_ns = time_ns;
}

static uint64_t stored_count_of(const struct inherited_reader *reader, const struct thread_state *thread, size_t amount)
{
	return reader->source_of_amount[amount] == FROM_CLOCK       ? thread->clock_ns
	       : reader->source_of_amount[amount] == SWITCH_RECORDS ? thread->switches
	                                                            : thread->amounts[amount];
}

static bool fill_usage(const struct inherited_reader *reader, const struct thread_state *thread,
                       struct inherited_event *event)
{
	event->usage =
		(struct probe_usage){ thread->hits, thread->switches, stored_count_of(reader, thread, AMOUNT_CPU), 0 };
	return true;
}

/* Adds what the group has counted on this CPU since its last reading. `missed` gets the growth of each site. */
static void take_reading(const struct inherited_reader *reader, struct thread_state *thread, size_t cpu,
                         const uint64_t *words, uint64_t missed[SITE_LIMIT])
{
	const uint64_t *values = words + 1 + SAMPLE_ID_WORDS + READING_WORDS;
	size_t bytes = reader->member_count * sizeof *values;

	if (!thread->readings[cpu])
		thread->readings[cpu] = alloc_zeroed(1, sizeof(struct last_reading) + bytes);
	struct last_reading *last = thread->readings[cpu];

	/* After a loss, the growth may be from an earlier visit to this CPU. */
	thread->has_loss |= max_u64(last->time_ns, thread->fork_ns) < reader->cpus[cpu].loss_ns;
	for (size_t i = AMOUNT_CPU; i < reader->amount_count; i++)
		if (reader->source_of_amount[i] < reader->member_count)
			thread->amounts[i] += delta_u64(last->values[reader->source_of_amount[i]],
			                                values[reader->source_of_amount[i]]);
	probe_records_note_unknown(thread->unknown_until_ns, reader->cpus[cpu].lacked_events,
	                           thread->amounts[AMOUNT_CPU]);
	for (size_t site = 0; site < reader->site_count; site++)
		missed[site] =
			delta_u64(last->values[reader->member_of_site[site]], values[reader->member_of_site[site]]);
	last->time_ns = words[SAMPLE_ID_WORDS];
	memcpy(last->values, values, bytes);
}

/* Counts the hit of `site`, if there is one, and those that only the reading shows. */
static void count_hits(struct inherited_reader *reader, struct thread_state *thread, size_t site,
                       uint64_t missed[SITE_LIMIT])
{
	for (size_t i = 0; i < reader->site_count; i++) {
		missed[i] = delta_u64(i == site, missed[i]);
		thread->has_loss |= missed[i] > 0;
		thread->hits += missed[i] + (i == site);
		reader->hits[i] += missed[i] + (i == site);
	}
}

static void make_hit(const struct inherited_reader *reader, struct thread_state *thread, uint64_t time_ns,
                     struct probe_hit *hit)
{
	advance_clock(thread, time_ns);
	/* The kernel does not say whose records were lost. */
	hit->follows_loss = thread->has_loss || thread->hit_ns < reader->loss_ns;
	hit->amounts[AMOUNT_WALL] = time_ns;
	for (size_t i = AMOUNT_CPU; i < reader->amount_count; i++)
		hit->amounts[i] = stored_count_of(reader, thread, i);
	memcpy(hit->unknown_until_ns, thread->unknown_until_ns, sizeof hit->unknown_until_ns);
	thread->hit_ns = time_ns;
	thread->has_loss = false;
}

static const struct hit_source *find_meaning(const struct inherited_cpu *cpu, uint64_t id)
{
	for (size_t i = 0; i < cpu->meanings.count; i++)
		if (cpu->meanings.items[i].id == id)
			return &cpu->meanings.items[i];
	return NULL;
}

static bool take_sample(struct inherited_reader *reader, size_t cpu, const struct perf_event_header *record,
                        struct inherited_event *event)
{
	const uint64_t *words = (const uint64_t *)record;
	const struct hit_source *meaning = find_meaning(&reader->cpus[cpu], words[1]);

	if (!meaning)
		return false;
	if (meaning->kind == SAMPLE_OF_AMOUNT) {
		thread_of(reader, event)->amounts[meaning->index]++;
		return false;
	}
	bool is_hit = meaning->kind == SAMPLE_OF_SITE;
	size_t end = 1 + SAMPLE_ID_WORDS + (reader->has_readings ? READING_WORDS + reader->member_count : 0);

	/* A group that the kernel is taking apart, at exit or exec, has fewer members. */
	if (count_words(record) < end + (is_hit ? REGISTER_WORDS : 0) ||
	    (reader->has_readings && words[1 + SAMPLE_ID_WORDS] != reader->member_count))
		return false;
	struct thread_state *thread = thread_of(reader, event);

	if (reader->has_readings)
		take_reading(reader, thread, cpu, words, event->missed);
	count_hits(reader, thread, is_hit ? meaning->index : SITE_LIMIT, event->missed);
	thread->switches += !is_hit;
	if (is_hit) {
		event->kind = INHERITED_HIT;
		event->hit.site = meaning->index;
		probe_records_decode_state(record, words + end, reader->has_values, &thread->off_cpu, &event->hit);
		make_hit(reader, thread, words[SAMPLE_ID_WORDS], &event->hit);
	}
	return fill_usage(reader, thread, event);
}

static bool take_switch(struct inherited_reader *reader, const struct perf_event_header *record,
                        struct inherited_event *event)
{
	struct thread_state *thread = thread_of(reader, event);

	event->blocked = off_cpu_clock_switch(&thread->off_cpu, record, inherited_records_time(record));
	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		thread->clock_since_ns = inherited_records_time(record);
		return event->blocked.begin_ns && fill_usage(reader, thread, event);
	}
	advance_clock(thread, inherited_records_time(record));
	thread->clock_since_ns = 0;
	thread->switches += !reader->reads_at_switches;
	return fill_usage(reader, thread, event);
}

static bool take_comm(struct inherited_reader *reader, const struct perf_event_header *record,
                      struct inherited_event *event)
{
	const struct task_ids *named = (const struct task_ids *)(record + 1);
	size_t room = record->size - (2 + SAMPLE_ID_WORDS) * sizeof(uint64_t);

	event->kind = record->misc & PERF_RECORD_MISC_COMM_EXEC ? INHERITED_EXEC : INHERITED_COMM;
	event->pid = (pid_t)named->pid;
	event->tid = (pid_t)named->tid;
	memset(event->name, 0, sizeof event->name);
	memcpy(event->name, named + 1, min_u64(room, sizeof event->name - 1));
	if (event->kind != INHERITED_EXEC)
		return true;
	ID_MAP_EACH (struct thread_state, thread, &reader->threads)
		if (thread->pid == event->pid)
			forget(reader, thread);
	return true;
}

static bool take_fork_or_exit(struct inherited_reader *reader, const struct perf_event_header *record,
                              struct inherited_event *event)
{
	const struct {
		uint32_t pid, parent_pid, tid, parent_tid;
	} *ids = (const void *)(record + 1);

	event->kind = record->type == PERF_RECORD_FORK ? INHERITED_FORK : INHERITED_EXIT;
	event->pid = (pid_t)ids->pid;
	event->tid = (pid_t)ids->tid;
	event->parent_tid = (pid_t)ids->parent_tid;
	forget(reader, id_map_find(&reader->threads, event->tid));
	if (event->kind == INHERITED_FORK)
		thread_of(reader, event)->fork_ns = inherited_records_time(record);
	return true;
}

bool inherited_records_take(struct inherited_reader *reader, size_t cpu, const struct perf_event_header *record,
                            struct inherited_event *event)
{
	const uint64_t *words = (const uint64_t *)record;
	size_t count = count_words(record);

	if (count <= SAMPLE_ID_WORDS)
		return false;
	const struct task_ids *ids =
		(const struct task_ids *)&words[record->type == PERF_RECORD_SAMPLE ? 2 : count - SAMPLE_ID_WORDS];

	event->kind = INHERITED_USAGE;
	event->blocked = (struct blocked_span){ 0 };
	event->pid = (pid_t)ids->pid;
	event->tid = (pid_t)ids->tid;
	memset(event->missed, 0, reader->site_count * sizeof *event->missed);
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return event->tid > 0 && take_sample(reader, cpu, record, event);
	case PERF_RECORD_SWITCH:
		return event->tid > 0 && take_switch(reader, record, event);
	case PERF_RECORD_COMM:
		return count > 2 + SAMPLE_ID_WORDS && take_comm(reader, record, event);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return count > 2 + SAMPLE_ID_WORDS && take_fork_or_exit(reader, record, event);
	case PERF_RECORD_LOST:
	case PERF_RECORD_THROTTLE:
		inherited_records_note_loss(reader, cpu, inherited_records_time(record));
		return false;
	default:
		return false;
	}
}

void inherited_records_note_loss(struct inherited_reader *reader, size_t cpu, uint64_t until_ns)
{
	reader->cpus[cpu].loss_ns = max_u64(reader->cpus[cpu].loss_ns, until_ns);
	reader->loss_ns = max_u64(reader->loss_ns, until_ns);
}

void inherited_records_free(struct inherited_reader *reader)
{
	ID_MAP_EACH (struct thread_state, thread, &reader->threads)
		forget(reader, thread);
	for (size_t cpu = 0; cpu < reader->cpu_count; cpu++)
		free(reader->cpus[cpu].meanings.items);
	free(reader->cpus);
}
