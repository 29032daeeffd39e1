/*
 * CPython 3.11 to 3.14. Its functions take the place of the interpreter's own frames in a call chain, as tokens.
 *
 * The stack of a blocked thread is read at once, or from a copy. That of a sample is put together from what the sample
 * tells (python_levels.c) and from the readings of a background thread (python_poller.c, python_history.c).
 */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/symbols/runtimes/python_levels.h"
#include "src/symbols/runtimes/runtime_process.h"
#include "src/symbols/unwind/unwind.h"

/* Below these bits, a token has the id of a function and then a line; or else one of `enum special_token`. */
#define PYTHON_TOKEN (RUNTIME_TOKEN | UINT64_C(0x7079) << 46)
#define FUNCTION_SHIFT 26
#define FUNCTION_MASK ((UINT64_C(1) << 20) - 1)
#define LINE_MASK ((UINT64_C(1) << FUNCTION_SHIFT) - 1)
#define NO_FUNCTION FUNCTION_MASK

enum special_token {
	TOKEN_REFUSED, /* None of the process's functions can be read. */
	TOKEN_NOT_READ,
	TOKEN_LOCK, /* The thread waits for the interpreter lock. */
};

static const uint64_t taking_period_ns = 5 * NS_PER_MS;
static const uint64_t sweeping_period_ns = NS_PER_SECOND;

struct python_process {
	struct maps *maps;
	char *refusal; /* Why its functions cannot be read, and the remedy; or NULL. */
	char binary_name[32];
	struct python_loop loop;
	struct vector functions; /* By their ids: those that tokens have been made for. Not owned. */
	/* For blocked threads. */
	struct python_reader reader;
	/* For samples. */
	struct python_feed *feed;
	struct python_history history;
	uint64_t taken_ns, swept_ns;
	bool is_full;
};

/* A call chain that is being rewritten. */
struct merged_chain {
	struct python_process *python;
	uint64_t gap; /* The address that stands for Python callers that are missing. */
	size_t depth;
	bool has_gap, is_cut;
	uint64_t addresses[MAX_STACK_DEPTH];
};

static bool is_module(const char *name)
{
	return fnmatch("python*", name, 0) == 0 || fnmatch("libpython[0-9].*", name, 0) == 0 ||
	       strcmp(name, "platform-python") == 0;
}

/* A program that is linked with libpython has the same name as one that is the interpreter, so this may give NULL. */
static void *open_process(struct runtime_process *process, struct mapping *module)
{
	const struct maps *maps = process->maps;
	/* Its symbols and lines can wait: until its frames are being read, samples go without. */
	struct dso *dso =
		dso_cache_find(maps->dso_cache, &(struct mapped_file){ module->mmap, module->path, module->seen_at,
	                                                               maps->tid, maps->root_fd });
	uint64_t middle = (module->mmap.end - module->mmap.start) / 2; /* The ends may lie outside the segment. */
	uint64_t address = 0;
	struct python_layout layout;
	struct error why;

	if (!elf_file_address_of(&dso->file, module->mmap.offset + middle, &address))
		return NULL;
	uint64_t bias = module->mmap.start + middle - address;
	bool is_known = python_layout_read(&dso->file, bias, &layout, &why);

	if (!layout.loop_end)
		return NULL;
	struct python_process *python = alloc_zeroed(1, sizeof *python);

	python->maps = process->maps;
	python->refusal = is_known ? NULL : alloc_string(why.message);
	python->reader = (struct python_reader){ layout, .pid = process->maps->pid };
	python->loop.layout = &python->reader.layout;
	python->loop.module_start = bias + dso->file.start;
	python->loop.module_end = bias + dso->file.end;
	text_copy_clean(python->binary_name, sizeof python->binary_name, basename(dso->path));
	return python;
}

static void close_process(void *state)
{
	struct python_process *python = state;

	python_history_free(&python->history);
	python_poller_remove(python->feed);
	python_reader_free(&python->reader);
	vector_free(&python->functions);
	free(python->refusal);
	free(python);
}

static void watch_process(void *state, const struct runtime_watch *watch, void **shared)
{
	struct python_process *python = state;
	struct error why;

	if (python->feed || python->refusal)
		return;
	python->history.watch = *watch;
	if (*shared || (*shared = python_poller_start(watch, &why)))
		python->feed =
			python_poller_add(*shared, &python->reader.layout, python->maps->pid, python->maps->tid, &why);
	python->refusal = python->feed ? NULL : alloc_string(why.message);
}

