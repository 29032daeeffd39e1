/*
 * Finds all the instructions through which a function is entered, if that can be known: the function is not exported,
 * and nothing holds or computes its address. Runs on the analyser thread.
 */
#pragma once

#include "src/symbols/code/control_flow.h"

enum {
	MAX_CALLERS = 32
};

struct function_callers {
	struct flow_step steps[MAX_CALLERS]; /* Direct calls, and the unconditional jumps of tail calls. */
	size_t count;
};

/*
 * `own` is the function's own code, whose jumps to its start are loops. False if the function may be entered in any
 * other way, or has no callers or too many.
 */
bool function_callers_find(struct dso *dso, uint64_t address, const struct control_flow *own,
                           struct function_callers *callers);
