/* The totals of a whole target over one run, or over a part of a recording. A plain value. */
#pragma once

#include "src/model/count.h"
#include "src/model/event.h"

struct run_totals {
	double wall_ns;
	struct count cpu;
	/*
	 * By position in an event list. A level has its peak. An unknown peak may still have a number, which it is
	 * known not to exceed.
	 */
	struct count counts[EVENT_LIMIT];
};
