#include "src/waits/timing/place_namer.h"

#include <linux/futex.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/os/syscall_names.h"

enum {
	KERNEL_MINOR_BITS = 20,
	MOST_REQUESTS = 512, /* Fewer than the hooks remember. */
	CALLERS_TRIED = 6, /* How far from the scheduler a function may be that tells the kind of wait. */
};

/* Files are renamed, and the inode of a deleted one is soon used again. */
static const uint64_t places_lifetime_ns = NS_PER_SECOND;

void place_namer_list_extras(uint8_t extras[SCHED_CALL_LIMIT])
{
	for (long number = 0; number < SCHED_CALL_LIMIT; number++) {
		const struct wait_rule *rule = wait_rules_for_call(syscall_names_find(number));
		enum wait_subject subject = rule ? rule->subject : SUBJECT_NONE;

		if (subject == SUBJECT_INPUT || subject == SUBJECT_OUTPUT || subject == SUBJECT_FILE_LOCK)
			extras[number] = EXTRA_DESCRIPTOR;
		else
			extras[number] = subject == SUBJECT_POLLED ? EXTRA_POLLED
			                 : rule                    ? EXTRA_NONE
			                                           : EXTRA_KERNEL_CHAIN;
	}
}

static void forget_places(struct place_namer *namer)
{
	while (namer->places.count)
		wait_release(namer->places.items[--namer->places.count].wait);
	key_map_free(&namer->positions);
}

void place_namer_free(struct place_namer *namer)
{
	forget_places(namer);
	free(namer->places.items);
	key_map_free(&namer->request_positions);
	free(namer->requests.items);
	key_map_free(&namer->function_positions);
	vector_free_items(&namer->functions);
}

static const char *function_at(struct place_namer *namer, uint64_t address)
{
	uint32_t position = key_map_find(&namer->function_positions, address);
	char name[sizeof((struct blocked_thread *)NULL)->kernel_function] = "";

	if (!position) {
		namer->ops->name_kernel_function(namer->source, address - 1, name, sizeof name);
		vector_push(&namer->functions, alloc_string(name));
		position = key_map_add(&namer->function_positions, address, namer->functions.count);
	}
	return namer->functions.items[position - 1];
}

static bool is_way_to_sleep(const char *function)
{
	return strstr(function, "schedule") || strstr(function, "wait_for_co");
}

/* The caller of the scheduler that has a rule, or else the one that the thread's wchan file would name. */
static const char *find_kernel_function(struct place_namer *namer, const struct block_record *record)
{
	const char *first = NULL;
	size_t i = 0;

	while (i < record->kernel_depth && strcmp(function_at(namer, record->kernel_chain[i++]), "__schedule") != 0)
		continue;
	for (size_t end = min_u64(i + CALLERS_TRIED, record->kernel_depth); i < end; i++) {
		const char *function = function_at(namer, record->kernel_chain[i]);

		if (wait_rules_for_kernel_function(function))
			return function;
		first = first || is_way_to_sleep(function) ? first : function;
	}
	return record->is_for_io ? "io_schedule" : first ? first : "";
}

static struct blocked_call read_call(const struct block_record *record)
{
	const size_t words[] = { ARGUMENT_WORDS };
	struct blocked_call call = { (int32_t)record->registers[WORD_CALL], .stack_pointer = record->registers[WORD_SP],
		                     record->registers[WORD_PC] };

	for (size_t i = 0; call.number >= 0 && i < COUNT_OF(words); i++)
		call.arguments[i] = record->registers[words[i]];
	return record->is_kernel_thread ? (struct blocked_call){ .number = -1 } : call;
}

/* Reads from a record's copies of an interpreter's frames, and of the stack. */
static bool read_copy(void *context, uint64_t address, void *bytes, size_t size)
{
	const struct block_record *record = context;
	const unsigned char *frame = record->stack + record->stack_bytes;
	uint64_t offset = address - record->registers[WORD_SP];

	for (size_t i = 0; i < record->frame_count; i++, frame += sizeof(struct sched_frame)) {
		if (runtime_word(frame, offsetof(struct sched_frame, address)) == address &&
		    size <= SCHED_FRAME_BYTES) {
			memcpy(bytes, frame + offsetof(struct sched_frame, bytes), size);
			return true;
		}
	}
	if (offset > record->stack_bytes || size > record->stack_bytes - offset)
		return false;
	memcpy(bytes, record->stack + offset, size);
	return true;
}

/* Has later records carry the frames of the process's interpreter, if it has one. Returns whether this one is older. */
static bool ask_for_frames(struct place_namer *namer, const struct block_record *record)
{
	pid_t pid = record->head.pid;
	struct runtime_frame_list list;

	if (!stack_reader_describe_frames(&namer->maker->stacks, pid, record->head.tid, record->registers[WORD_PC],
	                                  &list))
		return false;
	uint64_t key = mix_u64((uint64_t)pid, list.threads);
	uint32_t position = key_map_find(&namer->request_positions, key);

	if (!position && namer->requests.count == MOST_REQUESTS) {
		key_map_free(&namer->request_positions);
		namer->requests.count = 0;
	}
	if (!position) {
		namer->ops->copy_frames(namer->source, pid,
		                        &(struct sched_frame_list){ list.threads, list.thread_next, list.thread_id,
		                                                    list.thread_top, list.top_frame,
		                                                    list.frame_previous });
		ARRAY_PUSH(&namer->requests, clock_now());
		position = key_map_add(&namer->request_positions, key, namer->requests.count);
	}
	return record->head.time_ns < namer->requests.items[position - 1];
}

