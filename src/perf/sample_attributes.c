#include "src/perf/sample_attributes.h"

#include <limits.h>
#include <time.h>

#include "src/os/procfs.h"

enum {
	MEM_LOADS_AUX = 0x8203
};

struct perf_event_attr sample_attributes_make(const struct sample_event_setup *setup, struct event_code code,
                                              uint64_t sample_type)
{
	const struct sampling *sampling = setup->sampling;
	const struct sample_layout *layout = &setup->layout;
	struct perf_event_attr attributes =
		perf_attributes(code, sampling->ibs.filters_mode ? SCOPE_BOTH : sampling->event.scope);

	attributes.freq = (sample_type & PERF_SAMPLE_PERIOD) != 0;
	attributes.sample_period = attributes.freq          ? sampling->frequency
	                           : setup->fixed_period    ? setup->fixed_period
	                           : setup->period->period  ? setup->period->period
	                           : setup->first_period_ns ? setup->first_period_ns
	                                                    : sampling_period(sampling);
	attributes.precise_ip = code.precision & 3U; /* PRECISION_HIGHEST becomes 0 unless a plan has settled it. */
	attributes.inherit = setup->inheritance != INHERIT_NONE;
	attributes.inherit_thread = setup->inheritance == INHERIT_THREADS;
	attributes.sample_type = sample_type;
	attributes.use_clockid = 1;
	attributes.clockid = CLOCK_MONOTONIC;
	attributes.exclude_idle |= sampling->event.is_clock && !setup->keeps_idle;
	attributes.context_switch = attributes.sample_id_all = sampling->off_cpu;
	attributes.sample_max_stack = layout->depth;
	attributes.exclude_callchain_kernel = attributes.exclude_kernel;
	attributes.exclude_callchain_user = !layout->has_user_chain;
	attributes.sample_regs_user = sample_type & PERF_SAMPLE_REGS_USER ? REGISTERS_MASK : 0;
	attributes.sample_stack_user = layout->stack_bytes;
	attributes.watermark = layout->entries == 0;
	/*
	 * The kernel does not wake us at the limit of a batch, so wake-ups are counted in samples too. Where pfmtop
	 * stops the event, overshoot would put that count out of step, so each sample wakes it.
	 */
	if (attributes.watermark)
		attributes.wakeup_watermark = (uint32_t)layout->wakeup_bytes;
	else
		attributes.wakeup_events = setup->stops_late ? 1 : (uint32_t)layout->entries;
	return attributes;
}

bool sample_attributes_lower_frequency(struct buffer_counts *counts, struct perf_event_attr *attributes)
{
	uint64_t highest =
		attributes->freq ? (uint64_t)procfs_setting("perf_event_max_sample_rate", INT_MAX) : UINT64_MAX;

	if (highest >= attributes->sample_freq)
		return false;
	attributes->sample_freq = counts->lowered_frequency = highest;
	return true;
}

struct perf_event_attr sample_attributes_of_aux(const struct perf_event_attr *attributes)
{
	struct perf_event_attr aux = *attributes;

	aux.config = MEM_LOADS_AUX;
	aux.config1 = aux.sample_period = aux.sample_type = aux.sample_regs_user = aux.sample_stack_user = 0;
	aux.freq = aux.disabled = aux.enable_on_exec = 0;
	aux.precise_ip = 0;
	return aux;
}
