#include "src/waits/stack_reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/os/fd_limit.h"
#include "src/os/procfs.h"
#include "src/profile/analysis/late_names.h"
#include "src/symbols/runtimes/demangle.h"
#include "src/symbols/unwind/unwind.h"

enum {
	MAX_PROCESSES = 256, /* Each takes two descriptors. */
	MAX_STACKS = 20000,
	LARGEST_LOCK = 64, /* An address in a variable up to this size is named without its offset. */
};

static const uint64_t patience_ns = 10 * NS_PER_MS;
/* A process that has answered this recently is read without the detour through a worker. */
static const uint64_t trusted_ns = NS_PER_SECOND;
/* A library may be unloaded, and another loaded in its place, without anything else showing that. */
static const uint64_t maps_lifetime_ns = 10 * NS_PER_SECOND;
static const uint64_t unused_ns = 20 * NS_PER_SECOND;

/* A process's address space, from one exec to the next. */
struct address_space {
	pid_t pid;
	uint64_t image; /* A number that no other address space has, and that changes with the maps. */
	int memory_fd; /* It reads nothing once the process has called exec. */
	bool has_maps;
	struct process_entry entry; /* Valid with `has_maps`. */
	uint64_t answered_ns, maps_read_ns;
};

void stack_reader_open(struct stack_reader *reader)
{
	reader->dso_cache = dso_cache_create();
	reader->dso_cache.loading.reads_in_background = true;
	reader->symbolizer = (struct symbolizer){ &reader->tree, .dso_cache = &reader->dso_cache };
	reader->for_maps = (struct allowance){ 0.002, .most_ns = 500.0 * NS_PER_MS };
	call_tree_open(&reader->tree, &(struct sampling){ 0 });
}

static void forget_maps(struct address_space *space)
{
	if (!space->has_maps)
		return;
	task_table_close_entry(&space->entry);
	space->has_maps = false;
}

static void forget_process(struct stack_reader *reader, struct address_space *space)
{
	id_map_remove(&reader->processes, space->pid, space);
	forget_maps(space);
	close(space->memory_fd);
	free(space);
}

static void forget_stacks(struct stack_reader *reader)
{
	VECTOR_EACH (struct named_stack, named, &reader->stacks)
		wait_stack_release(named->stack);
	vector_free_items(&reader->stacks);
	key_map_free(&reader->stacks_by_addresses);
}

static void forget_all(struct stack_reader *reader)
{
	ID_MAP_EACH (struct address_space, space, &reader->processes)
		forget_process(reader, space);
	forget_stacks(reader);
	VECTOR_EACH (const char, text, &reader->texts)
		shared_text_release(text);
	vector_free(&reader->texts);
	symbolizer_free(&reader->symbolizer);
	call_tree_close(&reader->tree);
	dso_cache_free(&reader->dso_cache);
}

void stack_reader_close(struct stack_reader *reader)
{
	forget_all(reader);
	worker_close_pool(&reader->workers);
}

void stack_reader_trim(struct stack_reader *reader)
{
	bool may_fetch = reader->dso_cache.may_fetch;

	dso_cache_advance(&reader->dso_cache);
	if (late_names_have_come(&reader->tree)) {
		late_names_apply(&reader->symbolizer);
		forget_stacks(reader);
	}
	if (reader->stacks.count > MAX_STACKS || !call_tree_has_room(&reader->tree) ||
	    dso_cache_is_crowded(&reader->dso_cache)) {
		forget_all(reader);
		stack_reader_open(reader);
		reader->dso_cache.may_fetch = may_fetch;
	}
	ID_MAP_EACH (struct address_space, space, &reader->processes)
		if (delta_u64(max_u64(space->answered_ns, space->maps_read_ns), clock_now()) > unused_ns)
			forget_process(reader, space);
}

static struct address_space *open_process(struct stack_reader *reader, pid_t pid, pid_t tid)
{
	struct address_space *space = id_map_find(&reader->processes, pid);

