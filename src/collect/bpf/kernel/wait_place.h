/* Reads where the present thread blocks: its registers, the top of its stack, and the file that it waits on. */
#pragma once

#include "src/collect/bpf/kernel/wait_state.h"

enum {
	/* How much is copied of a stack whose end is not known, such as a goroutine's. */
	UNKNOWN_STACK_BYTES = 8 << 10,
	/* A thread's stack that seems to be larger than this belongs to something else. */
	LARGEST_STACK = 64 << 20,
};

struct polled_descriptor {
	__s32 fd;
	__u16 events, results;
};

static __always_inline void read_file(struct task_struct *task, struct block_record *record)
{
	struct fdtable *table = task->files->fdt;
	struct file *file = NULL;

	if ((__u32)record->fd >= table->max_fds ||
	    bpf_probe_read_kernel(&file, sizeof file, BPF_CORE_READ(table, fd) + (__u32)record->fd) || !file)
		return;
	struct inode *inode = BPF_CORE_READ(file, f_inode);

	record->inode = BPF_CORE_READ(inode, i_ino);
	record->mode = BPF_CORE_READ(inode, i_mode);
	record->device = BPF_CORE_READ(inode, i_sb, s_dev);
}

/* The C libraries keep a thread's own data just above its stack. The main thread's stack is known to the kernel. */
static __always_inline __u64 stack_size(struct task_struct *task, __u64 top)
{
	__u64 thread_data = 0;

	if (bpf_core_field_exists(task->thread.fsbase))
		thread_data = task->thread.fsbase;
	else if (bpf_core_field_exists(task->thread.uw.tp_value))
		thread_data = task->thread.uw.tp_value;
	__u64 size = (task->pid == task->tgid ? task->mm->start_stack : thread_data) - top;

	return size < LARGEST_STACK ? size : 0;
}

/* Reading cannot fault a page in. One that the thread has never touched reads as zeros, and holds no frame. */
static __always_inline void copy_stack(struct task_struct *task, struct block_record *record, __u64 top)
{
	__u64 known_size = stack_size(task, top);
	__u64 size = !known_size ? UNKNOWN_STACK_BYTES : known_size < SCHED_MOST_STACK ? known_size : SCHED_MOST_STACK;

	for (int page = 0; page <= SCHED_MOST_STACK / PAGE_BYTES; page++) {
		/* Read back from the record, so that the verifier has one state for each turn. */
		__u64 done = *(volatile __u32 *)&record->stack_bytes;
		__u64 part = PAGE_BYTES - (top + done) % PAGE_BYTES;

		if (done >= size)
			break;
		part = part < size - done ? part : size - done;
		barrier_var(part);
		barrier_var(done);
		if (part > PAGE_BYTES || done > SCHED_MOST_STACK ||
		    (bpf_probe_read_user(record->stack + done, part, (void *)(top + done)) && !known_size))
			break;
		record->stack_bytes = done + part;
	}
}

static __always_inline __u64 word_of(const struct block_record *record, __u32 word)
{
	return word < SCHED_REGISTER_WORDS ? record->registers[word] : 0;
}

/* Returns the `enum sched_extra` that is left to add. */
static __always_inline int read_user_side(struct task_struct *task, struct block_record *record)
{
	__u32 words = settings.word_count;

	if (words > SCHED_REGISTER_WORDS)
		return EXTRA_NONE;
	bpf_probe_read_kernel(record->registers, words * sizeof(__u64), (void *)bpf_task_pt_regs(task));
	__u64 call = (__u32)word_of(record, settings.call_word);
	__u64 first = word_of(record, settings.first_argument_word);
	struct polled_descriptor polled = { .fd = -1 };

	barrier_var(call);
	int extra = call < SCHED_CALL_LIMIT ? settings.extras[call] : EXTRA_KERNEL_CHAIN;

	if (extra == EXTRA_POLLED && (__u32)word_of(record, settings.second_argument_word) == 1)
		bpf_probe_read_user(&polled, sizeof polled, (void *)first);
	record->fd = extra == EXTRA_DESCRIPTOR ? (__s32)first : polled.fd;
	record->poll_events = polled.events;
	read_file(task, record);
	copy_stack(task, record, word_of(record, settings.stack_pointer_word));
	return extra;
}

/* Fills in all of the record but its head. */
static __always_inline void read_place(void *context, unsigned state, struct block_record *record)
{
	struct task_struct *task = bpf_get_current_task_btf();
	/* A parent in vfork() has that flag too, but cannot be interrupted. */
	bool is_frozen = state == TASK_INTERRUPTIBLE && bpf_core_field_exists(task->frozen) &&
	                 BPF_CORE_READ_BITFIELD(task, frozen);

	record->inode = 0;
	record->kernel_depth = record->stack_bytes = 0;
	record->state = is_frozen ? 'T' : state_letter(state);
	record->is_for_io = BPF_CORE_READ_BITFIELD(task, in_iowait);
	record->is_kernel_thread = (task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING)) != 0;
	if (record->is_kernel_thread || read_user_side(task, record) == EXTRA_KERNEL_CHAIN) {
		long size = bpf_get_stack(context, record->kernel_chain, sizeof record->kernel_chain, 0);

		record->kernel_depth = size > 0 ? (__u64)size / sizeof(__u64) : 0;
	}
}
