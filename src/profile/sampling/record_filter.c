#include "src/profile/sampling/record_filter.h"

#include <stdlib.h>
#include <unistd.h>

#include "src/base/u64.h"
#include "src/profile/analysis/stack_bounds.h"
#include "src/symbols/file_keeper.h"

enum {
	CHURN_EXITS = 2 /* After so many exits of its threads, a process is taken to create short-lived ones. */
};

struct sampled_process *record_filter_owner_of(const struct sampler_state *state, pid_t tid)
{
	const struct descendant *descendant = descendants_find(&state->descendants, tid);

	return descendant && !descendant->exited_ns ? descendant->owner : NULL;
}

/* Whether a process belongs to the target, while the CPUs are sampled. Outside our PID namespace, a pid is 0. */
static bool is_of_target(const struct sampler_state *state, pid_t pid)
{
	if (state->setup.takes_every_task)
		return pid > 0 && pid != getpid();
	return sampled_process_has_pid(&state->processes, pid) || descendants_find(&state->descendants, pid);
}

static bool wants_sample(struct record_sink *sink, pid_t pid, pid_t tid, uint64_t time_ns)
{
	struct sampler_state *state = (struct sampler_state *)sink;

	if (state->draining->pid)
		return true;
	/* Learn of new tasks first: a fork record is in its ring before the child's first sample is in any. */
	if (!state->has_drained_forks)
		/*
		 * Records that are newer than the start of this call wait for the next one, because an older record may
		 * still be on its way into another CPU's ring. What is older is in its ring by then, but for the last
		 * microsecond.
		 */
		record_filter_drain_sidebands(state);
	state->has_drained_forks = true;
	state->all_cpus.counts.samples += state->method != METHOD_THREADS && pid != 0;
	if (state->method != METHOD_TARGET_ON_CPUS)
		return true;
	const struct sampled_process *process = sampled_process_find(&state->processes, pid, tid);

	return process ? time_ns >= process->since_ns : !state->setup.by_thread && is_of_target(state, pid);
}

/* The process whose budget pays for a task's records; or NULL. */
static struct sampled_process *payer_of(const struct sampler_state *state, pid_t pid, pid_t tid)
{
	struct sampled_process *process = sampled_process_find(&state->processes, pid, tid);
	const struct descendant *descendant = process ? NULL : descendants_find(&state->descendants, tid);

	if (!descendant)
		return process;
	process = sampled_process_find(&state->processes, descendant->payer, descendant->payer);
	return process ? process : descendant->owner;
}

/* Marks a thread whose new tasks would go unsampled, so that it gets inheritable events. */
static void note_fork(struct sampler_state *state, const struct perf_record *fork_record)
{
	struct sample_source *parent = id_map_find(&state->by_tid, fork_record->parent.tid);
	bool is_process = fork_record->pid != fork_record->parent.pid;

	if (!parent || !parent->process || state->setup.by_thread)
		return;
	if (is_process && !state->setup.follows_children) {
		state->left_out_children = true;
		return;
	}
	parent->process->has_children |= is_process;
	state->status.missed_processes |= state->sampling.of_syscalls && parent->event && !state->setup.holds_new_tasks;
	if (parent->creates_tasks || (!is_process && parent->process->thread_exits < CHURN_EXITS))
		return;
	parent->creates_tasks = state->needs_inheritance = true;
}

static void take_task_record(struct sampler_state *state, struct perf_record *record)
{
	bool is_fork = record->kind == RECORD_FORK;
	struct sampled_process *payer = is_fork ? payer_of(state, record->parent.pid, record->parent.tid)
	                                        : payer_of(state, record->pid, record->tid);
	struct sampled_process *process = sampled_process_find(&state->processes, record->pid, record->tid);

	file_keeper_add(state->file_keeper, record);
	if (is_fork)
		note_fork(state, record);
	if (record->kind == RECORD_EXEC || (is_fork && record->pid != record->parent.pid))
		state->new_process_ns = max_u64(state->new_process_ns, record->time_ns);
	if (payer) {
		payer->counts.records++;
		payer->counts.forks += is_fork && record_filter_owner_of(state, record->tid);
	}
	if (process && record->kind == RECORD_EXEC)
		process->since_ns = min_u64(process->since_ns, record->time_ns);
	if (process && record->kind == RECORD_EXIT) {
		process->thread_exits++;
		process->counts.has_lost_threads = true;
	}
	ordered_events_add(&state->queue, record);
}

/* Counts a sample against a budget, and tells it its sampling window. */
static void charge_sample(struct sampler_state *state, struct perf_record *record)
{
	struct sampled_process *sampled = state->draining->process; /* The process whose event took the sample. */
	struct sampled_process *process = sampled_process_find(&state->processes, record->pid, record->tid);
	double deep_bytes = (double)delta_u64(USUAL_STACK_BYTES, record->sample.copied_bytes);

	if (process)
		process->has_new_samples = true;
	if (state->method != METHOD_THREADS) {
		sampled = &state->all_cpus;
		sampled->counts.deep_bytes += deep_bytes;
	} else {
		const struct descendant *descendant = descendants_find(&state->descendants, record->tid);
		struct sampled_process *payer = sampled ? sampled : payer_of(state, record->pid, record->tid);

		if (!sampled && descendant)
			sampled = descendant->owner;
		if (sampled && sampled->period)
			record->sample.period = sampled->period;
		/* Off the CPU, the samples of a thread with a source are already charged with its context switches. */
		if (payer && !(state->sampling.off_cpu && id_map_find(&state->by_tid, record->tid)))
			payer->counts.samples++;
		if (payer)
			payer->counts.deep_bytes += deep_bytes;
		if (payer && state->sampling.of_syscalls) {
			payer->counts.hits += (double)max_u64(record->sample.period, 1);
			state->last_payer = payer->tid ? payer->tid : payer->pid;
		}
	}
	record->window = sampled ? sampled->window : 0;
	if (record->window &&
	    (!sampled->duty_cycle.first_sample_ns || record->time_ns < sampled->duty_cycle.first_sample_ns))
		sampled->duty_cycle.first_sample_ns = record->time_ns;
}