	if (space)
		return space;
	if (id_map_count(&reader->processes) >= MAX_PROCESSES)
		forget_process(reader, id_map_oldest(&reader->processes));
	int fd = fd_limit_admit(procfs_open("%d/task/%d/mem", pid, tid));

	if (fd < 0)
		return NULL;
	space = alloc_copy(&(struct address_space){ pid, .memory_fd = fd }, sizeof *space);
	id_map_put(&reader->processes, pid, space);
	return space;
}

struct probe_job {
	int fd; /* The job's own, since the job may outlive the address space. */
	uint64_t address;
};

static void close_probe(void *data)
{
	struct probe_job *job = data;

	if (job->fd >= 0)
		close(job->fd);
	job->fd = -1;
}

static void run_probe(void *data)
{
	struct probe_job *job = data;
	char byte = 0;

	if (pread(job->fd, &byte, 1, (off_t)job->address) < 0)
		job->address = 0;
	close_probe(job);
}

/* Reading memory takes the process's mmap lock, which the process may hold for long. A worker finds out if it does. */
static bool answers(struct stack_reader *reader, struct address_space *space, uint64_t address)
{
	if (space->answered_ns && clock_now() - space->answered_ns < trusted_ns)
		return true;
	struct probe_job job = { dup(space->memory_fd), address };

	return worker_run(&reader->workers,
	                  &(struct worker_job){ space->pid, patience_ns, run_probe, close_probe, &job, sizeof job });
}

/* Returns how many bytes it has read: 0 only if the address space is gone, and -1 for any other failure. */
static ssize_t read_from(struct stack_reader *reader, struct address_space *space, uint64_t address, void *bytes,
                         size_t size)
{
	if (address > INT64_MAX || !answers(reader, space, address))
		return -1;
	uint64_t began_ns = clock_now();
	ssize_t length = pread(space->memory_fd, bytes, size, (off_t)address);

	space->answered_ns = clock_now() - began_ns < patience_ns ? began_ns : began_ns - trusted_ns;
	return length;
}

/* Returns how many bytes it has read. It frees an address space that is gone. */
static size_t read_memory(struct stack_reader *reader, struct address_space *space, uint64_t address, void *bytes,
                          size_t size)
{
	ssize_t length = read_from(reader, space, address, bytes, size);

	if (length == 0)
		forget_process(reader, space);
	return length > 0 ? (size_t)length : 0;
}

bool stack_reader_read(struct stack_reader *reader, pid_t pid, pid_t tid, uint64_t address, void *bytes, size_t size)
{
	for (int attempt = 0; attempt < 2; attempt++) { /* The first finds out if the process has called exec. */
		struct address_space *space = open_process(reader, pid, tid);

		if (space && read_memory(reader, space, address, bytes, size) == size)
			return true;
	}
	return false;
}

/* A stack pointer of 0 is for a stack that has been copied already, and need not be there any more. */
static bool knows_place(struct address_space *space, uint64_t program_counter, uint64_t stack_pointer)
{
	const struct mapping *code = space->has_maps ? maps_find(&space->entry.maps, program_counter) : NULL;
	const struct mapping *stack = code && stack_pointer ? maps_find(&space->entry.maps, stack_pointer) : code;

	return stack && code->mmap.executable && stack->kind != MAPPING_GUARD;
}

static void read_maps(struct stack_reader *reader, struct address_space *space, pid_t tid)
{
	uint64_t worker_ns = reader->workers.cpu_ns;
	uint64_t mark = 0;

	if (!allowance_begin(&reader->for_maps, &mark))
		return;
	char *text = worker_read_maps(&reader->workers, space->pid, tid, patience_ns);

	if (text && *text && !space->has_maps) {
		task_table_open_entry(&space->entry, &reader->dso_cache, space->pid, tid, clock_unix_seconds());
		space->has_maps = true;
	}
	if (text && *text) {
		size_t known = space->entry.maps.mappings.count;

		maps_add_text(&space->entry.maps, text, clock_unix_seconds());
		space->image = space->entry.maps.mappings.count == known ? space->image : ++reader->images;
		space->maps_read_ns = clock_now();
	}
	free(text);
	allowance_end(&reader->for_maps, mark - (reader->workers.cpu_ns - worker_ns));
}

