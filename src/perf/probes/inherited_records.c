#include "src/perf/probes/inherited_records.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/perf/registers.h"

enum {
	IDENTITY_WORDS = 3, /* The event's id, the thread's ids and the time. */
	READING_WORDS = offsetof(struct group_reading, values) / sizeof(uint64_t),
	REGISTER_WORDS = 3, /* The ABI, and the two of PROBE_REGISTERS_MASK. */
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
	uint64_t amounts[AMOUNT_LIMIT]; /* Those that come from members or from records of their own. */
	uint64_t clock_ns, clock_since_ns, switches, hits;
	uint64_t birth_ns, hit_ns; /* The former may be 0 for unknown. The latter is of its last hit. */
	bool has_gap;
	struct last_reading *readings[]; /* By CPU; or NULL. */
};

static size_t count_words(const struct perf_event_header *record)
{
	return record->size / sizeof(uint64_t);
}

uint64_t inherited_records_time(const struct perf_event_header *record)
{
	const uint64_t *words = (const uint64_t *)record;

	if (count_words(record) <= IDENTITY_WORDS)
		return 0;
	return words[record->type == PERF_RECORD_SAMPLE ? IDENTITY_WORDS : count_words(record) - 2];
}

static struct thread_state *thread_of(struct inherited_reader *reader, const struct inherited_event *news)
{
	struct thread_state *thread = id_map_find(&reader->threads_by_id, news->tid);

	if (thread)
		return thread;
	thread = alloc_zeroed(1, sizeof *thread + reader->cpu_count * sizeof(void *));
	thread->pid = news->pid;
	thread->tid = news->tid;
	id_map_put(&reader->threads_by_id, thread->tid, thread);
	vector_push(&reader->threads, thread);
	return thread;
}

static void forget(struct inherited_reader *reader, struct thread_state *thread)
{
	if (!thread)
		return;
	id_map_remove(&reader->threads_by_id, thread->tid, thread);
	vector_remove(&reader->threads, thread);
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

static bool tell_usage(const struct inherited_reader *reader, const struct thread_state *thread,
                       struct inherited_event *news)
{
	news->usage =
		(struct probe_usage){ thread->hits, thread->switches, stored_count_of(reader, thread, AMOUNT_CPU), 0 };
	return true;
}

/* Adds what the group has counted on this CPU since its last reading. `missed` gets the growth of each site. */
static void take_reading(const struct inherited_reader *reader, struct thread_state *thread, size_t cpu,
                         const uint64_t *words, uint64_t missed[SITE_LIMIT])
{
	const uint64_t *values = words + 1 + IDENTITY_WORDS + READING_WORDS;
	size_t bytes = reader->member_count * sizeof *values;

	if (!thread->readings[cpu])
		thread->readings[cpu] = alloc_zeroed(1, sizeof(struct last_reading) + bytes);
	struct last_reading *last = thread->readings[cpu];

	/* After a loss, the growth may be from an earlier visit to this CPU. */
	thread->has_gap |= max_u64(last->time_ns, thread->birth_ns) < reader->cpus[cpu].loss_ns;
	for (size_t i = AMOUNT_CPU; i < reader->amount_count; i++)
		if (reader->source_of_amount[i] < reader->member_count)
			thread->amounts[i] += delta_u64(last->values[reader->source_of_amount[i]],
			                                values[reader->source_of_amount[i]]);
	for (size_t site = 0; site < reader->site_count; site++)
		missed[site] =
			delta_u64(last->values[reader->member_of_site[site]], values[reader->member_of_site[site]]);
	last->time_ns = words[IDENTITY_WORDS];
	memcpy(last->values, values, bytes);
}

/* Counts the hit of `site`, if there is one, and those that only the reading shows. */
static void count_hits(struct inherited_reader *reader, struct thread_state *thread, size_t site,
                       uint64_t missed[SITE_LIMIT])
{
	for (size_t i = 0; i < reader->site_count; i++) {
		missed[i] = delta_u64(i == site, missed[i]);
		thread->has_gap |= missed[i] > 0;
		thread->hits += missed[i] + (i == site);
		reader->hits[i] += missed[i] + (i == site);
	}
}

static void make_hit(const struct inherited_reader *reader, struct thread_state *thread, const uint64_t *registers,
                     uint64_t time_ns, struct probe_hit *hit)
{
	advance_clock(thread, time_ns);
	hit->stack_pointer = registers[PROBE_SP_INDEX];
	hit->goroutine = registers[1 - PROBE_SP_INDEX];
	/* A loss does not say whose records it took. */
	hit->follows_gap = thread->has_gap || thread->hit_ns < reader->loss_ns;
	hit->amounts[AMOUNT_WALL] = time_ns;
	for (size_t i = AMOUNT_CPU; i < reader->amount_count; i++)
		hit->amounts[i] = stored_count_of(reader, thread, i);
	thread->hit_ns = time_ns;
	thread->has_gap = false;
}

static const struct hit_source *find_source(const struct inherited_cpu *cpu, uint64_t id)
{
	for (size_t i = 0; i < cpu->sources.count; i++)
		if (cpu->sources.items[i].id == id)
			return &cpu->sources.items[i];
	return NULL;
}

static bool take_sample(struct inherited_reader *reader, size_t cpu, const struct perf_event_header *record,
                        struct inherited_event *news)
{
	const uint64_t *words = (const uint64_t *)record;
	const struct hit_source *source = find_source(&reader->cpus[cpu], words[1]);

	if (!source)
		return false;
	if (source->kind == SAMPLE_OF_AMOUNT) {
		thread_of(reader, news)->amounts[source->index]++;
		return false;
	}
	bool is_hit = source->kind == SAMPLE_OF_SITE;
	size_t end = 1 + IDENTITY_WORDS + (reader->has_readings ? READING_WORDS + reader->member_count : 0);

	/* A group that is being taken apart has fewer members. */
	if (count_words(record) < end + (is_hit ? REGISTER_WORDS : 0) ||
	    (reader->has_readings && words[1 + IDENTITY_WORDS] != reader->member_count))
		return false;
	struct thread_state *thread = thread_of(reader, news);

	if (reader->has_readings)
		take_reading(reader, thread, cpu, words, news->missed);
	count_hits(reader, thread, is_hit ? source->index : SITE_LIMIT, news->missed);
	thread->switches += !is_hit;
	if (is_hit) {
		news->kind = INHERITED_HIT;
		news->hit.site = source->index;
		make_hit(reader, thread, words + end + 1, words[IDENTITY_WORDS], &news->hit);
	}
	return tell_usage(reader, thread, news);
}

static bool take_switch(struct inherited_reader *reader, const struct perf_event_header *record,
                        struct inherited_event *news)
{
	struct thread_state *thread = thread_of(reader, news);

	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		thread->clock_since_ns = inherited_records_time(record);
		return false;
	}
	advance_clock(thread, inherited_records_time(record));
	thread->clock_since_ns = 0;
	thread->switches++;
	return tell_usage(reader, thread, news);
}

