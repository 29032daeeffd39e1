#include "events/plan/sample_plan.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "events/plan/ibs.h"
#include "events/plan/precise_plan.h"
#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/os/procfs.h"
#include "src/perf/perf.h"
#include "src/perf/registers.h"
#include "src/perf/ring.h"

/* The kernel's sampling timer never fires faster than this, whatever period it is given. */
static const uint64_t shortest_clock_period_ns = 10 * NS_PER_US;

bool sample_plan_has_addresses(const struct event *event)
{
	uint64_t config = event->code.config;

	if (event->code.type == PERF_TYPE_SOFTWARE)
		return config == PERF_COUNT_SW_PAGE_FAULTS || config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		       config == PERF_COUNT_SW_PAGE_FAULTS_MAJ;
	return event->code.type != PERF_TYPE_TRACEPOINT &&
	       (event->code.precision || !event->uses_core_counter || precise_plan_accesses(event->name));
}

/* The value of a term in an event's name, as in cpu/event=0x3c,period=1000/ and cycles:freq=99; or 0. */
static uint64_t term_in(const char *name, const char *term)
{
	const char *found = strcasestr(name, term);

	return found && found > name && strchr("/,:", found[-1]) ? strtoull(found + strlen(term), NULL, 0) : 0;
}

uint64_t sample_plan_frequency_for_cpus(size_t cpus)
{
	static const uint64_t primes[] = { DEFAULT_FREQUENCY, 499, 251, 127, 61 };
	const uint64_t most_per_second = 64 << 10;
	size_t i = 0;

	while (i + 1 < COUNT_OF(primes) && primes[i] * cpus > most_per_second)
		i++;
	return primes[i];
}

static uint64_t default_frequency(const struct target *target, const struct sampling *sampling, struct vector *notices)
{
	bool takes_all_cpus = !sampling->focus.serial && (target->kind == TARGET_CPUS ||
	                                                  (target->kind == TARGET_ALL && !perf_try_cpu_permission()));
	size_t cpus = target->cpus.count ? target->cpus.count : (size_t)sysconf(_SC_NPROCESSORS_ONLN);
	uint64_t frequency = takes_all_cpus ? sample_plan_frequency_for_cpus(cpus) : DEFAULT_FREQUENCY;

	if (frequency != DEFAULT_FREQUENCY)
		vector_push(notices,
		            alloc_format("sampling at %" PRIu64 " Hz, to keep up with %zu CPUs; -F sets another rate",
		                         frequency, cpus));
	return frequency;
}

static void choose_rate(const struct target *target, struct sampling *sampling, struct vector *notices)
{
	uint64_t highest = (uint64_t)procfs_setting("perf_event_max_sample_rate", DEFAULT_FREQUENCY);

	/* A request that is made from an earlier one may be for fewer CPUs. */
	if (sampling->frequency == sampling->default_frequency)
		sampling->frequency = 0;
	sampling->default_frequency = 0;
	if (!sampling->frequency && !sampling->period)
		sampling->period = term_in(sampling->event.name, "period=");
	if (!sampling->frequency && !sampling->period)
		sampling->frequency = term_in(sampling->event.name, "freq=");
	if (!sampling->frequency && !sampling->period)
		sampling->frequency = sampling->default_frequency = default_frequency(target, sampling, notices);
	uint64_t shortest_ns = max_u64(shortest_clock_period_ns, NS_PER_SECOND / highest);

	if (sampling->event.is_clock)
		highest = min_u64(highest, NS_PER_SECOND / shortest_clock_period_ns);
	if (sampling->frequency > highest) {
		sampling->frequency = highest;
		vector_push(notices, alloc_format("sampling at %" PRIu64
		                                  " Hz, the most that the kernel allows; ask for less, or raise "
		                                  "kernel.perf_event_max_sample_rate",
		                                  highest));
	} else if (sampling->event.is_clock && sampling->period && sampling->period < shortest_ns) {
		sampling->period = shortest_ns;
		vector_push(notices, alloc_format("sampling every %" PRIu64
		                                  " ns, the shortest period that the kernel allows; a clock's "
		                                  "period is in nanoseconds, so give 1e6 for a millisecond",
		                                  shortest_ns));
	}
}

static void round_period_for_ibs(struct sampling *sampling, struct vector *notices)
{
	uint64_t period = max_u64(sampling->period / IBS_PERIOD_STEP * IBS_PERIOD_STEP, IBS_SHORTEST_PERIOD);

	if (!sampling->period || sampling->period == period)
		return;
	sampling->period = period;
	vector_push(notices, alloc_format("sampling with a period of %" PRIu64
	                                  ", since AMD's IBS takes only multiples of %d, from %d up",
	                                  period, IBS_PERIOD_STEP, IBS_SHORTEST_PERIOD));
}

