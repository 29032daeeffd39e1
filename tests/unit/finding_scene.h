/* Made-up snapshots for the tests of findings. */
#pragma once

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/table/findings/finding_rules.h"
#include "ui/table/findings/finding_text.h"
#include "ui/table/findings/verdict_closing.h"

#include "tests/unit/unit.h"

#define MIB (1024.0 * 1024)
#define SECONDS(count, ...)                                                                                            \
	for (int second = 0; second < (count); second++)                                                               \
	add_second((const struct actor[]){ __VA_ARGS__, { 0 } })
#define assert_says(text, part) assert_non_null(strstr(text, part))

/* A thread in one second. Those of a process follow each other, and the first gives the process its name. */
struct actor {
	pid_t pid, tid;
	const char *name;
	double cpu, ready; /* Shares of the second. */
	struct wait *blocked, *rival;
	double blocked_share; /* Of the blocked time, if not all; the rest is spent waiting for events. */
	uint32_t readings; /* If not 100. */
	double switches; /* If not one for each 50 us of CPU time. */
	double sleeps; /* Known only if the scene counts them. */
	double growth, faults;
	pid_t parent; /* If set, the process is born and ends in this second. */
};

static struct {
	struct history history;
	struct evidence evidence;
	struct verdict verdict;
	struct vector waits;
	struct finding_origin origin;
	double throttled, steal;
	double gap_seconds; /* How far the wall clock is ahead of the intervals. */
	uint64_t seconds, extra_seconds; /* The time so far, and by how much an interval is longer than a second. */
	bool is_glanced, is_timed, counts_sleeps;
	const char *refusal;
} scene;

static int clear_scene(void **state)
{
	finding_free_verdict(&scene.verdict);
	evidence_free(&scene.evidence);
	history_clear(&scene.history);
	VECTOR_EACH (struct wait, wait, &scene.waits)
		wait_release(wait);
	vector_free(&scene.waits);
	memset(&scene, 0, sizeof scene);
	return 0;
}

/* `functions` has the innermost first, with commas between them. */
static inline struct wait *make(struct wait model, const char *functions)
{
	struct wait_frame frames[8] = { 0 };
	struct vector names = { 0 };
	const char *module = shared_text_create("server");

	text_split_list(functions, &names);
	VECTOR_EACH (const char, name, &names)
		frames[name_index] = (struct wait_frame){ shared_text_create(name), module, .address = 1 };
	model.stack = *functions ? wait_stack_create(frames, names.count, 0) : NULL;
	model.object = shared_text_create(model.object ? model.object : "");
	model.culprit.name = shared_text_create(model.culprit.name ? model.culprit.name : "");
	struct wait *wait = wait_create(&model);

	vector_push(&scene.waits, wait);
	for (size_t i = 0; i < names.count; i++)
		shared_text_release(frames[i].function);
	wait_stack_release(model.stack);
	shared_text_release(model.object);
	shared_text_release(model.culprit.name);
	shared_text_release(module);
	vector_free_items(&names);
	return wait;
}

static inline struct wait *idle(enum wait_kind kind)
{
	return make((struct wait){ .kind = kind, .is_idle = true }, "");
}

static inline struct wait *held(const char *lock, pid_t holder, const char *name, struct wait *doing)
{
	return make((struct wait){ .kind = WAIT_LOCK,
	                           .object = lock,
	                           .culprit = { CULPRIT_HOLDER, 10, holder, name, .doing = doing } },
	            "take");
}

static inline struct wait *in_cycle(const char *lock, pid_t holder, struct wait *doing)
{
	return make((struct wait){ .kind = WAIT_LOCK,
	                           .object = lock,
	                           .culprit = { CULPRIT_HOLDER, 10, holder, "worker", false, true, doing } },
	            "take");
}

static inline struct wait *syncing(const char *functions)
{
	return make((struct wait){ .kind = WAIT_DISK, .object = "/db/log" }, functions);
}

static inline struct wait *behind(pid_t pid, pid_t tid, const char *name)
{
	return make((struct wait){ .kind = WAIT_CPU,
	                           .culprit = { CULPRIT_RIVAL, pid, tid, name, true, .doing = wait_running } },
	            "");
}

static struct row *make_row(const struct snapshot *snapshot, const struct actor *actor, enum row_kind kind)
{
	const double numbers[] = {
		actor->cpu * 1e9, actor->ready * 1e9, actor->switches > 0 ? actor->switches : 2e4 * actor->cpu,
		actor->growth,    actor->faults,      actor->sleeps
	};
	pid_t id = kind == ROW_THREAD ? actor->tid : actor->pid;
	struct task task = { 2 * (uint64_t)id + (kind == ROW_THREAD), kind, .pid = actor->pid, .tid = id,
		             .since_ns = 1 };
	struct figure figures[COUNT_OF(numbers)];

	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		figures[i] = (struct figure){ count_exact(numbers[i], 0), count_exact(numbers[i], 0) };
	if (actor->parent) {
		task.life = ROW_JUST_ENDED;
		task.state = STATE_EXITED;
		task.since_ns = snapshot->begin_ns + 1;
		task.until_ns = task.since_ns + (uint64_t)(numbers[0] + numbers[1]);
	}
	snprintf(task.name, sizeof task.name, "%s", actor->name);
	return row_create(&task, figures, COUNT_OF(figures));
}

