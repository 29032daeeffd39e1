/*
 * What a site search has found out about a process's code, as far as explaining its calls needs it. It does not change
 * once the search is done, and any thread may hold a reference.
 */
#pragma once

#include "src/model/call_request.h"
#include "src/perf/perf_record.h"
#include "src/symbols/parameters/signature.h"

struct address_range {
	uint64_t start, end;
};

struct probed_function {
	uint64_t entry; /* The address in the process at which a call begins. */
	struct signature *signature; /* Owned. NULL unless arguments were asked for, and the call begins with some. */
};

struct probed_code {
	atomic_uint references;
	char *maps; /* The text of /proc/PID/maps. */
	uint64_t time_ns;
	uint64_t exec_id; /* probe_group_exec_id() of the program. */
	ARRAY(struct address_range) code_areas; /* Where the process has code, or is likely to load some. */
	struct probed_function functions[FUNCTION_LIMIT];
};

/* Copies the maps. The result has one reference. */
struct probed_code *probed_code_create(const char *maps, uint64_t exec_id);
/* These two accept NULL. */
struct probed_code *probed_code_retain(struct probed_code *code);
void probed_code_release(struct probed_code *code);

/*
 * Zeroes all the registers of a sample, and all the words of its stack, that point neither to code nor to that stack.
 * Unwinding needs no others, and they may be secrets. The sample must be that of a `struct perf_record`.
 */
void probed_code_scrub(const struct probed_code *code, struct sample *sample);
