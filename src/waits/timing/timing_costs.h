/* What timing waits has cost the target's threads in one interval. Zeroed means empty; to dispose, free() the items. */
#pragma once

#include "src/base/array.h"

struct thread_cost {
	uint64_t process; /* The serial of the thread's process. */
	double ns;
};

struct timing_costs {
	ARRAY(struct thread_cost) threads;
};
