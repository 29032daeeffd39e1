#include "src/perf/probes/inherited_probes.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/os/fd_limit.h"
#include "src/os/sysfs.h"
#include "src/perf/probes/stack_events.h"

enum {
	SAMPLE_ID = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
	MAX_RING_BYTES = 4 << 20,
	MIN_RING_BYTES = 64 << 10,
};

/* The perf events on one CPU. */
struct cpu_group {
	int cpu;
	unsigned core; /* The bit of its type of core, on a hybrid CPU; 0 if it is offline. */
	int ring_fd; /* A dummy event that outlasts exec, and so can report it. */
	struct ring ring;
	struct id_list fds; /* The leader, a task clock, comes first. */
	struct stack_events *stack_events; /* Or NULL. */

	/* While reading: */
	size_t left; /* The bytes of records that belong to the present reading. */
	uint64_t next_ns; /* The time of the next record, if it has been looked at; or 0. */

	/* Once the ring has been found full: */
	size_t before_loss; /* The bytes of records that are older than the loss. */
	uint64_t freed_ns; /* When the ring had room again, on perf's clock. */
};

struct inherited_probes {
	struct ring_scratch *scratch;
	struct inherited_reader reader;
	struct cpu_group *groups; /* As many as the reader has CPUs. */
	uint64_t until_ns; /* The time up to which the present reading goes. */
	struct vector waiting; /* The groups that have records for that reading. */
};

static struct event_code software_event(uint64_t config)
{
	return (struct event_code){ .type = PERF_TYPE_SOFTWARE, .config = config };
}

/* `extra` is the PERF_SAMPLE_ bits that the event's samples need besides SAMPLE_ID. */
static struct perf_event_attr attributes_for(const struct probe_group_setup *setup, struct event_code code,
                                             enum event_scope scope, uint64_t period, uint64_t extra)
{
	struct perf_event_attr attributes = probe_group_attributes(setup->request, code, scope, period);

	attributes.inherit = attributes.sample_id_all = 1;
	attributes.sample_type = SAMPLE_ID | extra;
	return attributes;
}

static bool add_member(struct cpu_group *group, struct perf_event_attr attributes, pid_t tid)
{
	struct perf_place place = { tid, group->cpu };
	int fd = fd_limit_admit(perf_open(&attributes, place, group->fds.count ? group->fds.ids[0] : -1));

	if (fd >= 0)
		id_list_push(&group->fds, fd);
	return fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, group->ring_fd) == 0;
}

static bool add_sampled(struct inherited_probes *inherited, size_t cpu, struct perf_event_attr attributes, pid_t tid,
                        struct hit_source source)
{
	struct cpu_group *group = &inherited->groups[cpu];

	if (!add_member(group, attributes, tid) ||
	    ioctl(group->fds.ids[group->fds.count - 1], PERF_EVENT_IOC_ID, &source.id) < 0)
		return false;
	ARRAY_PUSH(&inherited->reader.cpus[cpu].meanings, source);
	return true;
}

static bool add_ring(struct cpu_group *group, const struct probe_group_setup *setup, size_t bytes)
{
	struct perf_event_attr attributes =
		attributes_for(setup, software_event(PERF_COUNT_SW_DUMMY), SCOPE_USER, 0, 0);

	attributes.remove_on_exec = 0;
	attributes.task = attributes.comm = attributes.comm_exec = attributes.watermark = 1;
	attributes.wakeup_watermark = (uint32_t)(bytes / 4);
	group->ring_fd = fd_limit_admit(perf_open(&attributes, (struct perf_place){ setup->tid, group->cpu }, -1));
	if (group->ring_fd < 0)
		return false;
	errno = ring_map(&group->ring, group->ring_fd, bytes / (size_t)getpagesize()) ? 0 : ENOMEM;
	return !errno;
}

