#include "src/calls/probed_process.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/perf/probes/stack_events.h"

enum {
	MAX_GOROUTINES = 100000
};

/* A hit this soon after the probes were opened may be of the very instruction at which that interrupted the thread. */
static const uint64_t interruption_ns = 100 * NS_PER_US;

struct waiting_hit {
	struct probed_thread *thread;
	uint64_t order; /* Within its thread. */
	struct probe_hit hit;
	bool precedes_loss;
};

struct goroutine {
	pid_t id;
	struct call_pairing pairings[FUNCTION_LIMIT];
};

static struct thread_call_stats *stats_of(struct probed_thread *thread, size_t function)
{
	if (!thread->stats[function])
		thread->stats[function] = call_stats_add_thread(thread->process->stats, function, thread->task);
	return thread->stats[function];
}

static void clear_pairings(struct call_pairing pairings[FUNCTION_LIMIT], bool abandons)
{
	for (size_t i = 0; i < FUNCTION_LIMIT; i++)
		call_pairing_clear(&pairings[i], abandons);
}

static void drop_goroutine(struct probed_process *process, struct goroutine *goroutine, bool abandons)
{
	id_map_remove(&process->goroutines, goroutine->id, goroutine);
	clear_pairings(goroutine->pairings, abandons);
	free(goroutine);
}

/* Forgets the open calls of a thread and, since any of them may have run on it, those of all goroutines. */
static void forget_calls(struct probed_thread *thread, bool abandons)
{
	clear_pairings(thread->pairings, abandons);
	ID_MAP_EACH (struct goroutine, goroutine, &thread->process->goroutines)
		drop_goroutine(thread->process, goroutine, abandons);
}

static struct goroutine *goroutine_at(struct probed_process *process, uint64_t address)
{
	pid_t id = (pid_t)(address >> 4 & INT32_MAX); /* Goroutines lie in one heap, hundreds of bytes apart. */
	struct goroutine *goroutine = id_map_find(&process->goroutines, id);

	if (goroutine)
		return goroutine;
	if (id_map_count(&process->goroutines) == MAX_GOROUTINES)
		drop_goroutine(process, id_map_oldest(&process->goroutines), true);
	goroutine = alloc_copy(&(struct goroutine){ .id = id }, sizeof *goroutine);
	id_map_put(&process->goroutines, id, goroutine);
	return goroutine;
}

void probed_process_take_copy(struct probed_thread *thread, struct perf_record *record)
{
	struct probed_process *process = thread->process;

	if (thread->method == PROBE_BREAKPOINT && stack_events_cause(&record->sample) == COPIED_BY_CLOCK)
		thread->meter.slowed_ns +=
			slowed_code_take_sample(&process->meter.slowed, &process->sites, &record->sample);
	if (process->stats->request->takes_stacks)
		call_trail_take_record(&thread->trail, record);
	else
		free(record);
}

bool probed_process_spares_samples(const struct probed_process *process)
{
	return process->window.budget.window_ns > 0 && !slowed_code_matters(&process->meter.slowed);
}

/* Gives the thread's trail the copies of its stack up to a time. */
static void follow_copies(struct probed_thread *thread, uint64_t until_ns)
{
	for (struct perf_record *record; (record = stack_copy_dequeue(&thread->copies, until_ns));)
		probed_process_take_copy(thread, record);
}

void probed_process_take_span(void *owner, struct blocked_span span)
{
	struct probed_thread *thread = owner;

	if (thread->process->sites.go_functions) /* The hits before the span have yet to be paired. */
		return;
	follow_copies(thread, span.end_ns ? span.end_ns : span.begin_ns);
	call_trail_take_span(&thread->trail, span);
	wake_timer_take_span(&thread->wakes, &span);
}

struct scheduler_reading probed_process_read_scheduler(const struct probed_thread *thread)
{
	struct task_acct usage = { 0 };

	task_acct_read_more(thread->task->pid, thread->task->tid,
	                    FIGURE_BIT(FIGURE_WAIT_NS) | FIGURE_BIT(FIGURE_TIMESLICES), &usage);
	return (struct scheduler_reading){ usage.amounts[FIGURE_WAIT_NS], usage.amounts[FIGURE_TIMESLICES],
		                           task_acct_has(&usage, FIGURE_WAIT_NS) ? clock_now() : 0 };
}

/* The earlier of `oldest_ns` and the time at which the oldest open call on a stack began. Either is 0 for none. */
static uint64_t open_since_ns(const struct call_pairing pairings[FUNCTION_LIMIT], uint64_t oldest_ns)
{
	for (size_t i = 0; i < FUNCTION_LIMIT; i++) {
		uint64_t since_ns = call_pairing_oldest_ns(&pairings[i]);

		if (since_ns && (!oldest_ns || since_ns < oldest_ns))
			oldest_ns = since_ns;
	}
	return oldest_ns;
}