static void end_watch(void *shared)
{
	python_poller_stop(shared);
}

static uint64_t special_token(enum special_token kind)
{
	return PYTHON_TOKEN | NO_FUNCTION << FUNCTION_SHIFT | kind;
}

static void append(struct merged_chain *chain, uint64_t address)
{
	if (address == chain->gap && chain->depth && chain->addresses[chain->depth - 1] == address)
		return;
	chain->has_gap |= address == chain->gap;
	chain->is_cut |= chain->depth == MAX_STACK_DEPTH;
	if (!chain->is_cut)
		chain->addresses[chain->depth++] = address;
}

static void append_function(struct merged_chain *chain, const struct python_function *function, uint32_t line)
{
	struct vector *functions = &chain->python->functions;

	while (functions->count <= function->id)
		vector_push(functions, NULL);
	functions->items[function->id] = (void *)function;
	append(chain, PYTHON_TOKEN | (uint64_t)function->id << FUNCTION_SHIFT | min_u64(line, LINE_MASK));
}

/* The frames of a stack, of which only those at both ends may hold. */
struct known_frames {
	const struct python_frame *frames;
	size_t depth, inner, outer;
	size_t next; /* The first that is not in the chain yet. */
};

/* Appends the functions of the next level. `level` is NULL for one that lies beyond the unwound part of the stack. */
static void append_level(struct merged_chain *chain, const struct python_level *level, struct known_frames *known)
{
	size_t first = known->next;

	if (level && level->code.function)
		append_function(chain, level->code.function, level->line);
	else if (level && first == known->depth)
		append(chain, special_token(TOKEN_NOT_READ));
	while (known->next < known->depth) {
		size_t i = known->next++;
		const struct python_frame *frame = &known->frames[i];
		bool is_appended = i == first && level && level->code.function;

		if (!is_appended && (i < known->inner || i + known->outer >= known->depth))
			append_function(chain, frame->code.function, frame->line);
		else if (!is_appended)
			append(chain, chain->gap);
		if (frame->anchor)
			return;
	}
	append(chain, chain->gap);
}

/* With `python -X perf`, a trampoline of generated code stands before each call of the loop. */
static bool is_trampoline(struct python_process *python, uint64_t address)
{
	const struct mapping *mapping = maps_find(python->maps, address);

	return mapping && mapping->kind == MAPPING_ANONYMOUS;
}

/* Puts Python's functions in place of all the interpreter's frames. */
static void merge(struct python_process *python, const struct runtime_stack *stack, const struct python_sample *sample,
                  struct known_frames known, bool waits_for_lock)
{
	struct callchain *callchain = stack->callchain;
	struct merged_chain chain;
	size_t level = 0;

	chain.python = python;
	chain.gap = stack->memory || known.depth == MAX_PYTHON_FRAMES ? SKIPPED_CALLERS : UNREAD_CALLERS;
	chain.depth = chain.has_gap = chain.is_cut = 0;
	for (size_t i = 0; i < callchain->depth; i++) {
		uint64_t address = callchain->addresses[i];
		bool is_interpreter = python_levels_is_interpreter(&python->loop, address);
		bool follows_level = level && sample->levels[level - 1].index == i - 1;

		if (is_interpreter && waits_for_lock)
			append(&chain, special_token(TOKEN_LOCK));
		waits_for_lock &= !is_interpreter;
		if (level < sample->level_count && sample->levels[level].index == i)
			append_level(&chain, &sample->levels[level++], &known);
		else if (!is_interpreter && !(follows_level && is_trampoline(python, address)))
			append(&chain, address);
		/* What is further out has no place in the stack, so the remaining levels cannot be put between. */
		if (level == sample->level_count && known.next < known.depth && i + 1 < callchain->depth &&
		    !registers_have(&stack->registers[i + 1], REGISTER_SP))
			break;
	}
	if (known.next < known.depth)
		callchain->completeness = STACK_BROKEN;
	while (known.next < known.depth)
		append_level(&chain, NULL, &known);
	if (chain.is_cut)
		callchain->completeness = STACK_BROKEN;
	callchain->depth = chain.depth - (callchain->completeness == STACK_BROKEN &&
	                                  chain.addresses[chain.depth - 1] == SKIPPED_CALLERS);
	callchain->cut.depth = 0;
	memcpy(callchain->addresses, chain.addresses, chain.depth * sizeof *chain.addresses);
	callchain->has_gap |= chain.has_gap;
}

