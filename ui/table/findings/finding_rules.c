#include "ui/table/findings/finding_rules.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/model/wait_rules.h"
#include "ui/table/findings/finding_order.h"
#include "ui/table/findings/known_locks.h"

#define MIB (1024.0 * 1024)

enum {
	LEAST_READINGS = 4 /* A share that rests on fewer may be mere chance. */
};

/* A function stands for a thread if this share of the samples is in it or under it. */
static const double main_share = 0.8;
/* Threads that are blocked for this share of their time are a finding. */
static const double blocked_threshold = 0.2;
/* A share from glances is no percentage if its standard error can be more than this. */
static const double roughest_share = 0.075;

struct finding_rule {
	enum finding_kind kind;
	double least; /* The threshold of the rule's figure. */
	double near; /* From here up to the threshold, the kind is neither found nor ruled out. */
	double weight; /* The score is this times the figure's share of `full`, and at most this. */
	double full;
	/* A rule for threads has both of these, and one for processes only `measure`. */
	wait_groups_placer *place;
	/* Returns the figure, or 0 if there is no finding, and fills in what is special to the rule. */
	double (*measure)(struct finding *finding, const struct evidence *evidence);
};

/* Which waits belong together */

static const struct culprit *first_in_deadlock(const struct wait *wait)
{
	while (wait && wait->culprit.role && !wait->culprit.is_deadlock)
		wait = wait->culprit.doing;
	return wait && wait->culprit.role ? &wait->culprit : NULL;
}

/* A cycle is known by the lowest id in it. */
static struct group_place place_deadlock(const struct thread_sums *thread, const struct wait *wait, const char *object)
{
	uint64_t lowest = UINT64_MAX;

	for (const struct culprit *culprit = first_in_deadlock(wait); culprit && culprit->is_deadlock;
	     culprit = culprit->doing ? &culprit->doing->culprit : NULL)
		lowest = min_u64(lowest, (uint64_t)culprit->tid);
	return (struct group_place){ lowest == UINT64_MAX || wait->kind != WAIT_LOCK ? 0 : lowest,
		                     !wait->culprit.is_deadlock };
}

/* A chain of locks belongs to its last one. A file is the same lock for all, and a variable for like processes. */
static struct group_place place_lock(const struct thread_sums *thread, const struct wait *wait, const char *object)
{
	const struct wait *last = wait;

	if (wait->kind != WAIT_LOCK || first_in_deadlock(wait))
		return (struct group_place){ 0 };
	while (last->culprit.role == CULPRIT_HOLDER && last->culprit.doing && last->culprit.doing->kind == WAIT_LOCK)
		last = last->culprit.doing;
	const struct known_lock *known = known_locks_find(last);
	bool is_queued = last != wait || (known && strcmp(known->function, known->cause) != 0);
	const char *name = known ? known->cause : last->object;
	uint64_t key = name ? text_hash(name) : wait_groups_name_key(last->culprit.name);

	return (struct group_place){ name && *name == '/' ? key
		                                          : mix_u64(key, wait_groups_name_key(thread->process_name)),
		                     is_queued };
}

static struct group_place place_disk(const struct thread_sums *thread, const struct wait *wait, const char *object)
{
	return (struct group_place){ .key = wait->kind == WAIT_DISK ? wait_groups_name_key(thread->process_name) : 0 };
}

static struct group_place place_fault(const struct thread_sums *thread, const struct wait *wait, const char *object)
{
	return (struct group_place){ .key = wait->kind == WAIT_FAULT ? wait_groups_name_key(thread->process_name) : 0 };
}

static struct group_place place_quota(const struct thread_sums *thread, const struct wait *wait, const char *object)
{
	return (struct group_place){ .key = wait->kind == WAIT_THROTTLED && object ? text_hash(object) : 0 };
}

/* Of the waits for a CPU that have an object, only the constant one stands for stolen time. */
static struct group_place place_steal(const struct thread_sums *thread, const struct wait *wait, const char *object)
{
	return (struct group_place){ .key = wait == wait_for_cpu && object };
}

