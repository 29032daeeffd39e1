/* The messages that tell the user what counting has lacked, and what measuring has cost the target. */
#pragma once

#include "src/collect/context.h"

/* What the user has been told already. Zeroed means nothing. */
struct notices {
	bool old_kernel, descriptors, permission, locked_memory, budget, split_group, exit_records;
	unsigned refused_event; /* The id of the newest event whose refusal was told. */
};

/* A message that has not been given yet, for the caller to free; or NULL. */
char *notices_next(struct notices *told, const struct context *context);
/* What the run has cost the target so far, for the caller to free; NULL if that is too little to matter. */
char *notices_describe_overhead(const struct context *context, uint64_t exited_threads);
