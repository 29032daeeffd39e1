#include "src/perf/sample_event.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/os/fd_limit.h"
#include "src/os/sysfs.h"

enum {
	FORMAT_LOST = 1 << 4, /* PERF_FORMAT_LOST, of Linux 6.0. */
	DATA_WATERMARK = 32 << 10, /* Early, so that the maps can be read while the addresses still hold. */
};

struct sample_event {
	struct sample_event_setup setup;
	int fds[EVENT_PART_LIMIT]; /* One for each type of core. All write to the first one's ring. */
	size_t fd_count;
	struct ring ring;
	uint64_t sample_type;
	struct sample_period fixed_period; /* Zeroed, for a setup without one. */
	bool at_exec;
	bool reads_losses; /* The kernel has PERF_FORMAT_LOST. */
	bool is_finished;
	uint64_t samples;
	uint64_t wanted, unwanted; /* Samples since the last reading. */
	uint64_t due_ns; /* With a phase: the CPU time at which the next sample is to be kept. */
	uint64_t batch; /* Samples taken or lost since the last start. */
	uint64_t last_sample_ns;
	uint64_t stopped_ns; /* Up to when its stop has been counted; 0 while it runs. */
	uint64_t lost, lost_by_records, skipped, running_ns;
	uint64_t lost_by_inherited; /* The sum of the readings of those that write to its buffer. */
	bool may_have_overflowed; /* With no record since, which would have told of it. */
	uint32_t sequence_at_reading;
	bool is_busy;
};

bool sample_event_stops_late(const struct sampling *sampling)
{
	struct utsname system = { 0 };

	uname(&system);
	/* On these kernels, a clock that reaches its limit can hang the machine. */
	bool may_hang = text_after(system.release, "6.16.") || text_after(system.release, "6.17.") ||
	                text_after(system.release, "6.16-") || text_after(system.release, "6.17-");

	/* Each type of core has a limit of its own. */
	return sampling->on_full != ON_FULL_DRAIN &&
	       ((sampling->event.is_clock && may_hang) || sampling->event.part_count > 1);
}

static bool has_limit(const struct sample_event *tap)
{
	return tap->setup.sampling->on_full != ON_FULL_DRAIN;
}

static struct perf_event_attr attributes_for(const struct sample_event *tap, struct event_code code)
{
	const struct sampling *sampling = tap->setup.sampling;
	const struct sample_layout *shape = &tap->setup.shape;
	struct perf_event_attr attributes = perf_attributes(code, sampling->event.scope);

	attributes.freq = (tap->sample_type & PERF_SAMPLE_PERIOD) != 0;
	attributes.sample_period = attributes.freq             ? sampling->frequency
	                           : tap->setup.period->period ? tap->setup.period->period
	                           : tap->setup.phase_ns       ? tap->setup.phase_ns
	                                                       : sampling_period(sampling);
	attributes.inherit = tap->setup.inheritance != INHERIT_NONE;
	attributes.inherit_thread = tap->setup.inheritance == INHERIT_THREADS;
	attributes.sample_type = tap->sample_type;
	attributes.use_clockid = 1;
	attributes.clockid = CLOCK_MONOTONIC;
	attributes.enable_on_exec = tap->at_exec;
	attributes.exclude_idle |= sampling->event.is_clock && !tap->setup.keeps_idle;
	attributes.context_switch = attributes.sample_id_all = sampling->off_cpu;
	attributes.sample_max_stack = shape->depth;
	attributes.exclude_callchain_kernel = attributes.exclude_kernel;
	attributes.exclude_callchain_user = !shape->has_user_chain;
	attributes.sample_regs_user = tap->sample_type & PERF_SAMPLE_REGS_USER ? REGISTERS_MASK : 0;
	attributes.sample_stack_user = shape->stack_bytes;
	attributes.watermark = shape->entries == 0;
	if (attributes.watermark)
		attributes.wakeup_watermark =
			(uint32_t)min_u64(shape->buffer_bytes / 4,
		                          sampling->with_data && !shape->stack_bytes ? DATA_WATERMARK : SIZE_MAX);
	else /* The kernel says nothing at the limit itself. An overshoot would put a count of wakes out of step. */
		attributes.wakeup_events = tap->setup.stops_late ? 1 : (uint32_t)shape->entries;
	return attributes;
}

