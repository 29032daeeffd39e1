#include "src/collect/sessions/thread.h"

#include <errno.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/collect/sessions/counter_policy.h"
#include "src/collect/sessions/counting_window.h"
#include "src/collect/sessions/thread_figures.h"

/* Each thread holds memory until its interval ends. Those born beyond this many are left unattributed. */
enum {
	BIRTHS_LIMIT = 100000
};

static void release_files(struct thread *thread, struct context *watch)
{
	watch->descriptors -= task_acct_close_files(&thread->files);
}

/* Opening them is half of what a look costs. */
static void keep_files(struct thread *thread, struct context *watch)
{
	const struct task *task = &thread->sheet.task;

	if (!thread->busy || !context_has_spare_descriptors(watch))
		release_files(thread, watch);
	else
		watch->descriptors += task_acct_open_files(task->pid, task->tid, &thread->files);
}

bool thread_is_in_focus(const struct thread *thread, const struct context *watch, const struct task *focus)
{
	const struct task *task = &thread->sheet.task;

	if (!focus->serial) /* Unless we are named, our own work on the samples is not to make more of them. */
		return task->pid != watch->own_pid || watch->target->ids.count;
	return task->pid == focus->pid && (focus->kind != ROW_THREAD || task->serial == focus->serial);
}

void thread_join_sampler(const struct thread *thread, struct context *watch, bool is_newborn)
{
	if (watch->samples_threads && thread_is_in_focus(thread, watch, &watch->focus))
		sampler_add_thread(watch->sampler,
		                   &(struct sampler_thread){ &thread->sheet.task, is_newborn, watch->awaiting_exec });
}

void thread_join_prober(const struct thread *thread, struct context *watch)
{
	if (watch->prober && thread_is_in_focus(thread, watch, &prober_request(watch->prober)->focus))
		prober_add_thread(watch->prober, &thread->sheet.task, thread_is_busy(thread), watch->awaiting_exec);
}

bool thread_is_busy(const struct thread *thread)
{
	return thread->busy || thread->sheet.task.state == 'R';
}

static void leave_requests(const struct thread *thread, struct context *watch, bool exited)
{
	if (watch->prober)
		prober_remove_thread(watch->prober, &thread->sheet.task, exited);
	if (watch->samples_threads && id_map_find(&watch->threads, thread->sheet.task.tid) == thread)
		sampler_remove_thread(watch->sampler, thread->sheet.task.tid);
}

/* A start time is rounded down. Taking the latest moment that fits invents no time spent blocked. */
static uint64_t latest_birth_ns(uint64_t rounded_ns, const struct thread_reading *look)
{
	uint64_t lived_ns = look->usage.amounts[FIGURE_CPU_NS] + look->usage.amounts[FIGURE_WAIT_NS];

	return min_u64(rounded_ns + PROC_TICK_NS, delta_u64(lived_ns, clock_now()));
}

bool thread_is_newborn(const struct context *watch, uint64_t birth_ns, uint64_t start_ticks)
{
	/* A start time is rounded down, and a task is not visible until a moment after it. */
	return !watch->awaiting_exec &&
	       (birth_ns ? birth_ns : task_acct_start_ns(start_ticks)) + 2 * PROC_TICK_NS > watch->interval_begin_ns;
}