/* Threads that are allowed on the same CPUs compete for them. */
static struct group_place place_cpu(const struct thread_sums *thread, const struct wait *wait, const char *object)
{
	return (struct group_place){ .key = wait->kind != WAIT_CPU || place_steal(thread, wait, object).key ? 0
		                            : object ? text_hash(object)
		                                     : 1 };
}

static struct group_place place_running(const struct thread_sums *thread, const struct wait *wait, const char *object)
{
	return (struct group_place){ .key = wait->kind == WAIT_RUNNING && thread->tid
		                                    ? mix_u64(wait_groups_name_key(thread->name),
		                                              wait_groups_name_key(thread->process_name))
		                                    : 0 };
}

static struct group_place place_thread(const struct thread_sums *thread, const struct wait *wait, const char *object)
{
	return (struct group_place){ .key = wait->kind == WAIT_RUNNING && thread->tid ? thread->key.row : 0 };
}

/* The figures of threads */

static struct count estimate(double percent)
{
	return (struct count){ percent, 1, 1, .state = VALUE_ESTIMATED, .may_be_high = true };
}

/* The threads' share of their time; or that of one thread, if they lived for only a part of the time. */
static double share_of(struct finding *finding, const struct evidence *evidence)
{
	return finding->group.ns / fmax(finding->group.wall_ns, evidence_ns(evidence));
}

/* The share that a blocked wait would have if there were CPUs enough, so that a busy machine does not hide it. */
static double share_with_cpus_enough(struct finding *finding, const struct evidence *evidence)
{
	const struct wait_group *group = &finding->group;

	/* Among many short-lived threads, some are bound to have spent much of their lives in one wait. */
	if (group->wall_ns < (double)group->members.count * evidence_ns(evidence) / 2)
		return group->ns < evidence_ns(evidence) / 2 ? 0 : group->ns / group->wall_ns;
	return share_of(finding, evidence) / fmax(1 - group->cpu_wait_ns / group->wall_ns, 0.25);
}

/* That share, with how far it can be trusted. Each glance stands for much time, so chance can make a large share. */
static double blocked_share_of(struct finding *finding, const struct evidence *evidence)
{
	const struct wait_group *group = &finding->group;
	double share = share_with_cpus_enough(finding, evidence);
	bool is_sampled = group->exact_ns < group->ns / 2;
	bool has_glances = (double)evidence->close_ns < evidence_ns(evidence);
	double error = sqrt(group->variance) / group->wall_ns;

	finding->is_rough = is_sampled && has_glances && error > roughest_share;
	finding->is_doubtful = (is_sampled && group->readings < LEAST_READINGS) ||
	                       (finding->is_rough && share - 1.25 * error < blocked_threshold);
	return share;
}

static void find_places(struct finding *finding, const struct run_samples *samples, double least_share)
{
	finding->place = run_samples_covering(samples, least_share);
	finding->hottest = run_samples_hottest(samples);
}

static void take_place(struct finding *finding)
{
	finding->frame = wait_own_frame(finding->place.wait);
	finding->stack = finding->place.wait ? finding->place.wait->stack : NULL;
}

static double measure_deadlock(struct finding *finding, const struct evidence *evidence)
{
	return 1;
}

/* Like threads that take turns to wait for work behind one lock, as a pool around accept() does, are merely idle. */
static bool is_idle_pool(const struct wait_group *group)
{
	const struct wait *doing = group->culprit ? group->culprit->doing : NULL;

	return doing && doing->is_idle &&
	       (doing->kind == WAIT_POLL || doing->kind == WAIT_NETWORK || doing->kind == WAIT_CONDITION) &&
	       group->members.count > 1 &&
	       wait_groups_name_key(group->culprit->name) == wait_groups_name_key(group->lead->sums->name);
}

