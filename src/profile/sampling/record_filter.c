#include "src/profile/sampling/record_filter.h"

#include <stdlib.h>
#include <unistd.h>

#include "src/base/u64.h"

enum {
	CHURN_EXITS = 2 /* After so many exits of its threads, a process is taken to have short-lived ones. */
};

struct sampled_process *record_filter_owner_of(const struct sampler_state *common, pid_t tid)
{
	const struct descendant *descendant = descendants_find(&common->descendants, tid);

	return descendant && !descendant->exited_ns ? descendant->owner : NULL;
}

/* While the CPUs are sampled. A task outside our PID namespace has the id 0. */
static bool is_of_target(const struct sampler_state *common, pid_t pid)
{
	if (common->setup.takes_every_task)
		return pid > 0 && pid != getpid();
	return sampled_process_have_process(&common->subjects, pid) || descendants_find(&common->descendants, pid);
}

static bool wants_sample(struct record_sink *taker, pid_t pid, pid_t tid, uint64_t time_ns)
{
	struct sampler_state *common = (struct sampler_state *)taker;

	if (common->draining->pid)
		return true;
	/* A task's birth is in its parent's ring before its first sample is in any. */
	if (!common->knows_births)
		record_filter_catch_up(common);
	common->knows_births = true;
	common->all_cpus.activity.samples += common->method != METHOD_THREADS && pid != 0;
	if (common->method != METHOD_TARGET_ON_CPUS)
		return true;
	const struct sampled_process *subject = sampled_process_find(&common->subjects, pid, tid);

	return subject ? time_ns >= subject->since_ns : !common->setup.by_thread && is_of_target(common, pid);
}

/* Or NULL. */
static struct sampled_process *payer_of(const struct sampler_state *common, pid_t pid, pid_t tid)
{
	struct sampled_process *subject = sampled_process_find(&common->subjects, pid, tid);
	const struct descendant *descendant = subject ? NULL : descendants_find(&common->descendants, tid);

	if (!descendant)
		return subject;
	subject = sampled_process_find(&common->subjects, descendant->payer, descendant->payer);
	return subject ? subject : descendant->owner;
}

/* A thread whose new tasks would be missed is to pass its event on to them. */
static void note_birth(struct sampler_state *common, const struct perf_record *birth)
{
	struct sample_source *parent = id_map_find(&common->by_tid, birth->parent.tid);
	bool is_process = birth->pid != birth->parent.pid;

	if (!parent || !parent->subject || common->setup.by_thread || (is_process && !common->setup.follows_children))
		return;
	parent->subject->exposure.has_children |= is_process;
	if (parent->creates_tasks || (!is_process && parent->subject->thread_exits < CHURN_EXITS))
		return;
	parent->creates_tasks = common->needs_review = true;
}

static void take_task_record(struct sampler_state *common, struct perf_record *trace)
{
	bool is_birth = trace->kind == RECORD_FORK;
	struct sampled_process *payer = is_birth ? payer_of(common, trace->parent.pid, trace->parent.tid)
	                                         : payer_of(common, trace->pid, trace->tid);
	struct sampled_process *subject = sampled_process_find(&common->subjects, trace->pid, trace->tid);

	if (is_birth)
		note_birth(common, trace);
	if (payer) {
		payer->activity.records++;
		payer->activity.births += is_birth && record_filter_owner_of(common, trace->tid);
	}
	if (subject && trace->kind == RECORD_EXEC)
		subject->since_ns = min_u64(subject->since_ns, trace->time_ns);
	if (subject && trace->kind == RECORD_EXIT) {
		subject->thread_exits++;
		subject->activity.has_lost_threads = true;
	}
	ordered_events_add(&common->outbox, trace);
}

static void take_sample(struct sampler_state *common, struct perf_record *trace)
{
	struct sampled_process *sampled = common->draining->subject; /* The one whose event it is. */
	struct sampled_process *subject = sampled_process_find(&common->subjects, trace->pid, trace->tid);

	if (subject)
		subject->has_new_samples = true;
	if (common->method != METHOD_THREADS) {
		sampled = &common->all_cpus;
	} else {
		const struct descendant *descendant = descendants_find(&common->descendants, trace->tid);
		struct sampled_process *payer = sampled ? sampled : payer_of(common, trace->pid, trace->tid);

		/* The waits of a thread that is followed are paid for with its context switches. */
		if (payer && !(common->sampling.off_cpu && id_map_find(&common->by_tid, trace->tid)))
			payer->activity.samples++;
		if (!sampled && descendant)
			sampled = descendant->owner;
	}
	trace->window = sampled ? sampled->window : 0;
	if (trace->window && (!sampled->windows.first_sample_ns || trace->time_ns < sampled->windows.first_sample_ns))
		sampled->windows.first_sample_ns = trace->time_ns;
	ordered_events_add(&common->outbox, trace);
}

