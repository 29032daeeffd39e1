#include "ui/table/findings/evidence.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/u64.h"

enum {
	MAX_CHILD_NAMES = 16, /* For each parent. The last takes in all the rest. */
	MAX_SHORT_ANCESTORS = 8,
	HEADER_LEAST_FAULTS = 100, /* In one interval. */
};

static const uint64_t short_life_ns = NS_PER_SECOND;
/* Evidence for the header has the threads of a process once that is ready to run for this share of an interval. */
static const double header_least_demand = 0.1;
/* Shares that were carried over from an earlier interval are worth this many readings. */
static const double stale_readings = 0.25;

/* One snapshot while it is being added. */
struct intake {
	struct evidence *evidence;
	const struct snapshot *snapshot;
	struct snapshot *previous; /* Retained; or NULL. */
	double wall_ns;
	size_t slots[FIGURE_COUNT]; /* 0 for a figure that it lacks. */
	struct id_map by_pid; /* Its processes, once that is needed. */
};

/* A figure of the interval; NAN if it is not known. */
static double figure_of(const struct intake *intake, const struct row *row, enum figure_id figure)
{
	struct count count = row->figures[intake->slots[figure]].interval;

	return intake->slots[figure] && count_is_known(count) ? count.number : NAN;
}

static void add_load(const struct intake *intake, struct thread_evidence *thread, const struct row *row)
{
	double sleeps = figure_of(intake, row, FIGURE_SLEEPS);
	struct thread_load load = { intake->wall_ns, row->figures[SLOT_CPU].interval.number,
		                    row->figures[SLOT_WAIT].interval.number,
		                    isnan(sleeps) ? figure_of(intake, row, FIGURE_SWITCHES) : sleeps, !isnan(sleeps) };

	/* A program's start and its end are bursts of no interest. */
	if (row->task.since_ns + short_life_ns / 10 <= intake->snapshot->begin_ns && !row->task.until_ns)
		bursts_add_load(&thread->bursts, intake->evidence->intervals, load,
		                waits_find(intake->snapshot->waits, row->task.serial));
}

static void add_variance(const struct intake *intake, struct thread_evidence *thread, const struct row *row)
{
	const struct thread_waits *waits = waits_find(intake->snapshot->waits, row->task.serial);
	double blocked_ns = fmax(intake->wall_ns - evidence_demand_ns(row), 0);

	if (!waits || waits->basis == BASIS_SAMPLED)
		thread->variance +=
			blocked_ns * blocked_ns / 4 / fmax(waits ? wall_time_readings(waits) : 0, stale_readings);
}

/* A thread that was idle until now has been known all along, and one that has only just been read has not. */
static uint64_t known_since_ns(const struct intake *intake, const struct row *row)
{
	const struct waits *waits = intake->previous ? intake->previous->waits : NULL;

	return waits && waits->request.id && !waits_find(waits, row->task.serial)
	               ? max_u64(row->task.since_ns, intake->snapshot->begin_ns)
	               : row->task.since_ns;
}

static void add_thread(const struct intake *intake, const struct row *process, const struct row *row)
{
	struct evidence *evidence = intake->evidence;
	struct thread_evidence *thread = evidence_find_serial(evidence, row->task.serial);

	if (thread && thread->added_ns == evidence->end_ns)
		return;
	const struct thread_sums *sums = wait_sums_add_thread(&evidence->waits, intake->snapshot, process, row);

	if (!sums)
		return;
	if (evidence->threads.count < evidence->waits.threads.count)
		ARRAY_PUSH(&evidence->threads,
		           (struct thread_evidence){ sums, .since_ns = known_since_ns(intake, row) });
	thread = evidence_find_serial(evidence, sums->key.row);
	thread->until_ns = row->task.until_ns;
	thread->added_ns = evidence->end_ns;
	add_variance(intake, thread, row);
	if (evidence->is_for_header)
		return;
	add_load(intake, thread, row);
	pipeline_sums_add(&thread->pipeline, intake->snapshot, row);
}

