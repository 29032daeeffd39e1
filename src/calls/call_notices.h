/* Tells the user what limits or distorts the measuring of calls. Each kind of notice is posted once for a request. */
#pragma once

#include "src/base/mailbox.h"
#include "src/model/calls.h"

enum call_notice {
	CALL_NOTICE_UNPROBED_THREADS,
	CALL_NOTICE_LOST_RECORDS,
	CALL_NOTICE_OVERHEAD,
	CALL_NOTICE_SLOWED_CODE,
	CALL_NOTICE_EVICTED,
	CALL_NOTICE_LATE_THREADS,
	CALL_NOTICE_LATE_PROGRAMS,
	CALL_NOTICE_LOCKED_MAPS,
	CALL_NOTICE_WINDOWS,
	CALL_NOTICE_RETIRED_THREADS,
	CALL_NOTICE_GO,
	CALL_NOTICE_NESTING,
	CALL_NOTICE_ABANDONED,
	CALL_NOTICE_NO_SLICE,
	CALL_NOTICE_NO_HARDWARE,
	CALL_NOTICE_CHANGED_CORE_TYPE,
	/* These three are posted once for each function: add its index. */
	CALL_NOTICE_STILL_LOOKING,
	CALL_NOTICE_SAME_NAME = CALL_NOTICE_STILL_LOOKING + FUNCTION_LIMIT,
	CALL_NOTICE_REFUSED = CALL_NOTICE_SAME_NAME + FUNCTION_LIMIT,
};

struct call_notices {
	struct mailbox *updates;
	uint64_t posted; /* A bit for each kind. */
};

void call_notices_post_once(struct call_notices *notices, size_t kind, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* Posts a notice even if it has been posted before, and takes over the message. */
void call_notices_post(const struct call_notices *notices, char *message);
void call_notices_unprobed_threads(struct call_notices *notices, const struct error *why);
/* For a thread whose debug registers were too few to give each type of core its own probes. */
void call_notices_no_hardware(struct call_notices *notices, size_t breakpoints);
/* Posts the notices that these statistics call for, as of lost records or of abandoned or nested calls. */
void call_notices_check_stats(struct call_notices *notices, const struct call_stats *stats);
