#include "src/profile/analysis/profile_builder.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/os/procfs.h"
#include "src/perf/sample_layout.h"
#include "src/profile/analysis/data_symbols.h"
#include "src/profile/analysis/jit_frames.h"
#include "src/profile/analysis/late_names.h"
#include "src/profile/analysis/syscall_frames.h"
#include "src/profile/analysis/thread_symbols.h"
#include "src/symbols/unwind/unwind.h"

/* The frames of one sample, from the innermost out. */
struct frame_path {
	size_t depth;
	uint32_t frames[MAX_STACK_DEPTH + 1];
	bool lacks_room;
};

static void flush_process(struct task_table *tasks, struct process_entry *process)
{
	struct profile_builder *builder = (struct profile_builder *)tasks;

	jit_frames_complete(&builder->symbolizer, process);
	data_symbols_flush(&builder->tree, process);
}

struct profile_builder *profile_builder_open(const struct sampling *sampling, struct dso_cache *dso_cache,
                                             struct kallsyms *kallsyms)
{
	struct profile_builder *builder = alloc_zeroed(1, sizeof *builder);

	builder->tasks = (struct task_table){ dso_cache, .on_end = flush_process };
	builder->symbolizer = (struct symbolizer){ &builder->tree, dso_cache, .kallsyms = kallsyms };
	builder->wall = (struct wall_weights){ &builder->tasks, .frames.symbolizer = &builder->symbolizer };
	builder->sees_whole_machine = procfs_sees_whole_machine();
	builder->watchers.watch =
		(struct runtime_watch){ sampling->event.is_clock ? sampling_period(sampling)
		                        : sampling->frequency    ? NS_PER_SECOND / sampling->frequency
		                                                 : 0,
		                        sampling_measures_time(sampling) && !sampling->off_cpu && !*sampling->during,
		                        sampling->off_cpu };
	/* Without copies of the stack, there is no telling where a runtime's frames belong. */
	builder->watchers.has_ended = !sample_layout_wants_user_stack(sampling) || sampling->has_no_event;
	call_tree_open(&builder->tree, sampling);
	builder->not_kept = symbolizer_gap(&builder->symbolizer, NOT_KEPT_NAME);
	return builder;
}

void profile_builder_close(struct profile_builder *builder)
{
	if (!builder)
		return;
	runtime_process_end_watch(&builder->watchers);
	wall_weights_free(&builder->wall);
	task_table_free(&builder->tasks);
	call_filter_free(&builder->calls);
	late_callers_free(&builder->late_callers);
	symbolizer_free(&builder->symbolizer);
	call_tree_close(&builder->tree);
	free(builder);
}

static uint64_t samples_in(const struct perf_record *record)
{
	return 1 + (uint64_t)record->sample.repeats;
}

static void extend(struct frame_path *path, uint32_t frame)
{
	path->lacks_room |= !frame;
	if (!path->lacks_room)
		path->frames[path->depth++] = frame;
}

static void add_kernel_frames(struct profile_builder *builder, const struct sample *sample, struct frame_path *path)
{
	const struct kallsyms *kallsyms = builder->symbolizer.kallsyms;
	bool skips_scheduler = builder->tree.profile->sampling.off_cpu;

	if (sample->in_guest)
		extend(path, symbolizer_guest_frame(&builder->symbolizer));
	if (!sample->in_kernel || sample->in_guest)
		return;
	kallsyms_load(builder->symbolizer.kallsyms);
	for (size_t i = 0; i < max_u64(1, min_u64(sample->kernel_depth, MAX_STACK_DEPTH / 2)); i++) {
		uint64_t address = i ? sample->kernel_chain[i] - 1 : sample->ip;

		/*
		 * Every wait ends in the scheduler, so its frames are left out: the function that called it says more.
		 */
		skips_scheduler &= address >= kallsyms->scheduler_start && address < kallsyms->scheduler_end &&
		                   i + 1 < sample->kernel_depth;
		uint32_t frame = skips_scheduler ? 0 : symbolizer_kernel_frame(&builder->symbolizer, address);
		const struct profile *profile = builder->tree.profile;
		bool is_unnamed = profile->symbols.items[profile->frames.items[frame].symbol].kind == SYMBOL_UNNAMED;

		if (!skips_scheduler && !(is_unnamed && path->depth && frame == path->frames[path->depth - 1]))
			extend(path, frame);
	}
	if (sample->chain_limit && sample->kernel_depth >= sample->chain_limit)
		extend(path, symbolizer_gap(&builder->symbolizer, CALLERS_NOT_FOUND_NAME));
}

