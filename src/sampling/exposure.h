/* The CPU time of what is sampled, by which to tell how much of it the samples could not see. */
#pragma once

#include "src/kernel/usage.h"
#include "src/model/sampling.h"

struct cpu_time {
	uint64_t ns;
	struct mode_ticks ticks;
};

/* A process, or with a tid one thread of it. */
struct exposure {
	pid_t pid, tid;
	struct cpu_time last;
};

/* All of a newborn task's time counts; of another, only what follows. */
struct exposure exposure_open(pid_t pid, pid_t tid, bool is_newborn);
/* Adds to `sum` what it has used since the last reading. Returns whether that was anything. */
bool exposure_read(struct exposure *exposure, struct cpu_time *sum);
/* Fills in the status's shares. `least_ns` is CPU time known from elsewhere, which the sum may fall short of. */
void exposure_judge(const struct cpu_time *sum, uint64_t least_ns, const struct sampling *sampling,
                    struct sampling_status *status);
