#include "src/analysis/analysis.h"

#include <stdlib.h>
#include <string.h>

#include "src/analysis/datum.h"
#include "src/analysis/threads.h"
#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/kernel/procfs.h"
#include "src/kernel/shape.h"
#include "src/symbols/unwind.h"

#define CUT_NAME "[callers not found]"
#define NOT_KEPT_NAME "[callers not kept]"

struct path {
	size_t depth;
	uint32_t frames[DEEPEST_STACK + 1];
	bool lacks_room;
};

static void catch_up(struct tasks *tasks, struct known_process *process)
{
	struct analysis *analysis = (struct analysis *)tasks;

	namer_catch_up(&analysis->namer, process);
	datum_credit_unchecked(&analysis->tree, process);
}

struct analysis *analysis_open(const struct sampling *sampling, struct library *library, struct kallsyms *kallsyms)
{
	struct analysis *analysis = alloc_zeroed(1, sizeof *analysis);

	analysis->tasks = (struct tasks){ library, .on_end = catch_up };
	analysis->namer = (struct namer){ &analysis->tree, library, .kallsyms = kallsyms };
	analysis->sees_whole_machine = procfs_sees_whole_machine();
	tree_open(&analysis->tree, sampling);
	analysis->not_kept = namer_gap(&analysis->namer, NOT_KEPT_NAME);
	return analysis;
}

void analysis_close(struct analysis *analysis)
{
	if (!analysis)
		return;
	tasks_free(&analysis->tasks);
	namer_free(&analysis->namer);
	tree_close(&analysis->tree);
	free(analysis);
}

static void extend(struct path *path, uint32_t frame)
{
	path->lacks_room |= !frame;
	if (!path->lacks_room)
		path->frames[path->depth++] = frame;
}

static void add_kernel_frames(struct analysis *analysis, const struct sample *sample, struct path *path)
{
	const struct kallsyms *kallsyms = analysis->namer.kallsyms;
	bool skips_scheduler = analysis->tree.profile->sampling.off_cpu;

	if (sample->in_guest)
		extend(path, namer_guest_frame(&analysis->namer));
	if (!sample->in_kernel || sample->in_guest)
		return;
	kallsyms_load(analysis->namer.kallsyms);
	for (size_t i = 0; i < clock_max(1, clock_min(sample->kernel_depth, DEEPEST_STACK / 2)); i++) {
		uint64_t address = i ? sample->kernel_chain[i] - 1 : sample->ip;

		/* Every wait ends there, so the function that asked for it says more. */
		skips_scheduler &= address >= kallsyms->scheduler_start && address < kallsyms->scheduler_end &&
		                   i + 1 < sample->kernel_depth;
		uint32_t frame = skips_scheduler ? 0 : namer_kernel_frame(&analysis->namer, address);
		const struct profile *profile = analysis->tree.profile;
		bool is_unnamed = profile->symbols.items[profile->frames.items[frame].symbol].kind == SYMBOL_UNNAMED;

		if (!skips_scheduler && !(is_unnamed && path->depth && frame == path->frames[path->depth - 1]))
			extend(path, frame);
	}
	if (sample->chain_limit && sample->kernel_depth >= sample->chain_limit)
		extend(path, namer_gap(&analysis->namer, CUT_NAME));
}

/* Go's unwind rules do not mark where a goroutine's stack begins, or the scheduler's. */
static bool is_a_start_in_go(const struct profile *profile, uint32_t frame)
{
	static const char *const starts[] = { "goexit", "mstart", "mcall", "clone", "rt0_go" };
	const struct frame *outermost = profile_outermost(profile, &profile->frames.items[frame]);
	const char *name = text_after(profile->symbols.items[outermost->symbol].name, "runtime.");

	for (size_t i = 0; name && i < COUNT_OF(starts); i++) {
		const char *rest = text_after(name, starts[i]);

		if (rest && (!*rest || strcmp(rest, ".abi0") == 0))
			return true;
	}
	return false;
}

static void add_user_frames(struct analysis *analysis, struct known_process *process, const struct sample *sample,
                            struct path *path)
{
	struct profile *profile = analysis->tree.profile;
	struct walk walk;

