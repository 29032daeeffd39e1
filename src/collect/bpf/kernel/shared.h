/* What the BPF programs and the engine exchange. It is compiled for both sides, so it needs no other header of ours. */
#pragma once

#include <linux/types.h>

enum {
	HOOK_NAME_SIZE = 16,
	HOOK_BATCH = 32, /* Threads that one run of the reading program reads. */
	HOOK_RING_BYTES = 512 << 10,
	HOOK_COLUMNS = 32, /* The counters, called columns, that each CPU can have. */
	HOOK_CLOCK_COLUMN = HOOK_COLUMNS, /* The CPU's clock, for kernels that give no counter times. */
	HOOK_COLUMNS_IN_SUM = 4,
	HOOK_SWITCH_NS = 100, /* What the hook typically takes at a context switch, in a virtual machine. */
	HOOK_BRIEF_NS = 1000000, /* A thread that uses less CPU time in all its life is brief. */
	HOOK_BRIEF_PROCESSES = 64,
};

/* What a task has used since its birth. */
enum amount_id {
	AMOUNT_CPU_NS,
	AMOUNT_MINOR_FAULTS,
	AMOUNT_MAJOR_FAULTS,
	AMOUNT_SWITCHES,
	AMOUNT_READ_BYTES,
	AMOUNT_WRITE_BYTES,
	/* The amounts above are also read for a process's exited threads and children, but not those below. */
	AMOUNT_WAIT_NS,
	AMOUNT_IO_WAIT_NS,
	AMOUNT_TIMESLICES,
	AMOUNT_MIGRATIONS,
	/* These two count the timer ticks that met the task in that mode. Only their ratio means much. */
	AMOUNT_USER_NS,
	AMOUNT_SYSTEM_NS,
	AMOUNT_COUNT,
	AMOUNT_KEPT_COUNT = AMOUNT_WAIT_NS,
};

/* Names a thread. Its ids are those of pfmtop's PID namespace. */
struct thread_name {
	__u64 address; /* Of its task_struct. A later thread may get the same one. */
	__u64 birth_ns; /* A thread that calls exec takes over that of the main thread, and its id. */
	__s32 pid, tid;
};

struct birth {
	__u64 ns, boot_ns; /* On CLOCK_MONOTONIC and on CLOCK_BOOTTIME. */
};

struct thread_sample {
	struct thread_name name;
	__u64 amounts[AMOUNT_COUNT];
	__u64 boot_birth_ns; /* On CLOCK_BOOTTIME. */
	struct birth process_birth;
	char comm[HOOK_NAME_SIZE];
	__s32 processor;
	char state; /* As in /proc. */
	__u8 is_gone; /* It has left its CPU for good. Nothing else is valid then, unless it is listed. */
	__u8 is_listed; /* It still has its id, so the kernel has not added its amounts to its process's or parent's. */
	__u8 is_active; /* It has a CPU, waits for one or waits for I/O, so its amounts are still growing. */
	__u8 is_exiting, is_kernel_thread;
};

struct process_identity {
	__u64 cgroups; /* Equal for processes that are in the same cgroups. */
	__u32 uid;
	__s32 parent;
};

struct process_sample {
	struct process_identity identity;
	__u64 program; /* Changes at each exec. */
	__u64 resident_pages;
	__u64 exited_threads[AMOUNT_KEPT_COUNT], reaped_children[AMOUNT_KEPT_COUNT];
	char comm[HOOK_NAME_SIZE];
};

/* The caller of the reading program fills in `thread.name`, and says what it wants besides `thread`. */
struct task_sample {
	struct thread_sample thread;
	struct process_sample process;
	__u32 wants_process;
	__u32 is_for_listing; /* Adds `reaped_children`. A thread that may turn out to be brief then counts as gone. */
};

/* A record in the ring: the thread has got a CPU, or waits for one, for the first time in an epoch. */
struct activity_record {
	struct thread_name name;
	__u64 epoch;
};

/* A record in the ring: the thread has left its CPU for good. */
struct exit_record {
	struct thread_sample thread;
	struct process_identity identity;
	__u64 time_ns;
	__u32 epoch;
	__u32 ends_process;
	__s32 kernel_pid; /* Its process's id in the first PID namespace. */
};

/* What the brief threads of one process have used. Its place among the others follows from `kernel_pid`. */
struct brief_sums {
	/* Written by the engine. While `kernel_pid` is 0, new threads are reported as usual. */
	__u64 process_birth_ns;
	__s32 kernel_pid;

	__u64 threads;
	__u64 amounts[AMOUNT_COUNT];
};

/* The key of a `struct counter_sums`: a thread's address plus its birth time, and which of its columns these are. */
struct sums_key {
	__u64 thread, first_column;
};

/* What the counters of the CPUs have gained while one thread ran, in one interval. */
struct counter_sums {
	struct {
		__u64 count, enabled_ns, running_ns;
	} columns[HOOK_COLUMNS_IN_SUM];
	__u64 timeslices; /* The time slices that were counted. */
	__u32 is_spared; /* Some time slices were not counted, to keep to the budget. */
	__u32 has_gap; /* A time slice was not counted, because the kernel did not report its beginning or its end. */
};

/* Fixed before the programs are loaded. */
struct hook_settings {
	__u64 most_lag_ns; /* How far the scheduler's accounting of a running thread can be behind. */
	__u32 namespace_inode;
	__u16 has_counter_times; /* Some builds of Linux 6.12 lack bpf_perf_event_read_value(). */
	__u16 is_nested; /* pfmtop's PID namespace is not the first one. */
};

/* The memory that both sides map. */
struct hook_memory {
	/* Written by the engine. */
	__u32 epoch; /* Rises with each interval. */
	__u32 times_io_waits;
	__u64 timeslice_price_ns; /* The CPU time that earns one counted time slice; 0 to count them all. */
	__u64 free_timeslices; /* What each CPU may count beyond that in each interval. */

	/* Written by the programs. */
	__u64 apart[8]; /* Keeps the rest out of the cache line that every context switch reads. */
	__u32 namespace_level;
	__u64 clock_offset_ns; /* The scheduler's clock less CLOCK_MONOTONIC. */
	__u64 lost_activity, lost_exits, lost_io_waits, lost_counts;
	__u64 lost_amounts[AMOUNT_KEPT_COUNT]; /* Of the threads whose exit records found no room. */
	__u64 timed_readings, timed_readings_ns; /* A sample of what it takes to read the counters once. */

	struct brief_sums brief[HOOK_BRIEF_PROCESSES];
	struct task_sample batch[HOOK_BATCH];
};