static struct process_evidence *process_of(struct evidence *evidence, const struct row *row)
{
	uint64_t serial = row ? row->task.serial : 0;
	uint32_t position = key_map_find(&evidence->process_positions, serial);

	if (!position) {
		ARRAY_PUSH(&evidence->processes, (struct process_evidence){ 0 });
		position = key_map_add(&evidence->process_positions, serial, evidence->processes.count);
	}
	struct process_evidence *process = &evidence->processes.items[position - 1];

	if (row)
		process->task = row->task;
	return process;
}

static bool is_short_lived(const struct snapshot *snapshot, const struct task *task)
{
	return task->since_ns > snapshot->totals_begin_ns &&
	       delta_u64(task->since_ns, task->until_ns ? task->until_ns : snapshot->end_ns) < short_life_ns;
}

static const struct row *parent_of(struct intake *intake, const struct row *process)
{
	if (id_map_count(&intake->by_pid) == 0)
		VECTOR_EACH (struct row, row, &intake->snapshot->processes)
			if (row->task.kind == ROW_PROCESS && row->task.pid && !row_ended_earlier(row))
				id_map_put(&intake->by_pid, row->task.pid, row);
	return id_map_find(&intake->by_pid, process->process->ppid);
}

/* The nearest ancestor that is not short-lived itself, or else the furthest that is known. */
static const struct row *starter_of(struct intake *intake, const struct row *process)
{
	const struct row *starter = parent_of(intake, process);

	for (int i = 0; starter && i < MAX_SHORT_ANCESTORS && is_short_lived(intake->snapshot, &starter->task) &&
	                parent_of(intake, starter);
	     i++)
		starter = parent_of(intake, starter);
	return starter;
}

static void add_short_process(struct intake *intake, const struct row *row)
{
	struct process_evidence *starter = process_of(intake->evidence, starter_of(intake, row));
	const struct id_list *members = row->process->member_pids;
	size_t place = 0;

	while (place < starter->children.count && place < MAX_CHILD_NAMES - 1 &&
	       strcmp(starter->children.items[place].name, row->task.name) != 0)
		place++;
	if (place == starter->children.count) {
		ARRAY_PUSH(&starter->children, (struct short_children){ 0 });
		memcpy(starter->children.items[place].name, row->task.name, TASK_NAME_SIZE);
	}
	starter->children.items[place].count += members ? (double)members->count : 1;
	starter->children.items[place].cpu_ns += row->figures[SLOT_CPU].total.number;
}

static void add_growth(const struct intake *intake, struct process_evidence *process, const struct row *row)
{
	struct memory_growth *growth = &process->growth;
	uint64_t begin_ns = intake->evidence->growth_begin_ns;
	double step = figure_of(intake, row, FIGURE_RSS);

	/* Loading a program is no growth. */
	if (isnan(step) || (row->task.since_ns >= begin_ns && intake->snapshot->begin_ns == begin_ns))
		return;
	growth->size_bytes = row->figures[intake->slots[FIGURE_RSS]].total.number;
	memory_growth_add(growth, intake->snapshot, max_u64(begin_ns, row->task.since_ns), step);
}

static void add_process_figures(const struct intake *intake, const struct row *row)
{
	struct process_evidence *process = process_of(intake->evidence, row);

	process->cpu_ns += row->figures[SLOT_CPU].interval.number;
	process->faults += fmax(figure_of(intake, row, FIGURE_FAULTS), 0);
	add_growth(intake, process, row);
	VECTOR_EACH (const struct row, part, &row->process->rows) {
		if (part->task.kind == ROW_THREAD)
			break;
		if (part->figures[SLOT_CPU].interval.number > 0 && strcmp(part->task.name, EXITED_CHILDREN_NAME) == 0) {
			process->unlisted_cpu_ns += part->figures[SLOT_CPU].interval.number;
			process->unlisted_wall_ns += intake->wall_ns;
			process->faults -= fmax(figure_of(intake, part, FIGURE_FAULTS), 0);
		}
	}
}

