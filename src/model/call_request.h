/* A request to measure single calls of functions, or slices of each thread's own time. */
#pragma once

#include "src/base/error.h"
#include "src/base/string_pool.h"
#include "src/model/row.h"

enum {
	FUNCTION_LIMIT = 8
};

enum probe_method {
	PROBE_AUTO,
	PROBE_BREAKPOINT,
	PROBE_UPROBE,
	PROBE_METHOD_COUNT,
};

/* As people type them. */
extern const char *const probe_method_names[PROBE_METHOD_COUNT];

struct call_request {
	unsigned id; /* Rises with each request. */
	char functions[FUNCTION_LIMIT][NAME_SIZE]; /* As typed: NAME, MODULE:NAME, 0xADDRESS or MODULE+0xOFFSET. */
	size_t function_count;
	char function_address[NAME_SIZE]; /* MODULE:0xADDRESS of any instruction of the first, which then is only a
	                                     label. */
	char until[NAME_SIZE]; /* Whose entry ends a call, instead of the return; or empty. */
	uint64_t skip, limit; /* In each thread. A limit of 0 is none. */
	enum probe_method method;
	bool is_interactive; /* It was begun on the screen, and not by the command line. */
	bool holds_command; /* A started command waits for its probes after exec. */

	/* For slices, which go by the one "function": how much of which event makes one. Otherwise the period is 0. */
	uint64_t slice_period;
	unsigned slice_event_id;

	struct event_list *events; /* Retained by whoever keeps the request. Those without via_perf stay unknown. */
	bool counts_switch_records; /* Context switches are told by those, which need no privilege. */
	bool lists_calls; /* Every call of at least `slower_than_ns` is sent. */
	uint64_t slower_than_ns;
	struct task focus; /* A process or a thread. With a serial of 0, the whole target. */
};

/* "calls" or "slices". */
const char *call_request_noun(const struct call_request *request);
/* Both fail as a wrong command line does. The latter takes one function as typed, or a list of plain names. */
bool call_request_copy_name(char name[NAME_SIZE], const char *typed, struct error *err);
bool call_request_add_functions(struct call_request *request, const char *typed, struct error *err);
