#include "src/perf/sample_event.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/os/fd_limit.h"
#include "src/os/sysfs.h"
#include "src/perf/sample_attributes.h"
#include "src/perf/stack_copies.h"

enum {
	FORMAT_LOST = 1 << 4, /* PERF_FORMAT_LOST, which older headers than those of Linux 6.0 lack. */
	SAMPLE_START_BYTES = 256, /* What usually comes before the copy of the stack. */
	PREFETCHED_STACK_BYTES = 2 << 10,
};

struct sample_event {
	struct sample_event_setup setup;
	int fds[EVENT_PART_LIMIT]; /* One for each type of core. All write to the ring of the first. */
	size_t fd_count;
	int aux_fds[EVENT_PART_LIMIT]; /* See open_behind_aux(). */
	size_t aux_count;
	struct ring ring;
	struct stack_copies *copies; /* If the layout keeps them apart; otherwise NULL. */
	uint64_t sample_type;
	struct sample_period fixed_period; /* Stays zeroed; used if the setup has no `period`. */
	bool at_exec;
	bool reads_losses; /* The kernel has PERF_FORMAT_LOST. */
	bool is_finished;
	uint64_t samples;
	/* The samples since the last reading that the sink wanted, and those that it did not. */
	uint64_t wanted, unwanted;
	uint64_t due_ns; /* With `first_period_ns`: the CPU time from which the next sample is kept. */
	uint64_t batch; /* Samples taken or lost since the last start or restart. */
	uint64_t last_sample_ns;
	size_t kept_stack_bytes; /* Of the last sample. */
	uint64_t stopped_ns; /* After a full batch: the moment up to which the stop has been counted. Otherwise 0. */
	uint64_t lost, lost_by_records, skipped, running_ns;
	uint64_t lost_by_inherited; /* The losses that the inherited events which write to this ring have reported. */
	bool may_have_overflowed; /* The ring was nearly full, and no record has come since to report a loss. */
	uint32_t sequence_at_reading;
	bool is_busy;
};

/* What read() gives. Without PERF_FORMAT_LOST it ends before `lost`. */
struct reading_with_losses {
	struct counter_reading reading;
	uint64_t lost;
};

bool sample_event_stops_late(const struct sampling *sampling)
{
	struct utsname system = { 0 };

	uname(&system);
	/* On Linux 6.16 and 6.17, a clock event that reaches its PERF_EVENT_IOC_REFRESH limit can hang the machine. */
	bool may_hang = text_after(system.release, "6.16.") || text_after(system.release, "6.17.") ||
	                text_after(system.release, "6.16-") || text_after(system.release, "6.17-");

	/* On a hybrid CPU the kernel would apply the limit to each type of core separately. */
	return sampling->on_full != ON_FULL_DRAIN &&
	       ((sampling->event.is_clock && may_hang) || sampling->event.part_count > 1);
}

static bool stops_when_full(const struct sample_event *event)
{
	return event->setup.sampling->on_full != ON_FULL_DRAIN;
}

static int try_open(struct sample_event *event, struct perf_event_attr *attributes, int leader_fd)
{
	attributes->read_format |= FORMAT_LOST;
	int fd = perf_open(attributes, event->setup.place, leader_fd);

	event->reads_losses = fd >= 0;
	attributes->read_format &= ~(uint64_t)FORMAT_LOST;
	return fd < 0 && errno == EINVAL ? perf_open(attributes, event->setup.place, leader_fd) : fd;
}

/*
 * On Sapphire Rapids and on the P-cores of Alder Lake, samples of loads tell where the data came from only while the
 * event mem-loads-aux counts in their group. The kernel refuses them with ENODATA without it.
 */
static int open_behind_aux(struct sample_event *event, struct perf_event_attr *attributes)
{
	struct perf_event_attr aux = sample_attributes_of_aux(attributes);
	int aux_fd = fd_limit_admit(perf_open(&aux, event->setup.place, -1));

	if (aux_fd < 0)
		return -1;
	event->aux_fds[event->aux_count++] = aux_fd;
	attributes->pinned = 0;
	return try_open(event, attributes, aux_fd);
}

