#include "src/perf/sample_layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "src/base/u64.h"
#include "src/os/procfs.h"
#include "src/perf/perf_record.h"
#include "src/perf/sample_period.h"

enum {
	KIB = 1024,
	SLACK_BYTES = 96, /* Room for throttling records, and for the byte that a ring always leaves free. */
	MAX_CANDIDATES = 10,
	MIN_SAMPLES = 3,
	RAW_SYSCALL_WORDS = 4, /* The raw data of a system call's return, at most. */
	MIN_SAMPLES_OF_USUAL_STACKS = 14,
	MIN_SAMPLES_OF_DEEP_STACKS = 30,
	DEEPEST_STACK_BYTES = 63 * KIB, /* A whole record must be under 64K. */
	MIB = KIB * KIB,
	/* Wakes the reader early, so that it can read the maps while data addresses still hold. */
	DATA_WAKEUP_BYTES = 32 * KIB,
	LEAST_OF_TWO_RINGS = 64 * KIB,
	DENSE_PERIOD = 100, /* With a shorter period, page faults can fill a ring of stack copies in a time slice. */
};

/* A ring wakes its reader when a quarter full; or later, if what is left still gives the reader this long to come. */
static const uint64_t reader_delay_ns = 45 * NS_PER_MS;

bool sample_layout_wants_user_stack(const struct sampling *sampling)
{
	/* Events with a data address come in bursts that no ring of stack copies could hold. */
	return REGISTERS_MASK && !sampling->of_syscalls &&
	       (sampling->stacks == STACKS_DWARF || (sampling->stacks == STACKS_AUTO && !sampling->with_data));
}

/* Whether samples come at a known rate, and have a copy of the stack. Only then is the copy larger than usual. */
static bool may_copy_deep_stacks(const struct sampling *sampling)
{
	return sample_layout_wants_user_stack(sampling) && !sampling->off_cpu && sampling->on_full == ON_FULL_DRAIN &&
	       !sampling->entries &&
	       (sampling->event.is_clock || (sampling->frequency && sampling->event.uses_core_counter));
}

/* A second event costs no counter or timer only for the kernel's plain software events. */
bool sample_layout_keeps_copies_apart(const struct sampling *sampling)
{
	return sample_layout_wants_user_stack(sampling) && sampling->stacks == STACKS_AUTO && !sampling->off_cpu &&
	       sampling->event.code.type == PERF_TYPE_SOFTWARE && !sampling->event.is_clock && sampling->period &&
	       sampling->period < DENSE_PERIOD && sampling->on_full == ON_FULL_DRAIN && !sampling->entries &&
	       !sampling->buffer_bytes;
}

size_t sample_layout_roomy_bytes(const struct sampling *sampling)
{
	size_t ideal = sample_layout_ideal_bytes(sampling);

	return sample_layout_keeps_copies_apart(sampling) ? (size_t)3 * MIB
	       : may_copy_deep_stacks(sampling)           ? (size_t)2 * MIB
	                                                  : ideal;
}

size_t sample_layout_largest_bytes(const struct sampling *sampling)
{
	size_t ideal = sample_layout_ideal_bytes(sampling);

	if (may_copy_deep_stacks(sampling))
		return (size_t)MIB * (sampling_period(sampling) >= NS_PER_MS / 2 ? 8 : 16);
	return sample_layout_keeps_copies_apart(sampling) ? 3 * ideal : ideal;
}

size_t sample_layout_locked_bytes(const struct sample_layout *layout)
{
	return layout->buffer_bytes + layout->bare_buffer_bytes +
	       (size_t)getpagesize() * (layout->bare_buffer_bytes ? 2 : 1);
}

size_t sample_layout_ideal_bytes(const struct sampling *sampling)
{
	bool is_steady = sampling->event.is_clock && sampling_period(sampling) >= NS_PER_MS / 2;

	return (size_t)KIB * (sample_layout_wants_user_stack(sampling) || sampling->of_syscalls
	                              ? (is_steady ? 1024 : 4096)
	                      : is_steady ? 128
	                                  : 1024);
}

