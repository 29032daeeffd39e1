/* Reads a task's id and state, for all BPF programs. No read can fault, so the task may have been freed. */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "src/collect/bpf/kernel/kernel_types.h"

/* The verifier allows no arithmetic on a pointer whose type it knows. */
static __always_inline void *as_plain_address(const void *pointer)
{
	void *copy = NULL;

	bpf_probe_read_kernel(&copy, sizeof copy, &pointer);
	return copy;
}

/* The task's id in a PID namespace; 0 if it has none there. Only a nested namespace needs to be told by its inode. */
static __always_inline int id_in_namespace(struct task_struct *task, __u64 level, bool is_nested, __u32 inode)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	struct upid *ours = (void *)pid + bpf_core_field_offset(pid->numbers) + level * bpf_core_type_size(struct upid);

	if (is_nested && (BPF_CORE_READ(pid, level) < level || BPF_CORE_READ(ours, ns, ns.inum) != inode))
		return 0;
	return BPF_CORE_READ(ours, nr);
}

static __always_inline unsigned read_state(struct task_struct *task)
{
	if (bpf_core_field_exists(task->__state))
		return BPF_CORE_READ(task, __state);
	return (unsigned)BPF_CORE_READ((struct task_struct___before_5_14 *)task, state);
}

/* The size of the field differs from kernel to kernel. */
static __always_inline bool has_cpu(struct task_struct *task)
{
	return BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu);
}

static __always_inline __u32 read_processor(struct task_struct *task)
{
	if (bpf_core_field_exists(task->thread_info.cpu))
		return BPF_CORE_READ(task, thread_info.cpu);
	return BPF_CORE_READ((struct task_struct___before_5_16 *)task, cpu);
}

static __always_inline char state_letter(unsigned state)
{
	if (state & TASK_TRACED)
		return 't';
	if (state & TASK_STOPPED)
		return 'T';
	if (state & TASK_PARKED)
		return 'P';
	if (state & TASK_UNINTERRUPTIBLE)
		return state & TASK_NOLOAD ? 'I' : 'D';
	return state & TASK_INTERRUPTIBLE ? 'S' : state & TASK_FROZEN ? 'D' : 'R';
}

/* How far `later` is ahead, or 0. */
static __always_inline __u64 lead(__u64 earlier, __u64 later)
{
	return (__s64)(later - earlier) > 0 ? later - earlier : 0;
}