/* With -p or a command, the children that were not seen are in no parent's row. Those that were seen tell whose. */
static void add_unattributed(const struct intake *intake, const struct row *row)
{
	struct process_evidence *starter = NULL;
	double most = 0;

	for (size_t i = 0; i < intake->evidence->processes.count; i++) {
		struct process_evidence *process = &intake->evidence->processes.items[i];
		double count = 0;

		for (size_t j = 0; j < process->children.count; j++)
			count += process->children.items[j].count;
		starter = count > most ? process : starter;
		most = fmax(most, count);
	}
	if (starter) {
		starter->unlisted_cpu_ns += row->figures[SLOT_CPU].interval.number;
		starter->unlisted_wall_ns += intake->wall_ns;
	}
}

static void add_process(struct intake *intake, const struct row *process)
{
	bool is_for_header = intake->evidence->is_for_header;
	bool is_busy = !is_for_header || evidence_demand_ns(process) >= header_least_demand * intake->wall_ns;

	intake->evidence->cpu_ns += process->figures[SLOT_CPU].interval.number;
	if (process->task.life == ROW_JUST_ENDED && process->task.state == STATE_EXITED &&
	    is_short_lived(intake->snapshot, &process->task))
		add_short_process(intake, process);
	else if (is_busy || fabs(figure_of(intake, process, FIGURE_RSS)) > 0 ||
	         figure_of(intake, process, FIGURE_FAULTS) >= HEADER_LEAST_FAULTS)
		add_process_figures(intake, process);
	if (!is_busy)
		return;
	VECTOR_EACH (const struct row, row, &process->process->rows)
		if (evidence_demand_ns(row) > (is_for_header ? header_least_demand / 10 * intake->wall_ns : 0))
			add_thread(intake, process, row);
}

static bool can_be_finding(const struct thread_waits *waits)
{
	for (size_t i = 0; i < waits->count; i++) {
		enum wait_kind kind = waits->shares[i].wait->kind;

		if (kind == WAIT_LOCK || kind == WAIT_DISK || kind == WAIT_FAULT)
			return true;
	}
	return false;
}

/* A thread's serial is above its process's, and most often next to it. */
static const struct row *process_with_thread(const struct vector *processes, size_t end, uint64_t serial)
{
	while (end-- > 0) {
		const struct row *process = processes->items[end];

		if (row_find(&process->process->rows, serial))
			return process;
	}
	return NULL;
}

/* Adds the threads that wait for something other than work, whether they have run or not. */
static void add_blocked_threads(const struct intake *intake)
{
	const struct snapshot *snapshot = intake->snapshot;
	const struct vector *processes = &snapshot->processes;
	const struct row *process = NULL;
	size_t end = 0;

	for (uint64_t serial = 0; (serial = waits_next_busy(snapshot->waits, serial));) {
		if (intake->evidence->is_for_header && !can_be_finding(waits_find(snapshot->waits, serial)))
			continue;
		while (end < processes->count && ((const struct row *)processes->items[end])->task.serial < serial)
			end++;
		if (!process || !row_find(&process->process->rows, serial))
			process = process_with_thread(processes, end, serial);
		if (process && evidence_is_judged(snapshot, process))
			add_thread(intake, process, row_find(&process->process->rows, serial));
	}
}

/* The header skips a thread that seems to have no trouble, but one that has had some needs all its time judged. */
static void add_known_threads(const struct intake *intake)
{
	const struct evidence *evidence = intake->evidence;

	for (size_t i = 0; evidence->is_for_header && i < evidence->threads.count; i++) {
		const struct thread_evidence *thread = &evidence->threads.items[i];
		struct row_key key = thread->sums->key;
		const struct row *row = thread->sums->tid && thread->added_ns != evidence->end_ns
		                                ? snapshot_find(intake->snapshot, key)
		                                : NULL;

		if (row && evidence_demand_ns(row) > 0)
			add_thread(intake, row_find(&intake->snapshot->processes, key.process), row);
	}
}

