#include "src/profile/analysis/profile_builder.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/os/procfs.h"
#include "src/perf/sample_layout.h"
#include "src/profile/analysis/data_symbols.h"
#include "src/profile/analysis/thread_symbols.h"
#include "src/symbols/unwind/unwind.h"

#define CUT_NAME "[callers not found]"
#define NOT_KEPT_NAME "[callers not kept]"

struct path {
	size_t depth;
	uint32_t frames[MAX_STACK_DEPTH + 1];
	bool lacks_room;
};

static void catch_up(struct task_table *tasks, struct known_process *process)
{
	struct profile_builder *analysis = (struct profile_builder *)tasks;

	symbolizer_catch_up(&analysis->namer, process);
	data_symbols_credit_unchecked(&analysis->tree, process);
}

struct profile_builder *profile_builder_open(const struct sampling *sampling, struct dso_cache *library,
                                             struct kallsyms *kallsyms)
{
	struct profile_builder *analysis = alloc_zeroed(1, sizeof *analysis);

	analysis->tasks = (struct task_table){ library, .on_end = catch_up };
	analysis->namer = (struct symbolizer){ &analysis->tree, library, .kallsyms = kallsyms };
	analysis->sees_whole_machine = procfs_sees_whole_machine();
	call_tree_open(&analysis->tree, sampling);
	analysis->not_kept = symbolizer_gap(&analysis->namer, NOT_KEPT_NAME);
	return analysis;
}

void profile_builder_close(struct profile_builder *analysis)
{
	if (!analysis)
		return;
	task_table_free(&analysis->tasks);
	symbolizer_free(&analysis->namer);
	call_tree_close(&analysis->tree);
	free(analysis);
}

static void extend(struct path *path, uint32_t frame)
{
	path->lacks_room |= !frame;
	if (!path->lacks_room)
		path->frames[path->depth++] = frame;
}