/* A kernel thread has no user stack, and neither has a thread whose memory exit or exec has already taken away. */
static bool has_user_part(struct profile_builder *builder, const struct sample *sample)
{
	struct kallsyms *kallsyms = builder->symbolizer.kallsyms;

	if (!sample->in_kernel || sample->stack_bytes)
		return true;
	if (sample->stack_limit)
		kallsyms_load(kallsyms);
	for (size_t i = 0; sample->stack_limit && i < sample->kernel_depth; i++) {
		const struct elf_symbol *function =
			symtab_find(&kallsyms->functions, sample->kernel_chain[i] - (i > 0));

		if (function && (strcmp(function->name, "do_exit") == 0 || text_after(function->name, "bprm_execve")))
			return false;
	}
	return sample->user_depth || sample->registers.known;
}

static uint32_t user_frame(struct profile_builder *builder, struct process_entry *process, uint64_t address)
{
	if (address == UNREAD_CALLERS)
		return symbolizer_gap(&builder->symbolizer, UNREAD_CALLERS_NAME);
	if (address == SKIPPED_CALLERS || address == LATE_CALLERS)
		return symbolizer_gap(&builder->symbolizer,
		                      address == LATE_CALLERS ? LATE_CALLERS_NAME : CALLERS_NOT_FOUND_NAME);
	return frame_cache_find(&builder->frames, &builder->symbolizer, process, address);
}

static void find_callchain(struct profile_builder *builder, struct process_entry *process,
                           const struct perf_record *record, struct callchain *callchain)
{
	const struct sample *sample = &record->sample;

	/* A runtime must be found before unwinding reads any binary, which can take long. */
	if (process->maps.is_stale)
		maps_find_or_reload(&process->maps, sample->ip);
	bool has_own_frames =
		sample->stack_bytes && runtime_process_has_own_frames(&process->runtimes, &builder->watchers);

	unwind_with_registers(&process->maps, sample, callchain, has_own_frames ? builder->registers : NULL);
	/* The sample should have had a copy of the stack, but its ring had no room for one. */
	if (callchain->completeness == STACK_UNVERIFIED && callchain->depth &&
	    sample_layout_wants_user_stack(&builder->tree.profile->sampling))
		callchain->completeness = callchain->ends_at_start ? STACK_COMPLETE : STACK_BROKEN;
	if (builder->stack_bounds)
		stack_bounds_learn(builder->stack_bounds, record->tid, sample, callchain);
	struct runtime_stack stack = { sample, callchain, builder->registers, record->tid, .time_ns = record->time_ns };
	bool is_late = has_own_frames && runtime_process_add_frames(&process->runtimes, &stack) == RUNTIME_INFERRED;

	is_late |= late_callers_add(&builder->late_callers, &process->maps, record->tid, record->time_ns, callchain);
	builder->tree.profile->late_stacks += is_late ? samples_in(record) : 0;
}

static void add_user_frames(struct profile_builder *builder, struct process_entry *process,
                            const struct perf_record *record, struct frame_path *path)
{
	struct profile *profile = builder->tree.profile;
	struct callchain callchain;

	find_callchain(builder, process, record, &callchain);
	if (path->depth + callchain.depth > MAX_STACK_DEPTH) {
		callchain.depth = MAX_STACK_DEPTH - path->depth;
		callchain.completeness = STACK_BROKEN;
	}
	for (size_t i = 0; i < callchain.depth; i++)
		extend(path, user_frame(builder, process, callchain.addresses[i]));
	if (callchain.completeness == STACK_BROKEN || callchain.is_truncated)
		extend(path, symbolizer_gap(&builder->symbolizer, CALLERS_NOT_FOUND_NAME));
	profile->unwound_stacks += callchain.completeness != STACK_UNVERIFIED ? samples_in(record) : 0;
	profile->whole_stacks +=
		callchain.completeness == STACK_COMPLETE && !callchain.has_gap ? samples_in(record) : 0;
}

/* Unwinds and symbolizes a sample, and returns its stack in the profile; 0 if there is no room for it. */
static uint32_t stack_of(struct profile_builder *builder, struct thread_entry *thread, const struct perf_record *record)
{
	const struct sample *sample = &record->sample;
	struct call_tree *tree = &builder->tree;
	struct process_entry *process =
		has_user_part(builder, sample) && record->pid > 0 ? task_table_process(&builder->tasks, record) : NULL;
	struct stack context = { .thread = thread_symbols_find(tree, &builder->tasks, thread, record->time_ns),
		                 .level = sample->level };
	struct frame_path path;

	path.depth = path.lacks_room = 0;
	add_kernel_frames(builder, sample, &path);
	if (process)
		add_user_frames(builder, process, record, &path);
	if (path.depth == 0)
		extend(&path, symbolizer_unknown_frame(&builder->symbolizer));
	if (path.depth == 0 || (tree->profile->sampling.with_data && !call_tree_has_room(tree)))
		return 0;
	if (tree->profile->sampling.with_data)
		context.data_symbol = data_symbols_find(tree, process, record);
	if (path.lacks_room)
		path.frames[path.depth++] = builder->not_kept;
	tree->profile->shortened_stacks += path.lacks_room ? samples_in(record) : 0;
	return call_tree_stack(tree, path.frames, path.depth, builder->not_kept, context);
}

