/*
 * Infers who runs in the place of a thread that waits for a CPU: the busy threads of the machine that are ready to run
 * on the same CPU. It needs no privilege, and belongs to the thread that reads waits.
 */
#pragma once

#include "src/base/id_map.h"
#include "src/model/waits.h"
#include "src/waits/allowance.h"

enum {
	MAX_RIVALS = 8
};

/* To set one up, zero it and call cpu_rivals_open(). */
struct cpu_rivals {
	struct allowance allowance;
	struct id_map processes, threads; /* A `struct cpu_user` for each process, and each thread of a busy one. */
	uint64_t scanned_ns;
};

void cpu_rivals_open(struct cpu_rivals *rivals);
void cpu_rivals_close(struct cpu_rivals *rivals);

/* A shared text such as "CPU 0" or "CPUs 2-3", for the caller to release; NULL if the thread may use every CPU. */
const char *cpu_rivals_describe_affinity(pid_t pid, pid_t tid);
/*
 * Divides the wait of a thread that has waited for a CPU for `waiting_share` of its recent time. Each share's wait is
 * of the kind WAIT_CPU, and is for the caller to release. Its object names the CPUs if the thread may use only some.
 * Returns how many shares there are; 0 while nothing is known yet.
 */
size_t cpu_rivals_find(struct cpu_rivals *rivals, pid_t pid, pid_t tid, double waiting_share,
                       struct wait_share shares[MAX_RIVALS]);
