/*
 * The BPF programs that time the waits of chosen threads. Four are hooks in the scheduler, and the loader runs the
 * others itself.
 *
 * Nearly all is done when a timed thread leaves its CPU. The kernel's own accounting then tells when its last wait
 * ended and how long it has waited for the CPU since, and the CPU's history tells who ran meanwhile. So a thread sends
 * one record for each wait, and it does not matter if the kernel skips the hook when the thread gets a CPU.
 */
#include "src/collect/bpf/kernel/wait_budget.h"
#include "src/collect/bpf/kernel/wait_frames.h"
#include "src/collect/bpf/kernel/wait_place.h"

enum {
	/* What the hooks cost for each wait beyond the part that they time: entering them, and noting the waker. */
	UNTIMED_COST_NS = 250,
	LIFE_COST_NS = 3000, /* Of timing a thread's birth and its exit, which its parent pays. */
	MOST_TIMED_COST_NS = 40000, /* Any more has gone to the hypervisor. */
	LEAST_EXPLAINED_NS = 10000, /* No rival is sought for a shorter wait for a CPU. */
	INTERRUPT_BITS = 0xff0100, /* In preempt_count: in a soft, hard or non-maskable interrupt. */
};

/* The kernel lets only programs under a licence that is compatible with the GPL read its memory. */
char licence[] SEC("license") = "Dual MIT/GPL";

/* The loader reads the ring by the clock, since waking it would cost the thread more than the record does. */
static __always_inline bool send(void *record, __u64 size)
{
	return !bpf_ringbuf_output(&ring, record, size, BPF_RB_NO_WAKEUP);
}

static __always_inline __u64 *mark_of(__u32 id)
{
	__u32 place = id % MARK_COUNT;

	return id ? bpf_map_lookup_elem(&marks, &place) : NULL;
}

/* NULL unless the task is timed. For any other task, the common case looks at its mark and no more. */
static __always_inline struct timed_state *state_of(struct task_struct *task)
{
	__u32 id = (__u32)task->pid;
	__u64 tag = ((__u64) * (volatile __u32 *)&memory.generation << ID_BITS | id) << ID_BITS;
	volatile __u64 *mark = mark_of(id);
	__u64 rest = mark ? *mark ^ tag : 0;

	if (!mark || !rest)
		return NULL;
	__s32 tid = rest >> ID_BITS ? our_id_of(as_plain_address(task)) : (__s32)rest;
	struct timed_state *state = bpf_map_lookup_elem(&threads, &tid);

	if (!state || state->is_spared || (state->task && state->task != (__u64)task)) {
		*mark = tag;
		return NULL;
	}
	if (rest >> ID_BITS)
		*mark = tag | (__u32)tid;
	return state;
}

static __always_inline void note_figures(struct timed_state *state, struct task_struct *task)
{
	state->blocks = task->nvcsw;
	state->switches = task->nvcsw + task->nivcsw;
	state->cpu_ns = task->se.sum_exec_runtime;
	state->waited_ns = task->sched_info.run_delay;
}

static __always_inline void meet(struct timed_state *state, struct task_struct *task)
{
	state->task = (__u64)task;
	state->credit_ns = FIRST_CREDIT_NS;
	state->explained_ns = state->reported_ns = task->sched_info.run_delay;
	note_figures(state, task);
}

static __always_inline void begin_record(struct sched_record *record, enum sched_record_kind kind,
                                         const struct timed_state *state, __u64 now_ns)
{
	*record = (struct sched_record){
		kind,           state->pid,    state->tid,        state->has_waited, now_ns,
		state->cost_ns, state->missed, state->timeslices, state->woken_ns,   state->waker
	};
}

static __noinline bool send_plain(enum sched_record_kind kind, const struct timed_state *state, __u64 now_ns)
{
	struct sched_record record;

	begin_record(&record, kind, state, now_ns);
	return send(&record, sizeof record);
}

/*
 * Adds the task of a time slice to the record in the scratch, as far as it ran within these times. Not static, so that
 * the verifier checks it only once.
 */
