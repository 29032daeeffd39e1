#include "ui/table/findings/bursts.h"

#include <math.h>

#include "src/base/clock.h"
#include "src/model/wall_time.h"

/* An interval with this share of the busiest one's CPU time is a burst too. */
static const double like_busiest = 0.7;
/* Wake-ups explain CPU time if there is one for each such stretch of it. */
static const double least_run_ns = 5.0 * NS_PER_MS;
/* How long a preempted thread waits for its CPU: commonly, and on a machine where many tasks run briefly. */
static const double usual_preemption_ns = NS_PER_MS;
static const double brief_preemption_ns = 0.25 * NS_PER_MS;

static void count_timed_waits(struct thread_load *load, const struct thread_waits *waits)
{
	if (load->are_wakeups || !waits || waits->basis != BASIS_TIMED)
		return;
	load->are_wakeups = true;
	load->switches = wall_time_readings(waits);
}

/* Of intervals that are about as busy, one whose wake-ups are known tells more. */
static double weight_of(struct thread_load load)
{
	return load.are_wakeups ? load.cpu_ns : like_busiest * load.cpu_ns;
}

void bursts_add_load(struct bursts *bursts, unsigned interval, struct thread_load load,
                     const struct thread_waits *waits)
{
	count_timed_waits(&load, waits);
	if (isnan(load.switches))
		return;
	if (!bursts->loads++ || load.cpu_ns * bursts->quietest.wall_ns < bursts->quietest.cpu_ns * load.wall_ns)
		bursts->quietest = load;
	if (like_busiest * load.cpu_ns > bursts->busiest.cpu_ns)
		run_samples_free(&bursts->samples);
	if (weight_of(load) > weight_of(bursts->busiest))
		bursts->busiest = load;
	if (load.cpu_ns >= like_busiest * bursts->busiest.cpu_ns)
		bursts->last_interval = interval;
}

void bursts_add_sample(struct bursts *bursts, unsigned interval, const struct run_sample *sample)
{
	if (bursts->last_interval && interval - bursts->last_interval <= 1)
		run_samples_add(&bursts->samples, sample);
}

/* The CPU time that the busiest interval has beyond the quietest, if more wake-ups do not explain it; otherwise 0. */
static double unbroken_ns(struct thread_load busiest, struct thread_load quietest, double preemption_ns)
{
	double scale = quietest.wall_ns > 0 ? busiest.wall_ns / quietest.wall_ns : 0;
	double extra_ns = busiest.cpu_ns - scale * quietest.cpu_ns;
	double preemptions = busiest.are_wakeups ? 0 : fmin(busiest.wait_ns, busiest.cpu_ns) / preemption_ns;
	double wakeups = busiest.switches - 1.5 * scale * quietest.switches - preemptions;

	return extra_ns >= busiest.cpu_ns / 2 && extra_ns >= least_run_ns * wakeups ? extra_ns : 0;
}

/* With a burst in every interval, the quietest is no baseline. */
static double longest_ns(const struct bursts *bursts, double preemption_ns)
{
	double ns = unbroken_ns(bursts->busiest, bursts->quietest, preemption_ns);

	return ns > 0 ? ns : unbroken_ns(bursts->busiest, (struct thread_load){ 0 }, preemption_ns);
}

double bursts_longest_ns(const struct bursts *bursts)
{
	return longest_ns(bursts, usual_preemption_ns);
}

double bursts_possible_ns(const struct bursts *bursts)
{
	return longest_ns(bursts, brief_preemption_ns);
}
