#include "src/profile/blocked_stack.h"

#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#include "src/os/procfs.h"

struct perf_record *blocked_stack_sample(pid_t pid, pid_t tid, uint64_t time_ns)
{
	unsigned char stack[16384];
	char call[256];
	char again[sizeof call];

	/* The line ends with the stack pointer and the program counter, or says "running". */
	char *last = procfs_read(call, sizeof call, "%d/task/%d/syscall", pid, tid) ? strrchr(call, ' ') : NULL;
	char *before = last ? memrchr(call, ' ', (size_t)(last - call)) : NULL;

	if (!before)
		return NULL;
	struct sample sample = { .ip = strtoull(last, NULL, 16), .stack = stack };
	uint64_t stack_pointer = strtoull(before, NULL, 16);
	struct iovec ours = { stack, sizeof stack };
	struct iovec theirs = { (void *)stack_pointer, sizeof stack }; /* NOLINT(performance-no-int-to-ptr) */
	ssize_t length = sample.ip ? process_vm_readv(tid, &ours, 1, &theirs, 1, 0) : -1;

	if (length <= 0 || !procfs_read(again, sizeof again, "%d/task/%d/syscall", pid, tid) ||
	    strcmp(call, again) != 0)
		return NULL;
	sample.stack_bytes = (size_t)length;
	registers_set(&sample.registers, REGISTER_SP, stack_pointer);
	registers_set(&sample.registers, REGISTER_PC, sample.ip);
	return perf_record_create_sample(pid, tid, time_ns, &sample);
}