static bool add_amount(struct inherited_probes *inherited, size_t cpu, const struct probe_group_setup *setup,
                       size_t amount)
{
	const struct event *event = &setup->request->events->events[amount - AMOUNT_FIRST_EVENT];
	struct cpu_group *group = &inherited->groups[cpu];
	unsigned char *source = &inherited->reader.source_of_amount[amount];
	const struct event_part *part = call_request_part(event, group->core);
	/* A dummy keeps the place of an event that this CPU lacks, so that all groups have the same layout. */
	struct event_code code = part ? part->code : software_event(PERF_COUNT_SW_DUMMY);

	if (!event->via_perf || event->is_clock) {
		*source = inherited->reader.source_of_amount[AMOUNT_CPU];
		return true;
	}
	if (event->figure == FIGURE_SWITCHES) {
		*source = SWITCH_RECORDS;
		return true;
	}
	*source = inherited->reader.reads_at_switches ? (unsigned char)group->fds.count : FROM_RECORDS;
	if (inherited->reader.reads_at_switches)
		return add_member(group, attributes_for(setup, code, event->scope, 0, 0), setup->tid);
	errno = EOPNOTSUPP;
	return part && code.type == PERF_TYPE_SOFTWARE &&
	       add_sampled(inherited, cpu, attributes_for(setup, code, event->scope, 1, 0), setup->tid,
	                   (struct hit_source){ .kind = SAMPLE_OF_AMOUNT, amount });
}

static unsigned core_of(const struct call_request *request, int cpu)
{
	for (size_t i = 0; i < request->core_type_count; i++)
		if (sysfs_pmu_serves(request->core_types[i].pmu, cpu))
			return request->core_types[i].core;
	return 0;
}

static bool open_group(struct inherited_probes *inherited, size_t cpu, const struct probe_group_setup *setup,
                       size_t ring_bytes)
{
	struct inherited_reader *reader = &inherited->reader;
	struct cpu_group *group = &inherited->groups[cpu];
	struct perf_event_attr leader = attributes_for(setup, perf_task_clock(), CLOCK_SCOPE, 0, 0);
	uint64_t hit_fields = PERF_SAMPLE_REGS_USER | (reader->has_readings ? PERF_SAMPLE_READ : 0);

	group->core = core_of(setup->request, group->cpu);
	reader->cpus[cpu].lacked_events = call_request_lacked_events(setup->request, group->core);
	leader.pinned = leader.disabled = leader.context_switch = 1;
	bool ok = add_ring(group, setup, ring_bytes) && add_member(group, leader, setup->tid);

	for (size_t i = AMOUNT_FIRST_EVENT; ok && i < reader->amount_count; i++)
		ok = add_amount(inherited, cpu, setup, i);
	if (ok && inherited->reader.reads_at_switches)
		ok = add_sampled(inherited, cpu,
		                 attributes_for(setup, software_event(PERF_COUNT_SW_CONTEXT_SWITCHES), SCOPE_BOTH, 1,
		                                PERF_SAMPLE_READ),
		                 setup->tid, (struct hit_source){ .kind = SAMPLE_OF_SWITCH });
	for (size_t i = 0; ok && i < setup->site_count; i++) {
		struct perf_event_attr probe = attributes_for(
			setup, probe_group_breakpoint_code(setup->sites[i].address), SCOPE_USER, 1, hit_fields);

		probe_group_ask_for_values(setup->request, &setup->sites[i], &probe);
		reader->member_of_site[i] = (unsigned char)group->fds.count;
		ok = add_sampled(inherited, cpu, probe, setup->tid, (struct hit_source){ .kind = SAMPLE_OF_SITE, i });
	}
	reader->member_count = group->fds.count;
	return ok && ioctl(group->fds.ids[0], PERF_EVENT_IOC_ENABLE, 0) == 0;
}

/* Whether the kernel puts a reading into the samples of an inherited event of this scope. */
static bool can_read(const struct probe_group_setup *setup, enum event_scope scope)
{
	struct perf_event_attr attributes =
		attributes_for(setup, software_event(PERF_COUNT_SW_DUMMY), scope, 1, PERF_SAMPLE_READ);
	int fd = perf_open(&attributes, PERF_SELF, -1);

	return fd >= 0 && close(fd) == 0;
}

