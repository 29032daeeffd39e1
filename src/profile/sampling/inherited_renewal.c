#include "src/profile/sampling/inherited_renewal.h"

#include "src/base/u64.h"
#include "src/profile/sampling/attach.h"

enum {
	MANY_DESCENDANTS = 16
};

/* A fork that ends this soon after the parent got its events may have begun before, and so not have copied them. */
static const uint64_t fork_duration_ns = 20 * NS_PER_MS;

/*
 * Whether threads that have inherited an event are better off with one of their own: because their fork may have missed
 * it, or because they are many and long-lived, and their context switches can be counted only in /proc. Sets `*owner`
 * to the process whose inheritable events must then be renewed.
 */
static bool should_renew(const struct sampler_state *state, const struct sampled_process *process,
                         struct sampled_process **owner)
{
	uint64_t now_ns = clock_now();
	size_t old_descendants = 0;

	VECTOR_EACH (const struct sample_source, source, &process->sources) {
		const struct descendant *descendant =
			source->event ? NULL : descendants_find(&state->descendants, source->place.tid);

		if (!descendant || !descendant->owner || descendant->exited_ns)
			continue;
		bool passes_on = descendant->owner == process && source->creates_tasks;
		bool may_have_missed =
			!passes_on && descendant->forked_ns < descendant->owner->inherited_ns + fork_duration_ns;

		*owner = descendant->owner;
		old_descendants += !passes_on && descendant->forked_ns + NS_PER_SECOND < now_ns;
		if ((old_descendants >= MANY_DESCENDANTS && !state->sampling.of_syscalls) ||
		    (may_have_missed && descendant->forked_ns + 5 * fork_duration_ns < now_ns))
			return true;
	}
	return false;
}

void inherited_renewal_run(struct sampler_state *state, bool checks_descendants)
{
	bool renews_all = state->lost_forks;
	struct sampled_process *owner = NULL;

	state->lost_forks = false;
	VECTOR_EACH (struct sampled_process, process, &state->processes.all) {
		uint64_t opened_ns = max_u64(process->inherited_ns, state->status.begin_ns);

		/* A new period does not reach the inherited copies of an event. */
		if (renews_all || opened_ns < state->inherited_period.changed_ns)
			attach_renew_inherited(process, state);
	}
	VECTOR_EACH (const struct sampled_process, process, &state->processes.all)
		if (state->cpus.count && checks_descendants && should_renew(state, process, &owner))
			attach_renew_inherited(owner, state);
}
