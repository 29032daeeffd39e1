#include "src/perf/probes/stack_events.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/os/fd_limit.h"

enum {
	/* With its period, a sample shows which event it is from. */
	SAMPLE_TYPE =
		PERF_SAMPLE_IP | RECORD_SAMPLE_ID | PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
	MIN_RING_BYTES = 32 << 10,
	MAX_RING_BYTES = 4 << 20,
	MAX_COPY_BYTES = 8 << 10,
	COPIES_IN_SMALL_RING = 16,
	SLOW_CLOCK_FACTOR = 10, /* Where no stacks are wanted. */
};

struct stack_events {
	struct probe_context *context;
	struct ring ring; /* The clock's, to which all the events write. */
	struct id_list fds; /* The clock comes first. */
	int site_fds[SITE_LIMIT]; /* Each is also in `fds`; or -1. */
	size_t sampling_count; /* How many of `fds` are the clock and the event of switches. */
	bool has_copies, has_uprobes, samples_kernel, is_sampling;
	struct perf_place place;
};

static struct perf_event_attr attributes_for(const struct stack_events *events, struct event_code code,
                                             enum event_scope scope, size_t ring_bytes)
{
	struct perf_event_attr attributes = perf_attributes(code, scope);

	attributes.inherit = events->place.cpu >= 0;
	attributes.remove_on_exec = attributes.use_clockid = attributes.watermark = 1;
	attributes.clockid = CLOCK_MONOTONIC;
	attributes.wakeup_watermark = (uint32_t)ring_bytes; /* The ring is polled, so a wake-up would be wasted. */
	attributes.sample_period = 1;
	attributes.sample_type = SAMPLE_TYPE;
	attributes.sample_regs_user = REGISTERS_MASK;
	if (events->has_copies)
		attributes.sample_stack_user = (uint32_t)min_u64(MAX_COPY_BYTES, ring_bytes / COPIES_IN_SMALL_RING);
	return attributes;
}

/* Returns the descriptor, or -1. `uprobe` is NULL for any other kind of event. */
static int add_event(struct stack_events *events, struct perf_event_attr attributes, const struct uprobe_target *uprobe)
{
	int fd = fd_limit_admit(uprobe ? uprobe_open(&events->context->workers, &attributes, *uprobe, -1)
	                               : perf_open(&attributes, events->place, -1));

	if (fd < 0 && errno == EINVAL && attributes.remove_on_exec) { /* Linux before 5.13 lacks that flag. */
		attributes.remove_on_exec = 0;
		return add_event(events, attributes, uprobe);
	}
	if (fd >= 0 && events->fds.count)
		ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, events->fds.ids[0]);
	if (fd >= 0)
		id_list_push(&events->fds, fd);
	return fd;
}

static bool add_clock(struct stack_events *events, enum event_scope scope, size_t ring_bytes)
{
	struct perf_event_attr attributes = attributes_for(events, perf_task_clock(), scope, ring_bytes);

	attributes.sample_period = STACK_EVENTS_PERIOD_NS * (events->has_copies ? 1 : SLOW_CLOCK_FACTOR);
	return add_event(events, attributes, NULL) >= 0;
}

static void add_entry_probe(struct stack_events *events, const struct probe_group_setup *setup, size_t site)
{
	const struct probe_site *entry = &setup->sites[site];
	struct uprobe_target target = { setup->pid, setup->tid, entry->file_fd, entry->offset };
	struct event_code code =
		events->has_uprobes ? (struct event_code){ 0 } : probe_group_breakpoint_code(entry->address);
	struct perf_event_attr attributes = attributes_for(events, code, SCOPE_USER, events->ring.data_bytes);

	attributes.disabled = 0;
	events->site_fds[site] = add_event(events, attributes, events->has_uprobes ? &target : NULL);
	if (setup->hit_limit)
		stack_events_control_site(events, site, PERF_EVENT_IOC_REFRESH, (int)setup->hit_limit);
}

struct stack_events *stack_events_open(const struct probe_group_setup *setup, int cpu, size_t ring_bytes)
{
	static const struct event_code switches = { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES };
	size_t least_bytes = max_u64(MIN_RING_BYTES, (uint64_t)getpagesize());
	size_t bytes = setup->request->takes_stacks ? MAX_RING_BYTES : least_bytes;

