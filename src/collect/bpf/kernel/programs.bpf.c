/*
 * The BPF programs. Three are hooks in the scheduler, and the engine runs the others itself.
 *
 * The kernel accounts most figures for every thread anyway. So the hook at the context switch only reports, once in an
 * interval, that a thread has run, and the engine has just those threads read when the interval ends. What the kernel
 * does not keep is booked at the switch: waits for I/O, the gains of per-CPU counters, and a thread's last figures.
 */
#include "src/collect/bpf/kernel/brief_booking.h"
#include "src/collect/bpf/kernel/counter_booking.h"

enum {
	/* The engine is woken each time that the ring fills by this much. Otherwise it reads it once an interval. */
	WAKE_BYTES = HOOK_RING_BYTES / 16,
	MOST_QUEUED = 1024,
};

/* The kernel lets only programs under a licence that is compatible with the GPL read its memory. */
char licence[] SEC("license") = "Dual MIT/GPL";

/* False if the record does not fit into the first `room` bytes of the ring. */
static __always_inline bool send(void *record, __u64 size, __u64 room)
{
	__u64 used = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);
	bool wakes = (used + size + BPF_RINGBUF_HDR_SZ) / WAKE_BYTES != used / WAKE_BYTES;

	return used < room && !bpf_ringbuf_output(&ring, record, size, wakes ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

static __always_inline struct mark *mark_of(__u32 id)
{
	__u32 place = id % MARK_COUNT;

	return bpf_map_lookup_elem(&marks, &place);
}

static __always_inline __u64 present_tag(__u32 id)
{
	return (__u64) * (volatile __u32 *)&memory.epoch << 32 | id;
}

static __always_inline void remember_run_queue(struct task_struct *task)
{
	__u32 cpu = read_processor(task);
	__u64 *address = bpf_map_lookup_elem(&run_queues, &cpu);

	if (address)
		*address = (__u64)BPF_CORE_READ(task, se.cfs_rq, rq);
}

/* Exits have half of the ring to themselves: the engine can make up for a lost activity record by reading all. */
static __noinline void report_activity(struct task_struct *task, struct mark *mark, __u64 tag)
{
	struct activity_record record = { .epoch = tag >> 32 };
	bool is_ours = read_name(task, &record.name);
	__u64 address = (__u64)task;

	if ((__u32)mark->tag != (__u32)tag)
		*mark = (struct mark){ 0 };
	mark->tag = tag;
	if (mark->brevity == BRIEF_YES && BPF_CORE_READ(task, flags) & PF_EXITING)
		return;
	mark->brevity = BRIEF_NO;
	mark->thread = is_ours || bpf_map_lookup_elem(&accounts, &address) ? address + record.name.birth_ns : 0;
	if (is_ours && !send(&record, sizeof record, HOOK_RING_BYTES / 2))
		__sync_fetch_and_add(&memory.lost_activity, 1);
}

/* Makes one if there is room. */
static __noinline struct account *account_of(__u64 address)
{
	struct account *account = bpf_map_lookup_elem(&accounts, &address);
	struct account zero = { 0 };

	if (account)
		return account;
	bpf_map_update_elem(&accounts, &address, &zero, BPF_NOEXIST);
	return bpf_map_lookup_elem(&accounts, &address);
}

static __noinline void begin_io_wait(struct task_struct *task)
{
	if (!id_in_our_namespace(task))
		return;
	struct account *account = account_of((__u64)task);

	if (account)
		account->io_wait_began_ns = awake_clock_ns(task, false);
	else
		__sync_fetch_and_add(&memory.lost_io_waits, 1);
}

static __noinline void end_io_wait(struct task_struct *task, __u64 awake_ns)
{
	__u64 address = (__u64)task;
	struct account *account = bpf_map_lookup_elem(&accounts, &address);
	__u64 began_ns = account ? account->io_wait_began_ns : 0;

	if (!began_ns)
		return;
	account->io_wait_began_ns = 0;
	account->io_wait_ns += lead(began_ns, awake_ns);
}

static __noinline void report_exit(struct task_struct *task, const struct account *account)
{
	struct exit_record record = {
		.thread = { .name = { (__u64)task, BPF_CORE_READ(task, start_time), account->pid, account->tid },
		            .process_birth = account->process_birth,
		            .state = 'X' },
		.identity.parent = account->parent,
		.time_ns = bpf_ktime_get_ns(),
		.epoch = memory.epoch,
		.ends_process = BPF_CORE_READ(task, signal, live.counter) == 0,
		.kernel_pid = BPF_CORE_READ(task, tgid),
	};

	read_thread_with(false, task, &record.thread);
	read_identity(task, &record.identity);
	record.thread.amounts[AMOUNT_IO_WAIT_NS] = account->io_wait_ns;
	if (send(&record, sizeof record, HOOK_RING_BYTES))
		return;
	for (int i = 0; i < AMOUNT_KEPT_COUNT; i++)
		__sync_fetch_and_add(&memory.lost_amounts[i], record.thread.amounts[i]);
	__sync_fetch_and_add(&memory.lost_exits, 1);
}

static __noinline void take_last_switch(struct task_struct *task)
{
	__u64 address = (__u64)task;
	struct account *account = bpf_map_lookup_elem(&accounts, &address);
	struct mark *mark = mark_of(task->pid);

	if (mark && mark->brevity == BRIEF_YES && (__u32)mark->tag == (__u32)task->pid)
		add_brief_thread(task, account ? account->io_wait_ns : 0);
	if (mark) /* The id may be used again in this epoch. */
		*mark = (struct mark){ 0 };
	if (!account)
		return;
	if (account->tid)
		report_exit(task, account);
	bpf_map_delete_elem(&accounts, &address);
}

/*
 * Makes up for a switch to `task` at which the kernel did not run the hook. If the task has been running for a while,
 * the counters' gains cannot be split between it and the thread before it, so they go to neither.
 */
static __noinline void take_unseen_switch(struct cpu_counting *cpu, struct task_struct *task, bool has_just_begun)
{
	__u32 id = (__u32)BPF_CORE_READ(task, pid);
	struct mark *mark = id ? mark_of(id) : NULL;
	__u64 tag = present_tag(id);

	cpu->running = (__u64)task;
	end_io_wait(task, BPF_CORE_READ(task, sched_info.last_arrival) - BPF_CORE_READ(task, sched_info.run_delay));
	if (mark && mark->tag != tag)
		report_activity(task, mark, tag);
	if (!cpu->columns)
		return;
	if (has_just_begun) {
		switch_counting(cpu, mark, BPF_CORE_READ(task, se.sum_exec_runtime));
		return;
	}
	note_gap(cpu, cpu->thread);
	note_gap(cpu, mark ? mark->thread : 0);
	cpu->thread = 0;
}

/* Runs at every context switch of the machine, so the common case reads a few fields and calls nothing. */
SEC("tp_btf/sched_switch")
int on_switch(__u64 *arguments)
{
	struct task_struct *prev = (void *)arguments[1];
	struct task_struct *next = (void *)arguments[2];
	unsigned state = bpf_core_field_exists(prev->__state)
	                         ? prev->__state
	                         : (unsigned)((struct task_struct___before_5_14 *)prev)->state;
	__u32 id = (__u32)next->pid;
	struct mark *mark = id ? mark_of(id) : NULL;
	__u64 tag = present_tag(id);
	struct cpu_counting *cpu = this_cpu();

	if (!cpu)
		return 0;
	if (cpu->running != (__u64)prev)
		take_unseen_switch(cpu, as_plain_address(prev), false);
	cpu->running = (__u64)next;
	if (memory.times_io_waits) {
		if (state != TASK_RUNNING && !(arguments[0] & 1) && BPF_CORE_READ_BITFIELD(prev, in_iowait))
			begin_io_wait(prev);
		if (BPF_CORE_READ_BITFIELD(next, in_iowait))
			end_io_wait(next, awake_clock_ns(next, true));
	}
	if (mark && (__u32)mark->tag != id && may_be_brief(next)) {
		*mark = (struct mark){ .tag = tag, .brevity = BRIEF_MAYBE };
	} else if (mark && mark->tag != tag) {
		report_activity(as_plain_address(next), mark, tag);
		remember_run_queue(next);
		/* A thread that goes to sleep has just had the clock of its run queue brought up to date. */
		if (state != TASK_RUNNING || !memory.clock_offset_ns)
			memory.clock_offset_ns = BPF_CORE_READ(next, se.cfs_rq, rq, clock) - bpf_ktime_get_ns();
	}
	if (cpu->columns)
		switch_counting(cpu, mark, next->se.sum_exec_runtime);
	if (state == TASK_DEAD)
		take_last_switch(prev);
	return 0;
}

/* Runs in the thread that has just got the CPU, since Linux 6.16. Attached only while there are counters. */
SEC("raw_tp/sched_exit_tp")
int on_arrival(void *context)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct cpu_counting *cpu = this_cpu();

	if (!cpu || cpu->running == (__u64)task)
		return 0;
	*(volatile __u64 *)&cpu->is_changing = true;
	barrier();
	if (cpu->running != (__u64)task)
		take_unseen_switch(cpu, task, true);
	barrier();
	cpu->is_changing = false;
	return 0;
}