static int open_part(struct sample_event *tap, struct event_code code)
{
	struct perf_event_attr attributes = attributes_for(tap, code);
	bool may_lower = code.precision == PRECISION_HIGHEST;

	for (unsigned precision = may_lower ? 3 : code.precision;; precision--) {
		attributes.precise_ip = precision & 3;
		attributes.read_format |= FORMAT_LOST;
		int fd = perf_open(&attributes, tap->setup.place, -1);

		tap->reads_losses = fd >= 0;
		attributes.read_format &= ~(uint64_t)FORMAT_LOST;
		if (fd < 0 && errno == EINVAL)
			fd = perf_open(&attributes, tap->setup.place, -1);
		if (fd >= 0 || !may_lower || precision == 0)
			return fd_limit_admit(fd);
	}
}

/* 0 or an errno. */
static int open_parts(struct sample_event *tap)
{
	const struct event *event = &tap->setup.sampling->event;

	for (const struct event_part *part = event->parts; part < event->parts + event->part_count; part++) {
		if (tap->setup.place.cpu >= 0 && !sysfs_pmu_serves(part->pmu, tap->setup.place.cpu))
			continue;
		int fd = open_part(tap, part->code);

		if (fd < 0)
			return errno;
		tap->fds[tap->fd_count++] = fd;
		int output_fd = sample_event_fd(tap->setup.output ? tap->setup.output : tap);

		if (fd == output_fd && !ring_map(&tap->ring, fd, tap->setup.shape.buffer_bytes / (size_t)getpagesize()))
			return ENOMEM;
		if (fd != output_fd && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, output_fd) < 0)
			return errno;
	}
	return tap->fd_count ? 0 : ENODEV;
}

struct sample_event *sample_event_open(const struct sample_event_setup *setup, bool at_exec)
{
	struct sample_event *tap = alloc_zeroed(1, sizeof *tap);

	*tap = (struct sample_event){ *setup,
		                      .sample_type = sample_layout_sample_type(setup->sampling, &setup->shape),
		                      .at_exec = at_exec,
		                      .due_ns = setup->phase_ns,
		                      .batch = setup->batch,
		                      .is_busy = true };
	if (!setup->period)
		tap->setup.period = &tap->fixed_period;
	int failure = open_parts(tap);

	if (!failure)
		return tap;
	sample_event_close(tap);
	errno = failure;
	return NULL;
}

void sample_event_close(struct sample_event *tap)
{
	ring_unmap(&tap->ring);
	for (size_t i = 0; i < tap->fd_count; i++)
		close(tap->fds[i]);
	free(tap);
}

static void tell(const struct sample_event *tap, unsigned long request, uint64_t argument)
{
	for (size_t i = 0; i < tap->fd_count; i++)
		ioctl(tap->fds[i], request, argument);
}

void sample_event_start(struct sample_event *tap)
{
	if (has_limit(tap) && !tap->setup.stops_late)
		tell(tap, PERF_EVENT_IOC_REFRESH, tap->setup.shape.entries - tap->batch);
	else if (!tap->at_exec)
		tell(tap, PERF_EVENT_IOC_ENABLE, 0);
	if (tap->at_exec) /* The limit stays. */
		tell(tap, PERF_EVENT_IOC_DISABLE, 0);
	tap->at_exec = false;
	tap->is_busy = true;
}

void sample_event_pause(struct sample_event *tap)
{
	tell(tap, PERF_EVENT_IOC_DISABLE, 0);
}

void sample_event_resume(struct sample_event *tap)
{
	if (!sample_event_is_full(tap))
		tell(tap, PERF_EVENT_IOC_ENABLE, 0);
	tap->is_busy = true;
}

void sample_event_finish(struct sample_event *tap)
{
	tell(tap, PERF_EVENT_IOC_DISABLE, 0);
	tap->is_busy = tap->is_finished = true;
}

int sample_event_fd(const struct sample_event *tap)
{
	return tap->fds[0];
}

const struct sample_layout *sample_event_shape(const struct sample_event *tap)
{
	return &tap->setup.shape;
}

bool sample_event_is_full(const struct sample_event *tap)
{
	return tap->stopped_ns;
}

size_t sample_event_backlog(const struct sample_event *tap)
{
	return ring_backlog(&tap->ring);
}

uint64_t sample_event_batch(const struct sample_event *tap)
{
	return tap->batch;
}

uint64_t sample_event_running_ns(const struct sample_event *tap)
{
	return tap->running_ns;
}

