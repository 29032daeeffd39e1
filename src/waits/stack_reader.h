/*
 * Reads the memory of other processes through /proc/PID/mem, and turns a copy of a stack into named frames. It has its
 * own maps and binaries, and belongs to the thread that reads waits.
 */
#pragma once

#include "src/model/wait_rules.h"
#include "src/os/blocked_call.h"
#include "src/os/worker.h"
#include "src/profile/analysis/symbolizer.h"
#include "src/waits/allowance.h"

enum {
	MAX_STACK_COPY = 64 << 10
};

/* A stack with names, and what its functions say about the wait. It is valid until stack_reader_trim(). */
struct named_stack {
	struct wait_stack *stack;
	const struct wait_rule *rule; /* Or NULL. */
	bool is_in_mutex;
	/* Unless it is RUNTIME_NATIVE, an interpreter's frames belong to the stack, and its registers do not tell
	 * those. */
	enum runtime_outcome outcome;
};

/* A thread whose stack is to be named. */
struct stack_owner {
	pid_t pid, tid;
	uint64_t first_argument; /* Of its system call. */
	/* As in `struct runtime_stack`. Without a copy, an interpreter's frames are read as they are now. */
	const struct runtime_memory *copy;
	uint64_t copied_top;
};

/* To set one up, zero it and call stack_reader_open(). It must not move. */
struct stack_reader {
	struct dso_cache dso_cache;
	struct call_tree tree;
	struct symbolizer symbolizer;
	struct id_map processes;
	struct worker_pool workers;
	struct allowance for_maps;
	struct key_map stacks_by_addresses;
	struct vector stacks; /* Each `struct named_stack`, at its number in `stacks_by_addresses` less 1. */
	struct vector texts; /* A shared text for each string of the tree, by its id in the pool; or NULL. */
	uint64_t images; /* How many address spaces have been opened. */
	unsigned char copy[MAX_STACK_COPY];
	struct registers registers[MAX_STACK_DEPTH]; /* Of the frames that are being named. */
};

void stack_reader_open(struct stack_reader *reader);
void stack_reader_close(struct stack_reader *reader);
/* Forgets the processes that have long not been read, and the stacks if there are very many. */
void stack_reader_trim(struct stack_reader *reader);

/* False unless all of the bytes could be read. */
bool stack_reader_read(struct stack_reader *reader, pid_t pid, pid_t tid, uint64_t address, void *bytes, size_t size);
/* Copies the stack of a blocked thread into `sample`, which is valid until the next copy. */
bool stack_reader_copy(struct stack_reader *reader, pid_t pid, pid_t tid, const struct blocked_call *call,
                       struct sample *sample);
/* Unwinds a sample of a thread's registers and stack; NULL if not even its first frame is known. */
const struct named_stack *stack_reader_name(struct stack_reader *reader, const struct stack_owner *owner,
                                            const struct sample *sample);
/* How to copy the frames of a process's interpreter. False if it has none. `program_counter` is that of thread `tid`.
 */
bool stack_reader_describe_frames(struct stack_reader *reader, pid_t pid, pid_t tid, uint64_t program_counter,
                                  struct runtime_frame_list *list);
/* The id by which a process knows the holder of its interpreter lock, once one of its stacks has been named; or 0. */
pid_t stack_reader_find_lock_holder(struct stack_reader *reader, pid_t pid);
/* Names an address as a variable, such as "ledger_lock" or "shards+0x140". False if no symbol covers it. */
bool stack_reader_name_variable(struct stack_reader *reader, pid_t pid, uint64_t address, char name[NAME_SIZE]);