	unwind(&process->space, sample, &walk);
	/* Its buffer had no room for a copy of the stack. */
	if (walk.wholeness == STACK_UNJUDGED && shape_wants_copy(&profile->sampling) && walk.depth)
		walk.wholeness = STACK_CUT;
	if (path->depth + walk.depth > DEEPEST_STACK) {
		walk.depth = DEEPEST_STACK - path->depth;
		walk.wholeness = STACK_CUT;
	}
	for (size_t i = 0; i < walk.depth; i++)
		extend(path, walk.addresses[i] == SKIPPED_CALLERS
		                     ? namer_gap(&analysis->namer, CUT_NAME)
		                     : namer_user_frame(&analysis->namer, process, walk.addresses[i]));
	if (walk.wholeness == STACK_CUT && path->depth && is_a_start_in_go(profile, path->frames[path->depth - 1]))
		walk.wholeness = STACK_WHOLE;
	if (walk.wholeness == STACK_CUT || walk.is_truncated)
		extend(path, namer_gap(&analysis->namer, CUT_NAME));
	/* A task that is exiting has no stack any more, which no way of building it would change. */
	bool has_no_stack = sample->in_kernel && sample->registers.known && !sample->stack_bytes;

	profile->judged_stacks += walk.wholeness == STACK_WHOLE || (walk.wholeness == STACK_CUT && !has_no_stack);
	profile->whole_stacks += walk.wholeness == STACK_WHOLE;
}

/* 0 if there is no room for it. */
static uint32_t stack_of(struct analysis *analysis, struct known_thread *thread, const struct trace *trace)
{
	const struct sample *sample = &trace->sample;
	struct tree *tree = &analysis->tree;
	bool has_user_part = !sample->in_kernel || sample->user_depth || sample->registers.known;
	struct known_process *process = has_user_part && trace->pid > 0 ? tasks_process(&analysis->tasks, trace) : NULL;
	struct stack context = { .thread = threads_symbol(tree, &analysis->tasks, thread, trace->time_ns),
		                 .level = sample->level };
	struct path path;

	path.depth = path.lacks_room = 0;
	add_kernel_frames(analysis, sample, &path);
	if (process)
		add_user_frames(analysis, process, sample, &path);
	if (path.depth == 0)
		extend(&path, namer_unknown_frame(&analysis->namer));
	if (path.depth == 0 || (tree->profile->sampling.with_data && !tree_has_room(tree)))
		return 0;
	if (tree->profile->sampling.with_data)
		context.datum = datum_find(tree, process, trace);
	if (path.lacks_room)
		path.frames[path.depth++] = analysis->not_kept;
	tree->profile->shortened_stacks += path.lacks_room;
	return tree_stack(tree, path.frames, path.depth, analysis->not_kept, context);
}

/* A timer also meets the idle task. Its samples count only while it does the work of an interrupt. */
static bool is_of_idle_loop(struct analysis *analysis, const struct trace *trace)
{
	const struct sample *sample = &trace->sample;
	struct kallsyms *kallsyms = analysis->namer.kallsyms;
	bool is_idle = false;

	if (trace->tid != 0 || !sample->kernel_depth || sample->user_depth || sample->registers.known ||
	    !sampling_measures_time(&analysis->tree.profile->sampling))
		return false;
	kallsyms_load(kallsyms);
	for (size_t i = 0; i < sample->kernel_depth; i++) {
		enum kernel_role role = kallsyms_role(kallsyms, sample->kernel_chain[i] - (i > 0));

		if (role == ROLE_INTERRUPT)
			return false;
		is_idle |= role == ROLE_IDLE;
	}
	/* In a PID namespace, the kernel's other threads have that id too. Without names they cannot be told apart. */
	return is_idle || !kallsyms->functions.symbols.count || analysis->sees_whole_machine;
}

