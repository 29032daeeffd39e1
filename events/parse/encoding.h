/*
 * The result of parsing an event's name, which all the parsers in this folder fill in. A name that encodes may still be
 * one that this machine cannot count.
 */
#pragma once

#include "src/base/error.h"
#include "src/os/sysfs.h"

/* The `code.type` of a figure, which has no counter. No PMU has it, whereas a zeroed code would mean cycles. */
#define ENCODING_TYPE_OF_FIGURE UINT32_MAX

struct encoding {
	enum figure_id figure; /* FIGURE_NONE unless the name is one of src/model/figure.h. */
	struct event_code code;
	enum event_scope scope;
	bool scope_was_given; /* The name has :u or :k. */
	bool guest_was_given; /* The name has :G or :H. */
	char description[160];
	char title[EVENT_TITLE_SIZE]; /* From perf's name= term. */
	double scale;
	char unit[24];
	const struct pmu *pmu; /* The PMU that the name selects, if sysfs lists it; or NULL. */
	char core_terms[EVENT_NAME_SIZE]; /* If not empty, terms that each core PMU encodes in its own way. */
	/* The event's code on each type of core that has it, where a vendor's list gives those; each has its PMU's
	 * type. */
	struct event_code core_codes[EVENT_PART_LIMIT];
	size_t core_code_count;
	/* If not empty, the uncore boxes that count the event (see uncore.h), and the terms that each box encodes. */
	char boxes[PMU_NAME_SIZE], box_terms[EVENT_NAME_SIZE];
	/* If not empty, the variable or function that a breakpoint goes on, and whether an offset follows it. */
	char watched_name[EVENT_NAME_SIZE];
	bool watches_part;
	char doubt[512]; /* If not empty, a notice that must go with the counts, such as why the code may be wrong. */
	bool is_of_libpfm; /* libpfm4 knows the event, though it may have failed to encode the name. */
	bool is_misspelt; /* After a failure: it is worth suggesting other names. */
};

/* What one syntax, such as perf's or libpfm4's, has made of a name. */
enum encode_result {
	ENCODE_UNKNOWN, /* The name is not in this syntax, so try the next. */
	ENCODE_DONE,
	ENCODE_FAILED, /* The name is in this syntax, but the error says what is wrong. */
};
