#include "src/profile/sampling/sampler_notices.h"

#include "src/base/alloc.h"
#include "src/perf/diagnosis.h"

static bool may_hide_losses(const struct vector *sources)
{
	VECTOR_EACH (const struct sample_source, source, sources)
		if (source->event && sample_event_may_hide_losses(source->event))
			return true;
	return false;
}

char *sampler_notices_next(struct sampler_notices_told *sent, const struct sampler_state *state, bool has_paused)
{
	struct error why;

	if (state->open_errno && !sent->open_errno) {
		sent->open_errno = true;
		diagnosis_no_samples(&state->sampling.event, state->open_errno, &why);
		return alloc_format("some %s are not sampled: %s", state->method != METHOD_THREADS ? "CPUs" : "threads",
		                    why.message);
	}
	if (has_paused && !sent->duty_cycle) {
		sent->duty_cycle = true;
		return alloc_format("sampling all the time would slow the target by more than its budget, so it is "
		                    "sampled in windows; %sraise --budget, or give --budget off",
		                    state->method == METHOD_THREADS && !state->setup.may_open_cpus
		                            ? "run as root or with CAP_PERFMON to sample on the CPUs instead, "
		                            : "");
	}
	if (!sent->losses &&
	    (state->may_hide_losses || may_hide_losses(&state->threads) || may_hide_losses(&state->cpus))) {
		sent->losses = true;
		return alloc_string(
			"more samples may be lost than are shown, because a buffer was full and this kernel tells of "
			"that only with the next sample; give a larger --buffer, or use Linux 6.0 or later");
	}
	if (!state->lacked_user_stacks || sent->user_stacks)
		return NULL;
	sent->user_stacks = true;
	return alloc_format(
		"some buffers have no room for copies of the stack, so stacks end where code lacks frame pointers; %s",
		state->sampling.buffer_bytes ? "give a larger --buffer, which needs 9K for each entry"
		: state->sampling.entries    ? "ask for fewer --entries"
					     : "raise ulimit -l, or sample fewer threads");
}