static struct inherited_probes *open_on(const struct probe_group_setup *setup, const struct id_list *cpus,
                                        size_t ring_bytes)
{
	struct inherited_probes *inherited = alloc_zeroed(1, sizeof *inherited);
	struct inherited_reader *reader = &inherited->reader;
	bool ok = true;

	inherited->scratch = &setup->context->scratch;
	inherited->groups = alloc_zeroed(cpus->count, sizeof *inherited->groups);
	*reader = (struct inherited_reader){ .amount_count = calls_amount_count(setup->request),
		                             .site_count = setup->site_count,
		                             .has_readings = can_read(setup, SCOPE_USER),
		                             .reads_at_switches = can_read(setup, SCOPE_BOTH),
		                             .has_values = setup->request->takes_arguments,
		                             .cpus = alloc_zeroed(cpus->count, sizeof *reader->cpus) };
	reader->source_of_amount[AMOUNT_CPU] = inherited->reader.reads_at_switches ? 0 : FROM_CLOCK;
	while (ok && reader->cpu_count < cpus->count) {
		inherited->groups[reader->cpu_count].cpu = cpus->ids[reader->cpu_count];
		ok = open_group(inherited, reader->cpu_count++, setup, ring_bytes);
	}
	for (size_t i = 0; ok && i < cpus->count; i++)
		inherited->groups[i].stack_events =
			stack_events_open(setup, cpus->ids[i], setup->stack_buffer_bytes / cpus->count);
	if (ok)
		return inherited;
	int failure = errno;

	inherited_probes_close(inherited);
	errno = failure;
	return NULL;
}

struct inherited_probes *inherited_probes_open(const struct probe_group_setup *setup)
{
	struct inherited_probes *inherited = NULL;
	struct id_list cpus = { 0 };
	size_t ring_bytes = MAX_RING_BYTES;

	errno = sysfs_list_cpus("present", &cpus) && cpus.count ? ENOMEM : ENOENT;
	/* The user's other programs may hold a part of the memory that seems to be left. */
	for (; !inherited && errno == ENOMEM && ring_bytes >= MIN_RING_BYTES; ring_bytes /= 2)
		if (ring_bytes * cpus.count <= setup->buffer_bytes)
			inherited = open_on(setup, &cpus, ring_bytes);
	id_list_free(&cpus);
	return inherited;
}

void inherited_probes_close(struct inherited_probes *inherited)
{
	for (struct cpu_group *group = inherited->groups; group < inherited->groups + inherited->reader.cpu_count;
	     group++) {
		stack_events_close(group->stack_events);
		/* The leader is closed last: without it, the members would go on as groups of their own. */
		while (group->fds.count)
			close(group->fds.ids[--group->fds.count]);
		id_list_free(&group->fds);
		ring_unmap(&group->ring);
		if (group->ring_fd >= 0)
			close(group->ring_fd);
	}
	inherited_records_free(&inherited->reader);
	vector_free(&inherited->waiting);
	free(inherited->groups);
	free(inherited);
}

int inherited_probes_fd(const struct inherited_probes *inherited, size_t cpu)
{
	return cpu < inherited->reader.cpu_count ? inherited->groups[cpu].ring_fd : -1;
}

size_t inherited_probes_locked_bytes(const struct inherited_probes *inherited)
{
	size_t bytes = 0;

	for (size_t cpu = 0; cpu < inherited->reader.cpu_count; cpu++)
		bytes += ring_locked_bytes(&inherited->groups[cpu].ring) +
		         stack_events_locked_bytes(inherited->groups[cpu].stack_events);
	return bytes;
}

void inherited_probes_set_sampling(struct inherited_probes *inherited, bool is_on)
{
	for (size_t cpu = 0; cpu < inherited->reader.cpu_count; cpu++)
		stack_events_set_sampling(inherited->groups[cpu].stack_events, is_on);
}

bool inherited_probes_are_sampling(const struct inherited_probes *inherited)
{
	return stack_events_are_sampling(inherited->groups->stack_events);
}

unsigned inherited_probes_lacks(const struct inherited_probes *inherited, size_t site)
{
	return stack_events_lacks(inherited->groups[inherited->reader.cpu_count - 1].stack_events, site);
}

void inherited_probes_drain_stacks(struct inherited_probes *inherited, struct vector *records)
{
	for (size_t cpu = 0; cpu < inherited->reader.cpu_count; cpu++)
		stack_events_drain(inherited->groups[cpu].stack_events, records);
}