static void add_waits(struct snapshot *snapshot, const struct actor *actor)
{
	float share = actor->blocked_share > 0 ? (float)actor->blocked_share : 1;
	const struct wait_share shares[] = { { actor->blocked ? actor->blocked : idle(WAIT_POLL), share,
		                               actor->readings ? actor->readings : 100 },
		                             { idle(WAIT_POLL), 1 - share, 1 },
		                             { actor->rival, 1, 1 } };
	struct thread_waits *waits =
		thread_waits_create(scene.is_timed ? BASIS_TIMED : BASIS_SAMPLED, shares, actor->rival ? 3 : 2);

	waits_put(&snapshot->waits, 2 * (uint64_t)actor->tid + 1, waits);
	thread_waits_release(waits);
}

static void add_actor(struct snapshot *snapshot, const struct actor *actor, const char *cgroup)
{
	struct row *process = row_find(&snapshot->processes, 2 * (uint64_t)actor->pid);

	if (process) {
		process->figures[SLOT_CPU].interval.number += actor->cpu * 1e9;
		process->figures[SLOT_WAIT].interval.number += actor->ready * 1e9;
	} else {
		process = make_row(snapshot, actor, ROW_PROCESS);
		process->process =
			row_copy_process_info(&(struct process_info){ .ppid = actor->parent, .cgroup = cgroup });
		vector_push(&snapshot->processes, process);
	}
	vector_push(&process->process->rows, make_row(snapshot, actor, ROW_THREAD));
	if (!actor->parent)
		add_waits(snapshot, actor);
}

static void add_second(const struct actor *actors)
{
	struct event_list *events = event_list_create();
	struct snapshot *snapshot = snapshot_create(events);
	const char *cgroup = shared_text_create("/batch.service");

	events->events[events->count++] = (struct event){ 1, .figure = FIGURE_SWITCHES };
	events->events[events->count++] = (struct event){ 2, .figure = FIGURE_RSS };
	events->events[events->count++] = (struct event){ 3, .figure = FIGURE_FAULTS };
	events->events[events->count++] =
		(struct event){ 4, .figure = scene.counts_sleeps ? FIGURE_SLEEPS : FIGURE_MIGRATIONS };
	snapshot->machine.cpus = 2;
	snapshot->totals_begin_ns = NS_PER_SECOND;
	snapshot->begin_ns = ++scene.seconds * NS_PER_SECOND;
	scene.seconds += scene.extra_seconds;
	snapshot->end_ns = (1 + scene.seconds) * NS_PER_SECOND;
	snapshot->time = (double)scene.seconds + scene.gap_seconds;
	snapshot->machine.busy_share = 1 - scene.steal;
	snapshot->machine.cpu_shares[CPU_STEAL] = scene.steal;
	snapshot->cgroups.is_known = true;
	cgroup_limits_put(&snapshot->cgroups,
	                  &(struct cgroup_limit){ cgroup, cgroup, 0.5, .throttled_share = scene.throttled });
	for (; actors->name; actors++)
		add_actor(snapshot, actors, cgroup);
	waits_edit(&snapshot->waits)->request.id = !scene.is_glanced;
	snapshot->waits->refusal = shared_text_create(scene.refusal ? scene.refusal : "");
	history_push(&scene.history, snapshot);
	shared_text_release(cgroup);
	snapshot_release(snapshot);
	event_list_release(events);
}

static inline void gather(bool is_for_header)
{
	finding_free_verdict(&scene.verdict);
	evidence_free(&scene.evidence);
	scene.evidence.is_for_header = is_for_header;
	evidence_add_span(&scene.evidence, &scene.history, history_at(&scene.history, 0), FINDING_SPAN_NS);
}

/* The kinds in their order, with "<" before a symptom. */
static inline const char *judge(void)
{
	static char kinds[256];

	finding_rules_judge(&scene.verdict, &scene.evidence);
	finding_text_tell(&scene.verdict, &scene.origin);
	*kinds = '\0';
	VECTOR_EACH (const struct finding, finding, &scene.verdict.findings)
		text_append(kinds, sizeof kinds, "%s%s%s", *kinds ? " " : "", finding->cause ? "<" : "",
		            finding_kind_names[finding->kind]);
	return kinds;
}

static inline void assert_full_verdict(const char *kinds)
{
	gather(false);
	assert_string_equal(judge(), kinds);
}

/* The header, which looks at less, must come to the same. */
static inline void assert_verdict(const char *kinds)
{
	gather(true);
	assert_string_equal(judge(), kinds);
	assert_full_verdict(kinds);
}

static inline const struct finding *ranked(size_t rank)
{
	return scene.verdict.findings.items[rank - 1];
}

static inline const char *closing_words(void)
{
	static char text[2048];
	struct vector paragraphs = { 0 };

	*text = '\0';
	verdict_closing_tell(&scene.verdict, &paragraphs);
	VECTOR_EACH (const char, paragraph, &paragraphs)
		text_append(text, sizeof text, "%s\n", paragraph);
	vector_free_items(&paragraphs);
	return text;
}