/* Whether a sample is of the idle loop. The idle task's samples count only while it handles an interrupt. */
static bool is_of_idle_loop(struct profile_builder *builder, const struct perf_record *record)
{
	const struct sample *sample = &record->sample;
	struct kallsyms *kallsyms = builder->symbolizer.kallsyms;
	bool is_idle = false;

	if (record->tid != 0 || !sample->kernel_depth || sample->user_depth || sample->registers.known ||
	    !sampling_measures_time(&builder->tree.profile->sampling))
		return false;
	kallsyms_load(kallsyms);
	for (size_t i = 0; i < sample->kernel_depth; i++) {
		enum kernel_role role = kallsyms_role(kallsyms, sample->kernel_chain[i] - (i > 0));

		if (role == ROLE_INTERRUPT)
			return false;
		is_idle |= role == ROLE_IDLE;
	}
	/* In a PID namespace, kernel threads have tid 0 too. Without kernel symbols they cannot be told from idling. */
	return is_idle || !kallsyms->functions.symbols.count || builder->sees_whole_machine;
}

/* Whether the sample is of something else than was asked for, which AMD's IBS cannot leave out by itself. */
static bool is_unasked(const struct sampling *sampling, const struct sample *sample)
{
	return (sampling->ibs.kept_accesses && !(sample->accesses & sampling->ibs.kept_accesses)) ||
	       (sampling->ibs.filters_mode &&
	        !(sampling->event.scope & (sample->in_kernel ? SCOPE_KERNEL : SCOPE_USER)));
}

static void take_sample(struct profile_builder *builder, const struct perf_record *record)
{
	if (is_unasked(&builder->tree.profile->sampling, &record->sample) || is_of_idle_loop(builder, record))
		return;
	struct call_tree *tree = &builder->tree;
	struct thread_entry *thread = task_table_thread(&builder->tasks, record->pid, record->tid);
	const struct sample *sample = &record->sample;
	uint32_t stack = stack_of(builder, thread, record);
	double samples = (double)samples_in(record);
	struct weights weights = { samples, samples * (double)max_u64(sample->period, 1) * (1 + sample->extra_weight),
		                   .latency = (double)sample->latency, .latency_samples = sample->latency > 0 };

	tree->dropped += stack ? 0 : samples_in(record);
	thread->pooled_samples += thread->symbol ? 0 : sample->repeats;
	tree->profile->has_levels |= sample->level != LEVEL_UNKNOWN;
	thread->blocked_since_ns = 0;
	thread->wait_scale = 1 + sample->extra_weight;
	if (tree->profile->sampling.off_cpu)
		thread->waiting_stack = stack;
	else if (stack && tree->profile->sampling.wall)
		wall_weights_hold_sample(&builder->wall, thread, stack,
		                         (double)sampling_period(&tree->profile->sampling) *
		                                 (1 + sample->extra_weight));
	else if (stack && tree->profile->sampling.with_data)
		data_symbols_defer(tree, id_map_find(&builder->tasks.processes_by_id, record->pid), record, stack,
		                   weights);
	else if (stack)
		call_filter_add(&builder->calls, tree,
		                &(struct held_weight){ record->tid, stack, record->time_ns, weights });
}

static void take_syscall(struct profile_builder *builder, const struct perf_record *record)
{
	struct call_tree *tree = &builder->tree;
	const struct sample *sample = &record->sample;
	uint32_t frames[2];
	size_t depth = syscall_frames_find(&builder->symbolizer, sample, frames);

	if (depth == 0)
		return;
	struct thread_entry *thread = task_table_thread(&builder->tasks, record->pid, record->tid);
	struct stack context = { .thread = thread_symbols_find(tree, &builder->tasks, thread, record->time_ns) };
	uint32_t stack =
		frames[0] && frames[depth - 1] ? call_tree_stack(tree, frames, depth, builder->not_kept, context) : 0;

	tree->dropped += !stack;
	if (stack)
		call_tree_add_weights(tree, stack,
		                      (struct weights){ 1, .total = (double)max_u64(sample->period, 1) *
		                                                    (1 + sample->extra_weight) });
}