size_t inherited_probes_event_count(const struct inherited_probes *inherited)
{
	return inherited->reader.cpu_count *
	       (1 + inherited->reader.member_count + stack_events_count(inherited->groups->stack_events));
}

/*
 * A thread finishes one record before it begins the next. So of the records that were begun before this moment, each
 * comes with all the earlier ones of its thread, on whichever CPU those were written.
 */
void inherited_probes_begin_reading(struct inherited_probes *inherited)
{
	inherited->until_ns = clock_now();
	inherited->waiting.count = 0;
	for (struct cpu_group *group = inherited->groups; group < inherited->groups + inherited->reader.cpu_count;
	     group++) {
		group->left = ring_backlog(&group->ring);
		if (group->left)
			vector_push(&inherited->waiting, group);
	}
}

static struct cpu_group *find_earliest(const struct inherited_probes *inherited)
{
	struct cpu_group *earliest = NULL;

	VECTOR_EACH (struct cpu_group, group, &inherited->waiting) {
		if (group->left && !group->next_ns)
			group->next_ns =
				clock_from_perf(inherited_records_time(ring_peek(&group->ring, inherited->scratch)));
		if (group->left && group->next_ns <= inherited->until_ns &&
		    (!earliest || group->next_ns < earliest->next_ns))
			earliest = group;
	}
	return earliest;
}

/*
 * The kernel reports a loss only with the next record that fits, and other CPUs' records come in between. So a ring
 * that is found full is taken to have lost records from its last one until now.
 */
static void consume_record(struct inherited_probes *inherited, struct cpu_group *group,
                           const struct perf_event_header *record)
{
	size_t backlog = ring_backlog(&group->ring);
	uint64_t time_ns = inherited_records_time(record);
	bool is_full = backlog + probe_records_largest(inherited->reader.has_values) >= group->ring.data_bytes;

	if (is_full && !group->before_loss)
		group->before_loss = backlog;
	group->left -= record->size;
	bool precedes_loss = group->before_loss == record->size;

	group->before_loss -= group->before_loss ? record->size : 0;
	ring_consume(&group->ring, record);
	if (is_full)
		group->freed_ns = time_ns + delta_u64(group->next_ns, clock_now());
	group->next_ns = 0;
	if (precedes_loss)
		inherited_records_note_loss(&inherited->reader, (size_t)(group - inherited->groups), group->freed_ns);
}

bool inherited_probes_next_event(struct inherited_probes *inherited, struct inherited_event *event)
{
	for (struct cpu_group *group; (group = find_earliest(inherited));) {
		const struct perf_event_header *record = ring_peek(&group->ring, inherited->scratch);
		bool has_event =
			inherited_records_take(&inherited->reader, (size_t)(group - inherited->groups), record, event);

		event->hit.amounts[AMOUNT_WALL] = group->next_ns;
		consume_record(inherited, group, record);
		if (has_event)
			return true;
	}
	return false;
}

void inherited_probes_stop(struct inherited_probes *inherited)
{
	for (size_t cpu = 0; cpu < inherited->reader.cpu_count; cpu++) {
		ioctl(inherited->groups[cpu].fds.ids[0], PERF_EVENT_IOC_DISABLE, 0);
		stack_events_stop(inherited->groups[cpu].stack_events);
	}
}

void inherited_probes_read_missed(const struct inherited_probes *inherited, uint64_t missed[SITE_LIMIT])
{
	const struct inherited_reader *reader = &inherited->reader;

	for (size_t site = 0; site < reader->site_count; site++) {
		size_t member = reader->member_of_site[site];
		uint64_t hits = 0;

		for (size_t cpu = 0; cpu < reader->cpu_count; cpu++) {
			struct group_reading group = { 0 };

			/* At exec the members of the first thread leave their group. */
			if (read(inherited->groups[cpu].fds.ids[member], &group, sizeof group) > 0)
				hits += group.values[group.count == 1 ? 0 : member];
		}
		missed[site] = delta_u64(reader->hits[site], hits);
	}
}
