#include "src/live/thread.h"

#include <errno.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/live/attachment.h"
#include "src/live/thread_figures.h"
#include "src/live/window.h"

/* Each thread holds memory until its interval ends. Those born beyond this many are left unattributed. */
enum {
	BIRTHS_LIMIT = 100000
};

static void release_files(struct thread *thread, struct watch *watch)
{
	watch->descriptors -= usage_close_files(&thread->files);
}

/* Opening them is half of what a look costs. */
static void keep_files(struct thread *thread, struct watch *watch)
{
	const struct task *task = &thread->sheet.task;

	if (!thread->busy || !watch_has_spare_descriptors(watch))
		release_files(thread, watch);
	else
		watch->descriptors += usage_open_files(task->pid, task->tid, &thread->files);
}

bool thread_is_in_focus(const struct thread *thread, const struct watch *watch, const struct task *focus)
{
	const struct task *task = &thread->sheet.task;

	if (!focus->serial) /* Unless we are named, our own work on the samples is not to make more of them. */
		return task->pid != watch->own_pid || watch->target->ids.count;
	return task->pid == focus->pid && (focus->kind != ROW_THREAD || task->serial == focus->serial);
}

void thread_join_sampler(const struct thread *thread, struct watch *watch, bool is_newborn)
{
	if (watch->samples_threads && thread_is_in_focus(thread, watch, &watch->focus))
		sampler_add_thread(watch->sampler,
		                   &(struct newcomer){ &thread->sheet.task, is_newborn, watch->awaiting_exec });
}

void thread_join_prober(const struct thread *thread, struct watch *watch)
{
	if (watch->prober && thread_is_in_focus(thread, watch, &prober_trigger(watch->prober)->focus))
		prober_add_thread(watch->prober, &thread->sheet.task, thread_is_busy(thread), watch->awaiting_exec);
}

bool thread_is_busy(const struct thread *thread)
{
	return thread->busy || thread->sheet.task.state == 'R';
}

static void leave_requests(const struct thread *thread, struct watch *watch, bool exited)
{
	if (watch->prober)
		prober_remove_thread(watch->prober, &thread->sheet.task, exited);
	if (watch->samples_threads && id_map_find(&watch->threads, thread->sheet.task.tid) == thread)
		sampler_remove_thread(watch->sampler, thread->sheet.task.tid);
}

/* A start time is rounded down. Taking the latest moment that fits invents no time spent blocked. */
static uint64_t latest_birth_ns(uint64_t rounded_ns, const struct look *look)
{
	uint64_t lived_ns = look->usage.amounts[USAGE_CPU_NS] + look->usage.amounts[USAGE_WAIT_NS];

	return clock_min(rounded_ns + USAGE_BIRTH_STEP_NS, clock_span(lived_ns, clock_now()));
}

bool thread_is_newborn(const struct watch *watch, uint64_t birth_ns, uint64_t start_ticks)
{
	/* A start time is rounded down, and a task is not visible until a moment after it. */
	return !watch->awaiting_exec &&
	       (birth_ns ? birth_ns : usage_birth_ns(start_ticks)) + 2 * USAGE_BIRTH_STEP_NS > watch->interval_begin_ns;
}