static void take(struct record_sink *sink, struct perf_record *record)
{
	struct sampler_state *state = (struct sampler_state *)sink;

	if (record->kind == RECORD_SAMPLE) {
		charge_sample(state, record);
		ordered_events_add(&state->queue, record);
	} else if (record->kind == RECORD_SWITCH_OUT || record->kind == RECORD_SWITCH_IN ||
	           record->kind == RECORD_LOST) {
		ordered_events_add(&state->queue, record);
	} else if (state->draining->pid) {
		take_task_record(state, record);
	} else {
		record->order = state->queue.next_order++;
		vector_push(&state->cpu_records, record);
	}
}

static void take_view(struct record_sink *sink, struct perf_record *view)
{
	struct sampler_state *state = (struct sampler_state *)sink;

	if (view->sample.stack_bytes)
		stack_bounds_trim(state->stack_bounds, view->tid, &view->sample);
	charge_sample(state, view);
	ordered_events_add_sample(&state->queue, view);
}

void record_filter_open(struct sampler_state *state)
{
	state->sink = (struct record_sink){ take, wants_sample, take_view };
}

/*
 * With METHOD_THREADS: tracks which tasks have inherited events. A thread that calls exec takes over the id of the main
 * thread, so an exec undoes that thread's exit.
 */
static void follow_inheritance(struct sampler_state *state, const struct perf_record *record)
{
	struct descendant *own = descendants_find(&state->descendants, record->tid);

	state->lost_forks |= record->kind == RECORD_MAPS_STALE;
	if (own && record->time_ns >= own->forked_ns && (record->kind == RECORD_EXIT || record->kind == RECORD_EXEC))
		own->exited_ns = record->kind == RECORD_EXIT ? record->time_ns : 0;
	state->inherited_exits += record->kind == RECORD_EXIT;
	const struct descendant *parent =
		record->kind == RECORD_FORK ? descendants_find(&state->descendants, record->parent.tid) : NULL;

	if (!parent || record->time_ns < parent->forked_ns ||
	    (record->pid != record->parent.pid && !state->setup.follows_children))
		return;
	struct sample_source *source = id_map_find(&state->by_tid, record->tid);
	bool parent_pays = sampled_process_has_pid(&state->processes, record->parent.pid);

	descendants_add(&state->descendants,
	                (struct descendant){ record->tid, parent_pays ? record->parent.pid : parent->payer,
	                                     parent->owner, .forked_ns = record->time_ns });
	/* Discovery found the task before its fork record was written, so it has two events: its own and a copy. */
	state->lost_forks |= source && source->event;
}

/* With METHOD_TARGET_ON_CPUS: tracks the target's children, and returns whether the record is the target's. */
static bool follow_target(struct sampler_state *state, const struct perf_record *record)
{
	/* Records were lost, and a started command's exec may be among them. */
	if (record->kind == RECORD_MAPS_STALE) {
		VECTOR_EACH (struct sampled_process, process, &state->processes.all)
			process->since_ns = min_u64(process->since_ns, record->time_ns);
		return true;
	}
	if (record->kind == RECORD_FORK && record->pid != record->parent.pid && record->pid > 0) {
		descendants_remove(&state->descendants, record->pid);
		if (!state->setup.follows_children) /* The record goes no further. */
			note_fork(state, record);
		if (state->setup.follows_children && is_of_target(state, record->parent.pid))
			descendants_add(&state->descendants,
			                (struct descendant){ record->pid, .forked_ns = record->time_ns });
	}
	return is_of_target(state, record->pid);
}

void record_filter_drain_sidebands(struct sampler_state *state)
{
	struct vector *records = &state->cpu_records;
	uint64_t now_ns = clock_now();
	size_t kept = 0;

	VECTOR_EACH (struct sample_source, cpu, &state->cpus)
		sample_source_drain_sideband(cpu, state);
	ARRAY_SORT(records, perf_record_compare);
	VECTOR_EACH (struct perf_record, record, records) {
		if (record->time_ns > now_ns) {
			records->items[kept++] = record;
			continue;
		}
		if (state->method == METHOD_THREADS)
			follow_inheritance(state, record);
		else
			state->all_cpus.counts.records++;
		if (state->method != METHOD_TARGET_ON_CPUS || follow_target(state, record))
			take_task_record(state, record);
		else
			free(record);
	}
	records->count = kept;
}

void record_filter_drain_cpus(struct sampler_state *state)
{
	record_filter_drain_sidebands(state);
	VECTOR_EACH (struct sample_source, cpu, &state->cpus)
		sample_source_drain_buffer(cpu, state);
}
