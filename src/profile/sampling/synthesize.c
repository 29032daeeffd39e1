#include "src/profile/sampling/synthesize.h"

#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#include "src/os/procfs.h"
#include "src/os/task_acct.h"

enum {
	MAX_NEWEST = 64, /* Reading more maps would leave the rings undrained for too long. */
	MAPS_PAUSE_RATIO = 50, /* Reading maps can hold up the target's mmap(), so it takes at most 1/50 of the time. */
};

static const uint64_t patience_ns = 10 * NS_PER_MS;

static void add_maps(struct sampler_state *state, pid_t pid, pid_t tid, enum record_kind kind)
{
	uint64_t now_ns = clock_now();
	char *text = worker_read_maps(&state->workers, pid, tid, patience_ns);

	if (text && *text)
		ordered_events_add(&state->queue, perf_record_create(kind, pid, tid, now_ns, text));
	free(text);
}

void synthesize_maps(struct sampler_state *state, const struct sample_source *source, bool is_newborn)
{
	/* A short-lived process would be gone by the time that the analyser came to look. */
	if (is_newborn || state->processes.all.count <= MAX_EAGER_MAPS)
		add_maps(state, source->pid, source->place.tid, RECORD_MAPS);
}

void synthesize_newest_maps(struct sampler_state *state)
{
	const uint64_t youth_ns = 10 * NS_PER_SECOND;
	struct id_list pids = { 0 };
	pid_t last_id = procfs_last_id();
	size_t older = 0;

	procfs_list_processes(&pids);
	/* Ids wrap around, so those above the last one are the oldest. */
	while (older < pids.count && pids.ids[older] <= last_id)
		older++;
	for (size_t i = 1; i <= pids.count && i <= MAX_NEWEST; i++) {
		pid_t pid = pids.ids[(older + pids.count - i) % pids.count];
		struct thread_status status;

		if (!task_acct_read_status(pid, pid, &status, NULL) ||
		    (status.state != 'R' && task_acct_start_ns(status.start_ticks) + youth_ns < clock_now()))
			continue;
		add_maps(state, pid, pid, RECORD_MAPS);
		synthesize_name(state, &(struct task){ .pid = pid, .tid = pid });
	}
	id_list_free(&pids);
}

void synthesize_maps_updates(struct sampler_state *state)
{
	uint64_t cpu_ns = state->workers.cpu_ns;

	if (!state->sampling.with_data || clock_now() < state->maps_due_ns)
		return;
	VECTOR_EACH (struct sampled_process, process, &state->processes.all) {
		const struct sample_source *source = process->has_new_samples ? process->sources.items[0] : NULL;

		if (source)
			add_maps(state, source->pid, source->place.tid, RECORD_MAPS_UPDATE);
		process->has_new_samples = false;
	}
	state->maps_due_ns = clock_now() + MAPS_PAUSE_RATIO * (state->workers.cpu_ns - cpu_ns);
}

void synthesize_name(struct sampler_state *state, const struct task *task)
{
	uint64_t now_ns = clock_now();
	char name[TASK_NAME_SIZE];

	if (procfs_read_name(task->tid, name, sizeof name))
		ordered_events_add(&state->queue, perf_record_create(RECORD_COMM, task->pid, task->tid, now_ns, name));
}

struct stack_job {
	pid_t pid, tid;
	uint64_t time_ns;
	struct perf_record *sample; /* The result; NULL if the thread is running or may not be looked at. */
};

/* Runs on a worker thread. */
static void read_blocked_stack(void *data)
{
	struct stack_job *job = data;
	unsigned char stack[16384];
	char call[256];
	char again[sizeof call];
	/* The line ends with the stack pointer and the program counter, or says "running". */
	char *last =
		procfs_read(call, sizeof call, "%d/task/%d/syscall", job->pid, job->tid) ? strrchr(call, ' ') : NULL;
	char *before = last ? memrchr(call, ' ', (size_t)(last - call)) : NULL;

	if (!before)
		return;
	struct sample sample = { .ip = strtoull(last, NULL, 16), .stack = stack };
	uint64_t stack_pointer = strtoull(before, NULL, 16);
	struct iovec ours = { stack, sizeof stack };
	struct iovec theirs = { (void *)stack_pointer, sizeof stack }; /* NOLINT(performance-no-int-to-ptr) */
	ssize_t length = sample.ip ? process_vm_readv(job->tid, &ours, 1, &theirs, 1, 0) : -1;

	/* If the line has changed, the thread has run while its stack was being copied. */
	if (length <= 0 || !procfs_read(again, sizeof again, "%d/task/%d/syscall", job->pid, job->tid) ||
	    strcmp(call, again) != 0)
		return;
	sample.stack_bytes = (size_t)length;
	registers_set(&sample.registers, REGISTER_SP, stack_pointer);
	registers_set(&sample.registers, REGISTER_PC, sample.ip);
	job->sample = perf_record_create_sample(job->pid, job->tid, job->time_ns, &sample);
}

static void discard_blocked_stack(void *data)
{
	free(((struct stack_job *)data)->sample);
}

void synthesize_current_wait(struct sampler_state *state, const struct sample_source *source, uint64_t since_ns)
{
	struct stack_job data = { source->pid, source->place.tid, .time_ns = since_ns };
	struct worker_job job = { source->pid,           patience_ns, read_blocked_stack,
		                  discard_blocked_stack, &data,       sizeof data };

	if (!state->sampling.off_cpu || !source->pid || source->at_exec || !worker_run(&state->workers, &job) ||
	    !data.sample)
		return;
	state->draining = source;
	state->sink.take(&state->sink, data.sample);
	ordered_events_add(&state->queue, perf_record_create(RECORD_SWITCH_OUT, data.pid, data.tid, since_ns, ""));
}
