#include "src/profile/sampling/sampler_notices.h"

#include "src/base/alloc.h"
#include "src/perf/diagnosis.h"

static bool may_hide_losses(const struct vector *members)
{
	VECTOR_EACH (const struct sample_source, member, members)
		if (member->tap && sample_event_may_hide_losses(member->tap))
			return true;
	return false;
}

char *sampler_notices_next(struct sampler_notices_told *told, const struct sampler_state *common, bool has_paused)
{
	struct error why;

	if (common->refusal && !told->refusal) {
		told->refusal = true;
		diagnosis_no_samples(&common->sampling.event, common->refusal, &why);
		return alloc_format("some %s are not sampled: %s",
		                    common->method != METHOD_THREADS ? "CPUs" : "threads", why.message);
	}
	if (has_paused && !told->windows) {
		told->windows = true;
		return alloc_format("sampling all the time would slow the target by more than its budget, so it is "
		                    "sampled in windows; %sraise --budget, or give --budget off",
		                    common->method == METHOD_THREADS && !common->setup.may_open_cpus
		                            ? "run as root or with CAP_PERFMON to sample on the CPUs instead, "
		                            : "");
	}
	if (!told->losses &&
	    (common->may_hide_losses || may_hide_losses(&common->threads) || may_hide_losses(&common->cpus))) {
		told->losses = true;
		return alloc_string(
			"more samples may be lost than are shown, because a buffer was full and this kernel tells of "
			"that only with the next sample; give a larger --buffer, or use Linux 6.0 or later");
	}
	if (!common->lacked_copies || told->copies)
		return NULL;
	told->copies = true;
	return alloc_format(
		"some buffers have no room for copies of the stack, so stacks end where code lacks frame pointers; %s",
		common->sampling.buffer_bytes ? "give a larger --buffer, which needs 9K for each entry"
		: common->sampling.entries    ? "ask for fewer --entries"
					      : "raise ulimit -l, or sample fewer threads");
}