struct thread *thread_adopt(struct watch *watch, struct overhead *overhead, const struct arrival *arrival,
                            bool is_first)
{
	struct session_reading later = { 0 };
	struct look look = { .present = true };
	bool is_main = arrival->tid == arrival->pid;

	/* A thread that is exiting may be one that we have just closed the books on. */
	if (!usage_read_status(arrival->pid, arrival->tid, &look.status, &look.usage) ||
	    (look.status.exiting && !(is_main && is_first)))
		return NULL;
	/* A second main thread has taken over the id by exec, and its past is counted already. */
	bool newborn = (is_first || !is_main) && thread_is_newborn(watch, arrival->birth_ns, look.status.start_ticks);

	if (newborn && ++watch->births > BIRTHS_LIMIT)
		return NULL;
	struct thread *thread = alloc_zeroed(1, sizeof *thread);
	struct task *task = &thread->sheet.task;
	uint64_t birth_ns = arrival->birth_ns ? arrival->birth_ns : usage_birth_ns(look.status.start_ticks);

	*task = (struct task){ .serial = watch->next_serial++,
		               .kind = ROW_THREAD,
		               .pid = arrival->pid,
		               .tid = arrival->tid,
		               .start_ticks = look.status.start_ticks,
		               .since_ns = newborn ? clock_max(birth_ns, watch->interval_begin_ns) : clock_now() };
	thread->overhead = overhead;
	sheet_start(&thread->sheet, watch->events);
	look_remember(thread, &look);
	id_map_put(&watch->threads, task->tid, thread);
	watch->threads_seen++;
	watch->threads_coming -= watch->threads_coming > 0;

	attachment_screen(thread, watch, newborn);
	attachment_open(thread, watch, newborn || look.status.state == 'R');
	look_take(thread, watch, newborn, &look);
	if (newborn && thread->session)
		session_read(thread->session, watch->events, &later);
	look_start_from(thread, &look);
	thread_figures_begin(thread, watch->events, &look);
	if (newborn) {
		if (!arrival->birth_ns)
			task->since_ns = clock_max(latest_birth_ns(birth_ns, &look), task->since_ns);
		thread_figures_credit_birth(thread, watch, &look, &later);
		thread->read_only_at_birth = true;
		thread->busy = true;
	} else {
		struct count unseen = watch_missed_so_far(watch, task->since_ns);

		for (size_t slot = 0; slot < thread->sheet.slots; slot++)
			sheet_add_to_interval(&thread->sheet, slot, unseen);
	}
	thread_join_sampler(thread, watch, newborn);
	thread_join_prober(thread, watch);
	return thread;
}

void thread_free(struct thread *thread, struct watch *watch)
{
	release_files(thread, watch);
	attachment_close(thread, watch);
	leave_requests(thread, watch, false);
	id_map_remove(&watch->threads, thread->sheet.task.tid, thread);
	sheet_free(&thread->sheet);
	free(thread);
}

bool thread_needs_process_clock(const struct thread *thread)
{
	return !thread->is_mapped;
}

bool thread_may_have_run(const struct thread *thread, bool process_ran)
{
	struct usage usage = { 0 };

	/* A lean thread is also read to end its window, or to get its counters back. */
	if (thread->busy || (thread->is_lean && (thread->window || clock_now() >= thread->lean_until_ns)))
		return true;
	if (!thread_needs_process_clock(thread))
		return session_unread_timeslices(thread->session) > 0;
	if (!process_ran)
		return false;
	/* A main thread can outlive its session, at exec. */
	if (thread->session && thread->sheet.task.tid != thread->sheet.task.pid)
		return session_is_ticking(thread->session);
	usage_read_more(thread->sheet.task.pid, thread->sheet.task.tid, USAGE_SCHEDULER_BITS, &usage);
	return !usage_has(&usage, USAGE_TIMESLICES) ||
	       usage.amounts[USAGE_TIMESLICES] != thread->usage.amounts[USAGE_TIMESLICES];
}

/* Whether a main thread's accounting is far from what its session counted, as if it were another thread's. */
static bool has_jumped(const struct thread *thread, const struct look *look)
{
	uint64_t booked_ns = look->usage.amounts[USAGE_CPU_NS];

	return thread->sheet.task.tid == thread->sheet.task.pid && usage_has(&look->usage, USAGE_CPU_NS) &&
	       (booked_ns < thread->usage.amounts[USAGE_CPU_NS] ||
	        booked_ns > thread->cpu_ns + look->session.clock_ns + 2 * usage_lag_ns());
}

/*
 * Whether an exec has come between two looks at a living thread in a way that breaks their chain: a setuid program
 * sheds its counters, and a thread that calls exec takes the main thread's id, with its own accounting.
 */
static bool is_cut_off(const struct thread *thread, const struct look *look, bool hung_up)
{
	if (!look->present || look->status.exiting)
		return false;
	if (hung_up || thread->counted_to_exit)
		return true;
	if (!has_jumped(thread, look))
		return false;
	if (!thread_needs_process_clock(thread)) /* We may have looked before hearing of the hang-up. */
		return session_has_hung_up(thread->session);
	if (thread->session) /* Without a descriptor it cannot hang up; it only falls silent. */
		return look->session.clock_ns == 0;
	uint64_t booked_ns = look->usage.amounts[USAGE_CPU_NS];

	return booked_ns < thread->cpu_ns || booked_ns > thread->cpu_ns + look->wall_ns + NS_PER_SECOND;
}