static void take(struct record_sink *taker, struct perf_record *trace)
{
	struct sampler_state *common = (struct sampler_state *)taker;

	if (trace->kind == RECORD_SAMPLE) {
		take_sample(common, trace);
	} else if (trace->kind == RECORD_SWITCH_OUT || trace->kind == RECORD_SWITCH_IN || trace->kind == RECORD_LOST) {
		ordered_events_add(&common->outbox, trace);
	} else if (common->draining->pid) {
		take_task_record(common, trace);
	} else {
		trace->order = common->outbox.next_order++;
		vector_push(&common->cpu_traces, trace);
	}
}

void record_filter_open(struct sampler_state *common)
{
	common->intake = (struct record_sink){ take, wants_sample };
}

static void follow_inheritance(struct sampler_state *common, const struct perf_record *trace)
{
	struct descendant *own = descendants_find(&common->descendants, trace->tid);

	common->lost_births |= trace->kind == RECORD_MAPS_STALE;
	if (own && trace->time_ns >= own->born_ns && (trace->kind == RECORD_EXIT || trace->kind == RECORD_EXEC))
		own->exited_ns =
			trace->kind == RECORD_EXIT ? trace->time_ns : 0; /* Exec takes over the main thread's id. */
	common->inherited_exits += trace->kind == RECORD_EXIT;
	const struct descendant *parent =
		trace->kind == RECORD_FORK ? descendants_find(&common->descendants, trace->parent.tid) : NULL;

	if (!parent || trace->time_ns < parent->born_ns ||
	    (trace->pid != trace->parent.pid && !common->setup.follows_children))
		return;
	struct sample_source *member = id_map_find(&common->by_tid, trace->tid);
	bool parent_pays = sampled_process_have_process(&common->subjects, trace->parent.pid);

	descendants_add(&common->descendants,
	                (struct descendant){ trace->tid, parent_pays ? trace->parent.pid : parent->payer, parent->owner,
	                                     .born_ns = trace->time_ns });
	/* It was found in /proc before this record was written, and has got an event of its own too. */
	common->lost_births |= member && member->tap;
}

/* Returns whether the record is of the target. */
static bool follow_target(struct sampler_state *common, const struct perf_record *trace)
{
	if (trace->kind == RECORD_MAPS_STALE) { /* The command's exec may be among what was lost. */
		VECTOR_EACH (struct sampled_process, subject, &common->subjects.all)
			subject->since_ns = min_u64(subject->since_ns, trace->time_ns);
		return true;
	}
	if (trace->kind == RECORD_FORK && trace->pid != trace->parent.pid && trace->pid > 0) {
		descendants_remove(&common->descendants, trace->pid);
		if (common->setup.follows_children && is_of_target(common, trace->parent.pid))
			descendants_add(&common->descendants,
			                (struct descendant){ trace->pid, .born_ns = trace->time_ns });
	}
	return is_of_target(common, trace->pid);
}

void record_filter_catch_up(struct sampler_state *common)
{
	struct vector *traces = &common->cpu_traces;
	uint64_t now_ns =
		clock_now(); /* What is older than this is in its ring by now, but for the last microsecond. */
	size_t kept = 0;

	VECTOR_EACH (struct sample_source, cpu, &common->cpus)
		sample_source_drain_sideband(cpu, common);
	ARRAY_SORT(traces, perf_record_compare);
	VECTOR_EACH (struct perf_record, trace, traces) {
		if (trace->time_ns > now_ns) {
			traces->items[kept++] = trace;
			continue;
		}
		if (common->method == METHOD_THREADS)
			follow_inheritance(common, trace);
		else
			common->all_cpus.activity.records++;
		if (common->method != METHOD_TARGET_ON_CPUS || follow_target(common, trace))
			take_task_record(common, trace);
		else
			free(trace);
	}
	traces->count = kept;
}