static double measure_lock(struct finding *finding, const struct evidence *evidence)
{
	const struct known_lock *known = known_locks_find(finding->group.wait);
	struct culprit *culprit = &finding->culprit;
	const struct thread_evidence *holder =
		culprit->role == CULPRIT_HOLDER ? evidence_find_thread(evidence, culprit->tid) : NULL;

	if (known)
		finding->frame = known_locks_frame(finding->group.wait, known);
	if (holder && culprit->doing && culprit->doing->kind == WAIT_RUNNING) {
		find_places(finding, &holder->sums->samples, main_share);
		culprit->doing = finding->place.wait ? finding->place.wait : culprit->doing;
	}
	return is_idle_pool(&finding->group) ? 0 : blocked_share_of(finding, evidence);
}

/* Threads that take turns at the disk each have a small share, although together they may never leave it alone. */
static double measure_disk(struct finding *finding, const struct evidence *evidence)
{
	double share = blocked_share_of(finding, evidence);
	double sum = fmin(finding->group.ns / evidence_ns(evidence), 1);

	finding->is_sum = finding->group.members.count > 1 && share < blocked_threshold;
	if (finding->is_sum)
		finding->percent = estimate(100 * sum);
	return share > 0 ? fmax(share, sum / 4) : 0;
}

/* A thread is CPU-bound if it hardly blocks, however long it waits for a CPU. */
static double measure_cpu_bound(struct finding *finding, const struct evidence *evidence)
{
	const struct thread_evidence *lead = finding->group.lead;
	double running_ns = evidence_kind_ns(lead, WAIT_RUNNING);
	double ready_ns = evidence_kind_ns(lead, WAIT_CPU) + evidence_kind_ns(lead, WAIT_THROTTLED);
	/* A thread that began late or ended early is judged by its life, unless that is less than half the time. */
	double wall_ns = fmax(evidence_thread_ns(evidence, lead), evidence_ns(evidence) / 2);
	struct run_samples samples = { 0 };

	VECTOR_EACH (const struct thread_evidence, member, &finding->group.members)
		run_samples_add_all(&samples, &member->sums->samples);
	find_places(finding, &samples, main_share);
	take_place(finding);
	run_samples_free(&samples);
	return running_ns / fmax(wall_ns - ready_ns, running_ns);
}

/* An event loop that runs for long serves nobody meanwhile, however little CPU time it uses on the whole. */
static double measure_burst(struct finding *finding, const struct evidence *evidence)
{
	const struct thread_evidence *thread = finding->group.lead;
	double blocked_ns = thread->sums->wall_ns - finding->group.ns - finding->group.cpu_wait_ns;
	const double starved_burst_ns = 50.0 * NS_PER_MS;
	const struct bursts *bursts = &thread->bursts;
	double ns = bursts_possible_ns(bursts);
	double poll_ns = evidence_kind_ns(thread, WAIT_POLL);
	double least_poll_ns = fmax(blocked_ns / 2, 0.2 * thread->sums->wall_ns);

	if (ns <= 0 || poll_ns + evidence_unknown_ns(thread) < least_poll_ns)
		return 0;
	finding->is_burst = true;
	finding->is_doubtful = bursts_longest_ns(bursts) <= 0 || poll_ns < least_poll_ns;
	ns = finding->is_doubtful ? ns : bursts_longest_ns(bursts);
	find_places(finding, &bursts->samples, main_share * ns / (bursts->busiest.cpu_ns + bursts->quietest.cpu_ns));
	take_place(finding);
	/* On a busy machine the loop stalls for as long, but gets less CPU time meanwhile. */
	return bursts->busiest.are_wakeups && bursts->busiest.wait_ns >= starved_burst_ns ? 2 * ns : ns;
}

/* The figures of processes */

static double lived_seconds(const struct finding *finding, const struct evidence *evidence)
{
	const struct task *task = &finding->process->task;

	return evidence_lived_ns(evidence, task->since_ns, task->until_ns) / NS_PER_SECOND;
}

