/*
 * Reads a task's ids and accounting from the kernel's structures. Every read is one that cannot fault, so the task may
 * have been freed.
 */
#pragma once

#include "src/collect/bpf/kernel/state.h"
#include "src/collect/bpf/kernel/task_state.h"

enum {
	SECTOR_BYTES = 512
};

/* The task's id in pfmtop's PID namespace; 0 if it has none there. */
static __noinline int id_in_our_namespace(struct task_struct *task)
{
	return id_in_namespace(task, memory.namespace_level, settings.is_nested, settings.namespace_inode);
}

/* False for a task outside our namespace, and for one whose ids have been released. */
static __noinline bool read_name(struct task_struct *task, struct thread_name *name)
{
	name->address = (__u64)task;
	name->birth_ns = BPF_CORE_READ(task, start_time);
	name->tid = id_in_our_namespace(task);
	name->pid = name->tid ? id_in_our_namespace(BPF_CORE_READ(task, group_leader)) : 0;
	return name->pid != 0;
}

static __always_inline struct birth read_birth(struct task_struct *task)
{
	return (struct birth){ BPF_CORE_READ(task, start_time), BPF_CORE_READ(task, start_boottime) };
}

/* The kernel accounts a wait for a CPU when it ends. This includes the one under way at `now_ns`, on its clock. */
static __always_inline __u64 waited_ns(struct task_struct *task, __u64 now_ns, bool is_runnable)
{
	__u64 ended_ns = BPF_CORE_READ(task, sched_info.run_delay);
	__u64 queued_ns = is_runnable ? BPF_CORE_READ(task, sched_info.last_queued) : 0;

	return ended_ns + (queued_ns ? lead(queued_ns, now_ns) : 0);
}

/* A clock that stands still while the task waits for a CPU, so that a sleep ends on it when the task is woken. */
static __always_inline __u64 awake_clock_ns(struct task_struct *task, bool is_runnable)
{
	__u64 now_ns = BPF_CORE_READ(task, se.cfs_rq, rq, clock);

	return now_ns - waited_ns(task, now_ns, is_runnable);
}

/* What the task that has the CPU has used since the scheduler last accounted it. */
static __always_inline __u64 unaccounted_ns(struct task_struct *task, __u64 now_ns)
{
	struct rq *rq = BPF_CORE_READ(task, se.cfs_rq, rq);
	__u64 task_clock_ns = BPF_CORE_READ(rq, clock_task);
	__u64 lag_ns = lead(BPF_CORE_READ(task, se.exec_start), task_clock_ns) + lead(BPF_CORE_READ(rq, clock), now_ns);

	return lag_ns < settings.most_lag_ns ? lag_ns : settings.most_lag_ns;
}

/* Since Linux 6.2. Gives a pointer that can be read with plain loads, which cannot fault either. */
extern void *bpf_rdonly_cast(const void *address, __u32 type) __ksym __weak;

/*
 * The amounts as the kernel has accounted them, without what is under way. `has_plain_loads` must be a constant. Such
 * loads take a fraction of the time that the helper for reading memory does.
 */
static __always_inline void read_thread_with(bool has_plain_loads, struct task_struct *task,
                                             struct thread_sample *sample)
{
	struct task_struct *typed =
		has_plain_loads ? bpf_rdonly_cast(task, bpf_core_type_id_kernel(struct task_struct)) : NULL;
	__u64 *amounts = sample->amounts;
#define FIELD(name) (has_plain_loads ? typed->name : BPF_CORE_READ(task, name))
	unsigned flags = FIELD(flags);

	amounts[AMOUNT_CPU_NS] = FIELD(se.sum_exec_runtime);
	amounts[AMOUNT_WAIT_NS] = FIELD(sched_info.run_delay);
	amounts[AMOUNT_TIMESLICES] = FIELD(sched_info.pcount);
	amounts[AMOUNT_MIGRATIONS] = FIELD(se.nr_migrations);
	amounts[AMOUNT_USER_NS] = FIELD(utime);
	amounts[AMOUNT_SYSTEM_NS] = FIELD(stime);
	amounts[AMOUNT_SWITCHES] = FIELD(nvcsw) + FIELD(nivcsw);
	amounts[AMOUNT_MINOR_FAULTS] = FIELD(min_flt);
	amounts[AMOUNT_MAJOR_FAULTS] = FIELD(maj_flt);
	if (bpf_core_field_exists(task->ioac.read_bytes)) {
		amounts[AMOUNT_READ_BYTES] = FIELD(ioac.read_bytes);
		amounts[AMOUNT_WRITE_BYTES] = FIELD(ioac.write_bytes);
	}
	amounts[AMOUNT_IO_WAIT_NS] = 0;
	sample->boot_birth_ns = FIELD(start_boottime);
#undef FIELD
	sample->processor = (__s32)read_processor(task);
	sample->is_exiting = (flags & PF_EXITING) != 0;
	sample->is_kernel_thread = (flags & PF_KTHREAD) != 0;
	BPF_CORE_READ_INTO(&sample->comm, task, comm);
}