static void add_to_batch(struct sample_event *tap, uint64_t samples)
{
	uint64_t entries = tap->setup.shape.entries;

	if (has_limit(tap))
		tap->setup.counts->overshoot += delta_u64(max_u64(tap->batch, entries), tap->batch + samples);
	tap->batch += samples;
	if (!has_limit(tap) || tap->batch < entries || sample_event_is_full(tap))
		return;
	/* The kernel stops the event a moment after its last sample, which would undo a restart that came first. */
	tell(tap, PERF_EVENT_IOC_DISABLE, 0);
	tap->stopped_ns = tap->setup.stops_late || !tap->last_sample_ns ? clock_now() : tap->last_sample_ns;
}

/* Records and readings each tell of all the losses so far, and either may be first. */
static void learn_of_losses(struct sample_event *tap, uint64_t lost)
{
	uint64_t more = delta_u64(tap->lost, lost);

	tap->lost += more;
	tap->setup.counts->lost += more;
	add_to_batch(tap, more);
}

static bool keeps_sample(struct sample_event *tap, const struct perf_event_header *record, struct record_sink *taker)
{
	tap->samples++;
	if (tap->samples * tap->setup.phase_ns < tap->due_ns)
		return false;
	if (tap->setup.phase_ns)
		tap->due_ns += sampling_period(tap->setup.sampling);
	bool is_wanted = perf_record_is_wanted(record, taker);

	tap->wanted += is_wanted;
	tap->unwanted += !is_wanted;
	return is_wanted;
}

/* Returns whether it was a sample. */
static bool take_record(struct sample_event *tap, const struct perf_event_header *record, struct record_sink *taker)
{
	const uint64_t *words = (const uint64_t *)record + 1;
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	bool is_kept = is_sample ? keeps_sample(tap, record, taker) : record->type == PERF_RECORD_SWITCH;
	struct perf_record *trace = is_kept ? perf_record_decode(record, tap->sample_type) : NULL;

	if (trace && is_sample)
		trace->sample.chain_limit = tap->setup.shape.depth;
	if (trace && is_sample && tap->setup.period->period)
		trace->sample.period = sample_period_at(tap->setup.period, trace->time_ns);
	tap->setup.counts->throttled += record->type == PERF_RECORD_THROTTLE;
	if (record->type == PERF_RECORD_LOST_SAMPLES) /* By the hardware's own sampling, so no reading includes them. */
		tap->setup.counts->skipped += words[0];
	if (record->type == PERF_RECORD_LOST) {
		tap->lost_by_records += words[1];
		learn_of_losses(tap, tap->lost_by_records);
		if (tap->setup.sampling->off_cpu)
			trace = perf_record_create(RECORD_LOST, 0, tap->setup.place.tid, tap->last_sample_ns, "");
	}
	if (trace) {
		tap->last_sample_ns = trace->time_ns;
		taker->take(taker, trace);
	}
	return is_sample;
}

static bool is_overflowing(const struct sample_event *tap)
{
	return (!has_limit(tap) || tap->setup.stops_late) &&
	       ring_backlog(&tap->ring) + tap->setup.shape.sample_bytes >= tap->ring.data_bytes;
}

static void adjust_period(struct sample_event *tap, uint64_t samples)
{
	struct sample_period *control = tap->setup.period;

	if (control->period && !tap->is_finished && sample_period_adjust(control, samples, clock_now()))
		tell(tap, PERF_EVENT_IOC_PERIOD, (uintptr_t)&control->period);
}

size_t sample_event_drain(struct sample_event *tap, struct ring_scratch *spare, struct record_sink *taker)
{
	/* No further than it is filled now: a busy thread must not keep us from the others. */
	size_t left = ring_backlog(&tap->ring);
	size_t samples = 0;
	uint64_t lost = tap->lost;

	tap->may_have_overflowed &= left == 0;
	while (left > 0) {
		const struct perf_event_header *record = ring_peek(&tap->ring, spare);

		samples += take_record(tap, record, taker);
		left -= record->size;
		tap->may_have_overflowed |= is_overflowing(tap);
		ring_consume(&tap->ring, record);
	}
	bool was_full = sample_event_is_full(tap);

	adjust_period(tap, samples + tap->lost - lost);
	add_to_batch(tap, samples);
	return samples + (sample_event_is_full(tap) && !was_full ? sample_event_drain(tap, spare, taker) : 0);
}