struct thread *thread_adopt(struct context *watch, struct overhead *overhead, const struct arrival *arrival,
                            bool is_first)
{
	struct session_reading later = { 0 };
	struct thread_reading look = { .present = true };
	bool is_main = arrival->tid == arrival->pid;

	/* A thread that is exiting may be one that we have just closed the books on. */
	if (!task_acct_read_status(arrival->pid, arrival->tid, &look.status, &look.usage) ||
	    (look.status.exiting && !(is_main && is_first)))
		return NULL;
	/* A second main thread has taken over the id by exec, and its past is counted already. */
	bool newborn = (is_first || !is_main) && thread_is_newborn(watch, arrival->birth_ns, look.status.start_ticks);

	if (newborn && ++watch->births > BIRTHS_LIMIT)
		return NULL;
	struct thread *thread = alloc_zeroed(1, sizeof *thread);
	struct task *task = &thread->sheet.task;
	uint64_t birth_ns = arrival->birth_ns ? arrival->birth_ns : task_acct_start_ns(look.status.start_ticks);

	*task = (struct task){ .serial = watch->next_serial++,
		               .kind = ROW_THREAD,
		               .pid = arrival->pid,
		               .tid = arrival->tid,
		               .start_ticks = look.status.start_ticks,
		               .since_ns = newborn ? max_u64(birth_ns, watch->interval_begin_ns) : clock_now() };
	thread->overhead = overhead;
	row_builder_start(&thread->sheet, watch->events);
	thread_reading_remember(thread, &look);
	id_map_put(&watch->threads, task->tid, thread);
	watch->threads_seen++;
	watch->threads_coming -= watch->threads_coming > 0;

	counter_policy_screen(thread, watch, newborn);
	counter_policy_open(thread, watch, newborn || look.status.state == 'R');
	thread_reading_take(thread, watch, newborn, &look);
	if (newborn && thread->session)
		session_read(thread->session, watch->events, &later);
	thread_reading_start_from(thread, &look);
	thread_figures_begin(thread, watch->events, &look);
	if (newborn) {
		if (!arrival->birth_ns)
			task->since_ns = max_u64(latest_birth_ns(birth_ns, &look), task->since_ns);
		thread_figures_credit_birth(thread, watch, &look, &later);
		thread->read_only_at_birth = true;
		thread->busy = true;
	} else {
		struct count unseen = context_missed_so_far(watch, task->since_ns);

		for (size_t slot = 0; slot < thread->sheet.slots; slot++)
			row_builder_add_to_interval(&thread->sheet, slot, unseen);
	}
	thread_join_sampler(thread, watch, newborn);
	thread_join_prober(thread, watch);
	return thread;
}

void thread_free(struct thread *thread, struct context *watch)
{
	release_files(thread, watch);
	counter_policy_close(thread, watch);
	leave_requests(thread, watch, false);
	id_map_remove(&watch->threads, thread->sheet.task.tid, thread);
	row_builder_free(&thread->sheet);
	free(thread);
}

bool thread_needs_process_clock(const struct thread *thread)
{
	return !thread->is_mapped;
}

bool thread_may_have_run(const struct thread *thread, bool process_ran)
{
	struct task_acct usage = { 0 };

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
	task_acct_read_more(thread->sheet.task.pid, thread->sheet.task.tid, SCHEDSTAT_FIGURES, &usage);
	return !task_acct_has(&usage, FIGURE_TIMESLICES) ||
	       usage.amounts[FIGURE_TIMESLICES] != thread->usage.amounts[FIGURE_TIMESLICES];
}

/* Whether a main thread's accounting is far from what its session counted, as if it were another thread's. */
static bool has_jumped(const struct thread *thread, const struct thread_reading *look)
{
	uint64_t booked_ns = look->usage.amounts[FIGURE_CPU_NS];

	return thread->sheet.task.tid == thread->sheet.task.pid && task_acct_has(&look->usage, FIGURE_CPU_NS) &&
	       (booked_ns < thread->usage.amounts[FIGURE_CPU_NS] ||
	        booked_ns > thread->cpu_ns + look->session.clock_ns + 2 * task_acct_lag_ns());
}

/*
 * Whether an exec has come between two looks at a living thread in a way that breaks their chain: a setuid program
 * sheds its counters, and a thread that calls exec takes the main thread's id, with its own accounting.
 */
static bool is_cut_off(const struct thread *thread, const struct thread_reading *look, bool hung_up)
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
	uint64_t booked_ns = look->usage.amounts[FIGURE_CPU_NS];

	return booked_ns < thread->cpu_ns || booked_ns > thread->cpu_ns + look->wall_ns + NS_PER_SECOND;
}

static void reconnect(struct thread *thread, struct context *watch)
{
	struct thread_reading look;

	counter_policy_close(thread, watch);
	thread->counted_to_exit = false;
	thread->sheet.task.until_ns = 0;
	counter_policy_open(thread, watch, true);
	thread_reading_take(thread, watch, false, &look);
	thread_reading_start_from(thread, &look);
	thread->busy = true;
	leave_requests(thread, watch, true);
	thread_join_sampler(thread, watch, false);
	thread_join_prober(thread, watch);
}

