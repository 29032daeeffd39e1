#include "src/calls/call_trail.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/perf/probes/stack_events.h"

enum {
	MAX_SIGHTINGS = 192, /* Of each kind. */
	UNMERGED_SIGHTINGS = 32, /* The latest stay apart, for the short calls inside a long one. */
	MIN_POLLS = 3,
};

/* The most time between an entry's hit and its copy, which the same trap makes. */
static const uint64_t same_trap_ns = NS_PER_MS;
/* A shorter span can fall between two polls. */
static const uint64_t brief_span_ns = 10 * NS_PER_MS;

static void drop_before(struct sightings *sightings, uint64_t time_ns)
{
	size_t count = 0;

	while (count < sightings->list.count && sightings->list.items[count].time_ns < time_ns)
		stack_copy_release(sightings->list.items[count++].copy);
	sightings->list.count -= count;
	if (count)
		memmove(sightings->list.items, sightings->list.items + count,
		        sightings->list.count * sizeof(struct sighting));
}

/* Lets one sighting stand for itself and its neighbour, where the two have the least time. */
static void merge_two(struct sightings *sightings)
{
	struct sighting *items = sightings->list.items;
	size_t at = 0;

	for (size_t i = 1; i + UNMERGED_SIGHTINGS < sightings->list.count; i++)
		if (items[i].ns + items[i + 1].ns < items[at].ns + items[at + 1].ns)
			at = i;
	struct sighting first = items[at];
	struct sighting second = items[at + 1];
	/* Each is chosen in proportion to its time, so that no place gains on average. The timestamp is the dice. */
	bool keeps_first =
		(first.time_ns * UINT64_C(0x9e3779b97f4a7c15) >> 16) % max_u64(first.ns + second.ns, 1) < first.ns;

	stack_copy_release(keeps_first ? second.copy : first.copy);
	items[at] = keeps_first ? first : second;
	items[at].ns = first.ns + second.ns;
	items[at].count = first.count + second.count;
	items[at].brief_polls = first.brief_polls + second.brief_polls;
	items[at].is_estimate = true;
	memmove(&items[at + 1], &items[at + 2], (--sightings->list.count - at - 1) * sizeof *items);
}

static void add_sighting(struct sightings *sightings, struct sighting sighting)
{
	if (!sighting.copy)
		return;
	if (sightings->list.count == MAX_SIGHTINGS)
		merge_two(sightings);
	ARRAY_PUSH(&sightings->list, sighting);
}

static void replace(struct stack_copy **kept, struct stack_copy *copy)
{
	stack_copy_release(*kept);
	*kept = copy;
}

static void stop_awaiting(struct call_trail *trail)
{
	call_detail_release((struct call_detail *)trail->awaiting);
	trail->awaiting = NULL;
}

void call_trail_trim(struct call_trail *trail, uint64_t open_since_ns)
{
	trail->open_since_ns = open_since_ns;
	drop_before(&trail->running, open_since_ns ? open_since_ns : UINT64_MAX);
	drop_before(&trail->blocked, open_since_ns ? open_since_ns : UINT64_MAX);
	replace(&trail->early_entry, NULL);
	replace(&trail->off_cpu, NULL);
}

void call_trail_clear(struct call_trail *trail)
{
	call_trail_trim(trail, 0);
	stop_awaiting(trail);
	free(trail->running.list.items);
	free(trail->blocked.list.items);
	*trail = (struct call_trail){ .account = trail->account };
}

static bool is_of_entry(const struct perf_record *record, uint64_t stack_pointer, uint64_t entry_ns)
{
	return record->sample.registers.values[REGISTER_SP] == stack_pointer &&
	       record->time_ns + same_trap_ns - entry_ns < 2 * same_trap_ns;
}

void call_trail_take_record(struct call_trail *trail, struct perf_record *record)
{
	enum stack_copy_cause cause = stack_events_cause(&record->sample);
	uint64_t time_ns = record->time_ns;

	if (!record->sample.registers.known || (cause != COPIED_AT_ENTRY && !trail->open_since_ns)) {
		free(record);
	} else if (cause == COPIED_BY_CLOCK) {
		add_sighting(&trail->running, (struct sighting){ time_ns, stack_copy_create(trail->account, record),
		                                                 STACK_EVENTS_PERIOD_NS, 1, .is_estimate = true });
	} else if (cause == COPIED_AT_SWITCH) {
		replace(&trail->off_cpu, stack_copy_create(trail->account, record));
	} else if (trail->awaiting &&
	           is_of_entry(record, trail->awaiting->stack_pointer + trail->awaiting->unpushed_bytes,
	                       trail->hit_ns)) {
		trail->awaiting->entry = stack_copy_create(trail->account, record);
		stop_awaiting(trail);
	} else {
		replace(&trail->early_entry, stack_copy_create(trail->account, record));
	}
}