/* The process's address space, with maps that cover the thread's code and stack; or NULL. */
static struct address_space *locate(struct stack_reader *reader, pid_t pid, pid_t tid, uint64_t program_counter,
                                    uint64_t stack_pointer)
{
	struct address_space *space = id_map_find(&reader->processes, pid);

	/* A child of vfork() leaves an address space that lives on, so only its new addresses show the exec. */
	if (space && space->has_maps && !maps_find(&space->entry.maps, program_counter))
		forget_process(reader, space);
	space = open_process(reader, pid, tid);
	if (!space)
		return NULL;
	if (!knows_place(space, program_counter, stack_pointer) || clock_now() - space->maps_read_ns > maps_lifetime_ns)
		read_maps(reader, space, tid);
	space->entry.maps.tid = tid;
	return knows_place(space, program_counter, stack_pointer) ? space : NULL;
}

bool stack_reader_copy(struct stack_reader *reader, pid_t pid, pid_t tid, const struct blocked_call *call,
                       struct sample *sample)
{
	uint64_t top = call->stack_pointer;

	*sample = (struct sample){ .ip = call->program_counter, .stack = reader->copy };
	registers_set(&sample->registers, REGISTER_SP, top);
	registers_set(&sample->registers, REGISTER_PC, sample->ip);
	for (int attempt = 0; attempt < 2 && !sample->stack_bytes; attempt++) {
		struct address_space *space = locate(reader, pid, tid, sample->ip, top);

		/* What lies beyond the stack's mapping is not touched, since reading it could fault it in. */
		if (space)
			sample->stack_bytes = read_memory(
				reader, space, top, reader->copy,
				min_u64(maps_find(&space->entry.maps, top)->mmap.end - top, MAX_STACK_COPY));
	}
	return sample->stack_bytes;
}

/* The shared text for a string of the tree's pool, which the reader keeps a reference to. Accepts NULL. */
static const char *share_text(struct stack_reader *reader, const char *pooled)
{
	size_t id = pooled ? string_pool_id(pooled) : 0;

	while (reader->texts.count <= id)
		vector_push(&reader->texts, NULL);
	if (pooled && !reader->texts.items[id])
		reader->texts.items[id] = (void *)shared_text_create(pooled);
	return reader->texts.items[id];
}

/* Adds a frame of the tree and those that it is inlined into. Returns the new depth. */
static size_t add_frames(struct stack_reader *reader, uint32_t id, uint64_t address, struct wait_frame *frames,
                         size_t depth)
{
	const struct profile *profile = reader->tree.profile;

	for (; id && depth < MAX_WAIT_FRAMES; id = profile->frames.items[id].inlined_into) {
		const struct frame *frame = &profile->frames.items[id];
		const struct symbol *symbol = &profile->symbols.items[frame->symbol];

		frames[depth++] = (struct wait_frame){
			share_text(reader, symbol->name),
			symbol->kind == SYMBOL_GAP ? NULL
						   : share_text(reader, profile->modules.items[symbol->module].name),
			share_text(reader, frame->file), frame->line, frame->inlined_into ? 0 : address
		};
	}
	return depth;
}

static struct named_stack *name_callchain(struct stack_reader *reader, struct address_space *space,
                                          const struct callchain *callchain, enum runtime_outcome outcome)
{
	struct wait_frame frames[MAX_WAIT_FRAMES];
	uint32_t gap = symbolizer_gap(&reader->symbolizer, CALLERS_NOT_FOUND_NAME);
	uint32_t last = 0;
	size_t depth = 0;

	for (const uint64_t *address = callchain->addresses; address < callchain->addresses + callchain->depth;
	     address++) {
		last = *address == SKIPPED_CALLERS
		               ? gap
		               : symbolizer_user_frame(&reader->symbolizer, &space->entry, *address);
		depth = add_frames(reader, last, *address, frames, depth);
	}
	if (depth == MAX_WAIT_FRAMES || callchain->completeness != STACK_COMPLETE)
		depth = add_frames(reader, gap, SKIPPED_CALLERS, frames, min_u64(depth, MAX_WAIT_FRAMES - 1));
	struct wait_stack *stack = wait_stack_create(frames, depth, wait_rules_own_frame(frames, depth));

	return alloc_copy(
		&(struct named_stack){ stack, wait_rules_for_stack(stack), wait_rules_is_in_mutex(stack), outcome },
		sizeof(struct named_stack));
}

