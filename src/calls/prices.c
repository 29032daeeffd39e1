#include "src/calls/prices.h"

#include "src/base/u64.h"
#include "src/perf/switch_overhead.h"

/* Usual figures in a VM, where they are highest. */
enum {
	BREAKPOINT_SWITCH_NS = 1000,
	INTERRUPT_NS = 5000,
	SOFTWARE_SAMPLE_NS = 300,
	INHERITED_EVENT_NS = 2000,
};

static const double noteworthy_ns = 5e6;
/* Prices are measured in tight loops, and a hit or a switch amid other work finds the caches cold. */
static const double cold_factor = 1.3;

double prices_of_hits(const struct prices *prices, enum probe_method method, uint64_t hits)
{
	const struct call_request *request = prices->request;

	if (!request->slice_period)
		return cold_factor * (double)(hits * prices->floors[method].hit_ns);
	const struct event *paced = &request->events->events[event_list_find(request->events, request->slice_event_id)];

	return (double)hits * (paced->is_clock || !perf_is_software(paced->code) ? INTERRUPT_NS : SOFTWARE_SAMPLE_NS);
}

static uint64_t guess_switch_ns(const struct prices *prices, size_t breakpoints)
{
	return switch_overhead_typical_ns(prices->request->events) + breakpoints * BREAKPOINT_SWITCH_NS;
}

static void *survey(void *argument)
{
	struct prices *prices = argument;

	prices->surveyed_ns = probe_overhead_measure_switch_ns(prices->request, prices->surveyed_breakpoints);
	return NULL;
}

static void take_survey(struct prices *prices)
{
	struct switch_price *price = &prices->switches[prices->surveyed_breakpoints];
	uint64_t guess_ns = guess_switch_ns(prices, prices->surveyed_breakpoints);
	/* A disturbed measurement must not make switches seem free. */
	uint64_t measured_ns = prices->surveyed_ns ? max_u64(prices->surveyed_ns, guess_ns / 8) : guess_ns;
	size_t at = price->count++;

	for (; at > 0 && price->measured_ns[at - 1] > measured_ns; at--)
		price->measured_ns[at] = price->measured_ns[at - 1];
	price->measured_ns[at] = measured_ns;
	prices->has_surveyor = false;
}

double prices_of_switches(struct prices *prices, size_t breakpoints, uint64_t switches)
{
	if (switches == 0)
		return 0;
	breakpoints = min_u64(breakpoints, MOST_BREAKPOINTS);
	struct switch_price *price = &prices->switches[breakpoints];

	if (prices->has_surveyor && pthread_tryjoin_np(prices->surveyor, NULL) == 0)
		take_survey(prices);
	double cost_ns = cold_factor * (double)(switches * (price->count ? price->measured_ns[price->count * 2 / 3]
	                                                                 : guess_switch_ns(prices, breakpoints)));

	price->charged_ns += cost_ns;
	if (!prices->has_surveyor && price->count < MOST_SURVEYS &&
	    price->charged_ns > noteworthy_ns * (double)(1 + 4 * price->count)) {
		prices->surveyed_breakpoints = breakpoints;
		prices->has_surveyor = pthread_create(&prices->surveyor, NULL, survey, prices) == 0;
		price->charged_ns = 0;
	}
	return cost_ns;
}

double prices_of_inheriting(size_t events)
{
	return (double)events * INHERITED_EVENT_NS;
}

void prices_free(struct prices *prices)
{
	if (prices->has_surveyor)
		pthread_join(prices->surveyor, NULL);
}
