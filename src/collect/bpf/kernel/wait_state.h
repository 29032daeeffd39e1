/* The maps and variables of the BPF programs that time waits. The loader finds them by these names. */
#pragma once

#include "src/collect/bpf/kernel/task_state.h"
#include "src/collect/bpf/kernel/wait_shared.h"

enum {
	MARK_COUNT = 1 << 15,
	ID_BITS = 22, /* No id of a task has more. */
	ACCOUNT_COUNT = 1 << 12,
	FRAME_LIST_COUNT = 1 << 10,
};

/* What a process can afford beyond its threads' own credit. */
struct process_account {
	__u64 slack_used_until_ns;
	__s64 pooled_ns; /* The credit that the threads of `pid` have had to spare. */
	__s32 pid;
};

/* Where a CPU builds its records. The hooks run with interrupts off, so they do not disturb each other. */
struct scratch {
	__u64 bytes[(sizeof(struct block_record) + SCHED_MOST_STACK + PAGE_BYTES +
	             SCHED_MOST_FRAMES * sizeof(struct sched_frame)) /
	            sizeof(__u64)];
};

const volatile struct wait_settings settings;
struct wait_memory memory;

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, WAIT_RING_BYTES);
} ring SEC(".maps");

/*
 * A cache of whether a thread is timed, indexed by the kernel's id of it. Losing a mark costs only time. From the top,
 * a mark has the generation in which it was made, that id, and the key of the thread's state or 0.
 */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, MARK_COUNT);
	__type(key, __u32);
	__type(value, __u64);
} marks SEC(".maps");

/* By the thread's id in pfmtop's PID namespace. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, SCHED_MOST_THREADS);
	__type(key, __s32);
	__type(value, struct timed_state);
} threads SEC(".maps");

/* By the lower bits of a process's id. Processes that collide get less, never more. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, ACCOUNT_COUNT);
	__type(key, __u32);
	__type(value, struct process_account);
} accounts SEC(".maps");

/* By a process's id in pfmtop's PID namespace. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, FRAME_LIST_COUNT);
	__type(key, __s32);
	__type(value, struct sched_frame_list);
} frame_lists SEC(".maps");

/* The loader gives this map and the next an entry for each CPU. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, __u32);
	__type(value, struct cpu_history);
} histories SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct scratch);
} scratches SEC(".maps");

static __always_inline void *this_scratch(void)
{
	__u32 cpu = bpf_get_smp_processor_id();

	return bpf_map_lookup_elem(&scratches, &cpu);
}

/* 0 if the task has no id in pfmtop's PID namespace. */
static __noinline int our_id_of(struct task_struct *task)
{
	return settings.is_nested ? id_in_namespace(task, memory.namespace_level, true, settings.namespace_inode)
	                          : BPF_CORE_READ(task, pid);
}

/* Leaves the pid 0 for a task outside pfmtop's PID namespace. */
static __noinline void read_task(struct task_struct *task, struct sched_task *named)
{
	named->tid = our_id_of(task);
	named->pid = named->tid ? our_id_of(BPF_CORE_READ(task, group_leader)) : 0;
	if (named->pid)
		BPF_CORE_READ_INTO(&named->name, task, comm);
}
