#include "src/calls/probed_process.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"

enum {
	MOST_GOROUTINES = 100000 /* With a call under way. */
};

struct waiting_hit {
	struct probed_thread *strand;
	uint64_t order;
	struct probe_hit hit;
	bool precedes_gap;
};

struct goroutine {
	pid_t id;
	size_t position;
	struct call_pairing pairings[FUNCTION_LIMIT];
};

static struct thread_call_stats *track_of(struct probed_thread *strand, size_t function)
{
	if (!strand->tracks[function])
		strand->tracks[function] = call_stats_add_thread(strand->host->book, function, strand->task);
	return strand->tracks[function];
}

static void clear_pairings(const struct probed_process *host, struct call_pairing pairings[FUNCTION_LIMIT],
                           bool abandons)
{
	for (size_t i = 0; i < FUNCTION_LIMIT; i++)
		call_pairing_clear(&pairings[i], host->book, abandons);
}

static void drop_goroutine(struct probed_process *host, struct goroutine *goroutine, bool abandons)
{
	struct goroutine *last = host->goroutines.items[--host->goroutines.count];

	last->position = goroutine->position;
	host->goroutines.items[last->position] = last;
	id_map_remove(&host->goroutines_by_id, goroutine->id, goroutine);
	clear_pairings(host, goroutine->pairings, abandons);
	free(goroutine);
}

static void forget_calls(struct probed_thread *strand, bool abandons)
{
	struct probed_process *host = strand->host;

	clear_pairings(host, strand->pairings, abandons);
	while (host->goroutines.count)
		drop_goroutine(host, host->goroutines.items[0], abandons);
	vector_free(&host->goroutines);
}

static struct goroutine *goroutine_of(struct probed_process *host, uint64_t address)
{
	pid_t id = (pid_t)(address >> 4 & INT32_MAX); /* They lie in one heap, hundreds of bytes apart. */
	struct goroutine *goroutine = id_map_find(&host->goroutines_by_id, id);

	if (goroutine)
		return goroutine;
	if (host->goroutines.count == MOST_GOROUTINES)
		drop_goroutine(host, host->goroutines.items[0], true);
	goroutine = alloc_zeroed(1, sizeof *goroutine);
	*goroutine = (struct goroutine){ id, .position = host->goroutines.count };
	vector_push(&host->goroutines, goroutine);
	id_map_put(&host->goroutines_by_id, id, goroutine);
	return goroutine;
}

static void pass(struct probed_thread *strand, const struct probe_hit *hit, size_t function,
                 struct call_pairing *pairing)
{
	const struct probed_process *host = strand->host;
	const struct call_request *request = host->book->request;
	struct site_role role = request->slice_period ? (struct site_role){ 1, 1, 0 } : host->sites.roles[hit->site];
	bool takes_turns = request->slice_period || *request->until;
	struct passage passage = { host->book, track_of(strand, function),
		                   takes_turns                         ? PAIR_IN_TURN
		                   : host->sites.of_go >> function & 1 ? PAIR_BY_MOVING_STACK
		                                                       : PAIR_BY_STACK,
		                   hit };
	bool leaves = role.leaves >> function & 1;

	/* A site with both roles ends one turn and begins the next, or is all of an empty function. */
	if (leaves && takes_turns)
		call_pairing_leave(pairing, &passage, false);
	if (role.enters >> function & 1)
		call_pairing_enter(pairing, &passage);
	if (leaves && !takes_turns)
		call_pairing_leave(pairing, &passage, role.is_partial >> function & 1);
}