static void add_to_mean(struct mean *mean, double value, double ns)
{
	if (isfinite(value))
		*mean = (struct mean){ mean->sum + value * ns, mean->ns + ns };
}

static void add_machine(const struct intake *intake)
{
	struct evidence *evidence = intake->evidence;
	const struct snapshot *snapshot = intake->snapshot;

	add_to_mean(&evidence->busy_share, snapshot->machine.busy_share, intake->wall_ns);
	add_to_mean(&evidence->steal_share, snapshot->machine.cpu_shares[CPU_STEAL], intake->wall_ns);
	add_to_mean(&evidence->forks_per_second, snapshot->machine.forks / snapshot_seconds(snapshot), intake->wall_ns);
	evidence->has_quotas |= snapshot->cgroups.is_known;
}

static void add_sample(void *context, pid_t tid, const struct run_sample *sample)
{
	struct evidence *evidence = context;
	struct thread_evidence *thread = (struct thread_evidence *)evidence_find_thread(evidence, tid);

	evidence->has_samples = true;
	wait_sums_add_sample(&evidence->waits, tid, sample);
	if (thread)
		bursts_add_sample(&thread->bursts, evidence->intervals, sample);
}

static struct intake begin_intake(struct evidence *evidence, const struct snapshot *snapshot)
{
	struct intake intake = { evidence, snapshot, evidence->last,
		                 .wall_ns = (double)(snapshot->end_ns - snapshot->begin_ns) };

	for (size_t i = snapshot->events->count; i-- > 0;)
		intake.slots[snapshot->events->events[i].figure] = SLOT_FIRST_EVENT + i;
	if (intake.slots[FIGURE_ANON]) /* It is the better measure of a leak. */
		intake.slots[FIGURE_RSS] = intake.slots[FIGURE_ANON];
	if (!evidence->growth_begin_ns)
		evidence->growth_begin_ns = snapshot->begin_ns;
	return intake;
}

static void add_only_growth(struct evidence *evidence, const struct snapshot *snapshot)
{
	struct intake intake = begin_intake(evidence, snapshot);

	VECTOR_EACH (const struct row, row, &snapshot->processes)
		if (row->task.life == ROW_LIVE && fabs(figure_of(&intake, row, FIGURE_RSS)) > 0 &&
		    evidence_is_judged(snapshot, row))
			add_growth(&intake, process_of(evidence, row), row);
}

static bool is_read_closely(const struct snapshot *snapshot)
{
	return snapshot->waits && snapshot->waits->request.id && !snapshot->waits->request.focus.serial;
}

static void add_samples(struct evidence *evidence, const struct history *history, const struct snapshot *snapshot)
{
	struct profile_range range = history_samples(history, snapshot);

	VECTOR_EACH (struct profile, profile, &history->profiles.profiles) {
		if (profile->sampling.id == range.sampling_id) {
			profile_release(evidence->profile);
			evidence->profile = profile_retain(profile);
		}
	}
	run_samples_visit(&history->profiles, range, add_sample, evidence);
}