static bool take_name(struct inherited_reader *reader, const struct perf_event_header *record,
                      struct inherited_event *news)
{
	const struct task_ids *named = (const struct task_ids *)(record + 1);
	size_t room = record->size - (2 + IDENTITY_WORDS) * sizeof(uint64_t);

	news->kind = record->misc & PERF_RECORD_MISC_COMM_EXEC ? INHERITED_EXEC : INHERITED_NAME;
	news->pid = (pid_t)named->pid;
	news->tid = (pid_t)named->tid;
	memset(news->name, 0, sizeof news->name);
	memcpy(news->name, named + 1, min_u64(room, sizeof news->name - 1));
	for (size_t i = reader->threads.count; news->kind == INHERITED_EXEC && i-- > 0;)
		if (((const struct thread_state *)reader->threads.items[i])->pid == news->pid)
			forget(reader, reader->threads.items[i]);
	return true;
}

static bool take_birth_or_exit(struct inherited_reader *reader, const struct perf_event_header *record,
                               struct inherited_event *news)
{
	const struct {
		uint32_t pid, parent_pid, tid, parent_tid;
	} *ids = (const void *)(record + 1);

	news->kind = record->type == PERF_RECORD_FORK ? INHERITED_BIRTH : INHERITED_EXIT;
	news->pid = (pid_t)ids->pid;
	news->tid = (pid_t)ids->tid;
	news->creator = (pid_t)ids->parent_tid;
	forget(reader, id_map_find(&reader->threads_by_id, news->tid));
	if (news->kind == INHERITED_BIRTH)
		thread_of(reader, news)->birth_ns = inherited_records_time(record);
	return true;
}

bool inherited_records_take(struct inherited_reader *reader, size_t cpu, const struct perf_event_header *record,
                            struct inherited_event *news)
{
	const uint64_t *words = (const uint64_t *)record;
	size_t count = count_words(record);

	if (count <= IDENTITY_WORDS)
		return false;
	const struct task_ids *ids =
		(const struct task_ids *)&words[record->type == PERF_RECORD_SAMPLE ? 2 : count - IDENTITY_WORDS];

	news->kind = INHERITED_RUN;
	news->pid = (pid_t)ids->pid;
	news->tid = (pid_t)ids->tid;
	memset(news->missed, 0, reader->site_count * sizeof *news->missed);
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return news->tid > 0 && take_sample(reader, cpu, record, news);
	case PERF_RECORD_SWITCH:
		return news->tid > 0 && take_switch(reader, record, news);
	case PERF_RECORD_COMM:
		return count > 2 + IDENTITY_WORDS && take_name(reader, record, news);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return count > 2 + IDENTITY_WORDS && take_birth_or_exit(reader, record, news);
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
	while (reader->threads.count)
		forget(reader, reader->threads.items[reader->threads.count - 1]);
	vector_free(&reader->threads);
	for (size_t cpu = 0; cpu < reader->cpu_count; cpu++)
		free(reader->cpus[cpu].sources.items);
	free(reader->cpus);
}