static bool knows_place(const struct call_trail *trail)
{
	return trail->off_cpu && trail->off_cpu->record->time_ns >= trail->span.running_since_ns;
}

void call_trail_take_span(struct call_trail *trail, struct blocked_span span)
{
	bool is_brief_poll = trail->was_polled && span.end_ns - span.begin_ns < brief_span_ns;

	trail->span = span;
	trail->was_polled = false;
	if (!span.end_ns)
		return;
	/* A stack that was read from /proc until after the span's end may be that of somewhere else. */
	if (trail->open_since_ns && knows_place(trail) && trail->off_cpu->record->time_ns <= span.end_ns)
		add_sighting(&trail->blocked,
		             (struct sighting){ span.begin_ns, stack_copy_retain(trail->off_cpu),
		                                span.end_ns - span.begin_ns, 1, is_brief_poll, .is_blocked = true });
	replace(&trail->off_cpu, NULL);
}

bool call_trail_needs_poll(const struct call_trail *trail)
{
	return trail->open_since_ns && trail->span.begin_ns && !trail->span.end_ns && !trail->was_polled &&
	       !trail->lacks_ptrace && !knows_place(trail);
}

void call_trail_take_poll(struct call_trail *trail, struct perf_record *record)
{
	trail->was_polled = true;
	if (record)
		replace(&trail->off_cpu, stack_copy_create(trail->account, record));
}

void call_trail_take_hit(struct call_trail *trail, const struct probe_hit *hit)
{
	stop_awaiting(trail);
	trail->hit_ns = hit->amounts[AMOUNT_WALL];
	trail->span = (struct blocked_span){ 0 };
}

struct call_evidence *call_trail_begin_call(struct call_trail *trail, const struct call_evidence *model,
                                            const struct probe_hit *hit, bool takes_arguments)
{
	struct call_evidence *evidence = call_evidence_create(model);
	const struct hit_values *values = &hit->values;

	if (takes_arguments)
		evidence->arguments = stack_copy_create(
			trail->account,
			perf_record_create_sample(
				model->pid, model->tid, trail->hit_ns,
				&(struct sample){ values->registers.values[REGISTER_PC], .registers = values->registers,
		                                  .stack_bytes = values->stack_bytes, .stack = values->stack }));
	stop_awaiting(trail);
	if (trail->early_entry && is_of_entry(trail->early_entry->record, hit->stack_pointer, trail->hit_ns))
		evidence->entry = stack_copy_retain(trail->early_entry);
	else
		trail->awaiting = (struct call_evidence *)call_detail_retain(&evidence->detail);
	return evidence;
}

/* Copies the sightings since a time. Samples stand for whole periods, so they are scaled down to `most_ns` if need be.
 */
static void copy_sightings(const struct sightings *sightings, uint64_t since_ns, uint64_t most_ns,
                           struct call_evidence *evidence)
{
	size_t first = sightings->list.count;
	uint64_t sum_ns = 0;

	while (first > 0 && sightings->list.items[first - 1].time_ns >= since_ns)
		sum_ns += sightings->list.items[--first].ns;
	for (size_t i = first; i < sightings->list.count; i++) {
		struct sighting sighting = sightings->list.items[i];

		stack_copy_retain(sighting.copy);
		if (sum_ns > most_ns)
			sighting.ns = (uint64_t)((double)sighting.ns * (double)most_ns / (double)sum_ns);
		ARRAY_PUSH(&evidence->sightings, sighting);
	}
}

/*
 * A poll falls into a brief span in proportion to its length, as a sample does. So if there are enough of those, they
 * share the blocked time that nothing has seen.
 */
static void share_out_unseen(struct call_evidence *evidence, uint64_t unseen_ns)
{
	struct sighting *end = evidence->sightings.items + evidence->sightings.count;
	uint64_t polls = 0;

	for (struct sighting *sighting = evidence->sightings.items; sighting < end; sighting++) {
		unseen_ns = delta_u64(sighting->is_blocked ? sighting->ns : 0, unseen_ns);
		polls += sighting->brief_polls;
	}
	for (struct sighting *sighting = evidence->sightings.items; polls >= MIN_POLLS && unseen_ns && sighting < end;
	     sighting++) {
		sighting->ns += unseen_ns / polls * sighting->brief_polls;
		sighting->is_estimate |= sighting->brief_polls > 0;
	}
}

void call_trail_end_call(const struct call_trail *trail, const struct call *call, struct call_evidence *evidence)
{
	uint64_t entry_ns = trail->hit_ns - call->amounts[AMOUNT_WALL];

	copy_sightings(&trail->running, entry_ns, call->amounts[AMOUNT_CPU], evidence);
	copy_sightings(&trail->blocked, entry_ns, call->blocked_ns, evidence);
	if (evidence->sightings.count)
		share_out_unseen(evidence, call->blocked_ns);
	evidence->detail.lacks |= trail->lacks_ptrace ? CALL_LACKS_PTRACE : 0U;
}