/* A leak grows all the time. A single step, memory that is given back, or a start-up that levels off is none. */
static double measure_growth(struct finding *finding, const struct evidence *evidence)
{
	const double longest_seconds = 30; /* Over a longer time, a slower leak adds up to a finding too. */
	const struct memory_growth *growth = &finding->process->growth;
	const struct task *task = &finding->process->task;
	uint64_t end_ns = task->until_ns ? task->until_ns : evidence->end_ns;
	uint64_t span_ns = delta_u64(max_u64(task->since_ns, evidence->growth_begin_ns), end_ns);
	double seconds = (double)span_ns / NS_PER_SECOND;
	double bytes = growth->gained_bytes - growth->lost_bytes;
	double pause_ns = (double)max_u64(growth->longest_pause_ns, delta_u64(growth->last_gain_ns, evidence->end_ns));

	if ((double)span_ns < LEAST_GROWTH_SPAN_NS || growth->largest_step_bytes > 0.6 * bytes ||
	    growth->lost_bytes > bytes / 2 || pause_ns > 0.35 * seconds * NS_PER_SECOND)
		return 0;
	double late_rate = memory_growth_late_rate(growth, end_ns - span_ns / 6, end_ns);

	finding->is_doubtful = late_rate < bytes / seconds / 3;
	finding->rate = finding->is_doubtful ? late_rate : bytes / seconds;
	return finding->rate * fmax(seconds / longest_seconds, 1);
}

static double measure_faults(struct finding *finding, const struct evidence *evidence)
{
	finding->rate = finding->process->faults / lived_seconds(finding, evidence);
	return finding->process->faults * NS_PER_SECOND / evidence_ns(evidence);
}

static double measure_short_processes(struct finding *finding, const struct evidence *evidence)
{
	const double least_cpu_share = 0.03;
	const struct process_evidence *process = finding->process;
	const struct short_children *heaviest = NULL;
	double seconds = evidence_ns(evidence) / NS_PER_SECOND;
	/* One child that ends after a long life also leaves its CPU time to its parent, but only in one interval. */
	bool has_unlisted = process->unlisted_wall_ns > evidence_ns(evidence) / 2;
	double cpu_ns = has_unlisted ? process->unlisted_cpu_ns : 0;
	double count = 0;

	for (size_t i = 0; i < process->children.count; i++) {
		const struct short_children *children = &process->children.items[i];

		count += children->count;
		cpu_ns += children->cpu_ns;
		heaviest = !heaviest || children->cpu_ns > heaviest->cpu_ns ? children : heaviest;
	}
	bool are_counted = !has_unlisted || process->unlisted_cpu_ns < cpu_ns / 4;

	/* The few that are seen otherwise are the longest-lived, and not those that use the CPU. */
	finding->object = heaviest && are_counted ? heaviest->name : NULL;
	finding->rate = are_counted ? count / seconds : NAN;
	finding->percent = count_exact(100 * cpu_ns / evidence_ns(evidence), 0);
	if (process->task.pid)
		finding->culprit = (struct culprit){ CULPRIT_PARENT, process->task.pid, .name = process->task.name };
	return cpu_ns < least_cpu_share * evidence_ns(evidence) ? 0
	       : are_counted                                    ? finding->rate
	                     : fmax(count / seconds, evidence_mean(evidence->forks_per_second));
}

/* clang-format off */
static const struct finding_rule rules[] = {
	/* kind                    least  near       weight full     which waits     the figure */
	{ FINDING_DEADLOCK,        1,     1,         2,     1,       place_deadlock, measure_deadlock },
	{ FINDING_LOCK,            0.2,   0.12,      1,     1,       place_lock,     measure_lock },
	{ FINDING_DISK,            0.2,   0.12,      1,     1,       place_disk,     measure_disk },
	{ FINDING_FAULTS,          0.2,   0.12,      1,     1,       place_fault,    blocked_share_of },
	{ FINDING_THROTTLED,       0.1,   0.06,      1,     1,       place_quota,    share_of },
	{ FINDING_STEAL,           0.1,   0.06,      1,     1,       place_steal,    share_of },
	{ FINDING_CPU_CONTENTION,  0.2,   0.12,      0.5,   1,       place_cpu,      share_of },
	{ FINDING_CPU_BOUND,       0.8,   0.65,      0.4,   1,       place_running,  measure_cpu_bound },
	{ FINDING_CPU_BOUND,       25e6,  15e6,      0.35,  25e6,    place_thread,   measure_burst }, /* ns */
	/* These three are rates, per second. */
	{ FINDING_SHORT_PROCESSES, 10,    6,         0.6,   30,      NULL,           measure_short_processes },
	{ FINDING_MEMORY_GROWTH,   MIB,   0.6 * MIB, 0.5,   4 * MIB, NULL,           measure_growth },
	{ FINDING_FAULTS,          10e3,  6e3,       0.5,   100e3,   NULL,           measure_faults },
};
/* clang-format on */