	while (bytes > ring_bytes)
		bytes /= 2;
	if (bytes < least_bytes)
		return NULL;
	struct stack_events *events = alloc_zeroed(1, sizeof *events);

	events->context = setup->context;
	events->place = (struct perf_place){ setup->tid, cpu };
	memset(events->site_fds, -1, sizeof events->site_fds);
	events->has_copies = setup->request->takes_stacks;
	events->samples_kernel = events->has_copies && add_clock(events, SCOPE_BOTH, bytes);
	if ((!events->samples_kernel && !add_clock(events, SCOPE_USER, bytes)) ||
	    !ring_map(&events->ring, events->fds.ids[0], bytes / (size_t)getpagesize())) {
		stack_events_close(events);
		return NULL;
	}
	if (events->samples_kernel)
		add_event(events, attributes_for(events, switches, SCOPE_BOTH, bytes), NULL);
	events->sampling_count = events->fds.count;
	events->has_uprobes = setup->method == PROBE_UPROBE;
	for (size_t site = 0; events->has_copies && site < setup->site_count; site++)
		if (setup->sites[site].is_entry)
			add_entry_probe(events, setup, site);
	return events;
}

void stack_events_close(struct stack_events *events)
{
	if (!events)
		return;
	ring_unmap(&events->ring);
	for (size_t i = events->fds.count; i-- > 0;) {
		if (events->has_uprobes)
			id_list_push(&events->context->closer.queued_fds, events->fds.ids[i]);
		else
			close(events->fds.ids[i]);
	}
	id_list_free(&events->fds);
	free(events);
}

void stack_events_stop(struct stack_events *events)
{
	for (size_t i = 0; events && i < events->fds.count; i++)
		ioctl(events->fds.ids[i], PERF_EVENT_IOC_DISABLE, 0);
}

void stack_events_set_sampling(struct stack_events *events, bool is_on)
{
	if (!events || events->is_sampling == is_on)
		return;
	events->is_sampling = is_on;
	for (size_t i = 0; i < events->sampling_count; i++)
		ioctl(events->fds.ids[i], is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

bool stack_events_are_sampling(const struct stack_events *events)
{
	return events && events->is_sampling;
}

size_t stack_events_locked_bytes(const struct stack_events *events)
{
	return events ? ring_locked_bytes(&events->ring) : 0;
}

size_t stack_events_count(const struct stack_events *events)
{
	return events ? events->fds.count : 0;
}

unsigned stack_events_lacks(const struct stack_events *events, size_t site)
{
	if (!events)
		return CALL_LACKS_MEMORY;
	return (events->site_fds[site] < 0 ? CALL_LACKS_BREAKPOINT : 0U) |
	       (events->samples_kernel ? 0U : CALL_LACKS_KERNEL);
}

void stack_events_control_site(struct stack_events *events, size_t site, unsigned long request, int argument)
{
	if (events && events->site_fds[site] >= 0)
		ioctl(events->site_fds[site], request, argument);
}

bool stack_events_has_backlog(const struct stack_events *events)
{
	return events && ring_backlog(&events->ring);
}

void stack_events_drain(struct stack_events *events, struct vector *records)
{
	/* Only the records that are there now: a busy thread must not keep the collector from the others. */
	for (size_t left = events ? ring_backlog(&events->ring) : 0; left > 0;) {
		struct ring_scratch *scratch = &events->context->scratch;
		const struct perf_event_header *raw = ring_peek(&events->ring, scratch);

		if (raw->type == PERF_RECORD_SAMPLE)
			vector_push(records, perf_record_decode(raw, SAMPLE_TYPE));
		left -= raw->size;
		ring_consume(&events->ring, raw);
		if ((const void *)raw == scratch) /* A stack can hold secrets. */
			explicit_bzero(scratch, raw->size);
	}
}

enum stack_copy_cause stack_events_cause(const struct sample *sample)
{
	return sample->period > 1 ? COPIED_BY_CLOCK : sample->in_kernel ? COPIED_AT_SWITCH : COPIED_AT_ENTRY;
}
