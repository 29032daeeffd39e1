/*
 * Copies the stack of a blocked thread through /proc, which neither stops nor wakes it. That is how a user who may not
 * sample the kernel learns where a call has blocked.
 */
#pragma once

#include "src/calls/probed_code.h"
#include "src/os/worker.h"

/*
 * A scrubbed sample for the caller to free, with the time at which the copy was done. The caller must check that the
 * thread has not run in the meantime. NULL with errno set, to EPERM or EACCES if the thread may not be traced.
 */
struct perf_record *blocked_stack_read(struct worker_pool *workers, pid_t pid, pid_t tid,
                                       const struct probed_code *code);