static int open_part(struct sample_event *event, struct event_code code)
{
	struct perf_event_attr attributes = sample_attributes_make(&event->setup, code, event->sample_type);
	struct buffer_counts *counts = event->setup.counts;

	attributes.enable_on_exec = event->at_exec;
	if (event->setup.layout.bare_buffer_bytes) {
		event->copies = stack_copies_open(&attributes, event->setup.place, event->setup.layout.buffer_bytes,
		                                  event->setup.output ? event->setup.output->copies : NULL);
		event->sample_type = attributes.sample_type;
		if (!event->copies)
			return -1;
	}
	if (attributes.freq && counts->lowered_frequency)
		attributes.sample_freq = counts->lowered_frequency;
	int leader_fd = event->copies ? event->copies->fd : -1;
	int fd = try_open(event, &attributes, leader_fd);
	int failure = errno;

	if (fd < 0 && failure == EINVAL && sample_attributes_lower_frequency(counts, &attributes))
		fd = try_open(event, &attributes, leader_fd);
	else
		errno = failure;
	return fd_limit_admit(fd < 0 && errno == ENODATA ? open_behind_aux(event, &attributes) : fd);
}

/* Opens the event on each type of core, and maps the ring. Returns 0 or an errno. */
static int open_parts(struct sample_event *event)
{
	const struct event *sampled = &event->setup.sampling->event;
	const struct sample_layout *layout = &event->setup.layout;
	size_t bytes = layout->bare_buffer_bytes ? layout->bare_buffer_bytes : layout->buffer_bytes;

	for (const struct event_part *part = sampled->parts; part < sampled->parts + sampled->part_count; part++) {
		if (event->setup.place.cpu >= 0 && !sysfs_pmu_serves(part->pmu, event->setup.place.cpu))
			continue;
		struct event_code dummy = { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY };
		int fd = open_part(event, event->setup.is_placeholder ? dummy : part->code);

		if (fd < 0)
			return errno;
		event->fds[event->fd_count++] = fd;
		int output_fd = (event->setup.output ? event->setup.output : event)->fds[0];

		if (fd == output_fd && !ring_map(&event->ring, fd, bytes / (size_t)getpagesize()))
			return ENOMEM;
		if (fd != output_fd && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, output_fd) < 0)
			return errno;
	}
	return event->fd_count ? 0 : ENODEV;
}

struct sample_event *sample_event_open(const struct sample_event_setup *setup, bool at_exec)
{
	struct sample_event *event = alloc_zeroed(1, sizeof *event);

	*event = (struct sample_event){ *setup,
		                        .sample_type = sample_layout_sample_type(setup->sampling, &setup->layout),
		                        .at_exec = at_exec,
		                        .due_ns = setup->first_period_ns,
		                        .batch = setup->batch,
		                        .is_busy = true };
	if (!setup->period)
		event->setup.period = &event->fixed_period;
	int failure = open_parts(event);

	if (!failure)
		return event;
	sample_event_close(event);
	errno = failure;
	return NULL;
}

void sample_event_close(struct sample_event *event)
{
	ring_unmap(&event->ring);
	for (size_t i = 0; i < event->fd_count; i++)
		close(event->fds[i]);
	for (size_t i = 0; i < event->aux_count; i++)
		close(event->aux_fds[i]);
	stack_copies_close(event->copies);
	free(event);
}

int sample_event_try(const struct sampling *sampling, struct perf_place place)
{
	const uint64_t any_period = 1 << 20;
	struct sampling trial = *sampling;

	trial.frequency = 0;
	trial.period = any_period;
	struct sample_event *event = sample_event_open(
		&(struct sample_event_setup){ &trial, .place = place, .counts = &(struct buffer_counts){ 0 } }, false);

	if (!event)
		return errno == ENOMEM ? 0 : errno;
	sample_event_close(event);
	return 0;
}

static void ioctl_all(const struct sample_event *event, unsigned long request, uint64_t argument)
{
	for (size_t i = 0; i < event->fd_count; i++)
		ioctl(i == 0 ? sample_event_fd(event) : event->fds[i], request, argument);
}

