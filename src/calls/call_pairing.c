#include "src/calls/call_pairing.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/clock.h"
#include "src/base/u64.h"

enum {
	MAX_DEPTH = 1 << 20, /* Twice as many frames as a stack of 8 MiB can hold. */
	GO_STACK_ALIGNMENT = 2048, /* Go moves a stack by a multiple of this. */
	DOUBT_DIVISOR = 50, /* A doubt about less than this part of a call is not worth a mark. */
};

struct open_call {
	uint64_t stack_pointer, ordinal;
	struct thread_call_stats *thread; /* NULL for a call that is not measured, as with --skip or --limit. */
	struct call_evidence *evidence; /* Retained; or NULL. */
	struct off_cpu_totals off_cpu; /* At its entry, like the amounts. */
	uint64_t amounts[];
};

static struct open_call *call_at(const struct call_pairing *pairing, size_t depth)
{
	return (struct open_call *)(pairing->calls + depth * pairing->call_bytes);
}

static bool innermost_is_at(const struct call_pairing *pairing, uint64_t stack_pointer)
{
	return pairing->count && call_at(pairing, pairing->count - 1)->stack_pointer == stack_pointer;
}

static void drop_evidence(struct open_call *call)
{
	call_detail_release((struct call_detail *)call->evidence);
	call->evidence = NULL;
}

static void abandon(struct open_call *call)
{
	drop_evidence(call);
	if (call->thread) {
		call->thread->total.counts.open--;
		call->thread->total.counts.abandoned++;
	}
}

static void abandon_from(struct call_pairing *pairing, size_t depth)
{
	while (pairing->count > depth)
		abandon(call_at(pairing, --pairing->count));
}

/* Stacks grow downwards, so a call whose frame lies below the stack pointer has been unwound. */
static void abandon_below(struct call_pairing *pairing, uint64_t stack_pointer)
{
	while (pairing->count && call_at(pairing, pairing->count - 1)->stack_pointer < stack_pointer)
		abandon(call_at(pairing, --pairing->count));
}

static bool is_at_limit(const struct call_request *request, const struct call_counts *counts)
{
	return request->limit && counts->measured + counts->open >= request->limit;
}

struct call_evidence **call_pairing_enter(struct call_pairing *pairing, struct thread_call_stats *thread,
                                          enum pairing_rule rule, const struct probe_hit *hit)
{
	const struct call_request *request = thread->builder->request;
	struct call_counts *counts = &thread->total.counts;

	if (rule == PAIR_IN_TURN || pairing->count == MAX_DEPTH)
		abandon_from(pairing, 0);
	else if (rule == PAIR_BY_STACK)
		abandon_below(pairing, hit->stack_pointer + 1);
	else if (innermost_is_at(pairing, hit->stack_pointer))
		abandon_from(pairing, pairing->count - 1);
	pairing->last_exit = 0;
	bool is_skipped = ++counts->entries <= request->skip;
	bool is_measured = !is_skipped && !is_at_limit(request, counts);

	++*(is_measured ? &counts->open : is_skipped ? &counts->skipped : &counts->past_limit);
	pairing->call_bytes = sizeof(struct open_call) + calls_amount_count(request) * sizeof(uint64_t);
	pairing->calls = array_reserve(pairing->calls, pairing->count, &pairing->capacity, pairing->call_bytes);
	struct open_call *call = call_at(pairing, pairing->count++);

	*call = (struct open_call){ hit->stack_pointer, counts->entries, is_measured ? thread : NULL, NULL,
		                    hit->off_cpu };
	memcpy(call->amounts, hit->amounts, pairing->call_bytes - sizeof *call);
	return is_measured ? &call->evidence : NULL;
}

/* Abandons the calls that an exit shows to be unwound. Returns whether the exit ends the innermost of the others. */
static bool match_exit(struct call_pairing *pairing, enum pairing_rule rule, uint64_t stack_pointer)
{
	size_t depth = pairing->count;

	if (rule == PAIR_IN_TURN)
		return depth > 0;
	if (rule == PAIR_BY_STACK) {
		abandon_below(pairing, stack_pointer);
		return innermost_is_at(pairing, stack_pointer);
	}
	/* Go can preempt a goroutine at a breakpoint, which then fires again. */
	if (stack_pointer == pairing->last_exit)
		return false;
	pairing->last_exit = stack_pointer;
	while (depth > 0 && (call_at(pairing, depth - 1)->stack_pointer - stack_pointer) % GO_STACK_ALIGNMENT)
		depth--;
	if (depth > 0)
		abandon_from(pairing, depth);
	return depth > 0;
}

static void take_amounts(struct call *call, const struct open_call *entry, const struct probe_hit *exit, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (probe_records_is_known(exit, i, entry->amounts[AMOUNT_CPU]))
			call->amounts[i] = delta_u64(entry->amounts[i], exit->amounts[i]);
		else
			call->unknown_events |= calls_event_bit(i);
	}
}

