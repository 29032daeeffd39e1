#include "src/model/wall_time.h"

#include <math.h>

/* A process is idle if all that is not waiting for work takes less than this share of one thread's time. */
static const double busy_share = 0.05;
/* Less stolen time than this, as a share of a thread's CPU time, is lost in the rounding of /proc/stat. */
static const double least_steal = 0.02;
/* With fewer readings in an interval, chance decides which wait a thread seems to be in. */
static const unsigned enough_readings = 10;
/* The wait of an idle group is taken from at most this many of its members. */
static const size_t most_members = 100;

static void add_part(struct wall_time *time, struct wall_part part)
{
	if (part.ns >= 1)
		time->parts[time->count++] = part;
}

/* Adds the thread's waits for a CPU, or those in which it was blocked. What their shares leave goes to `rest`. */
static void add_shares(struct wall_time *time, const struct thread_waits *waits, struct wall_part rest)
{
	bool is_for_cpu = rest.wait == wait_for_cpu;
	double whole_ns = rest.ns;

	for (size_t i = 0; waits && i < waits->count; i++) {
		const struct wait_share *share = &waits->shares[i];
		double ns = fmin(whole_ns * share->share, rest.ns);

		if ((share->wait->kind == WAIT_CPU) != is_for_cpu)
			continue;
		add_part(time,
		         (struct wall_part){ share->wait, share->wait->object, ns, share->readings, rest.is_estimate });
		rest.ns -= ns;
	}
	/* The shares are rounded, so a trace that they leave belongs to the last of them. */
	if (rest.ns < whole_ns * 1e-3 && time->count)
		time->parts[time->count - 1].ns += rest.ns;
	else
		add_part(time, rest);
}

/*
 * How much of a wait for a CPU is due to a quota. While a cgroup is throttled, all of its threads that are ready to run
 * wait, and for the rest of the time they run or wait for other tasks.
 */
static double throttled_ns(struct cgroup_limit limit, double wall_ns, double waiting_ns)
{
	return limit.throttled_share > 0 ? fmin(waiting_ns, limit.throttled_share * wall_ns) : 0;
}

/* The kernel leaves stolen time out of a thread's CPU time, so it would pass for blocked time. */
static double stolen_ns(const struct machine *machine, double running_ns, double blocked_ns)
{
	double ratio = machine->cpu_shares[CPU_STEAL] / machine->busy_share;

	return ratio >= least_steal && isfinite(ratio) ? fmin(blocked_ns, running_ns * ratio) : 0;
}

void wall_time_of_thread(const struct snapshot *snapshot, const struct row *process, const struct row *thread,
                         struct wall_time *time)
{
	struct time_split split = snapshot_time_split(snapshot, thread, PERIOD_INTERVAL);

	time->count = 0;
	time->wall_ns = 0;
	if (thread->task.kind != ROW_THREAD || row_ended_earlier(thread) || !count_is_known(split.running))
		return;
	const struct thread_waits *waits = waits_find(snapshot->waits, thread->task.serial);
	struct cgroup_limit limit = cgroup_limits_find(&snapshot->cgroups, process->process->cgroup);
	double running_ns = split.running.number;
	double waiting_ns = count_is_known(split.waiting) ? split.waiting.number : 0;
	double blocked_ns = fmax(split.wall_ns - running_ns - waiting_ns, 0);
	bool has_moved = running_ns > 0 || waiting_ns > 0;
	double throttled = throttled_ns(limit, split.wall_ns, waiting_ns);
	double stolen = stolen_ns(&snapshot->machine, running_ns, blocked_ns);
	bool is_exact = waits && split.blocked.state == VALUE_EXACT && stolen == 0 &&
	                (waits->basis == BASIS_TIMED || (waits->basis == BASIS_UNMOVED && !has_moved));

