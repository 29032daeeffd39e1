/*
 * Adds up the brief threads of the processes that the engine has chosen (see ../brief_threads.h), in place of reporting
 * each. That takes a few plain loads, so `task` must be a pointer that a hook was given.
 */
#pragma once

#include "src/collect/bpf/kernel/state.h"

static __always_inline struct brief_sums *brief_sums_of(struct task_struct *task)
{
	return &memory.brief[(__u32)task->tgid % HOOK_BRIEF_PROCESSES];
}

/* Whether this is the first turn on a CPU of a thread whose process has been chosen. */
static __always_inline bool may_be_brief(struct task_struct *task)
{
	const struct brief_sums *brief = brief_sums_of(task);

	return brief->kernel_pid == task->tgid && task->pid != task->tgid && task->se.sum_exec_runtime == 0 &&
	       brief->process_birth_ns == task->group_leader->start_time;
}

/* The same for a thread that is only known by its address. */
static __always_inline bool is_newborn_of_chosen(struct task_struct *task)
{
	__s32 kernel_pid = BPF_CORE_READ(task, tgid);

	return memory.brief[(__u32)kernel_pid % HOOK_BRIEF_PROCESSES].kernel_pid == kernel_pid &&
	       BPF_CORE_READ(task, pid) != kernel_pid && BPF_CORE_READ(task, se.sum_exec_runtime) == 0;
}

static __always_inline void add_brief_thread(struct task_struct *task, __u64 io_wait_ns)
{
	struct brief_sums *brief = brief_sums_of(task);
	__u64 amounts[AMOUNT_COUNT] = {
		[AMOUNT_CPU_NS] = task->se.sum_exec_runtime,
		[AMOUNT_MINOR_FAULTS] = task->min_flt,
		[AMOUNT_MAJOR_FAULTS] = task->maj_flt,
		[AMOUNT_SWITCHES] = task->nvcsw + task->nivcsw,
		[AMOUNT_WAIT_NS] = task->sched_info.run_delay,
		[AMOUNT_IO_WAIT_NS] = io_wait_ns,
		[AMOUNT_TIMESLICES] = task->sched_info.pcount,
		[AMOUNT_MIGRATIONS] = task->se.nr_migrations,
		[AMOUNT_USER_NS] = task->utime,
		[AMOUNT_SYSTEM_NS] = task->stime,
	};

	if (bpf_core_field_exists(task->ioac.read_bytes)) {
		amounts[AMOUNT_READ_BYTES] = task->ioac.read_bytes;
		amounts[AMOUNT_WRITE_BYTES] = task->ioac.write_bytes;
	}
#pragma unroll
	for (int i = 0; i < AMOUNT_COUNT; i++)
		if (amounts[i])
			__sync_fetch_and_add(&brief->amounts[i], amounts[i]);
	__sync_fetch_and_add(&brief->threads, 1);
}