void probed_process_list_open_calls(const struct probed_process *process, struct call_spans *spans)
{
	uint64_t goroutines_ns = 0; /* A goroutine's call may end on any thread. */

	ID_MAP_EACH (const struct goroutine, goroutine, &process->goroutines)
		goroutines_ns = open_since_ns(goroutine->pairings, goroutines_ns);
	VECTOR_EACH (const struct probed_thread, thread, &process->threads) {
		uint64_t since_ns = open_since_ns(thread->pairings, goroutines_ns);

		if (since_ns)
			ARRAY_PUSH(&spans->open, (struct call_span){ thread->task->tid, .begin_ns = since_ns });
	}
}

/* How far the stack pointer at a site is above that at the function's entry. A call on x86 pushes an address. */
static unsigned unpushed_bytes(struct site_role role, size_t function)
{
	return role.is_call >> function & FRAME_RECORD_IS_ON_TOP ? sizeof(uint64_t) : 0;
}

/* `evidence` is what call_pairing_enter() has returned. */
static void begin_evidence(struct probed_thread *thread, size_t function, struct site_role role,
                           const struct probe_hit *hit, struct call_evidence **evidence)
{
	const struct probed_process *process = thread->process;
	const struct call_request *request = process->stats->request;

	if (!evidence || !process->sites.code)
		return;
	struct call_evidence model = { .code = process->sites.code,
		                       .pid = thread->task->pid,
		                       .tid = thread->task->tid,
		                       .function = function,
		                       .stack_pointer = hit->stack_pointer - unpushed_bytes(role, function),
		                       .begins_in_caller = role.is_in_caller >> function & 1,
		                       .unpushed_bytes = unpushed_bytes(role, function),
		                       .wants_stack = request->takes_stacks };

	model.detail.lacks = process->is_tree ? inherited_probes_lacks(process->inherited, hit->site)
	                                      : stack_events_lacks(probe_group_stack_events(thread->probes), hit->site);
	model.detail.lacks |= thread->pace.is_sparing ? CALL_LACKS_CONSTANT_SAMPLING : 0U;
	*evidence = call_trail_begin_call(&thread->trail, &model, hit, request->takes_arguments);
}

/* Follows the hits of a function whose entry is the head of a loop. Returns whether this one begins a further turn. */
static bool is_turn(const struct probed_thread *thread, struct call_pairing *pairing, struct site_role role,
                    size_t function, const struct probe_hit *hit)
{
	bool is_in_doubt = hit->follows_loss || (thread->may_be_in_turn && hit->amounts[AMOUNT_CPU] < interruption_ns);
	bool follows_jump = pairing->looping_at == hit->stack_pointer;

	if (role.loops >> function & 1)
		pairing->looping_at = hit->stack_pointer;
	else if (follows_jump && site_search_users(role) >> function & 1)
		pairing->looping_at = 0;
	return follows_jump || is_in_doubt;
}

static void enter(struct probed_thread *thread, struct call_pairing *pairing, enum pairing_rule rule,
                  struct site_role role, size_t function, const struct probe_hit *hit)
{
	struct probe_hit at_entry;

	if (unpushed_bytes(role, function)) {
		at_entry = *hit;
		at_entry.stack_pointer -= unpushed_bytes(role, function);
	}
	begin_evidence(thread, function, role, hit,
	               call_pairing_enter(pairing, stats_of(thread, function), rule,
	                                  unpushed_bytes(role, function) ? &at_entry : hit));
}

static void pair_hit(struct probed_thread *thread, const struct probe_hit *hit)
{
	struct probed_process *process = thread->process;
	const struct call_request *request = process->stats->request;
	struct site_role role =
		request->slice_period ? (struct site_role){ .enters = 1, .exits = 1 } : process->sites.roles[hit->site];
	unsigned functions = role.enters | role.exits;
	struct goroutine *goroutine =
		functions & process->sites.go_functions ? goroutine_at(process, hit->goroutine) : NULL;
	bool is_in_turn = request->slice_period || *request->until;
	size_t goroutine_calls = 0;

	follow_copies(thread, hit->amounts[AMOUNT_WALL]);
	call_trail_take_hit(&thread->trail, hit);
	for (size_t i = 0; i < request->function_count; i++) {
		bool is_go = goroutine && process->sites.go_functions >> i & 1;
		struct call_pairing *pairing = is_go ? &goroutine->pairings[i] : &thread->pairings[i];
		enum pairing_rule rule = is_in_turn ? PAIR_IN_TURN : is_go ? PAIR_BY_MOVING_STACK : PAIR_BY_STACK;
		bool repeats = process->sites.looping_functions >> i & 1 && is_turn(thread, pairing, role, i, hit);

		/* A site with both roles ends one turn and begins the next, or is the whole of an empty function. */
		if (role.exits >> i & 1 && is_in_turn)
			call_pairing_exit(pairing, stats_of(thread, i), rule, hit, false, &thread->trail);
		if (role.enters >> i & 1 && !repeats)
			enter(thread, pairing, rule, role, i, hit);
		if (role.exits >> i & 1 && !is_in_turn)
			call_pairing_exit(pairing, stats_of(thread, i), rule, hit, role.is_tail_call >> i & 1,
			                  &thread->trail);
		goroutine_calls += is_go ? pairing->count : 0;
	}
	thread->may_be_in_turn = false;
	if (goroutine && goroutine_calls == 0)
		drop_goroutine(process, goroutine, false);
	call_trail_trim(&thread->trail, open_since_ns(thread->pairings, 0));
}

