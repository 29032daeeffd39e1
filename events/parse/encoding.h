/* What an event's name stands for. That a name encodes does not mean that this machine can count it. */
#pragma once

#include "src/base/error.h"
#include "src/os/sysfs.h"

struct encoding {
	struct event_code code;
	enum event_scope scope;
	bool scope_was_given; /* By :u or :k. */
	bool guest_was_given; /* By :G or :H. */
	char description[160];
	char title[EVENT_TITLE_SIZE]; /* From perf's name= term. */
	double scale;
	char unit[24];
	const struct pmu *pmu; /* The one that it is bound to, if sysfs lists that. */
	char core_terms[EVENT_NAME_SIZE]; /* If not empty, each core PMU has its own code for these. */
	/* If not empty, the uncore boxes that all count it (see boxes.h), and terms by which each has its own code. */
	char boxes[PMU_NAME_SIZE], box_terms[EVENT_NAME_SIZE];
	bool is_misspelt; /* After a failure: another name would be the remedy. */
};

/* How far a way of spelling got with a name. */
enum encode_result {
	ENCODE_UNKNOWN, /* Another may know it. */
	ENCODE_DONE,
	ENCODE_FAILED, /* With an error. */
};