static void take_hit(struct probed_thread *strand, const struct probe_hit *hit)
{
	struct probed_process *host = strand->host;
	const struct site_role *role = &host->sites.roles[hit->site];
	unsigned functions = host->book->request->slice_period ? 1 : role->enters | role->leaves;
	struct goroutine *goroutine = functions & host->sites.of_go ? goroutine_of(host, hit->goroutine) : NULL;
	size_t open = 0;

	for (size_t i = 0; i < host->book->request->function_count; i++) {
		if (functions >> i & 1)
			pass(strand, hit, i,
			     goroutine && host->sites.of_go >> i & 1 ? &goroutine->pairings[i] : &strand->pairings[i]);
		open += goroutine ? goroutine->pairings[i].count : 0;
	}
	if (goroutine && open == 0)
		drop_goroutine(host, goroutine, false);
}

static void count_missed(struct probed_thread *strand, const uint64_t missed[SITE_LIMIT])
{
	const struct probed_process *host = strand->host;

	if (host->book->request->slice_period)
		track_of(strand, 0)->total.counts.lost += *missed;
	for (size_t site = 0; site < host->sites.count; site++) {
		struct site_role role = host->sites.roles[site];

		strand->hits += missed[site];
		for (size_t i = 0; missed[site] && i < FUNCTION_LIMIT; i++)
			if ((role.enters | role.leaves) >> i & 1)
				call_pairing_miss(host->book, track_of(strand, i),
				                  (role.enters >> i & 1) * missed[site],
				                  (role.leaves >> i & 1) * missed[site]);
	}
}

static void read_hits(struct probed_thread *strand, struct ring_scratch *spare)
{
	struct probed_process *host = strand->host;
	uint64_t missed[SITE_LIMIT];
	struct probe_hit hit;
	bool is_full = strand->probes && probe_group_is_full(strand->probes);

	/* No further than it is filled now: a busy thread must not keep us from the others. */
	for (size_t left = strand->probes ? probe_group_backlog(strand->probes) : 0;
	     left > 0 && probe_group_next_hit(strand->probes, spare, &left, &hit, missed);) {
		strand->hits++;
		strand->meter.has_new_hits = true;
		if (hit.follows_loss && !host->sites.of_go)
			forget_calls(strand, true);
		if (hit.follows_loss)
			count_missed(strand, missed);
		uint64_t order = strand->hits;

		if (host->sites.of_go)
			ARRAY_PUSH(&host->waiting, (struct waiting_hit){ strand, order, hit, is_full && left == 0 });
		else
			take_hit(strand, &hit);
	}
}

static int compare(const void *first, const void *second)
{
	const struct waiting_hit *a = first;
	const struct waiting_hit *b = second;
	int by_time = ORDER(a->hit.amounts[AMOUNT_WALL], b->hit.amounts[AMOUNT_WALL]);

	return by_time ? by_time : ORDER(a->order, b->order);
}

static void drain_in_order(struct probed_process *host, struct ring_scratch *spare, uint64_t until_ns)
{
	size_t kept = 0;

	VECTOR_EACH (struct probed_thread, strand, &host->strands)
		read_hits(strand, spare);
	ARRAY_SORT(&host->waiting, compare);
	for (size_t i = 0; i < host->waiting.count; i++) {
		const struct waiting_hit *waiting = &host->waiting.items[i];

		if (waiting->hit.amounts[AMOUNT_WALL] > until_ns) {
			host->waiting.items[kept++] = *waiting;
			continue;
		}
		if (waiting->hit.follows_loss)
			forget_calls(waiting->strand, true);
		take_hit(waiting->strand, &waiting->hit);
		if (waiting->precedes_gap)
			forget_calls(waiting->strand, true);
	}
	host->waiting.count = kept;
}

void probed_process_drain(struct probed_thread *strand, struct ring_scratch *spare)
{
	if (!strand->host->sites.of_go)
		read_hits(strand, spare);
	else if (strand->probes && (probe_group_backlog(strand->probes) || strand->host->waiting.count))
		drain_in_order(strand->host, spare, clock_now());
}

void probed_process_take_hit(struct probed_thread *strand, const struct probe_hit *hit,
                             const uint64_t missed[SITE_LIMIT])
{
	if (hit->follows_loss) {
		forget_calls(strand, true);
		count_missed(strand, missed);
	}
	take_hit(strand, hit);
}