void evidence_add(struct evidence *evidence, const struct history *history, struct snapshot *snapshot)
{
	struct intake intake = begin_intake(evidence, snapshot);
	const struct waits *waits = snapshot->waits;

	if (!evidence->intervals++) {
		evidence->begin_ns = snapshot->begin_ns;
		evidence->begin_time = snapshot->time - snapshot_seconds(snapshot);
		evidence->first_end_time = snapshot->time;
	}
	evidence->end_ns = snapshot->end_ns;
	evidence->end_time = snapshot->time;
	evidence->last = snapshot_retain(snapshot);
	for (size_t i = 0; i < snapshot->events->count; i++)
		evidence->figures |= FIGURE_BIT(snapshot->events->events[i].figure);
	evidence->has_waits |= waits != NULL;
	evidence->close_ns += is_read_closely(snapshot) ? snapshot->end_ns - snapshot->begin_ns : 0;
	if (waits && !evidence->waits.refusal)
		evidence->waits.refusal = shared_text_retain(waits->refusal);
	add_machine(&intake);
	VECTOR_EACH (const struct row, process, &snapshot->processes) {
		if (!(evidence->figures & FIGURE_BIT(FIGURE_WAIT_NS)) &&
		    count_is_known(process->figures[SLOT_WAIT].interval))
			evidence->figures |= FIGURE_BIT(FIGURE_WAIT_NS);
		if (!evidence->has_judged_processes) {
			evidence->has_processes |= process->task.kind == ROW_PROCESS && !row_ended_earlier(process);
			evidence->has_judged_processes = evidence_is_judged(snapshot, process);
		}
		evidence->seen_cpu_ns += process->figures[SLOT_CPU].interval.number;
		if (evidence_demand_ns(process) > 0 && evidence_is_judged(snapshot, process))
			add_process(&intake, process);
	}
	VECTOR_EACH (const struct row, row, &snapshot->processes)
		if (row->task.kind == ROW_UNATTRIBUTED_IN_TARGET && row->figures[SLOT_CPU].interval.number > 0)
			add_unattributed(&intake, row);
	add_blocked_threads(&intake);
	add_known_threads(&intake);
	id_map_clear(&intake.by_pid);
	snapshot_release(intake.previous);
	if (!evidence->is_for_header)
		add_samples(evidence, history, snapshot);
}

/* The age after that of the oldest interval in the span. `newest` is the age after that of `shown`. */
static size_t end_of_span(const struct history *history, const struct snapshot *shown, size_t newest, uint64_t span_ns)
{
	size_t end = newest;

	/* Intervals end a little early or late. */
	while (history_leads_on(history, end) &&
	       history_at(history, end)->begin_ns + span_ns + span_ns / 50 >= shown->end_ns)
		end++;
	return end;
}

/* The span's end without the glances before a close look, and without the interval in which that look began. */
static size_t end_of_close_look(const struct history *history, const struct snapshot *shown, size_t newest, size_t end)
{
	for (size_t age = newest; is_read_closely(shown) && age <= end && history_leads_on(history, age); age++)
		if (!is_read_closely(history_at(history, age)))
			return age > newest ? age - 1 : end;
	return end;
}

void evidence_add_span(struct evidence *evidence, const struct history *history, struct snapshot *shown,
                       uint64_t span_ns)
{
	size_t newest = history_age(history, shown->end_ns) + 1;
	size_t growth_end = end_of_span(history, shown, newest, span_ns);
	size_t end = end_of_close_look(history, shown, newest, growth_end);

	evidence->is_cut_by_look = end < growth_end;
	while (growth_end - newest + 1 < GROWTH_INTERVALS && history_leads_on(history, growth_end))
		growth_end++;
	while (growth_end-- > end)
		add_only_growth(evidence, history_at(history, growth_end));
	while (end-- > newest)
		evidence_add(evidence, history, history_at(history, end));
	evidence_add(evidence, history, shown);
}

void evidence_free(struct evidence *evidence)
{
	for (size_t i = 0; i < evidence->threads.count; i++) {
		run_samples_free(&evidence->threads.items[i].bursts.samples);
		pipeline_sums_free(&evidence->threads.items[i].pipeline);
	}
	for (size_t i = 0; i < evidence->processes.count; i++) {
		free(evidence->processes.items[i].children.items);
		free(evidence->processes.items[i].growth.marks.items);
	}
	free(evidence->threads.items);
	free(evidence->processes.items);
	key_map_free(&evidence->process_positions);
	wait_sums_free(&evidence->waits);
	snapshot_release(evidence->last);
	profile_release(evidence->profile);
	*evidence = (struct evidence){ 0 };
}