void sample_event_start(struct sample_event *event)
{
	if (stops_when_full(event) && !event->setup.stops_late)
		ioctl_all(event, PERF_EVENT_IOC_REFRESH, event->setup.layout.entries - event->batch);
	else if (!event->at_exec)
		ioctl_all(event, PERF_EVENT_IOC_ENABLE, 0);
	if (event->at_exec) /* The event waits for the exec; the refresh limit stays set. */
		ioctl_all(event, PERF_EVENT_IOC_DISABLE, 0);
	event->at_exec = false;
	event->is_busy = true;
}

void sample_event_pause(struct sample_event *event)
{
	ioctl_all(event, PERF_EVENT_IOC_DISABLE, 0);
}

void sample_event_resume(struct sample_event *event)
{
	if (!sample_event_is_full(event))
		ioctl_all(event, PERF_EVENT_IOC_ENABLE, 0);
	event->is_busy = true;
}

void sample_event_finish(struct sample_event *event)
{
	ioctl_all(event, PERF_EVENT_IOC_DISABLE, 0);
	event->is_busy = event->is_finished = true;
}

int sample_event_fd(const struct sample_event *event)
{
	return event->copies ? event->copies->fd : event->fds[0];
}

const struct sample_layout *sample_event_layout(const struct sample_event *event)
{
	return &event->setup.layout;
}

bool sample_event_is_full(const struct sample_event *event)
{
	return event->stopped_ns;
}

size_t sample_event_backlog(const struct sample_event *event)
{
	return ring_backlog(&event->ring);
}

uint64_t sample_event_batch(const struct sample_event *event)
{
	return event->batch;
}

uint64_t sample_event_running_ns(const struct sample_event *event)
{
	return event->running_ns;
}

static void add_to_batch(struct sample_event *event, uint64_t samples)
{
	uint64_t entries = event->setup.layout.entries;

	if (stops_when_full(event))
		event->setup.counts->overshoot += delta_u64(max_u64(event->batch, entries), event->batch + samples);
	event->batch += samples;
	if (!stops_when_full(event) || event->batch < entries || sample_event_is_full(event))
		return;
	/* The kernel stops the event a moment after its last sample, which would undo a restart that came first. */
	ioctl_all(event, PERF_EVENT_IOC_DISABLE, 0);
	event->stopped_ns = event->setup.stops_late || !event->last_sample_ns ? clock_now() : event->last_sample_ns;
}

/* Takes a new total of lost samples. Both PERF_RECORD_LOST and read() report that, and either may be first. */
static void update_lost(struct sample_event *event, uint64_t lost)
{
	uint64_t more = delta_u64(event->lost, lost);

	event->lost += more;
	event->setup.counts->lost += more;
	add_to_batch(event, more);
}

/* Whether to keep a sample. With `first_period_ns` the timer runs fast, and most of its samples are left out. */
static bool keeps_sample(struct sample_event *event, const struct perf_event_header *raw, struct record_sink *sink)
{
	event->samples++;
	if (event->samples * event->setup.first_period_ns < event->due_ns)
		return false;
	if (event->setup.first_period_ns)
		event->due_ns += sampling_period(event->setup.sampling);
	bool is_wanted = perf_record_is_wanted(raw, sink);

	event->wanted += is_wanted;
	event->unwanted += !is_wanted;
	return is_wanted;
}

static void pass_sample(struct sample_event *event, const struct perf_event_header *raw, struct record_sink *sink)
{
	struct perf_record view;

	perf_record_view_sample(raw, event->sample_type, &view);
	if (event->copies && !stack_copies_attach(event->copies, &event->ring, raw, &view))
		event->setup.counts->lost_copies++;
	view.sample.chain_limit = event->setup.layout.depth;
	if (event->setup.period->period)
		view.sample.period = sample_period_at(event->setup.period, view.time_ns);
	event->last_sample_ns = view.time_ns;
	sink->take_view(sink, &view);
	event->kept_stack_bytes = view.sample.stack_bytes;
}