/* The thread still has much to do after this, such as freeing its memory, so it is reported at its last switch. */
SEC("tp_btf/sched_process_exit")
int on_exit(__u64 *arguments)
{
	struct task_struct *task = (void *)arguments[0];
	struct mark *mark = mark_of(task->pid);
	struct thread_name name;

	if (mark && mark->brevity == BRIEF_MAYBE && mark->tag == present_tag(task->pid)) {
		if (task->se.sum_exec_runtime < HOOK_BRIEF_NS) {
			mark->brevity = BRIEF_YES;
			return 0;
		}
		/* It is about to leave the kernel's list, and the interval may end before its last switch. */
		report_activity(as_plain_address(task), mark, mark->tag);
	}
	if (!read_name(task, &name))
		return 0;
	struct account *account = account_of(name.address);
	struct account exiting = { .pid = name.pid,
		                   .tid = name.tid,
		                   .parent = read_parent(task),
		                   .process_birth = read_birth(BPF_CORE_READ(task, group_leader)) };

	if (!account) {
		report_exit(task, &exiting);
		return 0;
	}
	exiting.io_wait_ns = account->io_wait_ns;
	*account = exiting;
	return 0;
}

static __always_inline void read_io_wait(struct task_struct *task, struct thread_sample *sample, __u64 now_ns)
{
	__u64 address = (__u64)task;
	bool is_waiting = BPF_CORE_READ_BITFIELD_PROBED(task, in_iowait);
	struct account *account = is_waiting ? account_of(address) : bpf_map_lookup_elem(&accounts, &address);

	if (!account)
		return;
	sample->amounts[AMOUNT_IO_WAIT_NS] = account->io_wait_ns;
	if (!is_waiting)
		return;
	bool is_woken = read_state(task) == TASK_RUNNING;
	__u64 awake_ns = now_ns - waited_ns(task, now_ns, is_woken);
	__u64 began_ns = *(volatile __u64 *)&account->io_wait_began_ns;

	sample->is_active = true;
	if (began_ns)
		sample->amounts[AMOUNT_IO_WAIT_NS] += lead(began_ns, awake_ns);
	else if (!is_woken && !has_cpu(task)) /* The wait began before the hook did. */
		account->io_wait_began_ns = awake_ns;
}

