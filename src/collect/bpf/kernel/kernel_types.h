/*
 * The parts of the kernel's types that the BPF programs read. libbpf finds each field by its name in the running
 * kernel's BTF, so order and completeness do not matter. A suffix after three underscores marks another version of the
 * same type.
 */
#pragma once

#include <linux/types.h>

enum {
	TASK_RUNNING = 0,
	TASK_INTERRUPTIBLE = 0x1,
	TASK_UNINTERRUPTIBLE = 0x2,
	TASK_STOPPED = 0x4,
	TASK_TRACED = 0x8,
	TASK_PARKED = 0x40,
	TASK_DEAD = 0x80,
	TASK_WAKING = 0x200,
	TASK_NOLOAD = 0x400,
	TASK_FROZEN = 0x8000,
};

enum {
	PF_EXITING = 0x4,
	PF_IO_WORKER = 0x10,
	PF_WQ_WORKER = 0x20,
	PF_KTHREAD = 0x200000,
};

enum {
	MM_FILEPAGES,
	MM_ANONPAGES,
	MM_SWAPENTS,
	MM_SHMEMPAGES,
	MM_COUNTERS,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct list_head {
	struct list_head *next;
};

struct ns_common {
	unsigned inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned level;
	struct upid numbers[];
};

struct rq {
	__u64 clock, clock_task;
	struct list_head cfs_tasks;
	struct task_struct *curr;
};

struct cfs_rq {
	struct rq *rq;
};

struct sched_entity {
	struct list_head group_node;
	__u64 exec_start, sum_exec_runtime, nr_migrations;
	struct cfs_rq *cfs_rq;
};

struct sched_info {
	unsigned long pcount;
	__u64 run_delay, last_arrival, last_queued;
};

struct task_io_accounting {
	__u64 read_bytes, write_bytes;
};

typedef struct {
	int counter;
} atomic_t;

struct signal_struct {
	atomic_t live;
	__u64 sum_sched_runtime, cutime, cstime;
	unsigned long nvcsw, nivcsw, cnvcsw, cnivcsw, min_flt, maj_flt, cmin_flt, cmaj_flt;
	unsigned long inblock, oublock, cinblock, coublock;
};

typedef struct {
	unsigned val;
} kuid_t;

struct cred {
	kuid_t euid;
};

struct kernfs_node {
	__u64 id;
};

struct cgroup {
	struct kernfs_node *kn;
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

struct percpu_counter {
	__s64 count;
};

struct mm_struct {
	unsigned long start_stack;
	struct percpu_counter rss_stat[MM_COUNTERS];
};

struct mm_rss_stat {
	long count[MM_COUNTERS];
};

struct mm_struct___before_6_2 {
	struct mm_rss_stat rss_stat;
};

struct thread_info {
	__u32 cpu;
	__u64 preempt_count; /* On AArch64. */
};

struct thread_struct {
	unsigned long fsbase; /* On x86-64. */
	struct {
		unsigned long tp_value;
	} uw; /* On AArch64. */
};

struct super_block {
	__u32 s_dev;
};

struct inode {
	unsigned short i_mode;
	unsigned long i_ino;
	struct super_block *i_sb;
};

struct file {
	struct inode *f_inode;
};

struct fdtable {
	unsigned max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct task_struct {
	struct thread_info thread_info;
	unsigned __state, flags;
	int on_cpu, pid, tgid;
	unsigned in_iowait : 1, frozen : 1;
	void *stack;
	struct files_struct *files;
	struct thread_struct thread;
	struct sched_entity se;
	struct sched_info sched_info;
	struct mm_struct *mm;
	struct task_struct *real_parent, *group_leader;
	struct pid *thread_pid;
	__u64 utime, stime, start_time, start_boottime, self_exec_id;
	unsigned long nvcsw, nivcsw, min_flt, maj_flt;
	const struct cred *real_cred;
	char comm[16];
	struct signal_struct *signal;
	struct task_io_accounting ioac;
	struct css_set *cgroups;
};

struct task_struct___before_5_14 {
	long state;
};

struct task_struct___before_5_16 {
	unsigned cpu;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

#pragma clang attribute pop