/* Leaves `parent` unset. A css_set stands for one cgroup in each hierarchy, but its address can be used again. */
static __always_inline void read_identity(struct task_struct *task, struct process_identity *identity)
{
	identity->uid = BPF_CORE_READ(task, real_cred, euid.val);
	if (bpf_core_field_exists(task->cgroups)) {
		struct css_set *cgroups = BPF_CORE_READ(task, cgroups);

		identity->cgroups = (__u64)cgroups ^ BPF_CORE_READ(cgroups, dfl_cgrp, kn, id) << 40;
	}
}

static __always_inline int read_parent(struct task_struct *task)
{
	return id_in_our_namespace(BPF_CORE_READ(task, group_leader, real_parent, group_leader));
}

static __always_inline __u64 read_pages(struct mm_struct *mm, int counter)
{
	struct mm_struct___before_6_2 *old = (void *)mm;
	__s64 pages = 0;

	if (bpf_core_type_exists(struct mm_rss_stat)) {
		bpf_probe_read_kernel(&pages, sizeof pages, (long *)&old->rss_stat + counter);
	} else {
		struct percpu_counter *first = (void *)mm + bpf_core_field_offset(mm->rss_stat);
		struct percpu_counter *wanted = (void *)first + counter * bpf_core_type_size(struct percpu_counter);

		pages = BPF_CORE_READ(wanted, count);
	}
	return pages > 0 ? (__u64)pages : 0;
}

static __always_inline void read_exited_threads(struct signal_struct *signal, __u64 *threads)
{
	threads[AMOUNT_CPU_NS] = BPF_CORE_READ(signal, sum_sched_runtime);
	threads[AMOUNT_SWITCHES] = BPF_CORE_READ(signal, nvcsw) + BPF_CORE_READ(signal, nivcsw);
	threads[AMOUNT_MINOR_FAULTS] = BPF_CORE_READ(signal, min_flt);
	threads[AMOUNT_MAJOR_FAULTS] = BPF_CORE_READ(signal, maj_flt);
	threads[AMOUNT_READ_BYTES] = BPF_CORE_READ(signal, inblock) * SECTOR_BYTES;
	threads[AMOUNT_WRITE_BYTES] = BPF_CORE_READ(signal, oublock) * SECTOR_BYTES;
}

static __noinline void read_reaped_children(struct signal_struct *signal, __u64 *children)
{
	children[AMOUNT_CPU_NS] = BPF_CORE_READ(signal, cutime) + BPF_CORE_READ(signal, cstime);
	children[AMOUNT_SWITCHES] = BPF_CORE_READ(signal, cnvcsw) + BPF_CORE_READ(signal, cnivcsw);
	children[AMOUNT_MINOR_FAULTS] = BPF_CORE_READ(signal, cmin_flt);
	children[AMOUNT_MAJOR_FAULTS] = BPF_CORE_READ(signal, cmaj_flt);
	children[AMOUNT_READ_BYTES] = BPF_CORE_READ(signal, cinblock) * SECTOR_BYTES;
	children[AMOUNT_WRITE_BYTES] = BPF_CORE_READ(signal, coublock) * SECTOR_BYTES;
}

/* Reads a process. `task` may be any of its threads. */
static __noinline void read_process(struct task_struct *task, struct process_sample *sample)
{
	struct task_struct *leader = BPF_CORE_READ(task, group_leader);
	struct mm_struct *mm = BPF_CORE_READ(task, mm);

	read_identity(task, &sample->identity);
	sample->identity.parent = read_parent(task);
	sample->program = BPF_CORE_READ(task, self_exec_id);
	sample->resident_pages =
		mm ? read_pages(mm, MM_FILEPAGES) + read_pages(mm, MM_ANONPAGES) + read_pages(mm, MM_SHMEMPAGES) : 0;
	read_exited_threads(BPF_CORE_READ(task, signal), sample->exited_threads);
	BPF_CORE_READ_INTO(&sample->comm, leader, comm);
}