static void apply_rule(struct verdict *verdict, const struct finding_rule *rule, struct finding finding)
{
	double figure = rule->measure(&finding, verdict->evidence);

	finding.kind = rule->kind;
	finding.key = mix_u64(finding.key, (uint64_t)(rule - rules));
	finding.is_weak = !(figure >= rule->least) || finding.is_doubtful;
	/* One thread may be over the threshold although the mean of its group is far below. */
	finding.is_near = finding.is_weak && figure > 0 &&
	                  (figure >= rule->near || (rule->full == 1 && finding.group.worst_share >= rule->least));
	finding.percent = finding.is_rough ? (struct count){ .state = VALUE_NONE } : finding.percent;
	finding.is_marginal = figure < fmin(1.5 * rule->least, (rule->least + rule->full) / 2);
	finding.score = figure > 0 && !finding.is_doubtful ? rule->weight * fmin(figure / rule->full, 1) : 0;
	vector_push(&verdict->others, alloc_copy(&finding, sizeof finding));
}

/* In a stripped program, the nearest caller that has a name says more than an address does. */
static const struct wait_frame *named_frame(const struct wait *wait)
{
	const struct wait_frame *own = wait_own_frame(wait);

	for (const struct wait_frame *frame = own;
	     own && frame < wait->stack->frames + wait->stack->depth && wait_rules_own_frame(frame, 1) == 0; frame++)
		if (frame->function && !strstr(frame->function, "+0x"))
			return frame;
	return own;
}

static struct finding finding_of_group(struct wait_group group)
{
	double percent = 100 * group.ns / group.wall_ns;
	/* The task that ends a wait for the disk only brings the news. */
	bool has_culprit = group.culprit && (group.culprit->role != CULPRIT_WAKER || group.wait->kind == WAIT_LOCK);

	return (struct finding){
		.key = group.key,
		.group = group,
		.percent = group.exact_ns < group.ns * 0.999 ? estimate(percent) : count_exact(percent, 0),
		.rate = NAN,
		.object = group.wait == wait_for_cpu ? NULL : group.object,
		.frame = named_frame(group.wait),
		.stack = group.wait->stack,
		.culprit = has_culprit ? *group.culprit : (struct culprit){ 0 },
	};
}

static void run_rule(struct verdict *verdict, const struct finding_rule *rule)
{
	const struct evidence *evidence = verdict->evidence;
	/* These shares are the kernel's own. Of estimated ones, the highest may be high by chance. */
	double decisive_share = rule->measure == share_of ? rule->least : INFINITY;
	struct wait_groups groups =
		rule->place ? wait_groups_make(evidence, rule->place, decisive_share) : (struct wait_groups){ 0 };

	for (size_t i = 0; i < groups.all.count; i++)
		apply_rule(verdict, rule, finding_of_group(groups.all.items[i]));
	free(groups.all.items);
	for (size_t i = 0; !rule->place && i < evidence->processes.count; i++)
		apply_rule(verdict, rule,
		           (struct finding){ .key = evidence->processes.items[i].task.serial,
		                             .process = &evidence->processes.items[i],
		                             .rate = NAN });
}

void finding_rules_judge(struct verdict *verdict, const struct evidence *evidence)
{
	verdict->evidence = evidence;
	for (size_t i = 0; evidence_ns(evidence) > 0 && i < COUNT_OF(rules); i++)
		run_rule(verdict, &rules[i]);
	finding_order_rank(verdict);
}