static void count_missed(struct probed_thread *thread, const uint64_t missed[SITE_LIMIT])
{
	const struct probed_process *process = thread->process;

	if (process->stats->request->slice_period)
		stats_of(thread, 0)->total.counts.lost += *missed;
	for (size_t site = 0; site < process->sites.count; site++) {
		struct site_role role = process->sites.roles[site];
		/* The hits at the head of a loop are mostly turns, but each exit shows that there was a call. */
		unsigned enters = (role.enters & ~process->sites.looping_functions) |
		                  (role.exits & process->sites.looping_functions);

		thread->hits += missed[site];
		for (size_t i = 0; missed[site] && i < FUNCTION_LIMIT; i++)
			if ((enters | role.exits) >> i & 1)
				call_pairing_count_lost(stats_of(thread, i), (enters >> i & 1) * missed[site],
				                        (role.exits >> i & 1) * missed[site]);
	}
}

void probed_process_take_hit(struct probed_thread *thread, struct probe_hit *hit, const uint64_t missed[SITE_LIMIT])
{
	if (hit->follows_loss) {
		forget_calls(thread, true);
		count_missed(thread, missed);
	}
	if (wake_timer_is_running(&thread->wakes))
		wake_timer_stop(&thread->wakes, hit, probed_process_read_scheduler(thread));
	wake_timer_correct(&thread->wakes, &hit->off_cpu);
	pair_hit(thread, hit);
}

/* Pairs the hits in a thread's ring or, in a Go program, adds them to the waiting ones. */
static void read_hits(struct probed_thread *thread)
{
	struct probed_process *process = thread->process;
	uint64_t missed[SITE_LIMIT];
	struct probe_hit hit;

	if (!thread->probes)
		return;
	bool is_full = probe_group_is_full(thread->probes);
	struct stack_events *stack_events = probe_group_stack_events(thread->probes);
	uint64_t now_ns = stack_events ? clock_now() : 0;
	/* Only the records that are there now: a busy thread must not keep the collector from the others. */
	size_t left = probe_group_backlog(thread->probes);
	struct vector copies = { 0 };

	stack_events_drain(stack_events, &copies);
	stack_copy_enqueue(&thread->copies, &copies, process->sites.code, process->stats->request->takes_arguments);
	while (left > 0 && probe_group_next_hit(thread->probes, &left, &hit, missed)) {
		thread->hits++;
		thread->meter.has_new_hits = true;
		if (!process->sites.go_functions) {
			probed_process_take_hit(thread, &hit, missed);
			continue;
		}
		if (hit.follows_loss)
			count_missed(thread, missed);
		ARRAY_PUSH(&process->waiting, (struct waiting_hit){ thread, thread->hits, hit, is_full && left == 0 });
	}
	if (!process->sites.go_functions)
		follow_copies(thread, now_ns);
}

static int earliest_first(const void *first, const void *second)
{
	const struct waiting_hit *a = first;
	const struct waiting_hit *b = second;
	int by_time = ORDER(a->hit.amounts[AMOUNT_WALL], b->hit.amounts[AMOUNT_WALL]);

	return by_time ? by_time : ORDER(a->order, b->order);
}

/* Pairs the hits of all of a Go program's threads up to a time. Later ones may still have earlier ones to come. */
static void drain_in_order(struct probed_process *process, uint64_t until_ns)
{
	size_t kept = 0;

	VECTOR_EACH (struct probed_thread, thread, &process->threads)
		read_hits(thread);
	ARRAY_SORT(&process->waiting, earliest_first);
	for (size_t i = 0; i < process->waiting.count; i++) {
		const struct waiting_hit *waiting = &process->waiting.items[i];

		if (waiting->hit.amounts[AMOUNT_WALL] > until_ns) {
			process->waiting.items[kept++] = *waiting;
			continue;
		}
		if (waiting->hit.follows_loss)
			forget_calls(waiting->thread, true);
		pair_hit(waiting->thread, &waiting->hit);
		if (waiting->precedes_loss)
			forget_calls(waiting->thread, true);
	}
	process->waiting.count = kept;
	VECTOR_EACH (struct probed_thread, thread, &process->threads)
		follow_copies(thread, until_ns);
}

