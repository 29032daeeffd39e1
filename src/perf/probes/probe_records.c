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

static bool decode(struct probe_reader *reader, const uint64_t *words, struct probe_hit *hit,
                   uint64_t missed[SITE_LIMIT])
{
	const struct probe_record *record = (const struct probe_record *)words;
	const struct group_reading *group = &record->group;

	if (group->count != reader->member_count) /* The kernel is taking the group apart, at exit or exec. */
		return false;
	for (hit->site = 0; hit->site + 1 < reader->site_count && reader->ids[hit->site] != record->id;)
		hit->site++;
	hit->follows_loss = reader->has_loss || group->enabled_ns - group->running_ns > reader->unscheduled_ns;
	reader->unscheduled_ns = max_u64(reader->unscheduled_ns, group->enabled_ns - group->running_ns);
	reader->has_loss = false;
	hit->amounts[AMOUNT_WALL] = record->time_ns;
	for (size_t i = AMOUNT_CPU; i < reader->amount_count; i++)
		hit->amounts[i] = reader->member_of_amount[i] == SWITCH_RECORDS
		                          ? reader->switches
		                          : group->values[reader->member_of_amount[i]];
	if (reader->slice_period) {
		*missed = reader->lost_slices;
		reader->lost_slices = 0;
		reader->hits[0] = group->values[reader->member_of_site[0]];
		return true;
	}
	probe_records_decode_state(&record->header, words + WORDS_BEFORE_VALUES + reader->member_count,
	                           reader->has_values, &reader->off_cpu, hit);
	for (size_t site = 0; site < reader->site_count; site++) {
		uint64_t hits = group->values[reader->member_of_site[site]];

		missed[site] = delta_u64(reader->hits[site] + (site == hit->site), hits);
		hit->follows_loss |= missed[site] > 0;
		reader->hits[site] = hits;
		reader->has_reached_limit |= reader->limits[site] && hits >= reader->limits[site];
	}
	reader->last_cpu_ns = group->enabled_ns;
	return true;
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

	reader->has_loss |= record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_THROTTLE || is_exec;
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
	       has_words(record,
	                 WORDS_BEFORE_VALUES + reader->member_count + (reader->slice_period ? 0 : REGISTER_WORDS)) &&
	       decode(reader, words, hit, missed);
}