/* The interpreter's own frames stay, and those of its loop say what is wrong. */
static enum runtime_outcome mark_refused(const struct python_process *python, struct callchain *callchain)
{
	const struct python_layout *layout = &python->reader.layout;

	for (uint64_t *address = callchain->addresses; address < callchain->addresses + callchain->depth; address++)
		if (*address >= layout->loop_start && *address < layout->loop_end)
			*address = special_token(TOKEN_REFUSED);
	return RUNTIME_NATIVE;
}

static void take_readings(struct python_process *python, uint64_t time_ns)
{
	if (time_ns + taking_period_ns >= python->taken_ns) {
		struct vector readings = python_poller_take(python->feed, &python->is_full);

		python->taken_ns = clock_now();
		VECTOR_EACH (struct python_reading, reading, &readings)
			python_history_add(&python->history, reading);
		vector_free(&readings);
	}
	if (time_ns >= python->swept_ns + sweeping_period_ns) {
		python_history_sweep(&python->history, time_ns);
		python->swept_ns = time_ns;
	}
}

/* Any instruction may call these modules now and then. */
static bool serves_interpreter(const struct mapping *mapping)
{
	return mapping->kind == MAPPING_VDSO ||
	       fnmatch("@(lib[cm][.-]|ld-|libpthread|*malloc)*", basename(mapping->path), FNM_EXTMATCH) == 0;
}

/* The outermost frame inside the innermost level that is neither of the interpreter nor of the C library. */
static uint64_t find_callee(struct python_process *python, const struct callchain *callchain, size_t level_index)
{
	for (size_t i = level_index; i-- > 0;) {
		uint64_t address = callchain->addresses[i];
		const struct mapping *mapping =
			python_levels_is_interpreter(&python->loop, address) ? NULL : maps_find(python->maps, address);
		struct dso_address location =
			mapping ? maps_resolve_code(python->maps, (struct mapping *)mapping, address)
				: (struct dso_address){ 0 };
		struct elf_symbol function;

		if (location.has_address && !serves_interpreter(mapping))
			return dso_find_function(location.dso, location.address, &function)
			               ? address - location.address + function.address
			               : mapping->mmap.start;
	}
	return 0;
}

/* Whether the sample was taken in the interpreter itself, so that it has no native frame inside its innermost level. */
static bool shows_only_python(const struct python_process *python, const struct runtime_stack *stack,
                              const struct python_sample *sample)
{
	for (size_t i = 0; i < sample->levels[0].index; i++)
		if (!python_levels_is_interpreter(&python->loop, stack->callchain->addresses[i]))
			return false;
	return !stack->sample->in_kernel;
}

static bool is_anchor_in_history(const void *history, uint64_t address)
{
	return python_history_has_anchor(history, address);
}

static enum runtime_outcome add_sampled_frames(struct python_process *python, const struct runtime_stack *stack)
{
	struct python_sample sample;

	take_readings(python, stack->time_ns);
	python_levels_find(&python->loop, stack, is_anchor_in_history, &python->history, &sample);
	if (!sample.level_count)
		return RUNTIME_NATIVE;
	sample.tid = stack->tid;
	sample.time_ns = stack->time_ns;
	sample.callee = find_callee(python, stack->callchain, sample.levels[0].index);
	python_levels_identify(&python->loop, stack, &python->history, &sample);
	struct python_match match = python_history_match(&python->history, &sample);

	if (!match.reading && shows_only_python(python, stack, &sample))
		match = python_history_stand_in(&python->history, &sample);
	const struct python_reading *reading = match.reading;

	merge(python, stack, &sample,
	      reading ? (struct known_frames){ reading->frames, reading->depth, match.inner, .outer = match.outer }
	              : (struct known_frames){ 0 },
	      false);
	return match.is_inferred ? RUNTIME_INFERRED : RUNTIME_READ;
}

static bool is_anchor_in_stack(const void *context, uint64_t address)
{
	const struct python_stack *stack = context;

	for (size_t i = 0; i < stack->depth; i++)
		if (stack->frames[i].anchor == address)
			return true;
	return false;
}

static enum runtime_outcome add_blocked_frames(struct python_process *python, const struct runtime_stack *stack)
{
	struct python_reader *reader = &python->reader;
	struct python_stack frames;
	struct python_sample sample;