	time->wall_ns = running_ns + waiting_ns + blocked_ns;
	add_part(time, (struct wall_part){ wait_running, NULL, running_ns,
	                                   .is_estimate = split.running.state != VALUE_EXACT });
	add_part(time, (struct wall_part){ wait_throttled, limit.owner, throttled, .is_estimate = true });
	add_part(time, (struct wall_part){ wait_for_cpu, STEAL_OBJECT, stolen, .is_estimate = true });
	add_shares(time, waits,
	           (struct wall_part){ wait_for_cpu, NULL, waiting_ns - throttled,
	                               .is_estimate = throttled > 0 || split.waiting.state != VALUE_EXACT });
	add_shares(time, waits, (struct wall_part){ wait_unread, NULL, blocked_ns - stolen, .is_estimate = !is_exact });
}

unsigned wall_time_readings(const struct thread_waits *waits)
{
	unsigned readings = 0;

	for (size_t i = 0; i < waits->count; i++)
		readings += waits->shares[i].wait->kind == WAIT_CPU ? 0 : waits->shares[i].readings;
	return readings;
}

/* Which of a thread's time counts. */
enum counted_time {
	COUNT_ALL,
	COUNT_BUSY_WAITS, /* Its blocked time, without waits for work. */
	/* Nor those for a child, or of a thread that has not run for a peer. Among many processes, some always wait so.
	 */
	COUNT_OWN_WAITS,
};

struct kind_times {
	double ns[WAIT_KIND_COUNT], unread_ns;
	bool is_estimate[WAIT_KIND_COUNT], is_busy[WAIT_KIND_COUNT];
};

static bool has_run(const struct row *row)
{
	return row->figures[SLOT_CPU].interval.number > 0;
}

static void add_thread(struct kind_times *times, const struct snapshot *snapshot, const struct row *process,
                       const struct row *thread, enum counted_time counted)
{
	struct wall_time time;

	wall_time_of_thread(snapshot, process, thread, &time);
	for (const struct wall_part *part = time.parts; part < time.parts + time.count; part++) {
		enum wait_kind kind = part->wait->kind;
		bool is_unknown = part->wait == wait_unread || (part->wait->is_hidden && kind == WAIT_OTHER);
		bool is_for_other =
			kind == WAIT_CHILD || ((kind == WAIT_PIPE || kind == WAIT_NETWORK) && !has_run(thread));

		if ((counted != COUNT_ALL && (kind <= WAIT_THROTTLED || part->wait->is_idle || is_unknown)) ||
		    (counted == COUNT_OWN_WAITS && is_for_other))
			continue;
		*(is_unknown ? &times->unread_ns : &times->ns[kind]) += part->ns;
		times->is_estimate[kind] |= part->is_estimate;
		times->is_busy[kind] |= !part->wait->is_idle;
	}
}

/* Adds all that is not waiting for work, without a look at the idle threads, of which there may be thousands. */
static void add_busy_time(struct kind_times *times, const struct snapshot *snapshot, const struct row *process,
                          enum counted_time counted)
{
	const struct vector *rows = &process->process->rows;

	if (process->task.kind == ROW_GROUP) {
		VECTOR_EACH (const struct row, member, rows)
			add_busy_time(times, snapshot, member, COUNT_OWN_WAITS);
		return;
	}
	struct count waiting = process->figures[SLOT_WAIT].interval;
	double throttled = throttled_ns(cgroup_limits_find(&snapshot->cgroups, process->process->cgroup),
	                                (double)(snapshot->end_ns - snapshot->begin_ns) * process->process->threads,
	                                waiting.number);

	times->ns[WAIT_RUNNING] += process->figures[SLOT_CPU].interval.number;
	times->ns[WAIT_CPU] += waiting.number - throttled;
	times->ns[WAIT_THROTTLED] += throttled;
	if (rows->count == 0)
		return;
	uint64_t last = ((const struct row *)rows->items[rows->count - 1])->task.serial;

	for (uint64_t serial = ((const struct row *)rows->items[0])->task.serial - 1;
	     (serial = waits_next_busy(snapshot->waits, serial)) && serial <= last;) {
		const struct row *thread = row_find(rows, serial);

		if (thread)
			add_thread(times, snapshot, process, thread, counted);
	}
}

