/*
 * A call request: which functions the user wants to measure call by call, and how. With --every it asks instead for
 * slices, which divide each thread's run by the count of an event. It is a plain value that may be copied.
 */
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

/* The values of --probe. */
extern const char *const probe_method_names[PROBE_METHOD_COUNT];

struct call_request {
	unsigned id; /* Rises with each request. */
	char functions[FUNCTION_LIMIT][NAME_SIZE]; /* As typed: NAME, MODULE:NAME, 0xADDRESS or MODULE+0xOFFSET. */
	size_t function_count;
	/* If not empty: MODULE:0xADDRESS of any instruction of the first function, whose name then is only a label. */
	char function_address[NAME_SIZE];
	char until[NAME_SIZE]; /* The function whose entry ends a call, instead of the return; or empty. */
	uint64_t skip, limit; /* --skip and --limit, in calls for each thread. A limit of 0 is none. */
	enum probe_method method;
	bool is_interactive; /* The request was made with a key on the screen, and not on the command line. */
	bool holds_command; /* A started command is held after exec until it has its probes. */

	/*
	 * A slice ends each time that this event has counted this much; the period is 0 for calls. The one "function"
	 * of slices is only a label.
	 */
	uint64_t slice_period;
	unsigned slice_event_id;

	/* Retained by whoever keeps the request. Events without `via_perf` cannot be measured. */
	struct event_list *events;
	/* Context switches are counted from PERF_RECORD_SWITCH, which needs no privilege. */
	bool counts_switch_records;
	/*
	 * Only if hardware events are counted on a hybrid CPU: for each type of core, a counter that any such core has.
	 * Not kept in recordings.
	 */
	struct event_part core_types[EVENT_PART_LIMIT];
	size_t core_type_count;
	bool may_sample_kernel; /* So the counters can be read as a thread leaves a type of core. */
	bool lists_calls; /* Every single call of at least `slower_than_ns` is posted. */
	uint64_t slower_than_ns;
	bool wants_only_totals; /* Nothing is spent on the details of single calls. */
	bool takes_stacks; /* Calls get their callers, and the places where they spent their time. */
	bool takes_arguments; /* Calls get their arguments and their result. */
	struct task focus; /* The process or thread to measure. With a serial of 0, the whole target. */
};

/* "calls" or "slices". */
const char *call_request_noun(const struct call_request *request);
/* Whether calls get a `struct call_detail`. */
bool call_request_has_details(const struct call_request *request);
/* The event that ends a slice. Only for a request of slices. */
const struct event *call_request_slice_event(const struct call_request *request);
/* The counter of an event on the type of core with this bit, which is 0 for no type in particular. NULL if none. */
const struct event_part *call_request_part(const struct event *event, unsigned core);
/* A bit for each event, by its position, that is unknown while a thread runs on that type of core. */
uint32_t call_request_lacked_events(const struct call_request *request, unsigned core);
/* Copies a function's name as the user typed it. Fails with a usage error. */
bool call_request_copy_name(char name[NAME_SIZE], const char *typed, struct error *err);
/* Adds one function as typed, or several plain names between spaces or commas. Fails with a usage error. */
bool call_request_add_functions(struct call_request *request, const char *typed, struct error *err);
