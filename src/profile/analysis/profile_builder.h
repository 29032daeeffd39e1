/* Turns one request's traces into profiles. */
#pragma once

#include "src/profile/analysis/symbolizer.h"

struct profile_builder {
	struct task_table tasks; /* First, so that the tasks are their analysis. */
	struct call_tree tree;
	struct symbolizer symbolizer;
	uint32_t not_kept; /* The frame that stands for callers without room. */
	bool sees_whole_machine;
};

/* The library and the kernel's symbols serve one analysis after another. */
struct profile_builder *profile_builder_open(const struct sampling *sampling, struct dso_cache *dso_cache,
                                             struct kallsyms *kallsyms);
void profile_builder_close(struct profile_builder *builder);

/* In the order of their times. */
void profile_builder_add(struct profile_builder *builder, const struct perf_record *record);
/* The profile as of the status's end, for the caller to release. */
struct profile *profile_builder_publish(struct profile_builder *builder, const struct sampling_status *status);