bool probed_process_count_unowned(struct probed_process *host, const uint64_t missed[SITE_LIMIT])
{
	struct probed_thread nobody = { &(struct task){ 0 }, .host = host };

	count_missed(&nobody, missed);
	probed_process_close_tracks(&nobody);
	return nobody.hits > 0;
}

void probed_process_begin_slices(struct probed_thread *strand)
{
	call_pairing_enter(&strand->pairings[0],
	                   &(struct passage){ strand->host->book, track_of(strand, 0), PAIR_IN_TURN,
	                                      &(struct probe_hit){ .amounts = { clock_now() } } });
}

void probed_process_note_ages(struct probed_process *host)
{
	VECTOR_EACH (struct probed_thread, strand, &host->strands)
		for (size_t i = 0; (strand->probes || host->is_inherited) && i < FUNCTION_LIMIT; i++)
			if (strand->tracks[i])
				strand->tracks[i]->total.counts.open_ns = 0;
	for (size_t i = 0; i < host->book->request->function_count; i++) {
		VECTOR_EACH (const struct probed_thread, strand, &host->strands)
			call_pairing_note_age(&strand->pairings[i], host->book);
		VECTOR_EACH (const struct goroutine, goroutine, &host->goroutines)
			call_pairing_note_age(&goroutine->pairings[i], host->book);
	}
}

/* Goroutines go on for as long as any other thread has probes. */
static void leave_goroutines(struct probed_thread *strand, bool abandons)
{
	struct probed_process *host = strand->host;
	bool is_last = true;

	VECTOR_EACH (const struct probed_thread, other, &host->strands)
		is_last &= other == strand || (!other->probes && !host->is_inherited);
	VECTOR_EACH (struct goroutine, goroutine, &host->goroutines)
		for (size_t i = 0; i < FUNCTION_LIMIT; i++)
			call_pairing_disown(&goroutine->pairings[i], host->book, strand->tracks[i], abandons);
	if (is_last)
		forget_calls(strand, abandons);
}

void probed_process_end_calls(struct probed_thread *strand, bool abandons)
{
	if (strand->host->sites.of_go)
		leave_goroutines(strand, abandons);
	clear_pairings(strand->host, strand->pairings, abandons);
	for (size_t i = 0; i < FUNCTION_LIMIT; i++)
		if (strand->tracks[i] && strand->tracks[i]->total.counts.open == 0)
			strand->tracks[i]->total.counts.open_ns = 0;
}

void probed_process_finish(struct probed_thread *strand, struct ring_scratch *spare, bool abandons)
{
	struct probed_process *host = strand->host;
	uint64_t missed[SITE_LIMIT] = { 0 };

	probe_group_stop(strand->probes);
	if (host->sites.of_go)
		drain_in_order(host, spare, UINT64_MAX);
	else
		read_hits(strand, spare);
	probe_group_read_missed(strand->probes, missed);
	for (size_t site = 0; site < host->sites.count; site++)
		if (missed[site])
			forget_calls(strand, true);
	probed_process_end_calls(strand, abandons);
	count_missed(strand, missed);
}

void probed_process_name_tracks(const struct probed_thread *strand)
{
	for (size_t i = 0; i < FUNCTION_LIMIT; i++)
		if (strand->tracks[i])
			memcpy(strand->tracks[i]->total.name, strand->task->name, TASK_NAME_SIZE);
}

void probed_process_close_tracks(struct probed_thread *strand)
{
	probed_process_name_tracks(strand);
	for (size_t i = 0; i < FUNCTION_LIMIT; i++)
		if (strand->tracks[i])
			call_stats_end_thread(strand->host->book, strand->tracks[i]);
}

void probed_process_free(struct probed_process *host)
{
	site_search_free_sites(&host->sites);
	vector_free(&host->strands);
	free(host->waiting.items);
}
