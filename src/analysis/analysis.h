/* Turns one request's traces into profiles. */
#pragma once

#include "src/analysis/namer.h"

struct analysis {
	struct tasks tasks; /* First, so that the tasks are their analysis. */
	struct tree tree;
	struct namer namer;
	uint32_t not_kept; /* The frame that stands for callers without room. */
	bool sees_whole_machine;
};

/* The library and the kernel's symbols serve one analysis after another. */
struct analysis *analysis_open(const struct sampling *sampling, struct library *library, struct kallsyms *kallsyms);
void analysis_close(struct analysis *analysis);

/* In the order of their times. */
void analysis_take(struct analysis *analysis, const struct trace *trace);
/* The profile as of the status's end, for the caller to release. */
struct profile *analysis_publish(struct analysis *analysis, const struct sampling_status *status);