static __always_inline void add_what_is_under_way(struct task_struct *task, struct thread_sample *sample,
                                                  bool is_on_cpu)
{
	__u64 now_ns = bpf_ktime_get_ns() + memory.clock_offset_ns;
	__u64 *amounts = sample->amounts;

	/* It may have been woken, or have lost its CPU, since its state was read. */
	if (is_on_cpu && has_cpu(task) && BPF_CORE_READ(task, sched_info.pcount) == amounts[AMOUNT_TIMESLICES])
		amounts[AMOUNT_CPU_NS] += unaccounted_ns(task, now_ns);
	else if (sample->state == 'R')
		amounts[AMOUNT_WAIT_NS] = waited_ns(task, now_ns, true);
	if (memory.times_io_waits)
		read_io_wait(task, sample, now_ns);
}

/* A listing gives such a thread no row yet, since all that it uses may still go into its process's sum. */
static __always_inline bool may_go_into_sum(struct task_struct *task)
{
	bool is_newborn = is_newborn_of_chosen(task); /* Before the mark, which its first turn on a CPU sets. */
	__u32 id = (__u32)BPF_CORE_READ(task, pid);
	const struct mark *mark = mark_of(id);

	if (!mark || (__u32)mark->tag != id)
		return is_newborn;
	return mark->brevity == BRIEF_YES || (mark->brevity == BRIEF_MAYBE && mark->tag == present_tag(id));
}

static __always_inline int read_sample_with(bool has_plain_loads, __u64 place)
{
	if (place >= HOOK_BATCH)
		return 0;
	struct task_sample *both = &memory.batch[place];
	struct thread_sample *sample = &both->thread;
	struct task_struct *task = (void *)sample->name.address;
	/* Read before the amounts: a thread that was idle then is reported anew if it adds to them. */
	unsigned state = read_state(task);
	bool is_on_cpu = has_cpu(task);

	sample->state = is_on_cpu ? 'R' : state_letter(state);
	sample->is_active = sample->state == 'R';
	read_thread_with(has_plain_loads, task, sample);
	add_what_is_under_way(task, sample, is_on_cpu);
	if (is_on_cpu)
		remember_run_queue(task);
	if (both->wants_process)
		read_process(task, &both->process);
	if (both->is_for_listing)
		read_reaped_children(BPF_CORE_READ(task, signal), both->process.reaped_children);
	struct task_struct *leader = BPF_CORE_READ(task, group_leader);

	sample->process_birth = read_birth(leader);
	/* Read last: if the memory is still the thread's now, it was so all along. */
	__u64 birth_ns = BPF_CORE_READ(task, start_time);

	if (birth_ns < sample->name.birth_ns && leader == task && id_in_our_namespace(task) == sample->name.pid) {
		sample->name.birth_ns = birth_ns;
		sample->name.tid = sample->name.pid;
	}
	sample->is_gone = (both->is_for_listing && may_go_into_sum(task)) || birth_ns != sample->name.birth_ns ||
	                  (read_state(task) == TASK_DEAD && !is_on_cpu);
	sample->is_listed = birth_ns == sample->name.birth_ns && BPF_CORE_READ(task, thread_pid);
	return 0;
}