/* A reading also includes samples that the kernel gave up by itself, as for a timer that fired too late. */
static void sort_out_losses(struct sample_event *tap, uint64_t by_reading)
{
	uint64_t unexplained = delta_u64(tap->lost + tap->skipped, by_reading);

	if (tap->may_have_overflowed || is_overflowing(tap)) {
		learn_of_losses(tap, tap->lost + unexplained);
	} else {
		tap->skipped += unexplained;
		/* Those of other tasks are of no concern. */
		tap->setup.counts->skipped +=
			tap->unwanted ? unexplained * tap->wanted / (tap->wanted + tap->unwanted) : unexplained;
	}
	tap->wanted = tap->unwanted = 0;
}

/* Whether each period that the event has counted was a sample, kept or lost. */
static bool count_tells_of_losses(const struct sample_event *tap)
{
	const struct sampling *sampling = tap->setup.sampling;

	return sampling->event.code.type == PERF_TYPE_SOFTWARE && !sampling->event.is_clock &&
	       !sampling_has_varying_period(sampling) && tap->setup.place.tid != 0;
}

/* For a kernel whose readings lack the losses. While the event runs, samples are on their way. */
static uint64_t losses_by_count(const struct sample_event *tap, uint64_t count)
{
	if (!tap->is_finished || !tap->may_have_overflowed || !count_tells_of_losses(tap))
		return 0;
	return delta_u64(tap->samples, count / sampling_period(tap->setup.sampling));
}

bool sample_event_may_hide_losses(const struct sample_event *tap)
{
	return tap->may_have_overflowed && !tap->reads_losses && !count_tells_of_losses(tap);
}

static void count_stop(struct sample_event *tap)
{
	uint64_t now_ns = clock_now();

	tap->setup.counts->stopped_ns += delta_u64(tap->stopped_ns, now_ns);
	tap->stopped_ns = now_ns;
}

/* Tracepoints and breakpoints leave their page as it is when the thread gets a CPU. */
static bool page_tells_of_running(const struct sample_event *tap)
{
	uint32_t type = tap->setup.sampling->event.code.type;

	return type != PERF_TYPE_TRACEPOINT && type != PERF_TYPE_BREAKPOINT && tap->ring.page &&
	       tap->setup.place.tid != 0;
}

bool sample_event_sequence(const struct sample_event *tap, uint32_t *sequence)
{
	*sequence = tap->ring.page ? ring_sequence(&tap->ring) : 0;
	return page_tells_of_running(tap) && !sample_event_is_full(tap);
}

bool sample_event_read(struct sample_event *tap)
{
	uint32_t sequence = tap->ring.page ? ring_sequence(&tap->ring) : 0;
	uint64_t running_ns = 0;
	uint64_t lost = 0;

	if (sample_event_is_full(tap))
		count_stop(tap);
	if (!tap->is_busy && sequence == tap->sequence_at_reading && page_tells_of_running(tap))
		return false;
	for (size_t i = 0; i < tap->fd_count; i++) {
		struct {
			struct counter_reading reading;
			uint64_t lost;
		} values = { 0 };

		if (read(tap->fds[i], &values, sizeof values) > 0) {
			running_ns += values.reading.running_ns;
			lost += tap->reads_losses ? values.lost : losses_by_count(tap, values.reading.count);
		}
	}
	if (tap->setup.output) {
		tap->setup.output->lost_by_inherited += delta_u64(tap->lost, lost);
		tap->lost = max_u64(tap->lost, lost);
	} else {
		sort_out_losses(tap, lost + tap->lost_by_inherited);
	}
	tap->sequence_at_reading = sequence;
	tap->is_busy = running_ns > tap->running_ns;
	tap->setup.counts->running_ns += delta_u64(tap->running_ns, running_ns);
	tap->running_ns = max_u64(tap->running_ns, running_ns);
	return tap->is_busy;
}

bool sample_event_is_ticking(const struct sample_event *tap)
{
	struct {
		struct counter_reading reading;
		uint64_t lost;
	} values[2] = { 0 };

	for (size_t i = 0; i < COUNT_OF(values); i++)
		if (read(tap->fds[0], &values[i], sizeof values[i]) <= 0)
			return false;
	return values[1].reading.running_ns > values[0].reading.running_ns;
}

void sample_event_restart(struct sample_event *tap)
{
	struct buffer_counts *counts = tap->setup.counts;

	counts->smallest_batch = counts->restarts++ ? min_u64(counts->smallest_batch, tap->batch) : tap->batch;
	counts->largest_batch = max_u64(counts->largest_batch, tap->batch);
	count_stop(tap);
	tap->batch = tap->stopped_ns = 0;
	sample_event_start(tap);
}