uint64_t sample_layout_sample_type(const struct sampling *sampling, const struct sample_layout *layout)
{
	/* With PERF_SAMPLE_PERIOD, a software event with a fixed period would sample every occurrence. */
	bool kernel_varies_period = sampling_has_varying_period(sampling) && !sample_period_start(sampling, 0).period;

	/* The registers tell whether the program is a 32-bit one. */
	if (sampling->of_syscalls)
		return PERF_SAMPLE_IP | RECORD_SAMPLE_ID | PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER;
	return PERF_SAMPLE_IP | RECORD_SAMPLE_ID | (kernel_varies_period ? PERF_SAMPLE_PERIOD : 0) |
	       (sampling->with_data ? PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC : 0) |
	       (sampling->ibs.kept_accesses ? PERF_SAMPLE_DATA_SRC : 0) | (layout->depth ? PERF_SAMPLE_CALLCHAIN : 0) |
	       (layout->stack_bytes ? PERF_SAMPLE_STACK_USER : 0) |
	       (REGISTERS_MASK && (layout->stack_bytes || sampling->with_data) ? PERF_SAMPLE_REGS_USER : 0);
}

static uint64_t largest_sample(const struct sampling *sampling, const struct sample_layout *layout)
{
	uint64_t type = sample_layout_sample_type(sampling, layout);
	/*
	 * A word for the header and for each field. A call chain also has two context markers, and a stack its used
	 * size.
	 */
	uint64_t words = 1 + (uint64_t)__builtin_popcountll(type) + (layout->depth ? layout->depth + 2U : 0) +
	                 (type & PERF_SAMPLE_REGS_USER ? REGISTER_COUNT : 0) + (layout->stack_bytes > 0) +
	                 (type & PERF_SAMPLE_RAW ? RAW_SYSCALL_WORDS : 0);

	return words * sizeof(uint64_t) + layout->stack_bytes;
}

/* The smallest valid size of a ring that holds this many bytes. */
static size_t ring_size(uint64_t bytes)
{
	size_t size = (size_t)getpagesize();

	while (size < bytes)
		size *= 2;
	return size;
}

/* Lists the layouts that the request allows, from the fullest stacks to the smallest samples. Returns how many. */
static size_t list_candidates(const struct sampling *sampling, struct sample_layout candidates[MAX_CANDIDATES])
{
	bool is_dwarf = sampling->stacks == STACKS_DWARF && sample_layout_wants_user_stack(sampling);
	uint16_t max_depth =
		(uint16_t)min_u64((uint64_t)procfs_setting("perf_event_max_stack", 127), MAX_STACK_DEPTH / 2);
	uint16_t depth = is_dwarf && !(sampling->event.scope & SCOPE_KERNEL) ? 0 : max_depth;
	size_t count = 0;

	for (uint32_t bytes = may_copy_deep_stacks(sampling) ? 4 * USUAL_STACK_BYTES : USUAL_STACK_BYTES;
	     sample_layout_wants_user_stack(sampling) && bytes >= (is_dwarf ? 4 : 8) * KIB; bytes /= 2)
		candidates[count++] = (struct sample_layout){
			.stack_bytes = (uint32_t)min_u64(bytes, DEEPEST_STACK_BYTES), depth, !is_dwarf
		};
	for (depth = max_depth; !is_dwarf && sampling->stacks != STACKS_NONE && !sampling->of_syscalls && depth >= 7;
	     depth /= 4)
		candidates[count++] = (struct sample_layout){ .depth = depth, true };
	if (sampling->stacks == STACKS_AUTO || count == 0)
		candidates[count++] = (struct sample_layout){ 0 };
	return count;
}