	python_reader_locate(reader, stack->memory);
	bool is_read = stack->copy ? stack->copied_top && python_reader_read_copy(reader, stack->memory, stack->copy,
	                                                                          stack->copied_top, &frames)
	                           : python_reader_read(reader, stack->memory, stack->tid, &frames);

	frames.depth = is_read ? frames.depth : 0;
	python_levels_find(&python->loop, stack, is_anchor_in_stack, &frames, &sample);
	/* If unwinding has stopped short of the interpreter, its functions are known all the same. */
	if (!sample.level_count && (!is_read || sample.is_whole))
		return RUNTIME_NATIVE;
	is_read = is_read && python_history_fits(frames.frames, frames.depth, &sample);
	frames.depth = is_read ? frames.depth : 0;
	python->is_full = reader->codes.is_full;
	merge(python, stack, &sample, (struct known_frames){ frames.frames, frames.depth, .inner = frames.depth },
	      reader->lock && stack->futex - reader->lock < PYTHON_LOCK_BYTES);
	return is_read ? RUNTIME_READ : RUNTIME_NOT_READ;
}

static enum runtime_outcome add_frames(void *state, const struct runtime_stack *stack)
{
	struct python_process *python = state;

	if (python->refusal)
		return mark_refused(python, stack->callchain);
	if (stack->memory)
		return add_blocked_frames(python, stack);
	return python->feed ? add_sampled_frames(python, stack) : RUNTIME_NATIVE;
}

static bool describe_frames(void *state, const struct runtime_memory *memory, struct runtime_frame_list *list)
{
	struct python_process *python = state;
	const struct python_layout *layout = &python->reader.layout;

	if (!python->refusal)
		python_reader_locate(&python->reader, memory);
	*list = (struct runtime_frame_list){ python->reader.thread_list,
		                             PYTHON_THREAD_NEXT,
		                             layout->thread_id,
		                             layout->thread_top,
		                             layout->minor < 13 ? (int32_t)layout->c_frame_top : -1,
		                             layout->frame_previous };
	return list->threads;
}

static pid_t find_lock_holder(void *state, const struct runtime_memory *memory)
{
	struct python_process *python = state;

	return python->refusal ? 0 : python_reader_lock_holder(&python->reader, memory);
}

/* The path as far as `import` would name it, or else with the name of its folder. */
static const char *module_of(const char *file)
{
	const char *packages = strstr(file, "-packages/");
	const char *library = strstr(file, "/lib/python3.");
	const char *folder = strrchr(file, '/');

	if (packages || (library && strchr(library + strlen("/lib/"), '/')))
		return strchr(packages ? packages : library + strlen("/lib/"), '/') + 1;
	while (folder && folder > file && folder[-1] != '/')
		folder--;
	return folder ? folder : file;
}

static struct runtime_frame special_frame(const struct python_process *python, enum special_token kind)
{
	if (kind == TOKEN_LOCK)
		return (struct runtime_frame){ "take_gil", .module = python->binary_name };
	if (kind == TOKEN_REFUSED)
		return (struct runtime_frame){ .module = "[Python, cannot be read]", .remark = python->refusal };
	return (struct runtime_frame){
		.module = "[Python, not read]",
		.remark = python->is_full
		                  ? "the process has made more Python functions than are kept; start a new profile"
		                  : "these Python functions ran too briefly to be read; profile for longer"
	};
}

static size_t find_frames(void *state, uint64_t token, struct runtime_frame frames[MAX_INLINE_DEPTH])
{
	const struct python_process *python = state;
	uint64_t id = token >> FUNCTION_SHIFT & FUNCTION_MASK;
	const struct python_function *function = id < python->functions.count ? python->functions.items[id] : NULL;

	if (token >> 46 != PYTHON_TOKEN >> 46 || (!function && id != NO_FUNCTION))
		return 0;
	frames[0] = function ? (struct runtime_frame){ function->name, module_of(function->file), function->file,
		                                       .line = (uint32_t)(token & LINE_MASK) }
	                     : special_frame(python, (enum special_token)(token & LINE_MASK));
	return 1;
}

const struct runtime runtime_python = {
	.is_module = is_module,
	.open_process = open_process,
	.close_process = close_process,
	.find_frames = find_frames,
	.watch_process = watch_process,
	.end_watch = end_watch,
	.add_frames = add_frames,
	.describe_frames = describe_frames,
	.find_lock_holder = find_lock_holder,
};
