#include "src/symbols/runtimes/runtime_process.h"

#include <stdio.h>
#include <string.h>

void runtime_process_open(struct runtime_process *process, struct maps *maps, double seen_at)
{
	*process = (struct runtime_process){ .maps = maps };
	maps->runtimes = process;
	perf_map_locate(&process->perf_map, maps->pid, maps->tid, seen_at);
}

void runtime_process_close(struct runtime_process *process)
{
	for (size_t i = 0; i < RUNTIME_COUNT; i++)
		if (process->states[i])
			runtime_all[i]->close_process(process->states[i]);
	perf_map_clear(&process->perf_map);
	jitdump_close(&process->jitdump);
}

static void examine(struct runtime_process *process, struct mapping *mapping)
{
	const char *name = basename(mapping->path);

	if (jitdump_is_name(name))
		jitdump_open(&process->jitdump, process->maps->root_fd, mapping->path, mapping->mmap.inode);
	for (size_t i = 0; i < RUNTIME_COUNT; i++) {
		const struct runtime *runtime = runtime_all[i];

		if (process->states[i] || !runtime->is_module || !runtime->is_module(name))
			continue;
		process->is_present[i] = true;
		process->states[i] = runtime->open_process ? runtime->open_process(process, mapping) : NULL;
	}
}

static void examine_new_mappings(struct runtime_process *process)
{
	const struct vector *mappings = &process->maps->mappings;

	if (process->mappings_seen > mappings->count) /* The maps have been read anew. */
		process->mappings_seen = 0;
	while (process->mappings_seen < mappings->count) {
		struct mapping *mapping = mappings->items[process->mappings_seen++];

		if (mapping->kind == MAPPING_FILE && mapping->mmap.executable)
			examine(process, mapping);
	}
}

void *runtime_process_state(struct runtime_process *process, const struct runtime *runtime)
{
	examine_new_mappings(process);
	for (size_t i = 0; i < RUNTIME_COUNT; i++)
		if (runtime_all[i] == runtime)
			return process->states[i];
	return NULL;
}

enum runtime_step runtime_process_step(struct runtime_process *process, uint64_t address, bool is_innermost,
                                       struct unwind_frame *frame, uint64_t *shown)
{
	enum runtime_step step = RUNTIME_STEP_UNKNOWN;

	if (!process)
		return step;
	examine_new_mappings(process);
	for (size_t i = 0; i < RUNTIME_COUNT && step == RUNTIME_STEP_UNKNOWN; i++)
		if (process->states[i] && runtime_all[i]->step)
			step = runtime_all[i]->step(process->states[i], address, is_innermost, frame, shown);
	return step;
}

size_t runtime_process_find_frames(struct runtime_process *process, uint64_t address,
                                   struct runtime_frame frames[MAX_INLINE_DEPTH])
{
	size_t count = 0;

	examine_new_mappings(process);
	for (size_t i = 0; i < RUNTIME_COUNT && !count; i++)
		if (process->states[i] && runtime_all[i]->find_frames)
			count = runtime_all[i]->find_frames(process->states[i], address, frames);
	return count;
}

/* The index of the process's runtime that has add_frames(); or RUNTIME_COUNT. */
static size_t find_interpreter(const struct runtime_process *process)
{
	size_t i = 0;

	while (i < RUNTIME_COUNT && !(process->states[i] && runtime_all[i]->add_frames))
		i++;
	return i;
}

bool runtime_process_has_own_frames(struct runtime_process *process, struct runtime_watchers *watchers)
{
	examine_new_mappings(process);
	size_t i = find_interpreter(process);

	if (i < RUNTIME_COUNT && watchers && !watchers->has_ended)
		runtime_all[i]->watch_process(process->states[i], &watchers->watch, &watchers->shared[i]);
	return i < RUNTIME_COUNT;
}

void runtime_process_end_watch(struct runtime_watchers *watchers)
{
	for (size_t i = 0; i < RUNTIME_COUNT && !watchers->has_ended; i++)
		if (watchers->shared[i])
			runtime_all[i]->end_watch(watchers->shared[i]);
	watchers->has_ended = true;
}

enum runtime_outcome runtime_process_add_frames(struct runtime_process *process, const struct runtime_stack *stack)
{
	size_t i = find_interpreter(process);

	return i < RUNTIME_COUNT ? runtime_all[i]->add_frames(process->states[i], stack) : RUNTIME_NATIVE;
}

bool runtime_process_describe_frames(struct runtime_process *process, const struct runtime_memory *memory,
                                     struct runtime_frame_list *list)
{
	size_t i = find_interpreter(process);

	return i < RUNTIME_COUNT && runtime_all[i]->describe_frames(process->states[i], memory, list);
}

pid_t runtime_process_find_lock_holder(struct runtime_process *process, const struct runtime_memory *memory)
{
	size_t i = find_interpreter(process);

	return i < RUNTIME_COUNT ? runtime_all[i]->find_lock_holder(process->states[i], memory) : 0;
}

bool runtime_process_update(struct runtime_process *process)
{
	examine_new_mappings(process);
	jitdump_update(&process->jitdump);
	return perf_map_update(&process->perf_map, process->maps->root_fd);
}

/* A name's form tells its runtime, which may be built into a program of any name. */
static void shorten(const char *listed, struct runtime_name *name)
{
	for (size_t i = 0; i <= RUNTIME_COUNT; i++) {
		*name->module = '\0';
		name->identity = name->has_false_lines = 0;
		if (i == RUNTIME_COUNT)
			snprintf(name->function, sizeof name->function, "%s", listed);
		else if (runtime_all[i]->shorten && runtime_all[i]->shorten(listed, name))
			return;
	}
}

bool runtime_process_find_listed(const struct runtime_process *process, uint64_t address, struct runtime_name *name,
                                 struct runtime_frame *frame)
{
	const char *mapped = perf_map_find(&process->perf_map, address);
	struct jitdump_place place = jitdump_find(&process->jitdump, address);

	/* A runtime buffers its jitdump, whose last word on an address may therefore be older than the perf map's. */
	if (mapped && (!place.name || (!jitdump_is_ahead(&process->jitdump) && strcmp(mapped, place.name) != 0)))
		place = (struct jitdump_place){ .name = mapped };
	if (!place.name)
		return false;
	shorten(place.name, name);
	*frame = (struct runtime_frame){ name->function, *name->module ? name->module : NULL,
		                         name->has_false_lines ? NULL : place.file,
		                         name->has_false_lines ? 0 : place.line, .identity = name->identity };
	return true;
}

void runtime_process_explain(struct runtime_process *process, bool has_names, struct error *why)
{
	if (*process->jitdump.remark.message || (!has_names && *process->perf_map.remark.message)) {
		*why = *process->jitdump.remark.message ? process->jitdump.remark : process->perf_map.remark;
		return;
	}
	for (size_t i = 0; i < RUNTIME_COUNT; i++) {
		if (process->is_present[i] && runtime_all[i]->explain) {
			runtime_all[i]->explain(process, process->states[i], has_names, why);
			return;
		}
	}
	if (process->jitdump.inode)
		error_set(why,
		          "its runtime has not written the %s of this code to its jitdump; see the runtime's options",
		          has_names ? "lines" : "names");
	else if (has_names)
		error_set(why, "a perf map has no lines; have the runtime write a jitdump");
	else
		error_set(why, "generated code has names only in a perf map or a jitdump; have the runtime write one, "
		               "as --jit does for node and Java");
}