void probed_process_drain_thread(struct probed_thread *thread)
{
	if (!thread->process->sites.go_functions)
		read_hits(thread);
	else if (thread->probes && (probe_group_backlog(thread->probes) || thread->process->waiting.count ||
	                            stack_events_has_backlog(probe_group_stack_events(thread->probes))))
		drain_in_order(thread->process, clock_now());
}

static void end_stats(struct probed_thread *thread)
{
	probed_process_note_name(thread);
	for (size_t i = 0; i < FUNCTION_LIMIT; i++)
		if (thread->stats[i])
			call_stats_end_thread(thread->stats[i]);
}

bool probed_process_count_unowned_hits(struct probed_process *process, const uint64_t missed[SITE_LIMIT])
{
	struct probed_thread nobody = { &(struct task){ 0 }, .process = process };

	count_missed(&nobody, missed);
	end_stats(&nobody);
	return nobody.hits > 0;
}

void probed_process_begin_first_slice(struct probed_thread *thread)
{
	call_pairing_enter(&thread->pairings[0], stats_of(thread, 0), PAIR_IN_TURN,
	                   &(struct probe_hit){ .amounts = { clock_now() } });
}

/* The goroutines' other calls go on for as long as any other thread has probes. */
static void leave_goroutines(struct probed_thread *thread, bool abandons)
{
	struct probed_process *process = thread->process;
	bool is_last = true;

	VECTOR_EACH (const struct probed_thread, other, &process->threads)
		is_last &= other == thread || (!other->probes && !process->is_tree);
	ID_MAP_EACH (struct goroutine, goroutine, &process->goroutines)
		for (size_t i = 0; i < FUNCTION_LIMIT; i++)
			call_pairing_drop_thread(&goroutine->pairings[i], thread->stats[i], abandons);
	if (is_last)
		forget_calls(thread, abandons);
}

void probed_process_end_calls(struct probed_thread *thread, bool abandons)
{
	if (thread->process->sites.go_functions)
		leave_goroutines(thread, abandons);
	clear_pairings(thread->pairings, abandons);
	call_trail_clear(&thread->trail);
	thread->wakes = (struct wake_timer){ 0 };
	stack_copy_clear_queue(&thread->copies);
	for (size_t i = 0; i < FUNCTION_LIMIT; i++)
		if (thread->stats[i] && thread->stats[i]->total.counts.open == 0)
			thread->stats[i]->total.counts.open_ns = 0;
}

void probed_process_stop_thread(struct probed_thread *thread, bool abandons)
{
	struct probed_process *process = thread->process;
	uint64_t missed[SITE_LIMIT] = { 0 };

	probe_group_stop(thread->probes);
	if (process->sites.go_functions)
		drain_in_order(process, UINT64_MAX);
	else
		read_hits(thread);
	probe_group_read_missed(thread->probes, missed);
	for (size_t site = 0; site < process->sites.count; site++)
		if (missed[site])
			forget_calls(thread, true);
	probed_process_end_calls(thread, abandons);
	count_missed(thread, missed);
}

void probed_process_note_ages(struct probed_process *process)
{
	VECTOR_EACH (struct probed_thread, thread, &process->threads)
		for (size_t i = 0; (thread->probes || process->is_tree) && i < FUNCTION_LIMIT; i++)
			if (thread->stats[i])
				thread->stats[i]->total.counts.open_ns = 0;
	for (size_t i = 0; i < process->stats->request->function_count; i++) {
		VECTOR_EACH (const struct probed_thread, thread, &process->threads)
			call_pairing_note_age(&thread->pairings[i]);
		ID_MAP_EACH (const struct goroutine, goroutine, &process->goroutines)
			call_pairing_note_age(&goroutine->pairings[i]);
	}
}

void probed_process_note_name(const struct probed_thread *thread)
{
	for (size_t i = 0; i < FUNCTION_LIMIT; i++)
		if (thread->stats[i])
			memcpy(thread->stats[i]->total.name, thread->task->name, TASK_NAME_SIZE);
}

void probed_process_remove_thread(struct probed_thread *thread)
{
	end_stats(thread);
	vector_remove(&thread->process->threads, thread);
	free(thread);
}

void probed_process_free(struct probed_process *process)
{
	site_search_free_sites(&process->sites);
	vector_free(&process->threads);
	free(process->waiting.items);
}