__noinline int add_rival(const struct timeslice *timeslice, __u64 begin_ns, __u64 end_ns)
{
	struct rivals_record *record = this_scratch();

	if (!record || !timeslice)
		return 0;
	struct task_struct *task = (void *)timeslice->task;
	__u64 place = record->count;
	__u64 ns = lead(timeslice->begin_ns > begin_ns ? timeslice->begin_ns : begin_ns,
	                timeslice->end_ns < end_ns ? timeslice->end_ns : end_ns);

	barrier_var(place);
	if (!ns || place > SCHED_MOST_RIVALS || !timeslice->id || BPF_CORE_READ(task, pid) != timeslice->id)
		return 0;
	struct sched_rival *rival = &record->rivals[place];

	read_task(task, &rival->task);
	rival->ns = ns;
	record->count += rival->task.pid && rival->task.tid != record->head.tid;
	return 0;
}

/*
 * Sends who ran on a CPU while the thread waited for it. `latest` is the time slice that is not in the history yet, and
 * the wait lasted until its end. The CPU's run queue is locked, so the history does not change.
 */
static __noinline void send_rivals(struct timed_state *state, __u64 waited_ns, const struct cpu_history *history,
                                   const struct timeslice *latest)
{
	struct rivals_record *record = this_scratch();
	__u64 begin_ns = latest->end_ns - (waited_ns - state->explained_ns);

	state->explained_ns = waited_ns;
	if (!record || latest->end_ns - begin_ns < LEAST_EXPLAINED_NS)
		return;
	record->head.tid = state->tid;
	record->count = 0;
	add_rival(latest, begin_ns, latest->end_ns);
	for (__u64 back = 1; back <= SCHED_MOST_RIVALS; back++) {
		const struct timeslice *timeslice = &history->timeslices[(history->count - back) % SCHED_MOST_RIVALS];

		if (timeslice->end_ns <= begin_ns)
			break;
		add_rival(timeslice, begin_ns, latest->end_ns);
	}
	__u64 count = record->count;

	barrier_var(count);
	if (count > SCHED_MOST_RIVALS + 1 || (!count && waited_ns - state->reported_ns < 100 * LEAST_EXPLAINED_NS))
		return;
	begin_record(&record->head, SCHED_RIVALS, state, bpf_ktime_get_ns());
	record->waited_ns = waited_ns - state->reported_ns;
	if (send(record, sizeof *record + count * sizeof *record->rivals))
		state->reported_ns = waited_ns;
}

/* A wait ends when the thread joins a run queue. The kernel counts the time from then on as waiting for a CPU. */
static __always_inline void end_wait(struct timed_state *state, struct task_struct *task, __u64 now_ns)
{
	__u64 since_ns = lead(task->sched_info.last_arrival, task->se.cfs_rq->rq->clock) +
	                 (task->sched_info.run_delay - state->waited_ns);

	/* After a switch that the hook has missed, the last arrival is not the first since the wait. */
	if (task->nvcsw + task->nivcsw == state->switches + 1)
		state->woken_ns = now_ns - since_ns;
	state->is_blocked = false;
}

static __always_inline bool begin_wait(void *context, struct timed_state *state, unsigned task_state, __u64 now_ns)
{
	struct block_record *record = this_scratch();

	if (!record)
		return false;
	begin_record(&record->head, SCHED_BLOCKED, state, now_ns);
	read_place(context, task_state, record);
	record->frames_top = record->frame_count = 0;
	if (memory.has_frame_lists && !record->is_kernel_thread)
		copy_interpreter_frames(state->tid);
	/* A task that wakes the thread only to stop it is not what the thread has waited for. */
	if (record->state == 'T' || record->state == 't')
		record->head.waker.pid = 0;
	state->is_blocked = state->has_waited = true;
	record->timeslices = state->timeslices = bpf_get_current_task_btf()->sched_info.pcount;
	state->waker.pid = 0;
	/* Another CPU may have begun to wake it already. */
	state->woken_ns = task_state == TASK_RUNNING || task_state == TASK_WAKING ? now_ns : 0;
	__u64 size = sizeof *record + record->stack_bytes + record->frame_count * sizeof(struct sched_frame);

	barrier_var(size);
	/* The rest of the ring is kept for the records that say which threads are spared. */
	return size <= sizeof(struct scratch) &&
	       bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) < WAIT_RING_BYTES / 8 * 7 && send(record, size);
}