static void reconnect(struct thread *thread, struct watch *watch)
{
	struct look look;

	attachment_close(thread, watch);
	thread->counted_to_exit = false;
	thread->sheet.task.until_ns = 0;
	attachment_open(thread, watch, true);
	look_take(thread, watch, false, &look);
	look_start_from(thread, &look);
	thread->busy = true;
	leave_requests(thread, watch, true);
	thread_join_sampler(thread, watch, false);
	thread_join_prober(thread, watch);
}

static void measure(struct thread *thread, struct watch *watch, bool hung_up)
{
	struct task *task = &thread->sheet.task;
	struct look look;

	look_take(thread, watch, false, &look);
	if (thread->session)
		session_take_trouble(thread->session, &watch->trouble);
	if (is_cut_off(thread, &look, hung_up)) {
		uint64_t booked_ns = clock_span(thread->cpu_ns, look.usage.amounts[USAGE_CPU_NS]);

		look.usage = (struct usage){ 0 };
		thread_figures_add(thread, watch, &look,
		                   clock_max(clock_min(clock_span(look.session.clock_ns, booked_ns), look.wall_ns), 1));
		reconnect(thread, watch);
		thread->was_cut_off = true;
		return;
	}
	/* If the heir is exiting too, it cannot be told from the main thread. The process's whole has the truth. */
	if (look.status.exiting && thread->had_siblings && thread->was_counted && !thread->is_lean &&
	    !thread->is_suspended && task->refusal != EMFILE && has_jumped(thread, &look))
		look.usage = (struct usage){ 0 };
	if (!look.present && thread->read_only_at_birth && !thread->sheet.row)
		thread_figures_drop_birth_credit(thread, watch->events, &look);
	thread->read_only_at_birth = false;
	uint64_t cpu_before_ns = thread->cpu_ns;

	attachment_charge(thread, watch, &look);
	if (look.present || !thread->counted_to_exit)
		thread_figures_add(thread, watch, &look, 0);
	if (!look.present || task->state == 'Z' || task->state == STATE_EXITED ||
	    (hung_up && watch->target->kind == TARGET_THREADS)) {
		thread_end(thread, watch, true);
	} else if (hung_up) {
		attachment_close(thread, watch);
		thread->counted_to_exit = true;
		task->until_ns = thread->read_ns;
	} else if (!thread->counted_to_exit && !look.status.exiting) {
		attachment_review(thread, watch, (double)clock_span(cpu_before_ns, thread->cpu_ns), look.wall_ns);
		keep_files(thread, watch);
	}
}

void thread_measure(struct thread *thread, struct watch *watch)
{
	measure(thread, watch, false);
}

void thread_measure_hung_up(struct thread *thread, struct watch *watch)
{
	measure(thread, watch, true);
}

void thread_restart(struct thread *thread, struct watch *watch)
{
	struct look look;

	if (thread_may_have_run(thread, true)) {
		look_take(thread, watch, false, &look);
		look_start_from(thread, &look);
		if (!look.present)
			thread_end(thread, watch, true);
	}
	thread->read_ns = clock_now();
	thread->blind_ns = 0;
	window_drop(thread, watch);
}

void thread_switch(struct thread *thread, struct watch *watch, const struct event_list *from)
{
	const struct task *task = &thread->sheet.task;
	struct look look = { .usage = thread->usage };

	sheet_switch(&thread->sheet, from, watch->events);
	window_drop(thread, watch);
	if (task->life != ROW_WATCHED)
		return;
	attachment_switch(thread, watch, from);
	for (size_t i = 0; thread->session && i < watch->events->count; i++)
		if (session_holds(thread->session, watch->events->events[i].id))
			look.session.counts[i] = count_exact(0, 0);
	/* Only the items that are new get a baseline; the others go on without a gap. */
	unsigned fresh = look_wanted_usage(watch->events, &look.session) & ~thread->usage.known;
	struct usage baseline = { 0 };

	usage_read_more(task->pid, task->tid, fresh, &baseline);
	for (enum usage_item item = USAGE_NONE; item < USAGE_ITEM_COUNT; item++)
		if ((fresh & USAGE_BIT(item)) && usage_has(&baseline, item))
			usage_set(&thread->usage, item, baseline.amounts[item]);
	look.usage = thread->usage;
	thread_figures_begin(thread, watch->events, &look);
}

void thread_end(struct thread *thread, struct watch *watch, bool exited)
{
	release_files(thread, watch);
	attachment_close(thread, watch);
	leave_requests(thread, watch, exited);
	id_map_remove(&watch->threads, thread->sheet.task.tid, thread);
	sheet_end(&thread->sheet, exited, thread->read_ns);
}
