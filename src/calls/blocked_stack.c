#include "src/calls/blocked_stack.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#include "src/base/clock.h"
#include "src/os/blocked_call.h"
#include "src/os/procfs.h"

enum {
	COPY_BYTES = 16 << 10
};

static const uint64_t patience_ns = 10 * NS_PER_MS;

struct blocked_stack_job {
	pid_t pid, tid;
	struct perf_record *record;
	int error_number;
};

/* Runs on a worker thread, since it needs the process's mmap lock. */
static void copy_stack(void *data)
{
	struct blocked_stack_job *job = data;
	unsigned char stack[COPY_BYTES];
	char text[BLOCKED_CALL_TEXT_SIZE];
	struct blocked_call call = { 0 };
	struct sample sample = { .stack = stack };
	ssize_t length = -1;

	errno = 0;
	if (procfs_read(text, sizeof text, "%d/task/%d/syscall", job->pid, job->tid) &&
	    blocked_call_parse(text, &call) && call.program_counter) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		struct iovec theirs = { (void *)call.stack_pointer, sizeof stack };

		length = process_vm_readv(job->tid, &(struct iovec){ stack, sizeof stack }, 1, &theirs, 1, 0);
	}
	job->error_number = errno;
	sample.ip = call.program_counter;
	sample.stack_bytes = (size_t)length;
	registers_set(&sample.registers, REGISTER_SP, call.stack_pointer);
	registers_set(&sample.registers, REGISTER_PC, call.program_counter);
	if (length > 0)
		job->record = perf_record_create_sample(job->pid, job->tid, clock_now(), &sample);
	/* The stack, and the arguments of the system call, can hold secrets. */
	explicit_bzero(stack, sizeof stack);
	explicit_bzero(text, sizeof text);
	explicit_bzero(&call, sizeof call);
}

static void discard_stack(void *data)
{
	struct perf_record *record = ((struct blocked_stack_job *)data)->record;

	if (record)
		explicit_bzero(record, record->bytes);
	free(record);
}

struct perf_record *blocked_stack_read(struct worker_pool *workers, pid_t pid, pid_t tid,
                                       const struct probed_code *code)
{
	struct blocked_stack_job data = { pid, .tid = tid };

	if (!worker_run(workers,
	                &(struct worker_job){ pid, patience_ns, copy_stack, discard_stack, &data, sizeof data }))
		return NULL;
	if (data.record)
		probed_code_scrub(code, &data.record->sample);
	errno = data.error_number;
	return data.record;
}