static __always_inline void take_departure(void *context, struct timed_state *state, struct task_struct *task,
                                           const struct cpu_history *history)
{
	__u64 now_ns = bpf_ktime_get_ns();
	bool is_preempted = ((__u64 *)context)[0] & 1;
	unsigned task_state = is_preempted ? TASK_RUNNING : read_state(task);
	bool is_known = state->task;
	bool blocks = is_known && !is_preempted ? task->nvcsw != state->blocks : task_state != TASK_RUNNING;
	bool is_sent = true;

	if (!is_known)
		meet(state, task);
	if (state->is_blocked)
		end_wait(state, task, now_ns);
	state->missed += lead(state->blocks + blocks, task->nvcsw);
	__u64 ran_ns = task->se.sum_exec_runtime - state->cpu_ns;

	note_figures(state, task);
	send_rivals(state, state->waited_ns, history, &(struct timeslice){ .end_ns = task->sched_info.last_arrival });
	if (task_state == TASK_DEAD) {
		__s32 tid = state->tid;

		send_plain(SCHED_EXITED, state, now_ns);
		bpf_map_delete_elem(&threads, &tid);
		return;
	}
	if (blocks)
		is_sent = begin_wait(context, state, task_state, now_ns);
	__u64 took_ns = bpf_ktime_get_ns() - now_ns;

	if (can_afford(state, UNTIMED_COST_NS + (took_ns < MOST_TIMED_COST_NS ? took_ns : MOST_TIMED_COST_NS), ran_ns,
	               now_ns) &&
	    is_sent)
		return;
	state->is_spared = true;
	send_plain(SCHED_SPARED, state, now_ns);
}

SEC("tp_btf/sched_switch")
int on_switch(__u64 *arguments)
{
	struct task_struct *task = (void *)arguments[1];
	__u32 cpu = bpf_get_smp_processor_id();
	struct cpu_history *history = bpf_map_lookup_elem(&histories, &cpu);

	if (!history)
		return 0;
	history->switches++;
	if (!task->pid)
		return 0;
	struct timed_state *state = state_of(task);

	if (state)
		take_departure(arguments, state, task, history);
	history->timeslices[history->count++ % SCHED_MOST_RIVALS] =
		(struct timeslice){ (__u64)task, task->sched_info.last_arrival, task->se.cfs_rq->rq->clock, task->pid };
	return 0;
}

/*
 * Whether the present task wakes another by its own doing, and has not merely been interrupted. On x86-64 BPF cannot
 * read the count of interrupts. But there an interrupt of the kernel runs on a stack of its own, and an interrupt of
 * user code leaves no number of a system call among the saved registers.
 */
static __always_inline bool is_own_doing(struct task_struct *task, void *on_stack)
{
	if (bpf_core_field_exists(task->thread_info.preempt_count))
		return !(task->thread_info.preempt_count & INTERRUPT_BITS);
	__u64 *registers = as_plain_address((void *)bpf_task_pt_regs(task));
	void *place = as_plain_address(on_stack);
	__s32 call = -1;

	bpf_probe_read_kernel(&call, sizeof call, registers + settings.call_word);
	return place > BPF_CORE_READ(task, stack) && place < (void *)registers &&
	       (call >= 0 || task->flags & (PF_KTHREAD | PF_EXITING));
}

SEC("tp_btf/sched_waking")
int on_waking(__u64 *arguments)
{
	struct task_struct *task = (void *)arguments[0];
	struct timed_state *state = state_of(task);

	if (!state)
		return 0;
	if (!state->task && !has_cpu(task)) { /* The wait began before the timing did. */
		meet(state, task);
		state->is_blocked = state->has_waited = true;
		state->timeslices = task->sched_info.pcount;
	}
	if (!state->is_blocked || state->woken_ns)
		return 0;
	struct task_struct *waker = bpf_get_current_task_btf();

	state->woken_ns = bpf_ktime_get_ns(); /* It serves until end_wait() knows better. */
	/* A worker of the kernel only passes on what a device or another task has done. */
	if (waker->pid && !(waker->flags & PF_WQ_WORKER) && is_own_doing(waker, arguments))
		read_task(as_plain_address(waker), &state->waker);
	return 0;
}

