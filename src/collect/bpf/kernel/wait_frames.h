/* Copies the frames that an interpreter, such as Python, has for the present thread into the record of its wait. */
#pragma once

#include "src/collect/bpf/kernel/wait_state.h"

enum {
	MOST_THREADS_SEARCHED = 64 /* The newest come first. An older thread's waits are polled instead. */
};

/* 0 if it cannot be read. */
static __always_inline __u64 user_word(__u64 address)
{
	__u64 word = 0;

	bpf_probe_read_user(&word, sizeof word, (void *)address);
	return word;
}

/* The interpreter knows a thread by its id in its own PID namespace. */
static __always_inline __u64 find_interpreter_state(const struct sched_frame_list *list, __u64 known)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u64 id = (__u32)id_in_namespace(task, BPF_CORE_READ(task, thread_pid, level), false, 0);

	if (known && user_word(known + list->thread_id) == id && user_word(known + list->thread_top))
		return known;
	__u64 thread = user_word(list->threads);

	for (int i = 0; thread && i < MOST_THREADS_SEARCHED; i++) {
		__u64 next = user_word(thread + list->thread_next);

		/* After a fork, the oldest state may still have the parent's id. */
		if (user_word(thread + list->thread_id) == id || (!next && task->pid == task->tgid))
			return thread;
		thread = next;
	}
	return 0;
}

/* It is a global function, which the verifier checks once, and not for each path that leads to it. */
__noinline int copy_interpreter_frames(__s32 tid)
{
	struct block_record *record = this_scratch();
	struct timed_state *state = bpf_map_lookup_elem(&threads, &tid);
	const struct sched_frame_list *list = state ? bpf_map_lookup_elem(&frame_lists, &state->pid) : NULL;

	if (!record || !list || !(state->interpreter_state = find_interpreter_state(list, state->interpreter_state)))
		return 0;
	__u64 address = record->frames_top = user_word(state->interpreter_state + list->thread_top);
	__u64 start = record->stack_bytes;

	if (list->top_frame >= 0)
		address = user_word(address + (__u32)list->top_frame);
	barrier_var(start);
	if (start > SCHED_MOST_STACK)
		return 0;
	struct sched_frame *frames = (void *)(record->stack + start);

	for (__u64 i = 0; address && i < SCHED_MOST_FRAMES; i++) {
		frames[i].address = address;
		if (bpf_probe_read_user(frames[i].bytes, SCHED_FRAME_BYTES, (void *)address))
			break;
		record->frame_count = i + 1;
		address = user_word(address + list->frame_previous);
	}
	return 0;
}
