#include "src/sampling/exposure.h"

#include "src/base/clock.h"

enum {
	FEWEST_TICKS = 5, /* That are worth an estimate. */
	FEWEST_TO_SPLIT = 20, /* Between user and kernel mode. */
};

struct exposure exposure_open(pid_t pid, pid_t tid, bool is_newborn)
{
	struct exposure exposure = { .pid = pid, .tid = tid };

	if (!is_newborn)
		exposure_read(&exposure, &(struct cpu_time){ 0 });
	return exposure;
}

bool exposure_read(struct exposure *exposure, struct cpu_time *sum)
{
	struct cpu_time now = exposure->last;
	struct usage usage = { 0 };

	if (exposure->tid) {
		usage_read_more(exposure->pid, exposure->tid, USAGE_SCHEDULER_BITS, &usage);
		now.ns = usage.amounts[USAGE_CPU_NS];
	} else {
		usage_read_process_cpu(exposure->pid, &now.ns);
	}
	if (now.ns <= exposure->last.ns)
		return false;
	usage_read_modes(exposure->pid, exposure->tid, &now.ticks);
	sum->ns += now.ns - exposure->last.ns;
	sum->ticks.user += clock_span(exposure->last.ticks.user, now.ticks.user);
	sum->ticks.kernel += clock_span(exposure->last.ticks.kernel, now.ticks.kernel);
	exposure->last = now;
	return true;
}

static struct count estimate(uint64_t part, uint64_t whole, uint64_t least)
{
	if (whole < least)
		return count_unknown(VALUE_NOT_COUNTED, 0);
	return (struct count){ .number = (double)part / (double)whole, .state = VALUE_ESTIMATED, .is_guess = true };
}

void exposure_judge(const struct cpu_time *sum, uint64_t least_ns, const struct sampling *sampling,
                    struct sampling_status *status)
{
	enum event_scope scope = sampling->event.scope;
	uint64_t used_ns = clock_max(sum->ns, least_ns);

	status->missed =
		estimate(clock_span(status->counts.running_ns, used_ns), used_ns, FEWEST_TICKS * USAGE_BIRTH_STEP_NS);
	status->unsampleable = scope == SCOPE_BOTH || sampling->off_cpu
	                               ? count_exact(0, 0)
	                               : estimate(scope == SCOPE_USER ? sum->ticks.kernel : sum->ticks.user,
	                                          sum->ticks.user + sum->ticks.kernel, FEWEST_TO_SPLIT);
}
