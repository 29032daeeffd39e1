#include "src/perf/probes/probe_records.h"

#include <string.h>

#include "src/base/u64.h"
#include "src/perf/perf_record.h"

enum {
	WORDS_BEFORE_VALUES = offsetof(struct probe_record, group.values) / sizeof(uint64_t),
	REGISTER_WORDS = 3, /* At least the ABI, and the two of PROBE_REGISTERS_MASK. */
};

static bool has_words(const struct perf_event_header *record, size_t words)
{
	return record->size >= words * sizeof(uint64_t);
}

size_t probe_records_largest(bool has_values)
{
	return sizeof(struct probe_record) + (has_values ? sizeof(struct hit_values) : 0);
}

void probe_records_decode_state(const struct perf_event_header *record, const uint64_t *words, bool has_values,
                                const struct off_cpu_clock *clock, struct probe_hit *hit)
{
	hit->off_cpu = clock->totals;
	if (!has_values) {
		hit->stack_pointer = words[1 + PROBE_SP_INDEX];
		hit->goroutine = words[2 - PROBE_SP_INDEX];
		return;
	}
	struct sample sample = { 0 };

	perf_record_decode_user_state(record, words, &sample);
	hit->stack_pointer = sample.registers.values[REGISTER_SP];
	hit->goroutine = sample.registers.values[GOROUTINE_REGISTER];
	hit->values.registers = sample.registers;
	hit->values.stack_bytes = min_u64(sample.stack_bytes, sizeof hit->values.stack);
	memcpy(hit->values.stack, sample.stack, hit->values.stack_bytes);
}

void probe_records_note_unknown(uint64_t unknown_until_ns[EVENT_LIMIT], uint32_t events, uint64_t cpu_ns)
{
	for (size_t i = 0; events; i++, events >>= 1)
		if (events & 1)
			unknown_until_ns[i] = cpu_ns;
}

bool probe_records_is_known(const struct probe_hit *hit, size_t amount, uint64_t since_cpu_ns)
{
	return amount < AMOUNT_FIRST_EVENT || hit->unknown_until_ns[amount - AMOUNT_FIRST_EVENT] <= since_cpu_ns;
}

/*
 * Whether what a group has gained since its last reading is all that the thread has done since the last reading of any
 * group. After a move, that takes a reading of each of the two groups from when the thread left it.
 */
static bool follow_thread(struct probe_reader *reader, struct group_state *group, const struct group_reading *reading)
{
	const struct group_state *last = reader->last_group;
	bool was_off = reading->enabled_ns - reading->running_ns > group->unscheduled_ns;

	group->unscheduled_ns = max_u64(group->unscheduled_ns, reading->enabled_ns - reading->running_ns);
	if (reader->group_count == 1) {
		reader->has_loss |= was_off;
		return true;
	}
	if (!last || (last == group && !was_off))
		return true;
	reader->has_moved = true;
	return last != group && last->has_left && group->has_left;
}

static void add_reading(struct probe_reader *reader, struct group_state *group, const struct probe_record *record)
{
	bool is_whole = follow_thread(reader, group, &record->group);
	uint64_t off_cpu_ns = reader->off_cpu.totals.wait_ns + reader->off_cpu.totals.blocked_ns;
	uint64_t wall_ns = delta_u64(reader->amounts[AMOUNT_WALL], record->time_ns);
	/* The switch records come on every type of core, and so give the CPU time where the groups' clocks do not. */
	uint64_t cpu_ns = is_whole ? delta_u64(group->amounts[AMOUNT_CPU], record->group.values[0])
	                           : max_u64(1, delta_u64(off_cpu_ns - reader->last_off_cpu_ns, wall_ns));
	uint32_t unknown = group->lacked_events;

	reader->amounts[AMOUNT_WALL] = record->time_ns;
	for (size_t i = AMOUNT_CPU; i < reader->amount_count; i++) {
		size_t member = group->member_of_amount[i];
		uint64_t value = member < group->member_count ? record->group.values[member] : 0;

		if (member == SWITCH_RECORDS)
			reader->amounts[i] = reader->switches;
		else if (member == 0)
			reader->amounts[i] += cpu_ns;
		else if (is_whole)
			reader->amounts[i] += delta_u64(group->amounts[i], value);
		else
			unknown |= calls_event_bit(i);
		group->amounts[i] = value;
	}
	probe_records_note_unknown(reader->unknown_until_ns, unknown, reader->amounts[AMOUNT_CPU]);
	group->has_left = group->switch_id && record->id == group->switch_id;
	reader->last_group = group;
	reader->last_off_cpu_ns = off_cpu_ns;
}