static bool refuse(const struct sampling *sampling, uint64_t bytes, uint64_t needed_bytes, struct error *err)
{
	char what[64] = "samples";
	bool has_stacks = sampling->stacks == STACKS_FP || sampling->stacks == STACKS_DWARF;

	if (sampling->entries)
		snprintf(what, sizeof what, "%" PRIu64 " samples", sampling->entries);
	return error_set_status(
		err, sampling->buffer_bytes ? STATUS_USAGE : STATUS_FAILED,
		"%s%s need a buffer of %zuK, and %s %" PRIu64 "K; %s%s%s", what, has_stacks ? " with such stacks" : "",
		ring_size(needed_bytes) / KIB, sampling->buffer_bytes ? "--buffer gives" : "locked memory leaves",
		bytes / KIB, sampling->buffer_bytes ? "give a larger one" : "raise ulimit -l",
		sampling->entries ? ", or ask for fewer --entries" : "", has_stacks ? ", or use --stacks auto" : "");
}

/* How many samples a ring must hold for it to get copies of this size. */
static uint64_t least_samples(const struct sampling *sampling, uint32_t stack_bytes)
{
	uint64_t period_ns = max_u64(sampling_period(sampling), 1);

	if (stack_bytes <= USUAL_STACK_BYTES)
		return stack_bytes == USUAL_STACK_BYTES ? MIN_SAMPLES_OF_USUAL_STACKS : MIN_SAMPLES;
	/* At a high rate, large copies must not wake the reader too often either. */
	return period_ns >= NS_PER_MS ? MIN_SAMPLES_OF_DEEP_STACKS : 2 * reader_delay_ns / period_ns;
}

static size_t choose_wakeup_bytes(const struct sampling *sampling, const struct sample_layout *layout)
{
	size_t quarter = layout->buffer_bytes / 4;

	if (sampling->with_data && !layout->stack_bytes)
		return min_u64(quarter, DATA_WAKEUP_BYTES);
	if (!may_copy_deep_stacks(sampling))
		return quarter;
	uint64_t spare_bytes = (reader_delay_ns / max_u64(sampling_period(sampling), 1) + 1) * layout->sample_bytes;

	return min_u64(max_u64(delta_u64(spare_bytes, layout->buffer_bytes), quarter), 3 * quarter);
}

/* Samples matter more than their copies, so their ring gets up to half of little memory, and a third of much. */
static size_t choose_bare_bytes(const struct sampling *sampling, size_t max_bytes)
{
	if (!sample_layout_keeps_copies_apart(sampling) || max_bytes < 2 * ring_size(LEAST_OF_TWO_RINGS))
		return 0;
	return ring_size(max_bytes / (max_bytes < (size_t)3 * MIB ? 4 : 6) + 1);
}

bool sample_layout_fit(const struct sampling *sampling, size_t max_bytes, struct sample_layout *layout,
                       struct error *err)
{
	size_t bare_bytes = choose_bare_bytes(sampling, max_bytes);
	size_t bytes = ring_size(sampling->buffer_bytes ? sampling->buffer_bytes : (max_bytes - bare_bytes) / 2 + 1);
	struct sample_layout candidates[MAX_CANDIDATES];
	size_t count = list_candidates(sampling, candidates);
	uint64_t needed_bytes = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t sample_bytes = largest_sample(sampling, &candidates[i]);
		uint64_t min_samples = least_samples(sampling, candidates[i].stack_bytes);

		needed_bytes = (sampling->entries ? sampling->entries : min_samples) * sample_bytes + SLACK_BYTES;
		if (needed_bytes > bytes)
			continue;
		*layout = candidates[i];
		layout->buffer_bytes = bytes;
		layout->sample_bytes = sample_bytes + SLACK_BYTES;
		layout->entries = sampling->entries;
		/* A ring that is drained gets room for four batches, since more samples come while it is being read. */
		if (sampling->entries && !sampling->buffer_bytes)
			layout->buffer_bytes =
				min_u64(bytes, ring_size(needed_bytes * (sampling->on_full == ON_FULL_DRAIN ? 4 : 1)));
		if (!sampling->entries && sampling->on_full != ON_FULL_DRAIN)
			layout->entries = (bytes - SLACK_BYTES) / sample_bytes;
		layout->bare_buffer_bytes = bare_bytes;
		layout->wakeup_bytes = choose_wakeup_bytes(sampling, layout);
		return true;
	}
	return refuse(sampling, bytes, needed_bytes, err);
}