static void add_wait_time(struct profile_builder *builder, struct thread_entry *thread, uint64_t until_ns)
{
	if (!thread->blocked_since_ns || until_ns <= thread->blocked_since_ns)
		return;
	call_filter_add(&builder->calls, &builder->tree,
	                &(struct held_weight){
				thread->tid,
				thread->waiting_stack,
				thread->blocked_since_ns,
				{ .total = (double)(until_ns - thread->blocked_since_ns) * thread->wait_scale } });
	thread->blocked_since_ns = until_ns;
}

/* In an off-CPU profile: begins or ends a thread's wait. A wait whose end was lost gets no more weight. */
static void follow_wait(struct profile_builder *builder, struct thread_entry *thread, const struct perf_record *record)
{
	if (record->kind == RECORD_SWITCH_OUT && thread->waiting_stack) {
		call_filter_add(
			&builder->calls, &builder->tree,
			&(struct held_weight){ thread->tid, thread->waiting_stack, record->time_ns, { .samples = 1 } });
		thread->blocked_since_ns = record->time_ns;
		return;
	}
	if (record->kind != RECORD_LOST)
		add_wait_time(builder, thread, record->time_ns);
	thread->blocked_since_ns = thread->waiting_stack = 0;
}

void profile_builder_add(struct profile_builder *builder, const struct perf_record *record)
{
	enum record_kind kind = record->kind;

	if (kind == RECORD_SAMPLE) {
		(builder->tree.profile->sampling.of_syscalls ? take_syscall : take_sample)(builder, record);
		return;
	}
	bool is_of_waits = kind == RECORD_SWITCH_OUT || kind == RECORD_SWITCH_IN || kind == RECORD_LOST;

	if (kind == RECORD_EXEC || kind == RECORD_FORK || kind == RECORD_MAPS)
		frame_cache_clear(&builder->frames);
	if ((kind == RECORD_EXEC || kind == RECORD_FORK) && builder->stack_bounds)
		stack_bounds_forget(builder->stack_bounds, record->tid);
	if (kind == RECORD_MAPS_UPDATE)
		data_symbols_verify(&builder->tree, &builder->tasks, record);
	else if (!is_of_waits)
		task_table_apply(&builder->tasks, record);
	struct process_entry *process = is_of_waits ? NULL : id_map_find(&builder->tasks.processes_by_id, record->pid);

	/* A runtime's frames must be read from now on, not only from when its first sample is analysed. */
	if (process && !builder->watchers.has_ended)
		runtime_process_has_own_frames(&process->runtimes, &builder->watchers);
	struct thread_entry *thread = id_map_find(&builder->tasks.threads_by_id, record->tid);

	if (kind == RECORD_LOST && !record->tid) {
		VECTOR_EACH (struct thread_entry, any, &builder->tasks.threads)
			follow_wait(builder, any, record);
	} else if (thread && (is_of_waits || kind == RECORD_EXIT)) {
		follow_wait(builder, thread, record);
	}
	if (thread && (kind == RECORD_EXIT || kind == RECORD_EXEC))
		thread_symbols_rename(&builder->tree, &builder->tasks, thread);
	task_table_sweep(&builder->tasks, record->time_ns);
}

struct profile *profile_builder_publish(struct profile_builder *builder, const struct sampling_status *status)
{
	struct call_tree *tree = &builder->tree;
	struct profile *profile = tree->profile;

	frame_cache_clear(&builder->frames);
	if (!status->is_running)
		runtime_process_end_watch(&builder->watchers);
	wall_weights_settle(&builder->wall, !status->is_running);
	VECTOR_EACH (struct thread_entry, thread, &builder->tasks.threads) {
		add_wait_time(builder, thread, status->end_ns);
		thread_symbols_rename(tree, &builder->tasks, thread);
	}
	VECTOR_EACH (struct process_entry, process, &builder->tasks.processes)
		flush_process(&builder->tasks, process);
	late_names_apply(&builder->symbolizer);
	call_filter_settle(&builder->calls, tree, status->end_ns);
	task_table_sweep(&builder->tasks, status->end_ns);
	VECTOR_EACH (const struct dso, dso, &tree->dsos)
		if (dso)
			call_tree_describe_module(tree, (uint32_t)dso_index, dso);
	profile->status = *status;
	profile->status.dropped += tree->dropped;
	profile->time = clock_unix_seconds();
	profile_decay(profile);
	return profile_copy(profile);
}
