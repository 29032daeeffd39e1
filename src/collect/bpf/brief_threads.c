#include "src/collect/bpf/brief_threads.h"

#include "src/base/alloc.h"
#include "src/base/u64.h"

enum {
	/* So many threads cost next to nothing, however brief they are. */
	FREE_THREADS = 200,
	FREE_THREADS_PER_SECOND = 100,
};

/* What the hooks take for a thread's two reports, and in their place for adding it to a sum. */
static const double reports_ns = 2600;
static const double adding_ns = 150;

/* Whether reporting these threads costs them more than the budget. `leeway` is a factor on what is allowed. */
static bool is_too_costly(const struct context *context, double threads, double cpu_ns, uint64_t wall_ns, double leeway)
{
	double free_threads = FREE_THREADS + FREE_THREADS_PER_SECOND * (double)wall_ns / NS_PER_SECOND;

	return !target_counts_all_in_full(context->target) && threads > leeway * free_threads &&
	       threads * reports_ns > leeway * overhead_budget_counting_limit(&context->budget) * cpu_ns;
}

void brief_threads_note_exit(struct brief_threads *brief, struct task_updates *updates,
                             const struct exit_record *record)
{
	const struct context *context = updates->table->context;
	const struct thread_sample *sample = &record->thread;
	struct booked_process *process = task_updates_find_process(updates, sample);
	size_t place = (uint32_t)record->kernel_pid % HOOK_BRIEF_PROCESSES;
	struct brief_sums *sums = &brief->memory->brief[place];
	struct chosen_process *chosen = &brief->chosen[place];

	if (!process || sample->name.tid == sample->name.pid || sample->amounts[AMOUNT_CPU_NS] >= HOOK_BRIEF_NS)
		return;
	process->brief_threads++;
	process->brief_cpu_ns += sample->amounts[AMOUNT_CPU_NS];
	if (chosen->process || process->has_exited ||
	    !is_too_costly(context, process->brief_threads, (double)process->brief_cpu_ns,
	                   delta_u64(context->interval_begin_ns, clock_from_perf(record->time_ns)), 1))
		return;
	*chosen = (struct chosen_process){ .process = process };
	*sums = (struct brief_sums){ .process_birth_ns = process->birth_ns };
	__atomic_store_n(&sums->kernel_pid, record->kernel_pid, __ATOMIC_RELEASE);
	process->has_brief_sums = true;
	brief->count++;
}

static void add_to_rows(struct task_updates *updates, struct booked_process *process, const struct amounts *gain)
{
	const struct event_list *events = updates->table->context->events;
	struct row_builder *rows[] = {
		&process->base.row,
		row_builder_start(process_table_extra_row(&process->base, EXTRA_UNATTRIBUTED), events),
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		amounts_add_to_row(gain, AMOUNT_COUNT, rows[i], events);
		amounts_mark_uncounted(gain, rows[i], events);
	}
	for (size_t i = 0; i < AMOUNT_KEPT_COUNT; i++) {
		process->booked_exits[i] += gain->of[i];
		updates->booked[i] += gain->of[i];
	}
}

void brief_threads_book(struct brief_threads *brief, struct task_updates *updates, uint64_t round_ns)
{
	for (size_t place = 0; brief->count && place < HOOK_BRIEF_PROCESSES; place++) {
		struct chosen_process *chosen = &brief->chosen[place];
		struct booked_process *process = chosen->process;
		const struct brief_sums sums = brief->memory->brief[place];

		if (!process)
			continue;
		struct amounts gain = amounts_advance(&chosen->booked, sums.amounts);
		uint64_t threads = sums.threads - chosen->threads;

		chosen->threads = sums.threads;
		chosen->is_released = !sums.kernel_pid;
		if (gain.of[AMOUNT_CPU_NS])
			add_to_rows(updates, process, &gain);
		task_updates_touch_process(updates, process);
		updates->table->threads_seen += threads;
		updates->table->threads_counted += threads;
		process->cost_ns += adding_ns * (double)threads + HOOK_SWITCH_NS * (double)gain.of[AMOUNT_SWITCHES];
		if (!is_too_costly(updates->table->context, (double)(threads + process->brief_threads),
		                   (double)(gain.of[AMOUNT_CPU_NS] + process->brief_cpu_ns), round_ns, 0.5))
			brief->memory->brief[place].kernel_pid = 0;
	}
}

void brief_threads_sweep(struct brief_threads *brief)
{
	for (size_t place = 0; brief->count && place < HOOK_BRIEF_PROCESSES; place++) {
		struct chosen_process *chosen = &brief->chosen[place];

		if (!chosen->process || (!chosen->is_released && row_builder_is_live(&chosen->process->base.row)))
			continue;
		brief->memory->brief[place].kernel_pid = 0;
		chosen->process->has_brief_sums = false;
		chosen->process = NULL;
		brief->count--;
	}
}