static struct main_wait largest(const struct kind_times *times, double least_ns)
{
	enum wait_kind kind = WAIT_RUNNING;

	for (enum wait_kind other = kind; other < WAIT_KIND_COUNT; other++)
		kind = times->ns[other] > times->ns[kind] ? other : kind;
	return (struct main_wait){ times->ns[kind] > fmax(least_ns, times->unread_ns), times->is_estimate[kind],
		                   kind > WAIT_THROTTLED && !times->is_busy[kind], kind };
}

/* The wait of an idle process: that of its first living thread. */
static struct main_wait first_wait(const struct snapshot *snapshot, const struct row *process)
{
	VECTOR_EACH (const struct row, row, &process->process->rows)
		if (row->task.life == ROW_LIVE && row->task.kind == ROW_THREAD)
			return wall_time_main_wait(snapshot, process, row);
	return (struct main_wait){ 0 };
}

/* The wait of an idle group: the one that most of its members are in. */
static struct main_wait commonest_wait(const struct snapshot *snapshot, const struct row *group)
{
	const struct vector *members = &group->process->rows;
	size_t step = 1 + members->count / most_members;
	struct kind_times votes = { 0 };

	for (size_t i = 0; i < members->count; i += step) {
		const struct row *member = members->items[i];
		struct main_wait wait = member->task.life == ROW_LIVE ? wall_time_main_wait(snapshot, member, member)
		                                                      : (struct main_wait){ 0 };

		votes.ns[wait.kind] += wait.is_known;
		votes.is_estimate[wait.kind] |= wait.is_known && (wait.is_estimate || step > 1);
		votes.is_busy[wait.kind] |= wait.is_known && !wait.is_idle;
	}
	return largest(&votes, 0);
}

/* The blocked time of the threads that have run, as far as readings do not tell what it was spent in. */
struct unsure_time {
	double unread_ns, glanced_ns;
};

static void add_unsure_time(struct unsure_time *time, const struct snapshot *snapshot, const struct row *row)
{
	if (!has_run(row) || row->task.life != ROW_LIVE)
		return;
	if (row->process)
		VECTOR_EACH (const struct row, part, &row->process->rows)
			add_unsure_time(time, snapshot, part);
	if (row->task.kind != ROW_THREAD)
		return;
	const struct thread_waits *waits = waits_find(snapshot->waits, row->task.serial);

	if (!waits || (waits->basis == BASIS_SAMPLED && wall_time_readings(waits) < enough_readings))
		*(waits ? &time->glanced_ns : &time->unread_ns) +=
			snapshot_time_split(snapshot, row, PERIOD_INTERVAL).blocked.number;
}

struct main_wait wall_time_main_wait(const struct snapshot *snapshot, const struct row *process, const struct row *row)
{
	struct kind_times times = { 0 };

	if (!snapshot->waits || (row->task.kind != ROW_THREAD && !row->process))
		return (struct main_wait){ 0 };
	if (row->task.kind == ROW_THREAD) {
		add_thread(&times, snapshot, process, row, COUNT_ALL);
		return largest(&times, 0);
	}
	if (row->task.kind == ROW_PROCESS && row->process->threads == 1)
		return first_wait(snapshot, row);
	add_busy_time(&times, snapshot, row, COUNT_BUSY_WAITS);
	struct main_wait main = largest(&times, busy_share * (double)(snapshot->end_ns - snapshot->begin_ns));

	if (!main.is_known)
		return row->task.kind == ROW_GROUP ? commonest_wait(snapshot, row) : first_wait(snapshot, row);
	struct unsure_time unsure = { 0 };

	add_unsure_time(&unsure, snapshot, row);
	/* A large group always has some thread that has not been read yet. */
	main.is_known =
		row->task.kind == ROW_GROUP || main.kind > WAIT_THROTTLED || unsure.unread_ns <= times.ns[main.kind];
	main.is_estimate |= unsure.unread_ns + unsure.glanced_ns > times.ns[main.kind];
	return main;
}