/* Some PMUs count but have no interrupt, above all in VMs. The kernel either refuses then, or sends no samples. */
static bool delivers_samples(const struct event *event)
{
	enum {
		PERIOD = 20000,
		TURNS = 20 * PERIOD,
	};
	bool has_samples = false;

	for (size_t i = 0; i < event->part_count && !has_samples; i++) {
		struct perf_event_attr attributes = perf_attributes(event->parts[i].code, SCOPE_USER);
		struct ring ring = { 0 };

		attributes.disabled = 0;
		attributes.sample_period = PERIOD;
		int fd = perf_open(&attributes, PERF_SELF, -1);

		if (fd < 0)
			return false;
		if (ring_map(&ring, fd, 1))
			for (volatile int turn = 0; turn < TURNS && !has_samples; turn++)
				has_samples = ring_backlog(&ring) > 0;
		ring_unmap(&ring);
		close(fd);
	}
	return has_samples;
}

static const char *default_event(struct resolver *resolver, const struct sampling *sampling)
{
	struct event event;

	if (sampling->with_data)
		return "page-faults";
	if (resolver->counts_topdown) /* Cycles would take a counter from its group. */
		return "cpu-clock";
	/*
	 * Prefer cycles, which unlike a timer can be sampled while interrupts are off. But -c alone means nanoseconds.
	 */
	return !sampling->period &&
	                       resolver_resolve(resolver, "cycles", RESOLVE_SAMPLED, &event, &(struct error){ 0 }) &&
	                       !event.misses_some_cores && delivers_samples(&event)
	               ? "cycles"
	               : "cpu-clock";
}

/* Every return is a sample, with the call's number and result. That needs half as many as entries and returns would. */
static bool resolve_syscalls(struct resolver *resolver, struct sampling *sampling, struct error *err)
{
	*sampling = (struct sampling){ sampling->id, .period = 1, .of_syscalls = true, .focus = sampling->focus };
	if (resolver->target->kind == TARGET_CPUS)
		return error_usage(err, "system calls belong to threads and not to CPUs; leave out -C");
	if (!REGISTERS_MASK)
		return error_set(err, "system calls are named only on x86-64 and AArch64; use -S syscalls");
	return resolver_resolve(resolver, "raw_syscalls:sys_exit", RESOLVE_SAMPLED, &sampling->event, err) ||
	       (err->status == STATUS_USAGE
	                ? error_set(err, "this kernel has no tracepoints for system calls; use one with CONFIG_FTRACE")
	                : error_prefix(err, "cannot count system calls"));
}

/*
 * The waits of an off-CPU profile are sampled at context switches where that is allowed. All other waits are polled,
 * which needs no perf event. The time on a CPU is sampled by the clock, since the profile's weights are times.
 */
static bool resolve_waits(struct resolver *resolver, struct sampling *sampling, struct vector *notices,
                          struct error *err)
{
	struct error why;

	sampling->has_no_event = !resolver_resolve(resolver, sampling->wall ? "cpu-clock" : "context-switches",
	                                           RESOLVE_SAMPLED, &sampling->event, &why);
	sampling->polls_waits = sampling->wall || sampling->has_no_event;
	if (*sampling->during && sampling->wall)
		return error_usage(err, "--wall does not tell in which call a wait was; use --during without it");
	if (*sampling->during && sampling->polls_waits)
		return error_set(err, "--during needs every wait to be timed: %s", why.message);
	if (sampling->off_cpu || sampling->has_no_event) {
		sampling->frequency = 0;
		sampling->period = !sampling->has_no_event;
	}
	if (!sampling->has_no_event) {
		choose_rate(resolver->target, sampling, notices);
		return true;
	}
	sampling->event = (struct event){ .name = "wall-time", .scope = SCOPE_USER, .asked_scope = SCOPE_USER };
	if (sampling->wall)
		vector_push(notices, alloc_format("the time on a CPU has no stacks: %s", why.message));
	return true;
}

bool sample_plan_resolve(struct resolver *resolver, const char *name, struct sampling *sampling, struct vector *notices,
                         struct error *err)
{
	sampling->ibs = (struct ibs_settings){ 0 };
	if (sampling->of_syscalls)
		return resolve_syscalls(resolver, sampling, err);
	if (sampling_has_waits(sampling))
		return resolve_waits(resolver, sampling, notices, err);
	sampling->polls_waits = sampling->has_no_event = false;
	if (!name)
		name = default_event(resolver, sampling);
	if (!precise_plan_resolve(resolver, name, sampling, notices, err))
		return err->status != STATUS_USAGE && error_prefix(err, "cannot sample %s", name);
	if (sampling->with_data && !sample_plan_has_addresses(&sampling->event))
		return error_usage(err,
		                   "samples of %s have no address of data; use page-faults, mem-loads, or a precise "
		                   "memory event with :p",
		                   name);
	choose_rate(resolver->target, sampling, notices);
	if (sampling->ibs.is_used)
		round_period_for_ibs(sampling, notices);
	return true;
}
