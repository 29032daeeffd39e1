#include "events/topdown/shares.h"

#include <strings.h>

#include "src/base/text.h"

/* The thresholds are Intel's for its P-cores. AMD and Arm publish none. */
const struct share_type share_types[SHARE_COUNT] = {
	[SHARE_RETIRING] = { "retiring", "RET%", "pipeline slots that did useful work", SHARE_NONE, 0 },
	[SHARE_BAD_SPECULATION] = { "bad_speculation", "BAD%", "slots lost to work that was thrown away; high from 15",
	                            SHARE_NONE, 15 },
	[SHARE_FRONTEND] = { "frontend_bound", "FE%", "slots that the front end had no instruction for; high from 15",
	                     SHARE_NONE, 15 },
	[SHARE_BACKEND] = { "backend_bound", "BE%",
	                    "slots in which the back end waited for data or a unit; high from 20", SHARE_NONE, 20 },
	[SHARE_SMT] = { "smt_contention", "SMT%", "slots that went to the core's other hardware thread; high from 20",
	                SHARE_NONE, 20 },
	[SHARE_MEMORY] = { "memory_bound", "MEM%", "the part of BE% that waited for loads and stores", SHARE_BACKEND,
	                   20 },
	[SHARE_CORE] = { "core_bound", "CORE%", "the part of BE% that waited for units or earlier results",
	                 SHARE_BACKEND, 10 },
	[SHARE_FETCH_LATENCY] = { "fetch_latency", "FE-LAT%", "the part of FE% in which no instruction came at all",
	                          SHARE_FRONTEND, 10 },
	[SHARE_FETCH_BANDWIDTH] = { "fetch_bandwidth", "FE-BW%", "the part of FE% in which too few instructions came",
	                            SHARE_FRONTEND, 20 },
	[SHARE_MISPREDICTS] = { "branch_mispredicts", "MISP%", "the part of BAD% that mispredicted branches caused",
	                        SHARE_BAD_SPECULATION, 10 },
	[SHARE_MACHINE_CLEARS] = { "machine_clears", "CLEAR%", "the part of BAD% that flushes of the pipeline caused",
	                           SHARE_BAD_SPECULATION, 10 },
	[SHARE_HEAVY] = { "heavy_operations", "HEAVY%", "the part of RET% for instructions of several operations",
	                  SHARE_RETIRING, 10 },
	[SHARE_LIGHT] = { "light_operations", "LIGHT%", "the part of RET% for instructions of one operation",
	                  SHARE_RETIRING, 0 },
};

enum share shares_find(const char *name)
{
	enum share share = 0;

	while (share < SHARE_COUNT && strcasecmp(share_types[share].name, name) != 0)
		share++;
	return share;
}

bool shares_is_input(const char *event_name)
{
	return text_after(event_name, TOPDOWN_PREFIX) != NULL;
}