/* If the thread has been waiting for the CPU that it is taken from, its rivals are there. */
SEC("tp_btf/sched_migrate_task")
int on_migration(__u64 *arguments)
{
	struct task_struct *task = (void *)arguments[0];
	struct timed_state *state = state_of(task);

	if (!state || !state->task || task->sched_info.run_delay == state->explained_ns)
		return 0;
	__u32 cpu = read_processor(task);
	struct cpu_history *history = bpf_map_lookup_elem(&histories, &cpu);
	struct rq *rq = task->se.cfs_rq->rq;
	struct task_struct *running = BPF_CORE_READ(rq, curr);
	struct timeslice latest = { (__u64)running, BPF_CORE_READ(running, sched_info.last_arrival), rq->clock,
		                    BPF_CORE_READ(running, pid) };

	if (history)
		send_rivals(state, task->sched_info.run_delay, history, &latest);
	return 0;
}

/* Runs before the child does, so that not even its first wait is missed. */
SEC("tp_btf/sched_process_fork")
int on_fork(__u64 *arguments)
{
	struct task_struct *child = (void *)arguments[1];
	__u64 *mark = mark_of((__u32)child->pid);
	struct sched_task named;
	struct timed_state state;

	if (mark) /* The id may have been another task's. */
		*mark = 0;
	bool follows = child->pid == child->tgid ? memory.follows_processes : memory.follows_threads;
	struct timed_state *parent = follows ? state_of((void *)arguments[0]) : NULL;
	__u64 now_ns = parent ? bpf_ktime_get_ns() : 0;

	if (!parent || !can_afford(parent, LIFE_COST_NS, 0, now_ns))
		return 0;
	__builtin_memset(&state, 0, sizeof state);
	read_task(as_plain_address(child), &named);
	state.pid = named.pid;
	state.tid = named.tid;
	meet(&state, child);
	if (state.pid && !bpf_map_update_elem(&threads, &state.tid, &state, BPF_ANY) &&
	    !send_plain(SCHED_BORN, &state, now_ns))
		bpf_map_delete_elem(&threads, &state.tid);
	return 0;
}

/* Goes by the task itself, and not by what the hooks have seen of it. The hooks may be changing the state meanwhile. */
static long report_thread(void *map, const __s32 *tid, struct timed_state *state, void *context)
{
	struct task_struct *task = (void *)state->task;
	struct sched_record record;

	if (!task)
		return 0;
	__u64 timeslices = BPF_CORE_READ(task, sched_info.pcount);
	__u64 blocks = BPF_CORE_READ(task, nvcsw);
	/* The kernel counts a wait just before it runs the hook. */
	bool is_about_to_block = has_cpu(task) && read_state(task) != TASK_RUNNING;

	begin_record(&record, state->is_spared ? SCHED_SPARED : SCHED_AWAKE, state, bpf_ktime_get_ns());
	bool has_missed = !is_about_to_block && blocks > state->blocks;

	if (!state->is_spared && !has_missed && state->is_blocked && !record.woken_ns &&
	    timeslices <= record.timeslices)
		return 0;
	record.missed += has_missed;
	if (!send(&record, sizeof record))
		memory.has_lost_reports = true;
	return 0;
}

SEC("raw_tp")
int report_threads(void *context)
{
	bpf_for_each_map_elem(&threads, report_thread, NULL, 0);
	return 0;
}

SEC("raw_tp")
int name_function(struct bpf_raw_tracepoint_args *context)
{
	__u64 address = context->args[0];

	bpf_snprintf(memory.function, sizeof memory.function, (const char *)settings.function_format, &address,
	             sizeof address);
	return 0;
}

/* Notes how deep the caller's PID namespace is, which /proc does not tell from inside. */
SEC("raw_tp")
int find_level(void *context)
{
	memory.namespace_level = bpf_get_current_task_btf()->thread_pid->level;
	return 0;
}