struct space_access {
	struct stack_reader *reader;
	struct address_space *space;
};

static bool read_for_runtime(void *context, uint64_t address, void *bytes, size_t size)
{
	const struct space_access *memory = context;

	return read_from(memory->reader, memory->space, address, bytes, size) == (ssize_t)size;
}

static enum runtime_outcome find_callchain(struct stack_reader *reader, struct address_space *space,
                                           const struct stack_owner *owner, const struct sample *sample,
                                           struct callchain *callchain)
{
	struct runtime_memory memory = { read_for_runtime, &(struct space_access){ reader, space } };
	bool has_own_frames = runtime_process_has_own_frames(&space->entry.runtimes, NULL);

	unwind_with_registers(&space->entry.maps, sample, callchain, has_own_frames ? reader->registers : NULL);
	return runtime_process_add_frames(&space->entry.runtimes,
	                                  &(struct runtime_stack){ sample, callchain, reader->registers, owner->tid,
	                                                           .memory = &memory, owner->first_argument,
	                                                           owner->copy, owner->copied_top });
}

const struct named_stack *stack_reader_name(struct stack_reader *reader, const struct stack_owner *owner,
                                            const struct sample *sample)
{
	struct address_space *space = locate(reader, owner->pid, owner->tid, sample->ip, 0);
	struct callchain callchain;

	if (!space)
		return NULL;
	enum runtime_outcome outcome = find_callchain(reader, space, owner, sample, &callchain);
	uint64_t key = mix_u64(space->image, key_map_pair(outcome, callchain.completeness));

	for (size_t i = 0; i < callchain.depth; i++)
		key = mix_u64(key, callchain.addresses[i]);
	uint32_t number = key_map_find(&reader->stacks_by_addresses, key);

	if (!number) {
		vector_push(&reader->stacks, name_callchain(reader, space, &callchain, outcome));
		number = key_map_add(&reader->stacks_by_addresses, key, reader->stacks.count);
	}
	return reader->stacks.items[number - 1];
}

bool stack_reader_describe_frames(struct stack_reader *reader, pid_t pid, pid_t tid, uint64_t program_counter,
                                  struct runtime_frame_list *list)
{
	struct address_space *space = locate(reader, pid, tid, program_counter, 0);
	struct runtime_memory memory = { read_for_runtime, &(struct space_access){ reader, space } };

	return space && runtime_process_has_own_frames(&space->entry.runtimes, NULL) &&
	       runtime_process_describe_frames(&space->entry.runtimes, &memory, list);
}

pid_t stack_reader_find_lock_holder(struct stack_reader *reader, pid_t pid)
{
	struct address_space *space = id_map_find(&reader->processes, pid);
	struct runtime_memory memory = { read_for_runtime, &(struct space_access){ reader, space } };

	return space && space->has_maps ? runtime_process_find_lock_holder(&space->entry.runtimes, &memory) : 0;
}

bool stack_reader_name_variable(struct stack_reader *reader, pid_t pid, uint64_t address, char name[NAME_SIZE])
{
	struct address_space *space = id_map_find(&reader->processes, pid);
	struct dso_address location =
		space && space->has_maps ? maps_resolve_data(&space->entry.maps, address) : (struct dso_address){ 0 };
	const struct elf_symbol *variable = location.dso ? dso_find_variable(location.dso, location.address) : NULL;

	if (!variable)
		return false;
	demangle(variable->name, name);
	if (variable->size > LARGEST_LOCK && location.address > variable->address)
		text_append(name, NAME_SIZE, "+0x%" PRIx64, location.address - variable->address);
	return true;
}