static void take_sample(struct analysis *analysis, const struct trace *trace)
{
	if (is_of_idle_loop(analysis, trace))
		return;
	struct tree *tree = &analysis->tree;
	struct known_thread *thread = tasks_thread(&analysis->tasks, trace->pid, trace->tid);
	const struct sample *sample = &trace->sample;
	uint32_t stack = stack_of(analysis, thread, trace);
	struct weights weights = { 1, (double)clock_max(sample->period, 1) * (1 + sample->unsampled),
		                   .latency = (double)sample->latency, .latency_samples = sample->latency > 0 };

	tree->dropped += !stack;
	tree->profile->has_levels |= sample->level != LEVEL_UNKNOWN;
	thread->blocked_since_ns = 0;
	thread->wait_scale = 1 + sample->unsampled;
	if (tree->profile->sampling.off_cpu)
		thread->waiting_stack = stack;
	else if (stack && tree->profile->sampling.with_data)
		datum_credit(tree, id_map_find(&analysis->tasks.processes_by_id, trace->pid), trace, stack, weights);
	else if (stack)
		tree_credit(tree, stack, weights);
}

static void credit_wait(struct analysis *analysis, struct known_thread *thread, uint64_t until_ns)
{
	if (!thread->blocked_since_ns || until_ns <= thread->blocked_since_ns)
		return;
	tree_credit(&analysis->tree, thread->waiting_stack,
	            (struct weights){ .total = (double)(until_ns - thread->blocked_since_ns) * thread->wait_scale });
	thread->blocked_since_ns = until_ns;
}

static void follow_wait(struct analysis *analysis, struct known_thread *thread, const struct trace *trace)
{
	if (trace->kind == TRACE_BLOCK && thread->waiting_stack) {
		tree_credit(&analysis->tree, thread->waiting_stack, (struct weights){ .samples = 1 });
		thread->blocked_since_ns = trace->time_ns;
		return;
	}
	if (trace->kind != TRACE_LOSS)
		credit_wait(analysis, thread, trace->time_ns);
	thread->blocked_since_ns = thread->waiting_stack = 0;
}

void analysis_take(struct analysis *analysis, const struct trace *trace)
{
	enum trace_kind kind = trace->kind;

	if (kind == TRACE_SAMPLE) {
		take_sample(analysis, trace);
		return;
	}
	bool is_of_waits = kind == TRACE_BLOCK || kind == TRACE_RESUME || kind == TRACE_LOSS;

	if (kind == TRACE_LATER_MAPS)
		datum_check(&analysis->tree, &analysis->tasks, trace);
	else if (!is_of_waits)
		tasks_follow(&analysis->tasks, trace);
	struct known_thread *thread = id_map_find(&analysis->tasks.threads_by_id, trace->tid);

	if (kind == TRACE_LOSS && !trace->tid) {
		VECTOR_EACH (struct known_thread, any, &analysis->tasks.threads)
			follow_wait(analysis, any, trace);
	} else if (thread && (is_of_waits || kind == TRACE_EXIT)) {
		follow_wait(analysis, thread, trace);
	}
	if (thread && (kind == TRACE_EXIT || kind == TRACE_EXEC))
		threads_follow_name(&analysis->tree, &analysis->tasks, thread);
	tasks_sweep(&analysis->tasks, trace->time_ns);
}

struct profile *analysis_publish(struct analysis *analysis, const struct sampling_status *status)
{
	struct tree *tree = &analysis->tree;
	struct profile *profile = tree->profile;

	VECTOR_EACH (struct known_thread, thread, &analysis->tasks.threads) {
		credit_wait(analysis, thread, status->end_ns);
		threads_follow_name(tree, &analysis->tasks, thread);
	}
	VECTOR_EACH (struct known_process, process, &analysis->tasks.processes)
		catch_up(&analysis->tasks, process);
	tasks_sweep(&analysis->tasks, status->end_ns);
	VECTOR_EACH (const struct module, module, &tree->origins)
		if (module)
			profile->modules.items[module_index].remark = names_add(profile->names, module->remark.message);
	profile->status = *status;
	profile->status.dropped += tree->dropped;
	profile->time = clock_unix_seconds();
	profile_fade(profile);
	return profile_copy(profile);
}
