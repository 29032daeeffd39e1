/* The maps and variables of the BPF programs. The engine finds them by these names. */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "src/collect/bpf/kernel/kernel_types.h"
#include "src/collect/bpf/kernel/shared.h"

enum {
	MARK_COUNT = 1 << 15,
	MOST_ACCOUNTS = 1 << 14,
};

/* Whether a thread goes into a `struct brief_sums`. */
enum brevity {
	BRIEF_NO,
	BRIEF_MAYBE, /* It is unreported, and does if it exits in the epoch of its birth without having run for long. */
	BRIEF_YES, /* It has begun to exit so. */
};

/* What the hook remembers of a thread, in a cache indexed by its id. Losing it costs only time. */
struct mark {
	__u64 tag; /* The kernel's id of the thread, and the epoch in which it was last reported. */
	__u64 thread; /* As in `struct sums_key`; 0 if the thread is outside pfmtop's PID namespace. */
	__u64 paid_until_ns; /* The CPU time that the thread needs to have used before a time slice is counted again. */
	__u32 turn; /* The turn that the next two fields apply to. */
	__u8 free_timeslices_taken, is_spared;
	__u8 brevity;
};

/* The state of a thread that has waited for I/O, or has begun to exit. Unlike a mark, it must not be lost. */
struct account {
	__u64 io_wait_ns;
	__u64 io_wait_began_ns; /* By awake_clock_ns(); 0 unless it is waiting. */
	/* The kernel may have released the ids by the time that the thread leaves its CPU. `tid` is 0 until it exits.
	 */
	__s32 pid, tid, parent;
	struct birth process_birth;
};

struct cpu_counting {
	__u64 turn; /* Rises each time that the engine collects the sums. Its lowest bit says which map takes them. */
	__u64 columns;
	__u64 running; /* The address of the task that the CPU was last seen to switch to. */
	__u64 is_changing; /* A hook that can be interrupted is changing this struct. */
	__u64 thread; /* Whose time slice is being counted; or 0. */
	__u64 free_timeslices, readings;
	__u64 clock_ns; /* The CPU's clock at this reading. Unused with `has_counter_times`. */
	struct bpf_perf_event_value last[HOOK_COLUMNS];
};

const volatile struct hook_settings settings;
struct hook_memory memory;

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, HOOK_RING_BYTES);
} ring SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, MARK_COUNT);
	__type(key, __u32);
	__type(value, struct mark);
} marks SEC(".maps");

/* By the address of the thread's task_struct. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MOST_ACCOUNTS);
	__type(key, __u64);
	__type(value, struct account);
} accounts SEC(".maps");

/* The address of each CPU's run queue. The engine sets the size of this map and the next. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, __u64);
} run_queues SEC(".maps");

/* The perf events of each CPU's columns and of its clock. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, __u32);
	__type(value, __u32);
} counters SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct cpu_counting);
} counting SEC(".maps");

/* One map takes the sums while the engine empties the other. The engine makes both, as large as it needs them. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, 2);
	__type(key, __u32);
	__array(
		values, struct {
			__uint(type, BPF_MAP_TYPE_HASH);
			__uint(max_entries, 1);
			__uint(key_size, sizeof(struct sums_key));
			__uint(value_size, sizeof(struct counter_sums));
		});
} sums SEC(".maps");