static const struct named_stack *name_stack(struct place_namer *namer, const struct block_record *record,
                                            const struct blocked_call *call)
{
	const size_t words[] = { REGISTER_WORDS };
	struct runtime_memory copy = { read_copy, (void *)record };
	struct sample sample = { record->registers[WORD_PC], .stack_bytes = record->stack_bytes,
		                 .stack = record->stack };

	for (unsigned number = 0; number < REGISTER_COUNT; number++)
		registers_set(&sample.registers, number,
		              record->registers[number < COUNT_OF(words) ? words[number] : number]);
	return stack_reader_name(&namer->maker->stacks,
	                         &(struct stack_owner){ record->head.pid, record->head.tid, call->arguments[0], &copy,
	                                                record->frames_top },
	                         &sample);
}

/* Of all that the wait depends on. Most arguments differ from call to call, and say nothing about the wait. */
static uint64_t key_of(const struct blocked_thread *thread, const struct block_record *record)
{
	const uint64_t *arguments = thread->call.arguments;
	const char *name = blocked_call_name(&thread->call);
	bool is_futex = name && text_after(name, "futex");
	uint64_t key = mix_u64((uint64_t)thread->pid << 32 | (uint32_t)thread->call.number, record->inode);

	key = mix_u64(key, thread->stack ? thread->stack->stack->hash : 0);
	key = mix_u64(key, (uint64_t)record->state << 32 | (uint64_t)record->is_for_io << 16 | record->poll_events);
	if (record->inode)
		key = mix_u64(key, key_map_pair(record->device, (uint32_t)record->fd));
	if (is_futex)
		key = mix_u64(mix_u64(key, arguments[0]),
		              key_map_pair((uint32_t)arguments[1], (uint32_t)min_u64((uint32_t)arguments[2], 3)));
	for (size_t i = 0; i < record->kernel_depth; i++)
		key = hash_u64(key, record->kernel_chain[i]);
	/* Without descriptors, select() and poll() only sleep. */
	return mix_u64(key, key_map_pair(!(uint32_t)arguments[0], !(uint32_t)arguments[1]));
}

/* False if the descriptor has been closed since, or used again. */
static bool identify_file(const struct block_record *record, struct awaited_file *awaited)
{
	dev_t device = makedev(record->device >> KERNEL_MINOR_BITS, record->device % (1U << KERNEL_MINOR_BITS));
	struct open_file now;

	*awaited = (struct awaited_file){ { record->head.tid, record->fd },
		                          { device, record->inode, record->inode ? record->mode & S_IFMT : 0 },
		                          !(record->poll_events & POLLIN) };
	if (!record->inode)
		return true;
	if (!open_files_identify(awaited->descriptor, &now) || now.inode != record->inode)
		return false;
	awaited->file = now; /* Some file systems report another device than their own. */
	return true;
}

static struct wait_place make_place(struct place_namer *namer, struct blocked_thread thread,
                                    const struct block_record *record)
{
	struct awaited_file file;
	struct lead lead;
	bool is_open = identify_file(record, &file);

	thread.file = &file;
	snprintf(thread.kernel_function, sizeof thread.kernel_function, "%s", find_kernel_function(namer, record));
	struct wait *wait = wait_maker_make(namer->maker, &thread, true, &lead);
	/* A socket that is gone has some name, but not its peer's. */
	bool lacks_object = !is_open && wait->kind != WAIT_POLL && (!wait->object || text_after(wait->object, "a "));

	return (struct wait_place){ wait, lead.kind != LEAD_NONE, .is_partial = lacks_object };
}

struct wait_place place_namer_name(struct place_namer *namer, const struct block_record *record)
{
	struct blocked_thread thread = { record->head.pid, record->head.tid, .call = read_call(record),
		                         .state = (char)record->state };
	const char *call = blocked_call_name(&thread.call);
	/* The program that has called exec is gone by now. */
	bool has_stack = thread.call.program_counter && !blocked_call_is_32_bit(&thread.call) &&
	                 !(call && text_after(call, "execve"));

	if (record->head.time_ns > namer->cleared_ns + places_lifetime_ns) {
		forget_places(namer);
		namer->cleared_ns = record->head.time_ns;
	}
	/* Ask first, since naming a process's first stack takes long. */
	bool is_early = has_stack && !record->frame_count && ask_for_frames(namer, record);

	thread.stack = has_stack ? name_stack(namer, record, &thread.call) : NULL;
	bool lacks_frames = thread.stack && thread.stack->outcome == RUNTIME_NOT_READ;

	/* The process may have called exec, and have its frames elsewhere now. */
	if (lacks_frames && record->frame_count)
		is_early = ask_for_frames(namer, record);
	uint64_t key = key_of(&thread, record);
	uint32_t position = key_map_find(&namer->positions, key);

	if (!position) {
		struct wait_place place = make_place(namer, thread, record);

		place.is_partial |= lacks_frames || (has_stack && !thread.stack);
		ARRAY_PUSH(&namer->places, place);
		position = key_map_add(&namer->positions, key, namer->places.count);
	}
	namer->places.items[position - 1].is_early = is_early;
	return namer->places.items[position - 1];
}
