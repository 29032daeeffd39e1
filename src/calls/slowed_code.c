#include "src/calls/slowed_code.h"

#include "src/os/cpu_model.h"

enum {
	MIN_SLOWED_SAMPLES = 20
};

/* Measured on Zen 5. A loop that waits for memory or for its own results loses less. */
static const double lost_share = 0.5;
static const double min_slowed_share = 0.1;

/* Asks only once, because CPUID is slow in a VM. */
static bool is_amd(void)
{
	static struct cpu_model cpu;

	if (!cpu.family)
		cpu = cpu_model_identify();
	return cpu.vendor == VENDOR_AMD;
}

bool slowed_code_needs_samples(const struct call_request *request, enum probe_method method)
{
	return method != PROBE_UPROBE && !request->slice_period && is_amd();
}

/* A sample at a breakpoint itself is a part of the hit, which is charged already. */
static bool is_beside_breakpoint(const struct site_set *sites, uint64_t address)
{
	bool shares_line = false;

	for (size_t i = 0; i < sites->count; i++) {
		if (sites->sites[i].address == address)
			return false;
		shares_line |= sites->sites[i].address / CACHE_LINE_BYTES == address / CACHE_LINE_BYTES;
	}
	return shares_line;
}

double slowed_code_take_sample(struct slowed_code *slowed, const struct site_set *sites, const struct sample *sample)
{
	bool is_slowed = !sample->in_kernel && is_beside_breakpoint(sites, sample->ip) && is_amd();

	slowed->samples++;
	slowed->slowed_samples += is_slowed;
	return is_slowed ? lost_share * (double)sample->period : 0;
}

bool slowed_code_matters(const struct slowed_code *slowed)
{
	return slowed->slowed_samples >= MIN_SLOWED_SAMPLES &&
	       (double)slowed->slowed_samples >= min_slowed_share * (double)slowed->samples;
}