static void split_off_cpu(struct call *call, const struct off_cpu_totals *before, const struct off_cpu_totals *after)
{
	call->wait_ns = delta_u64(before->wait_ns, after->wait_ns);
	call->blocked_ns = delta_u64(before->blocked_ns, after->blocked_ns);
	call->is_split_in_doubt =
		delta_u64(before->doubtful_ns, after->doubtful_ns) > call->amounts[AMOUNT_WALL] / DOUBT_DIVISOR;
}

void call_pairing_exit(struct call_pairing *pairing, struct thread_call_stats *thread, enum pairing_rule rule,
                       const struct probe_hit *hit, bool is_tail_call, const struct call_trail *trail)
{
	struct call_stats_builder *builder = thread->builder;

	thread->total.counts.exits++;
	if (!match_exit(pairing, rule, hit->stack_pointer))
		return;
	struct open_call *entry = call_at(pairing, --pairing->count);

	if (!entry->thread)
		return;
	struct call call = { .time = builder->unix_offset + (double)entry->amounts[AMOUNT_WALL] / NS_PER_SECOND,
		             .ordinal = entry->ordinal,
		             .pid = entry->thread->total.pid,
		             .tid = entry->thread->total.tid,
		             .depth = (uint32_t)pairing->count,
		             .function = (uint8_t)thread->function,
		             .is_partial = is_tail_call,
		             .changed_thread = entry->thread != thread,
		             .detail = (struct call_detail *)entry->evidence };

	take_amounts(&call, entry, hit, call.changed_thread ? AMOUNT_WALL + 1 : calls_amount_count(builder->request));
	/* A goroutine that waits leaves its thread running others, so the thread's time off the CPU says nothing. */
	call.has_off_cpu = rule != PAIR_BY_MOVING_STACK && !call.changed_thread && !builder->request->slice_period;
	if (call.has_off_cpu)
		split_off_cpu(&call, &entry->off_cpu, &hit->off_cpu);
	if (entry->evidence && call.has_off_cpu)
		call_trail_end_call(trail, &call, entry->evidence);
	if (entry->evidence && builder->request->takes_arguments && !is_tail_call && rule != PAIR_IN_TURN)
		entry->evidence->result = hit->values.registers;
	if (builder->profiled_function >> thread->function & 1 && !call.changed_thread &&
	    call.amounts[AMOUNT_WALL] >= builder->profiled_slower_than_ns)
		ARRAY_PUSH(&builder->spans.ended,
		           (struct call_span){ call.tid, entry->amounts[AMOUNT_WALL], hit->amounts[AMOUNT_WALL] });
	entry->thread->total.counts.open--;
	call_stats_add_call(entry->thread, &call);
	drop_evidence(entry);
}

uint64_t call_pairing_oldest_ns(const struct call_pairing *pairing)
{
	return pairing->count ? call_at(pairing, 0)->amounts[AMOUNT_WALL] : 0;
}

void call_pairing_count_lost(struct thread_call_stats *thread, uint64_t entries, uint64_t exits)
{
	const struct call_request *request = thread->builder->request;
	struct call_counts *counts = &thread->total.counts;
	uint64_t skipped = min_u64(entries, delta_u64(counts->entries, request->skip));

	counts->entries += entries;
	counts->exits += exits;
	counts->lost += entries + exits;
	counts->skipped += skipped;
	*(is_at_limit(request, counts) ? &counts->past_limit : &counts->abandoned) += entries - skipped;
}

void call_pairing_note_age(const struct call_pairing *pairing)
{
	for (size_t depth = 0; depth < pairing->count; depth++) {
		const struct open_call *call = call_at(pairing, depth);

		if (call->thread) {
			uint64_t *open_ns = &call->thread->total.counts.open_ns;

			*open_ns = max_u64(*open_ns, delta_u64(call->amounts[AMOUNT_WALL], clock_now()));
			return;
		}
	}
}

void call_pairing_drop_thread(struct call_pairing *pairing, const struct thread_call_stats *thread, bool abandons)
{
	for (size_t depth = 0; depth < pairing->count; depth++) {
		struct open_call *call = call_at(pairing, depth);

		if (call->thread != thread)
			continue;
		if (abandons)
			abandon(call);
		drop_evidence(call);
		call->thread = NULL;
	}
}

void call_pairing_clear(struct call_pairing *pairing, bool abandons)
{
	if (abandons)
		abandon_from(pairing, 0);
	for (size_t depth = 0; depth < pairing->count; depth++)
		drop_evidence(call_at(pairing, depth));
	free(pairing->calls);
	*pairing = (struct call_pairing){ 0 };
}