static void add_kernel_frames(struct profile_builder *analysis, const struct sample *sample, struct path *path)
{
	const struct kallsyms *kallsyms = analysis->namer.kallsyms;
	bool skips_scheduler = analysis->tree.profile->sampling.off_cpu;

	if (sample->in_guest)
		extend(path, symbolizer_guest_frame(&analysis->namer));
	if (!sample->in_kernel || sample->in_guest)
		return;
	kallsyms_load(analysis->namer.kallsyms);
	for (size_t i = 0; i < max_u64(1, min_u64(sample->kernel_depth, MAX_STACK_DEPTH / 2)); i++) {
		uint64_t address = i ? sample->kernel_chain[i] - 1 : sample->ip;

		/* Every wait ends there, so the function that asked for it says more. */
		skips_scheduler &= address >= kallsyms->scheduler_start && address < kallsyms->scheduler_end &&
		                   i + 1 < sample->kernel_depth;
		uint32_t frame = skips_scheduler ? 0 : symbolizer_kernel_frame(&analysis->namer, address);
		const struct profile *profile = analysis->tree.profile;
		bool is_unnamed = profile->symbols.items[profile->frames.items[frame].symbol].kind == SYMBOL_UNNAMED;

		if (!skips_scheduler && !(is_unnamed && path->depth && frame == path->frames[path->depth - 1]))
			extend(path, frame);
	}
	if (sample->chain_limit && sample->kernel_depth >= sample->chain_limit)
		extend(path, symbolizer_gap(&analysis->namer, CUT_NAME));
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

static void add_user_frames(struct profile_builder *analysis, struct known_process *process,
                            const struct sample *sample, struct path *path)
{
	struct profile *profile = analysis->tree.profile;
	struct callchain walk;

	unwind(&process->space, sample, &walk);
	/* Its buffer had no room for a copy of the stack. */
	if (walk.wholeness == STACK_UNJUDGED && sample_layout_wants_user_stack(&profile->sampling) && walk.depth)
		walk.wholeness = STACK_CUT;
	if (path->depth + walk.depth > MAX_STACK_DEPTH) {
		walk.depth = MAX_STACK_DEPTH - path->depth;
		walk.wholeness = STACK_CUT;
	}
	for (size_t i = 0; i < walk.depth; i++)
		extend(path, walk.addresses[i] == SKIPPED_CALLERS
		                     ? symbolizer_gap(&analysis->namer, CUT_NAME)
		                     : symbolizer_user_frame(&analysis->namer, process, walk.addresses[i]));
	if (walk.wholeness == STACK_CUT && path->depth && is_a_start_in_go(profile, path->frames[path->depth - 1]))
		walk.wholeness = STACK_WHOLE;
	if (walk.wholeness == STACK_CUT || walk.is_truncated)
		extend(path, symbolizer_gap(&analysis->namer, CUT_NAME));
	/* A task that is exiting has no stack any more, which no way of building it would change. */
	bool has_no_stack = sample->in_kernel && sample->registers.known && !sample->stack_bytes;

	profile->unwound_stacks += walk.wholeness == STACK_WHOLE || (walk.wholeness == STACK_CUT && !has_no_stack);
	profile->complete_stacks += walk.wholeness == STACK_WHOLE;
}

/* 0 if there is no room for it. */
static uint32_t stack_of(struct profile_builder *analysis, struct known_thread *thread, const struct perf_record *trace)
{
	const struct sample *sample = &trace->sample;
	struct call_tree *tree = &analysis->tree;
	bool has_user_part = !sample->in_kernel || sample->user_depth || sample->registers.known;
	struct known_process *process =
		has_user_part && trace->pid > 0 ? task_table_process(&analysis->tasks, trace) : NULL;
	struct stack context = { .thread = thread_symbols_symbol(tree, &analysis->tasks, thread, trace->time_ns),
		                 .level = sample->level };
	struct path path;

	path.depth = path.lacks_room = 0;
	add_kernel_frames(analysis, sample, &path);
	if (process)
		add_user_frames(analysis, process, sample, &path);
	if (path.depth == 0)
		extend(&path, symbolizer_unknown_frame(&analysis->namer));
	if (path.depth == 0 || (tree->profile->sampling.with_data && !call_tree_has_room(tree)))
		return 0;
	if (tree->profile->sampling.with_data)
		context.data_symbol = data_symbols_find(tree, process, trace);
	if (path.lacks_room)
		path.frames[path.depth++] = analysis->not_kept;
	tree->profile->shortened_stacks += path.lacks_room;
	return call_tree_stack(tree, path.frames, path.depth, analysis->not_kept, context);
}

/* A timer also meets the idle task. Its samples count only while it does the work of an interrupt. */
static bool is_of_idle_loop(struct profile_builder *analysis, const struct perf_record *trace)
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

static void take_sample(struct profile_builder *analysis, const struct perf_record *trace)
{
	if (is_of_idle_loop(analysis, trace))
		return;
	struct call_tree *tree = &analysis->tree;
	struct known_thread *thread = task_table_thread(&analysis->tasks, trace->pid, trace->tid);
	const struct sample *sample = &trace->sample;
	uint32_t stack = stack_of(analysis, thread, trace);
	struct weights weights = { 1, (double)max_u64(sample->period, 1) * (1 + sample->unsampled),
		                   .latency = (double)sample->latency, .latency_samples = sample->latency > 0 };

	tree->dropped += !stack;
	tree->profile->has_levels |= sample->level != LEVEL_UNKNOWN;
	thread->blocked_since_ns = 0;
	thread->wait_scale = 1 + sample->unsampled;
	if (tree->profile->sampling.off_cpu)
		thread->waiting_stack = stack;
	else if (stack && tree->profile->sampling.with_data)
		data_symbols_credit(tree, id_map_find(&analysis->tasks.processes_by_id, trace->pid), trace, stack,
		                    weights);
	else if (stack)
		call_tree_credit(tree, stack, weights);
}

static void credit_wait(struct profile_builder *analysis, struct known_thread *thread, uint64_t until_ns)
{
	if (!thread->blocked_since_ns || until_ns <= thread->blocked_since_ns)
		return;
	call_tree_credit(
		&analysis->tree, thread->waiting_stack,
		(struct weights){ .total = (double)(until_ns - thread->blocked_since_ns) * thread->wait_scale });
	thread->blocked_since_ns = until_ns;
}

static void follow_wait(struct profile_builder *analysis, struct known_thread *thread, const struct perf_record *trace)
{
	if (trace->kind == RECORD_SWITCH_OUT && thread->waiting_stack) {
		call_tree_credit(&analysis->tree, thread->waiting_stack, (struct weights){ .samples = 1 });
		thread->blocked_since_ns = trace->time_ns;
		return;
	}
	if (trace->kind != RECORD_LOST)
		credit_wait(analysis, thread, trace->time_ns);
	thread->blocked_since_ns = thread->waiting_stack = 0;
}

void profile_builder_take(struct profile_builder *analysis, const struct perf_record *trace)
{
	enum record_kind kind = trace->kind;

	if (kind == RECORD_SAMPLE) {
		take_sample(analysis, trace);
		return;
	}
	bool is_of_waits = kind == RECORD_SWITCH_OUT || kind == RECORD_SWITCH_IN || kind == RECORD_LOST;

	if (kind == RECORD_MAPS_UPDATE)
		data_symbols_check(&analysis->tree, &analysis->tasks, trace);
	else if (!is_of_waits)
		task_table_follow(&analysis->tasks, trace);
	struct known_thread *thread = id_map_find(&analysis->tasks.threads_by_id, trace->tid);

	if (kind == RECORD_LOST && !trace->tid) {
		VECTOR_EACH (struct known_thread, any, &analysis->tasks.threads)
			follow_wait(analysis, any, trace);
	} else if (thread && (is_of_waits || kind == RECORD_EXIT)) {
		follow_wait(analysis, thread, trace);
	}
	if (thread && (kind == RECORD_EXIT || kind == RECORD_EXEC))
		thread_symbols_follow_name(&analysis->tree, &analysis->tasks, thread);
	task_table_sweep(&analysis->tasks, trace->time_ns);
}

struct profile *profile_builder_publish(struct profile_builder *analysis, const struct sampling_status *status)
{
	struct call_tree *tree = &analysis->tree;
	struct profile *profile = tree->profile;

	VECTOR_EACH (struct known_thread, thread, &analysis->tasks.threads) {
		credit_wait(analysis, thread, status->end_ns);
		thread_symbols_follow_name(tree, &analysis->tasks, thread);
	}
	VECTOR_EACH (struct known_process, process, &analysis->tasks.processes)
		catch_up(&analysis->tasks, process);
	task_table_sweep(&analysis->tasks, status->end_ns);
	VECTOR_EACH (const struct dso, module, &tree->origins)
		if (module)
			profile->modules.items[module_index].remark =
				string_pool_intern(profile->names, module->remark.message);
	profile->status = *status;
	profile->status.dropped += tree->dropped;
	profile->time = clock_unix_seconds();
	profile_decay(profile);
	return profile_copy(profile);
}