/* These two are not static, so that the verifier checks them only once. */
__noinline int read_sample(__u64 place)
{
	return read_sample_with(false, place);
}

__noinline int read_sample_quickly(__u64 place)
{
	return read_sample_with(true, place);
}

/* Reads the first few threads of the batch. */
SEC("raw_tp")
int read_batch(struct bpf_raw_tracepoint_args *context)
{
	for (__u64 place = 0; place < HOOK_BATCH && place < context->args[0]; place++)
		read_sample(place);
	return 0;
}

/* The same for kernels that have bpf_rdonly_cast(). The first loop has the threads fetched from memory side by side. */
SEC("raw_tp")
int read_batch_quickly(struct bpf_raw_tracepoint_args *context)
{
	__u64 sum = 0;

	for (__u64 place = 0; place < HOOK_BATCH && place < context->args[0]; place++) {
		struct task_struct *task = bpf_rdonly_cast((void *)memory.batch[place].thread.name.address,
		                                           bpf_core_type_id_kernel(struct task_struct));

		sum += task->flags + task->se.sum_exec_runtime + task->sched_info.pcount + task->utime + task->maj_flt +
		       (__u64)task->pid + (__u64)task->comm[0];
	}
	barrier_var(sum);
	for (__u64 place = 0; place < HOOK_BATCH && place < context->args[0]; place++)
		read_sample_quickly(place);
	return 0;
}

/* Reports a thread on a run queue, given its node in the list. Not static, as above. */
__noinline int report_queued(__u64 node)
{
	struct task_struct *task = NULL;

	task = (void *)node - bpf_core_field_offset(task->se.group_node);
	__u32 id = (__u32)BPF_CORE_READ(task, pid);
	struct mark *mark = mark_of(id);
	__u64 tag = present_tag(id);

	if (mark && mark->tag != tag)
		report_activity(task, mark, tag);
	return 0;
}

/*
 * Reports the threads that were woken but have not got this CPU yet, which saves a hook at each wakeup. The newest come
 * first. The list changes meanwhile, and a thread that is taken off it links to itself.
 */
SEC("raw_tp")
int report_run_queue(struct bpf_raw_tracepoint_args *context)
{
	__u32 cpu = (__u32)context->args[0];
	__u64 *address = bpf_map_lookup_elem(&run_queues, &cpu);

	if (!address || !*address)
		return 0;
	struct rq *rq = (void *)*address;
	struct list_head *head = (void *)rq + bpf_core_field_offset(rq->cfs_tasks);
	struct list_head *node = head;

	for (int i = 0; i < MOST_QUEUED; i++) {
		struct list_head *next = BPF_CORE_READ(node, next);

		if (!next || next == head || next == node)
			break;
		report_queued((__u64)next);
		node = next;
	}
	return 0;
}

/*
 * Runs on each CPU in turn. Books the time slice under way, and goes on with another turn and number of columns.
 * Returns 1 if it has interrupted a hook, and must be run again.
 */
SEC("raw_tp")
int begin_turn(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct cpu_counting *cpu = this_cpu();
	__u32 id = (__u32)BPF_CORE_READ(task, pid);
	struct mark *mark = id ? mark_of(id) : NULL;
	__u64 tag = present_tag(id);

	if (!cpu)
		return 0;
	if (cpu->is_changing)
		return 1;
	if (cpu->running != (__u64)task)
		take_unseen_switch(cpu, task, false);
	begin_timeslice(cpu, 0);
	cpu->turn = context->args[0];
	cpu->columns = context->args[1];
	cpu->free_timeslices = memory.free_timeslices;
	if (mark && mark->tag != tag)
		report_activity(task, mark, tag);
	if (cpu->columns)
		switch_counting(cpu, mark, BPF_CORE_READ(task, se.sum_exec_runtime));
	return 0;
}

/* Notes how deep the caller's PID namespace is, which /proc does not tell from inside. */
SEC("raw_tp")
int find_namespace(void *context)
{
	struct task_struct *task = (void *)bpf_get_current_task();

	memory.namespace_level = BPF_CORE_READ(task, thread_pid, level);
	return 0;
}

/* Writes the name of each thread of the reader's PID namespace. */
SEC("iter/task")
int list_threads(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct thread_name name;

	if (task && read_name(task, &name))
		bpf_seq_write(context->meta->seq, &name, sizeof name);
	return 0;
}