/* The group that a record is from, or NULL. `site` becomes the site that was hit, or SITE_LIMIT for a switch. */
static struct group_state *find_source(const struct probe_reader *reader, uint64_t id, size_t *site)
{
	for (struct group_state *group = reader->groups; group < reader->groups + reader->group_count; group++) {
		for (*site = 0; *site < reader->site_count; ++*site)
			if (group->ids[*site] == id)
				return group;
		*site = SITE_LIMIT;
		if (group->switch_id && group->switch_id == id)
			return group;
	}
	return NULL;
}

static void count_hits(struct probe_reader *reader, struct group_state *group, const struct group_reading *reading,
                       struct probe_hit *hit, uint64_t missed[SITE_LIMIT])
{
	for (size_t site = 0; site < reader->site_count; site++) {
		uint64_t hits = reading->values[group->member_of_site[site]];

		missed[site] = delta_u64(group->hits[site] + (site == hit->site), hits);
		hit->follows_loss |= missed[site] > 0;
		group->hits[site] = hits;
		reader->has_reached_limit |= group->limits[site] && hits >= group->limits[site];
	}
	reader->last_cpu_ns = reading->enabled_ns;
}

static bool decode(struct probe_reader *reader, const uint64_t *words, struct probe_hit *hit,
                   uint64_t missed[SITE_LIMIT])
{
	const struct probe_record *record = (const struct probe_record *)words;
	struct group_state *group = find_source(reader, record->id, &hit->site);
	bool has_registers = hit->site < SITE_LIMIT && !reader->slice_period;

	/* A group that the kernel is taking apart, at exit or exec, has fewer members. */
	if (!group || record->group.count != group->member_count ||
	    !has_words(&record->header,
	               WORDS_BEFORE_VALUES + group->member_count + (has_registers ? REGISTER_WORDS : 0)))
		return false;
	add_reading(reader, group, record);
	if (hit->site == SITE_LIMIT)
		return false;
	hit->follows_loss = reader->has_loss;
	hit->follows_move = reader->has_moved;
	reader->has_loss = reader->has_moved = false;
	memcpy(hit->amounts, reader->amounts, reader->amount_count * sizeof *hit->amounts);
	memcpy(hit->unknown_until_ns, reader->unknown_until_ns, sizeof hit->unknown_until_ns);
	if (reader->slice_period) {
		*missed = reader->lost_slices;
		reader->lost_slices = 0;
		group->hits[0] = record->group.values[group->member_of_site[0]];
		return true;
	}
	probe_records_decode_state(&record->header, words + WORDS_BEFORE_VALUES + group->member_count,
	                           reader->has_values, &reader->off_cpu, hit);
	count_hits(reader, group, &record->group, hit, missed);
	return true;
}

/* Any group may have run since its last record. */
static void note_loss(struct probe_reader *reader)
{
	reader->has_loss = true;
	for (size_t i = 0; i < reader->group_count; i++)
		reader->groups[i].has_left = false;
}

void probe_records_take_mapping(struct probe_reader *reader, uint64_t start, uint64_t length)
{
	for (size_t site = 0; site < reader->site_count; site++)
		reader->code_was_replaced |= reader->addresses[site] - start < length;
}

bool probe_records_take(struct probe_reader *reader, const struct perf_event_header *record, struct probe_hit *hit,
                        uint64_t missed[SITE_LIMIT])
{
	const uint64_t *words = (const uint64_t *)record;
	bool is_exec = record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC);

	if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_THROTTLE || is_exec)
		note_loss(reader);
	reader->switches += record->type == PERF_RECORD_SWITCH && (record->misc & PERF_RECORD_MISC_SWITCH_OUT);
	reader->saw_exec |= is_exec;
	reader->blocked = record->type == PERF_RECORD_SWITCH && has_words(record, 2)
	                          ? off_cpu_clock_switch(&reader->off_cpu, record, words[1])
	                          : (struct blocked_span){ 0 };
	if (record->type == PERF_RECORD_MMAP && has_words(record, 4))
		probe_records_take_mapping(reader, words[2], words[3]);
	if (record->type == PERF_RECORD_LOST && has_words(record, 3))
		reader->lost_slices += words[2];
	return record->type == PERF_RECORD_SAMPLE && !reader->code_was_replaced && !reader->has_reached_limit &&
	       has_words(record, WORDS_BEFORE_VALUES) && decode(reader, words, hit, missed);
}
