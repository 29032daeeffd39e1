/* The screen's side of sampling: what it has asked for, what has come, and what its views have made of that. */
#pragma once

#include "ui/table/profile/code_listing.h"
#include "ui/table/profile/flame.h"
#include "ui/table/profile/hotspots.h"

/* Who asked for the sampling that goes on. It ends when the user leaves the view that it was for. */
enum sampling_cause {
	CAUSE_NONE,
	CAUSE_DETAIL,
	CAUSE_SELECTION,
	CAUSE_TARGET, /* All of it is sampled, and that goes on in every view. */
};

struct request {
	struct sampling sampling;
	enum sampling_cause cause;
};

/* What the folds were made from. */
struct fold_stamp {
	unsigned view;
	struct profile_query query;
	uint32_t function;
};

struct profiler {
	struct request asked, before; /* The latter is in force if the former is refused. */
	unsigned last_id;
	struct task candidate; /* What was selected when the catalog was opened. */
	uint64_t detail_serial; /* The thread for whose detail view sampling was last tried. */
	char detail_refusal[sizeof(struct error)];
	struct profile *latest, *shown; /* Retained, or NULL. Only in the past is the latter of another request. */
	struct profile *contrast; /* What `list` was folded from, if it compares; or NULL. */

	struct profile_query query;
	struct profile_query outer_lens; /* From before a row was opened to see its functions. */
	bool has_outer_lens;
	uint32_t function; /* Of VIEW_FUNCTION. */
	struct annotation *code; /* Or NULL. */
	uint32_t code_symbol; /* That was asked for last. */
	bool with_instructions;
	const char *sought_file; /* The line at which to open the code; NULL for the hottest. */
	uint32_t sought_line;
	uint32_t zoomed, flame_node;

	bool is_folded;
	struct fold_stamp stamp;
	struct hotspots list, touches;
	struct function_hotspots relatives;
	struct flame flame;
	struct flame_boxes boxes;
	struct code_listing annotated;
};

void profiler_free(struct profiler *profiler);
/* Drops the profile, with all that refers to its tables. */
void profiler_forget(struct profiler *profiler);
/* Retains it. False if it replaces one of another request, so that all that referred to those tables is dropped. */
bool profiler_show(struct profiler *profiler, struct profile *profile);
/* That of the profile that is shown, or else the one that was asked for. */
const struct sampling *profiler_sampling(const struct profiler *profiler);
/* Whether the folds must be made anew for this stamp. From then on they count as made. */
bool profiler_must_fold(struct profiler *profiler, const struct fold_stamp *stamp);
/* Whether the sampling that goes on includes all of this task. */
bool profiler_covers(const struct profiler *profiler, const struct task *task);
