/* What the BPF programs of waits.bpf.c share with their loader, wait_hooks.c, besides the records that they send. */
#pragma once

#include "src/waits/timing/sched_records.h"

enum {
	WAIT_RING_BYTES = 4 << 20,
	WHOLE_SHARE = 1 << 16,
	PAGE_BYTES = 4096, /* No architecture has smaller pages. */
};

/* Constant once the programs are loaded. */
struct wait_settings {
	__u32 namespace_inode, is_nested; /* Of pfmtop's PID namespace. */
	__u32 word_count, call_word, first_argument_word, second_argument_word, stack_pointer_word; /* In pt_regs. */
	__u8 extras[SCHED_CALL_LIMIT];
	char function_format[4]; /* "%ps". The verifier wants it in constant memory. */
};

struct wait_memory {
	__u64 namespace_level;
	__u32 generation; /* Rises whenever the loader has added a thread. */
	__u32 budget; /* In parts of WHOLE_SHARE; 0 for no limit. */
	__u32 follows_threads, follows_processes;
	__u32 has_lost_reports, has_frame_lists;
	char function[64]; /* The result of name_function(). */
};

/* A thread that is timed. The loader sets the ids and zeroes the rest. */
struct timed_state {
	__s32 pid, tid;
	__u64 task; /* The address of its task_struct; 0 until a hook has met it. */
	__u64 interpreter_state; /* Where its process's interpreter last had its state for it; or 0. */
	__u8 is_spared, is_blocked, has_waited;
	/* The kernel's figures for it when a hook last saw it leave a CPU. */
	__u64 blocks, switches, cpu_ns, waited_ns;
	/* Of its present or last wait, as in `struct sched_record`. */
	__u64 timeslices, woken_ns;
	struct sched_task waker;
	__u64 explained_ns; /* Up to which total of its waits for a CPU the rivals have been sought. */
	__u64 reported_ns; /* And have been sent. */
	__u64 cost_ns, missed;
	__s64 credit_ns; /* How much more it can afford. */
	__u64 wall_used_until_ns; /* Limits what it takes of its process's credit. */
};

/* The last time slices on a CPU, other than those of its idle task. The times are on the clock of its run queue. */
struct cpu_history {
	__u64 switches;
	__u64 count; /* Of all time slices so far. */
	struct timeslice {
		__u64 task, begin_ns, end_ns;
		__s32 id; /* The kernel's own, which tells whether the address still belongs to that task. */
	} timeslices[SCHED_MOST_RIVALS];
} __attribute__((aligned(64)));
