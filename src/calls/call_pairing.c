#include "src/calls/call_pairing.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/clock.h"
#include "src/base/u64.h"

enum {
	DEEPEST = 1 << 20, /* Twice what a stack of 8M can hold. */
	GO_STACK_ALIGNMENT = 2048,
};

struct open_call {
	uint64_t stack_pointer, n;
	struct thread_call_stats *track; /* NULL for one that is skipped, or past the limit. */
	uint64_t amounts[];
};

static size_t bytes_of_a_call(const struct call_stats_builder *book)
{
	return sizeof(struct open_call) + calls_amount_count(book->request) * sizeof(uint64_t);
}

static struct open_call *call_at(const struct call_pairing *pairing, const struct call_stats_builder *book,
                                 size_t depth)
{
	return (struct open_call *)(pairing->calls + depth * bytes_of_a_call(book));
}

static void abandon_from(struct call_pairing *pairing, const struct call_stats_builder *book, size_t depth)
{
	while (pairing->count > depth) {
		struct thread_call_stats *track = call_at(pairing, book, --pairing->count)->track;

		if (track) {
			track->total.counts.open--;
			track->total.counts.abandoned++;
		}
	}
}

/* How many of the open calls are still on the stack, if what lies below `lowest` is not. */
static size_t count_alive(const struct call_pairing *pairing, const struct call_stats_builder *book, uint64_t lowest)
{
	size_t alive = pairing->count;

	while (alive > 0 && call_at(pairing, book, alive - 1)->stack_pointer < lowest)
		alive--;
	return alive;
}

static bool is_at_limit(const struct call_request *request, const struct call_counts *counts)
{
	return request->limit && counts->measured + counts->open >= request->limit;
}

void call_pairing_enter(struct call_pairing *pairing, const struct passage *passage)
{
	const struct call_stats_builder *book = passage->book;
	const struct probe_hit *hit = passage->hit;
	struct call_counts *counts = &passage->track->total.counts;

	if (passage->rule == PAIR_IN_TURN || pairing->count == DEEPEST)
		abandon_from(pairing, book, 0);
	else if (passage->rule == PAIR_BY_STACK)
		abandon_from(pairing, book, count_alive(pairing, book, hit->stack_pointer + 1));
	else if (pairing->count && call_at(pairing, book, pairing->count - 1)->stack_pointer == hit->stack_pointer)
		abandon_from(pairing, book, pairing->count - 1);
	pairing->left_at = 0;
	bool is_skipped = ++counts->entries <= book->request->skip;
	bool is_measured = !is_skipped && !is_at_limit(book->request, counts);

	++*(is_measured ? &counts->open : is_skipped ? &counts->skipped : &counts->past_limit);
	pairing->calls = array_reserve(pairing->calls, pairing->count, &pairing->capacity, bytes_of_a_call(book));
	struct open_call *call = call_at(pairing, book, pairing->count++);

	*call = (struct open_call){ hit->stack_pointer, counts->entries, is_measured ? passage->track : NULL };
	memcpy(call->amounts, hit->amounts, bytes_of_a_call(book) - sizeof *call);
}

/* Abandons the calls that the exit shows to be over. Returns whether the innermost one left is its own. */
static bool find_entry(struct call_pairing *pairing, const struct passage *passage)
{
	const struct call_stats_builder *book = passage->book;
	uint64_t stack_pointer = passage->hit->stack_pointer;
	size_t alive = pairing->count;

	if (passage->rule == PAIR_BY_STACK) {
		abandon_from(pairing, book, count_alive(pairing, book, stack_pointer));
		return pairing->count && call_at(pairing, book, pairing->count - 1)->stack_pointer == stack_pointer;
	}
	/* Go can preempt a goroutine at a breakpoint, which then fires again. */
	if (passage->rule == PAIR_BY_MOVING_STACK && stack_pointer == pairing->left_at)
		return false;
	pairing->left_at = stack_pointer;
	while (passage->rule == PAIR_BY_MOVING_STACK && alive > 0 &&
	       (call_at(pairing, book, alive - 1)->stack_pointer - stack_pointer) % GO_STACK_ALIGNMENT)
		alive--;
	if (alive > 0)
		abandon_from(pairing, book, alive);
	return alive > 0;
}

void call_pairing_leave(struct call_pairing *pairing, const struct passage *passage, bool is_partial)
{
	struct call_stats_builder *book = passage->book;

	passage->track->total.counts.exits++;
	if (!find_entry(pairing, passage))
		return;
	const struct open_call *entry = call_at(pairing, book, --pairing->count);
	struct thread_call_stats *track = entry->track;

	if (!track)
		return;
	struct call call = { book->unix_offset + (double)entry->amounts[AMOUNT_WALL] / NS_PER_SECOND,
		             entry->n,
		             track->total.pid,
		             track->total.tid,
		             (uint32_t)pairing->count,
		             (uint8_t)track->function,
		             is_partial,
		             .changed_thread = track != passage->track };

	for (size_t i = 0; i < (call.changed_thread ? AMOUNT_WALL + 1 : calls_amount_count(book->request)); i++)
		call.amounts[i] = delta_u64(entry->amounts[i], passage->hit->amounts[i]);
	track->total.counts.open--;
	call_stats_add_call(book, track, &call);
}

void call_pairing_miss(const struct call_stats_builder *book, struct thread_call_stats *track, uint64_t entries,
                       uint64_t exits)
{
	struct call_counts *counts = &track->total.counts;
	uint64_t skipped = min_u64(entries, delta_u64(counts->entries, book->request->skip));

	counts->entries += entries;
	counts->exits += exits;
	counts->lost += entries + exits;
	counts->skipped += skipped;
	*(is_at_limit(book->request, counts) ? &counts->past_limit : &counts->abandoned) += entries - skipped;
}

void call_pairing_disown(struct call_pairing *pairing, const struct call_stats_builder *book,
                         const struct thread_call_stats *track, bool abandons)
{
	for (size_t depth = 0; track && depth < pairing->count; depth++) {
		struct open_call *call = call_at(pairing, book, depth);

		if (call->track != track)
			continue;
		call->track->total.counts.open -= abandons;
		call->track->total.counts.abandoned += abandons;
		call->track = NULL;
	}
}

void call_pairing_note_age(const struct call_pairing *pairing, const struct call_stats_builder *book)
{
	for (size_t depth = 0; depth < pairing->count; depth++) {
		const struct open_call *call = call_at(pairing, book, depth);

		if (call->track) {
			uint64_t *open_ns = &call->track->total.counts.open_ns;

			*open_ns = max_u64(*open_ns, delta_u64(call->amounts[AMOUNT_WALL], clock_now()));
			return;
		}
	}
}

void call_pairing_clear(struct call_pairing *pairing, const struct call_stats_builder *book, bool abandons)
{
	if (abandons)
		abandon_from(pairing, book, 0);
	free(pairing->calls);
	*pairing = (struct call_pairing){ 0 };
}
