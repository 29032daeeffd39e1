/*
 * Turns the records of one sampling request into a profile. It follows the tasks and their maps, unwinds and symbolizes
 * each sample, and adds its weight to the call tree. In an off-CPU profile, the weight is the length of the wait. It
 * belongs to the analyser thread, until the next request.
 */
#pragma once

#include "src/profile/analysis/call_filter.h"
#include "src/profile/analysis/frame_cache.h"
#include "src/profile/analysis/stack_bounds.h"
#include "src/profile/analysis/wall_weights.h"
#include "src/symbols/unwind/late_callers.h"

struct profile_builder {
	struct task_table tasks; /* Comes first, so that its callback can cast it to the builder. */
	struct call_tree tree;
	struct symbolizer symbolizer;
	struct frame_cache frames;
	struct late_callers late_callers;
	struct runtime_watchers watchers;
	struct registers registers[MAX_STACK_DEPTH]; /* Of the frames of a sample that a runtime adds its own to. */
	struct stack_bounds *stack_bounds; /* Borrowed, for the caller to set; or NULL. */
	struct wall_weights wall; /* Used only if the profile polls waits. */
	struct call_filter calls;
	uint32_t not_kept; /* The frame that stands for callers for which the tables had no room. */
	bool sees_whole_machine;
};

/* The dso cache and the kernel's symbols are borrowed, and serve one builder after another. */
struct profile_builder *profile_builder_open(const struct sampling *sampling, struct dso_cache *dso_cache,
                                             struct kallsyms *kallsyms);
void profile_builder_close(struct profile_builder *builder);

/* Adds one record, which the caller keeps. Records must come in the order of time. */
void profile_builder_add(struct profile_builder *builder, const struct perf_record *record);
/* A copy of the profile as of the status's end, for the caller to release. */
struct profile *profile_builder_publish(struct profile_builder *builder, const struct sampling_status *status);
