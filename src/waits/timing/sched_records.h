/*
 * The records that the hooks in the scheduler send about the threads whose waits are timed. The BPF programs include
 * this file too. Times are those of CLOCK_MONOTONIC, and ids those of pfmtop's PID namespace.
 */
#pragma once

#include <linux/types.h>

enum {
	SCHED_MOST_THREADS = 1 << 14,
	SCHED_MOST_RIVALS = 32, /* The time slices that each CPU remembers. */
	SCHED_KERNEL_FRAMES = 16,
	SCHED_REGISTER_WORDS = 36, /* Enough for the kernel's struct pt_regs, as far as it is read. */
	SCHED_MOST_STACK = 64 << 10,
	SCHED_CALL_LIMIT = 512,
	SCHED_MOST_FRAMES = 160, /* Of an interpreter. */
	SCHED_FRAME_BYTES = 80,
};

/* What the hooks add to the record of a thread that blocks in a system call. */
enum sched_extra {
	EXTRA_KERNEL_CHAIN, /* The call alone does not tell the kind of wait. */
	EXTRA_NONE,
	EXTRA_DESCRIPTOR, /* The file behind the first argument. */
	EXTRA_POLLED, /* The file in the first argument's `struct pollfd`, if there is only one. */
};

enum sched_record_kind {
	SCHED_BORN, /* A timed thread has started this one, which is timed too. */
	SCHED_BLOCKED, /* A `struct block_record`. */
	SCHED_AWAKE, /* Answers a request for reports: the thread is in no wait that it has sent a record of. */
	SCHED_EXITED,
	SCHED_SPARED, /* The thread is no longer timed: that has cost it too much, or the ring is full. */
	SCHED_RIVALS, /* A `struct rivals_record`. */
};

/* Its pid is 0 if it stands for no task. */
struct sched_task {
	__s32 pid, tid;
	char name[16];
};

struct sched_record {
	__u32 kind;
	__s32 pid, tid;
	__u32 has_waited; /* The thread has been seen in a wait, which the last three members are about. */
	__u64 time_ns;
	__u64 cost_ns; /* What the hooks have cost the thread since its timing began. */
	__u64 missed; /* How many of its waits the hooks have missed since then, by the kernel's own count. */
	__u64 timeslices; /* How many it had had before its last wait, as in its schedstat file. */
	__u64 woken_ns; /* When that wait ended; 0 if that is not known. */
	struct sched_task waker;
};

/*
 * Where an interpreter, such as Python, has the frames of a process's threads. They are not on the stack, and are gone
 * by the time that a record is read, so the hooks copy them too. The members are those of `struct runtime_frame_list`.
 */
struct sched_frame_list {
	__u64 threads;
	__u32 thread_next, thread_id, thread_top;
	__s32 top_frame;
	__u32 frame_previous;
};

struct sched_frame {
	__u64 address;
	__u8 bytes[SCHED_FRAME_BYTES];
};

struct block_record {
	struct sched_record head;
	__u64 timeslices; /* Tells this wait from the thread's others, as in the head. */
	__u64 registers[SCHED_REGISTER_WORDS]; /* The user's, as in struct pt_regs. Unset for a kernel thread. */
	__u64 inode; /* Of the file behind `fd`; 0 if there is none. */
	__u32 device; /* As the kernel encodes it for itself. */
	__u32 mode;
	__s32 fd;
	__u16 poll_events;
	__u8 state; /* As in /proc. */
	__u8 is_for_io, is_kernel_thread;
	__u32 kernel_depth, stack_bytes;
	__u64 frames_top; /* What an interpreter's state for the thread has at `thread_top`; or 0. */
	__u64 frame_count;
	__u64 kernel_chain[SCHED_KERNEL_FRAMES];
	__u8 stack[]; /* From the user's stack pointer on. Each `struct sched_frame` follows, without alignment. */
};

/* Who ran while the thread waited for a CPU. A task may be listed more than once. */
struct rivals_record {
	struct sched_record head;
	__u64 waited_ns; /* Since its last such record. The rivals need not account for all of it. */
	__u64 count;
	struct sched_rival {
		struct sched_task task;
		__u64 ns;
	} rivals[];
};

/* Where struct pt_regs has these, in words. The number of the system call is in the lower half of its word. */
#if defined(__aarch64__)
enum {
	WORD_CALL = 35,
	WORD_SP = 31,
	WORD_PC = 32,
	WORD_COUNT = 36,
};
#define ARGUMENT_WORDS 34, 1, 2, 3, 4, 5
/* By their DWARF numbers. Any later register has the same number in both orders. */
#define REGISTER_WORDS 0
#elif defined(__x86_64__)
enum {
	WORD_CALL = 15,
	WORD_SP = 19,
	WORD_PC = 16,
	WORD_COUNT = 21,
};
#define ARGUMENT_WORDS 14, 13, 12, 7, 9, 8
#define REGISTER_WORDS 10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16
#elif !defined(__bpf__)
enum {
	WORD_CALL,
	WORD_SP = 0,
	WORD_PC = 0,
	WORD_COUNT = 0, /* Waits are not timed on this architecture. */
};
#define ARGUMENT_WORDS 0, 0, 0, 0, 0, 0
#define REGISTER_WORDS 0
#endif