static void measure(struct thread *thread, struct context *watch, bool hung_up)
{
	struct task *task = &thread->sheet.task;
	struct thread_reading look;

	thread_reading_take(thread, watch, false, &look);
	if (thread->session)
		session_take_failures(thread->session, &watch->trouble);
	if (is_cut_off(thread, &look, hung_up)) {
		uint64_t booked_ns = delta_u64(thread->cpu_ns, look.usage.amounts[FIGURE_CPU_NS]);

		look.usage = (struct task_acct){ 0 };
		thread_figures_add(thread, watch, &look,
		                   max_u64(min_u64(delta_u64(look.session.clock_ns, booked_ns), look.wall_ns), 1));
		reconnect(thread, watch);
		thread->was_cut_off = true;
		return;
	}
	/* If the heir is exiting too, it cannot be told from the main thread. The process's whole has the truth. */
	if (look.status.exiting && thread->had_siblings && thread->was_counted && !thread->is_lean &&
	    !thread->is_suspended && task->open_errno != EMFILE && has_jumped(thread, &look))
		look.usage = (struct task_acct){ 0 };
	if (!look.present && thread->read_only_at_birth && !thread->sheet.row)
		thread_figures_drop_birth_credit(thread, watch->events, &look);
	thread->read_only_at_birth = false;
	uint64_t cpu_before_ns = thread->cpu_ns;

	counter_policy_charge(thread, watch, &look);
	if (look.present || !thread->counted_to_exit)
		thread_figures_add(thread, watch, &look, 0);
	if (!look.present || task->state == 'Z' || task->state == STATE_EXITED ||
	    (hung_up && watch->target->kind == TARGET_THREADS)) {
		thread_end(thread, watch, true);
	} else if (hung_up) {
		counter_policy_close(thread, watch);
		thread->counted_to_exit = true;
		task->until_ns = thread->read_ns;
	} else if (!thread->counted_to_exit && !look.status.exiting) {
		counter_policy_review(thread, watch, (double)delta_u64(cpu_before_ns, thread->cpu_ns), look.wall_ns);
		keep_files(thread, watch);
	}
}

void thread_measure(struct thread *thread, struct context *watch)
{
	measure(thread, watch, false);
}

void thread_measure_hung_up(struct thread *thread, struct context *watch)
{
	measure(thread, watch, true);
}

void thread_restart(struct thread *thread, struct context *watch)
{
	struct thread_reading look;

	if (thread_may_have_run(thread, true)) {
		thread_reading_take(thread, watch, false, &look);
		thread_reading_start_from(thread, &look);
		if (!look.present)
			thread_end(thread, watch, true);
	}
	thread->read_ns = clock_now();
	thread->blind_ns = 0;
	counting_window_drop(thread, watch);
}

void thread_switch(struct thread *thread, struct context *watch, const struct event_list *from)
{
	const struct task *task = &thread->sheet.task;
	struct thread_reading look = { .usage = thread->usage };

	row_builder_switch(&thread->sheet, from, watch->events);
	counting_window_drop(thread, watch);
	if (task->life != ROW_LIVE)
		return;
	counter_policy_switch(thread, watch, from);
	for (size_t i = 0; thread->session && i < watch->events->count; i++)
		if (session_holds(thread->session, watch->events->events[i].id))
			look.session.counts[i] = count_exact(0, 0);
	/* Only the items that are new get a baseline; the others go on without a gap. */
	unsigned fresh = thread_reading_wanted_usage(watch->events, &look.session) & ~thread->usage.known;
	struct task_acct baseline = { 0 };

	task_acct_read_more(task->pid, task->tid, fresh, &baseline);
	for (enum figure_id item = FIGURE_NONE; item < FIGURE_COUNT; item++)
		if ((fresh & FIGURE_BIT(item)) && task_acct_has(&baseline, item))
			task_acct_set(&thread->usage, item, baseline.amounts[item]);
	look.usage = thread->usage;
	thread_figures_begin(thread, watch->events, &look);
}

void thread_end(struct thread *thread, struct context *watch, bool exited)
{
	release_files(thread, watch);
	counter_policy_close(thread, watch);
	leave_requests(thread, watch, exited);
	id_map_remove(&watch->threads, thread->sheet.task.tid, thread);
	row_builder_end(&thread->sheet, exited, thread->read_ns);
}