/* Counts a raw record, and passes it to the sink if it is wanted. Returns whether it was a sample. */
static bool handle_record(struct sample_event *event, const struct perf_event_header *raw, struct record_sink *sink)
{
	const uint64_t *words = (const uint64_t *)raw + 1;
	bool is_sample = raw->type == PERF_RECORD_SAMPLE;
	struct perf_record *record = NULL;

	if (is_sample && keeps_sample(event, raw, sink))
		pass_sample(event, raw, sink);
	if (raw->type == PERF_RECORD_SWITCH)
		record = perf_record_decode(raw, event->sample_type);
	event->setup.counts->throttled += raw->type == PERF_RECORD_THROTTLE;
	/* The hardware's own sampling lost these, so read() does not report them. */
	if (raw->type == PERF_RECORD_LOST_SAMPLES)
		event->setup.counts->skipped += words[0];
	if (raw->type == PERF_RECORD_LOST) {
		event->lost_by_records += words[1];
		update_lost(event, event->lost_by_records);
		if (event->setup.sampling->off_cpu)
			record = perf_record_create(RECORD_LOST, 0, event->setup.place.tid, event->last_sample_ns, "");
	}
	if (record) {
		event->last_sample_ns = record->time_ns;
		sink->take(sink, record);
	}
	return is_sample;
}

static bool is_overflowing(const struct sample_event *event)
{
	return (!stops_when_full(event) || event->setup.stops_late) &&
	       ring_backlog(&event->ring) + event->setup.layout.sample_bytes >= event->ring.data_bytes;
}

static void adjust_period(struct sample_event *event, uint64_t samples)
{
	struct sample_period *state = event->setup.period;

	if (state->period && !event->is_finished && sample_period_adjust(state, samples, clock_now()))
		ioctl_all(event, PERF_EVENT_IOC_PERIOD, (uintptr_t)&state->period);
}

/*
 * With copies of the stack, samples lie too far apart for the CPU to foresee what is read next, and waiting for memory
 * would be most of the work. The next sample is most likely laid out as this one, with the size of its copy at its end.
 */
static void prefetch_next(const struct sample_event *event, const struct perf_event_header *raw)
{
	if (!(event->sample_type & PERF_SAMPLE_STACK_USER))
		return;
	ring_prefetch(&event->ring, raw->size,
	              min_u64(event->kept_stack_bytes, PREFETCHED_STACK_BYTES) + SAMPLE_START_BYTES);
	ring_prefetch(&event->ring, 2 * (size_t)raw->size - sizeof(uint64_t), SAMPLE_START_BYTES);
}

size_t sample_event_drain(struct sample_event *event, struct ring_scratch *scratch, struct record_sink *sink)
{
	/* Drain only what is there now, so that a busy thread cannot keep the collector from the other rings. */
	size_t left = ring_backlog(&event->ring);
	size_t samples = 0;
	uint64_t lost = event->lost;

	event->may_have_overflowed &= left == 0;
	while (left > 0) {
		const struct perf_event_header *raw = ring_peek(&event->ring, scratch);

		prefetch_next(event, raw);
		samples += handle_record(event, raw, sink);
		left -= raw->size;
		event->may_have_overflowed |= is_overflowing(event);
		ring_consume(&event->ring, raw);
	}
	bool was_full = sample_event_is_full(event);

	adjust_period(event, samples + event->lost - lost);
	add_to_batch(event, samples);
	return samples + (sample_event_is_full(event) && !was_full ? sample_event_drain(event, scratch, sink) : 0);
}

/*
 * Tells lost samples from skipped ones. What read() reports as lost also includes samples that the kernel gave up by
 * itself, as for a timer that fired too late.
 */
static void classify_losses(struct sample_event *event, uint64_t by_reading)
{
	uint64_t unexplained = delta_u64(event->lost + event->skipped, by_reading);

	if (event->may_have_overflowed || is_overflowing(event)) {
		update_lost(event, event->lost + unexplained);
	} else {
		event->skipped += unexplained;
		/* On a CPU, only the target's share of the skipped samples counts. */
		event->setup.counts->skipped +=
			event->unwanted ? unexplained * event->wanted / (event->wanted + event->unwanted) : unexplained;
	}
	event->wanted = event->unwanted = 0;
}

/* Whether each period of the event's count was a sample, so that the count less the samples gives the losses. */
static bool count_reveals_losses(const struct sample_event *event)
{
	const struct sampling *sampling = event->setup.sampling;

	return sampling->event.code.type == PERF_TYPE_SOFTWARE && !sampling->event.is_clock &&
	       !sampling_has_varying_period(sampling) && event->setup.place.tid != 0;
}

/* The losses on a kernel without PERF_FORMAT_LOST. Known only at the end: before that, samples are on their way. */
static uint64_t losses_by_count(const struct sample_event *event, uint64_t count)
{
	if (!event->is_finished || !event->may_have_overflowed || !count_reveals_losses(event))
		return 0;
	return delta_u64(event->samples, count / sampling_period(event->setup.sampling));
}

bool sample_event_may_hide_losses(const struct sample_event *event)
{
	return event->may_have_overflowed && !event->reads_losses && !count_reveals_losses(event);
}

static void add_stopped_time(struct sample_event *event)
{
	uint64_t now_ns = clock_now();

	event->setup.counts->stopped_ns += delta_u64(event->stopped_ns, now_ns);
	event->stopped_ns = now_ns;
}

/* Whether the ring's sequence number moves when the thread gets a CPU. For tracepoints and breakpoints it does not. */
static bool page_reveals_switches(const struct sample_event *event)
{
	uint32_t type = event->setup.sampling->event.code.type;

	return type != PERF_TYPE_TRACEPOINT && type != PERF_TYPE_BREAKPOINT && event->ring.page &&
	       event->setup.place.tid != 0;
}

bool sample_event_sequence(const struct sample_event *event, uint32_t *sequence)
{
	*sequence = event->ring.page ? ring_sequence(&event->ring) : 0;
	return page_reveals_switches(event) && !sample_event_is_full(event);
}

bool sample_event_read(struct sample_event *event)
{
	uint32_t sequence = event->ring.page ? ring_sequence(&event->ring) : 0;
	uint64_t running_ns = 0;
	uint64_t lost = 0;

	if (sample_event_is_full(event))
		add_stopped_time(event);
	if (!event->is_busy && sequence == event->sequence_at_reading && page_reveals_switches(event))
		return false;
	for (size_t i = 0; i < event->fd_count; i++) {
		struct reading_with_losses values = { 0 };

		if (read(event->fds[i], &values, sizeof values) > 0) {
			running_ns += values.reading.running_ns;
			lost += event->reads_losses ? values.lost : losses_by_count(event, values.reading.count);
		}
	}
	if (event->setup.output) {
		event->setup.output->lost_by_inherited += delta_u64(event->lost, lost);
		event->lost = max_u64(event->lost, lost);
	} else {
		classify_losses(event, lost + event->lost_by_inherited);
	}
	event->sequence_at_reading = sequence;
	event->is_busy = running_ns > event->running_ns;
	event->setup.counts->running_ns += delta_u64(event->running_ns, running_ns);
	event->running_ns = max_u64(event->running_ns, running_ns);
	return event->is_busy;
}

bool sample_event_is_running(const struct sample_event *event)
{
	struct reading_with_losses values[2] = { 0 };

	for (size_t i = 0; i < COUNT_OF(values); i++)
		if (read(event->fds[0], &values[i], sizeof values[i]) <= 0)
			return false;
	return values[1].reading.running_ns > values[0].reading.running_ns;
}

void sample_event_restart(struct sample_event *event)
{
	struct buffer_counts *counts = event->setup.counts;

	counts->smallest_batch = counts->restarts++ ? min_u64(counts->smallest_batch, event->batch) : event->batch;
	counts->largest_batch = max_u64(counts->largest_batch, event->batch);
	add_stopped_time(event);
	event->batch = event->stopped_ns = 0;
	sample_event_start(event);
}
