#include "src/perf/probes/probe_group.h"

#include <errno.h>
#include <link.h>
#include <linux/hw_breakpoint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/os/fd_limit.h"
#include "src/os/procfs.h"
#include "src/os/task_acct.h"
#include "src/perf/probes/stack_events.h"

enum {
	MIN_HIT_BYTES = 96
};

static const uint64_t maps_patience_ns = 100 * NS_PER_MS;

struct probe_group {
	struct probe_context *context;
	enum probe_method method;
	struct ring ring; /* The leader's, to which all members write. */
	struct probe_reader reader;
	int fds[MAX_GROUP_MEMBERS]; /* The leader, a task clock, comes first. */
	size_t fd_count;
	bool has_been_full;
	bool reading_showed_limit; /* A breakpoint has reached its limit, perhaps with a lost record. */
	bool is_disabled[SITE_LIMIT];
	uint64_t first_switches;
	struct stack_events *stack_events; /* Or NULL. */
	void (*on_blocked)(void *owner, struct blocked_span span);
	void *owner;

	/* Before Linux 5.13 probes stay through exec, so the group has to notice an exec itself. */
	bool outlive_exec, may_have_missed_exec;
	pid_t pid, tid;
	uint64_t exec_id; /* At the opening. */
};

uint64_t probe_group_exec_id(pid_t tid)
{
	ElfW(auxv_t) auxv[64] = { 0 };
	uint64_t exec_id = 0;

	procfs_read((char *)auxv, sizeof auxv, "%d/auxv", tid);
	for (size_t i = 0; i < COUNT_OF(auxv) && auxv[i].a_type != AT_NULL; i++)
		exec_id = hash_u64(exec_id, auxv[i].a_un.a_val);
	return exec_id;
}

struct perf_event_attr probe_group_attributes(const struct call_request *request, struct event_code code,
                                              enum event_scope scope, uint64_t period)
{
	struct perf_event_attr attributes = perf_attributes(code, scope);

	attributes.disabled = attributes.pinned = 0;
	attributes.read_format |= PERF_FORMAT_GROUP;
	attributes.use_clockid = 1;
	attributes.clockid = CLOCK_MONOTONIC;
	attributes.remove_on_exec = !request->slice_period; /* Other code is at the addresses then. */
	attributes.sample_period = period;
	if (period)
		attributes.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME | PERF_SAMPLE_READ;
	if (period && !request->slice_period) {
		attributes.sample_type |= PERF_SAMPLE_REGS_USER;
		attributes.sample_regs_user = PROBE_REGISTERS_MASK;
	}
	return attributes;
}

void probe_group_ask_for_values(const struct call_request *request, const struct probe_site *site,
                                struct perf_event_attr *attributes)
{
	if (!request->takes_arguments)
		return;
	attributes->sample_regs_user = REGISTERS_MASK;
	attributes->sample_type |= site->is_entry ? PERF_SAMPLE_STACK_USER : 0;
	attributes->sample_stack_user = site->is_entry ? ARGUMENT_STACK_BYTES : 0;
}

struct event_code probe_group_breakpoint_code(uint64_t address)
{
	return (struct event_code){ PERF_TYPE_BREAKPOINT, HW_BREAKPOINT_X, .config1 = address,
		                    .config2 = BREAKPOINT_BYTES };
}

/* `uprobe` is NULL for any other kind of member. */
static bool add_member(struct probe_group *group, struct perf_event_attr *attributes, const struct probe_site *uprobe)
{
	int leader_fd = group->fd_count ? group->fds[0] : -1;

	attributes->remove_on_exec &= !group->outlive_exec;
	int fd = fd_limit_admit(
		uprobe ? uprobe_open(&group->context->workers, attributes,
	                             (struct uprobe_target){ group->pid, group->tid, uprobe->file_fd, uprobe->offset },
	                             leader_fd)
		       : perf_open(attributes, perf_on_thread(group->tid), leader_fd));

	if (fd < 0)
		return false;
	group->fds[group->fd_count++] = fd;
	if (!attributes->sample_period)
		return true;
	group->reader.member_of_site[group->reader.site_count] = (unsigned char)(group->fd_count - 1);
	return ioctl(fd, PERF_EVENT_IOC_ID, &group->reader.ids[group->reader.site_count++]) == 0 &&
	       ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, group->fds[0]) == 0;
}

static bool add_leader(struct probe_group *group, const struct probe_group_setup *setup)
{
	struct perf_event_attr attributes = probe_group_attributes(setup->request, perf_task_clock(), CLOCK_SCOPE, 0);

	/* Pinned, because a multiplexed group would miss hits without telling. */
	attributes.pinned = attributes.disabled = attributes.watermark = 1;
	attributes.enable_on_exec = setup->at_exec;
	attributes.mmap = setup->method == PROBE_BREAKPOINT;
	attributes.context_switch = setup->request->counts_switch_records || !setup->request->slice_period;
	attributes.sample_id_all = 1;
	attributes.sample_type = PERF_SAMPLE_TIME;
	attributes.wakeup_watermark = (uint32_t)(setup->buffer_bytes / 4);
	if (setup->hit_limit) /* Wake the reader in time to raise the limit. */
		attributes.wakeup_watermark =
			(uint32_t)min_u64(attributes.wakeup_watermark, setup->hit_limit * MIN_HIT_BYTES / 2);
	if (!add_member(group, &attributes, NULL) && errno == EINVAL && attributes.remove_on_exec) {
		group->outlive_exec = true;
		group->exec_id = probe_group_exec_id(setup->tid);
		attributes.comm = attributes.comm_exec = 1;
		add_member(group, &attributes, NULL);
	}
	if (group->fd_count == 0)
		return false;
	errno = ring_map(&group->ring, group->fds[0], setup->buffer_bytes / (size_t)getpagesize()) ? 0 : ENOMEM;
	return !errno;
}

static bool add_counters(struct probe_group *group, const struct probe_group_setup *setup)
{
	const struct call_request *request = setup->request;

	for (size_t i = 0; i < request->events->count; i++) {
		const struct event *event = &request->events->events[i];
		uint64_t period = event->id == request->slice_event_id ? request->slice_period : 0;
		struct perf_event_attr attributes =
			probe_group_attributes(setup->request, event->parts[0].code, event->scope, period);
		unsigned char *member = &group->reader.member_of_amount[AMOUNT_FIRST_EVENT + i];

		if (!event->via_perf || (event->figure == FIGURE_CPU_NS && !period))
			continue;
		if (event->figure == FIGURE_SWITCHES && request->counts_switch_records) {
			*member = SWITCH_RECORDS;
			continue;
		}
		if (event->is_clock && (!period || perf_try(event->code, SCOPE_BOTH, PERF_SELF) != 0))
			attributes = probe_group_attributes(setup->request, event->code, CLOCK_SCOPE, period);
		*member = (unsigned char)group->fd_count;
		if (!add_member(group, &attributes, NULL))
			return false;
	}
	return true;
}

static bool add_probe(struct probe_group *group, const struct probe_group_setup *setup, const struct probe_site *site)
{
	bool is_uprobe = setup->method == PROBE_UPROBE;
	struct perf_event_attr attributes = probe_group_attributes(
		setup->request, is_uprobe ? (struct event_code){ 0 } : probe_group_breakpoint_code(site->address),
		SCOPE_USER, 1);

	probe_group_ask_for_values(setup->request, site, &attributes);
	group->reader.addresses[group->reader.site_count] = site->address;
	group->reader.limits[group->reader.site_count] = setup->hit_limit;
	return add_member(group, &attributes, is_uprobe ? site : NULL) &&
	       (!setup->hit_limit ||
	        ioctl(group->fds[group->fd_count - 1], PERF_EVENT_IOC_REFRESH, (int)setup->hit_limit) == 0);
}

/* How often the thread has been given a CPU, from some moment on. */
static uint64_t count_switches(const struct probe_group *group)
{
	struct task_acct usage = { 0 };

	/*
	 * Each switch adds 2 to the sequence of the leader's page. The event that ends slices adds to it too, by no
	 * fixed amount, so slices have to ask /proc.
	 */
	if (!group->reader.slice_period)
		return probe_group_sequence(group) / 2;
	task_acct_read_more(group->tid, group->tid, FIGURE_BIT(FIGURE_TIMESLICES), &usage);
	return usage.amounts[FIGURE_TIMESLICES];
}

struct probe_group *probe_group_open(const struct probe_group_setup *setup)
{
	struct probe_group *group = alloc_zeroed(1, sizeof *group);

	*group = (struct probe_group){ setup->context,
		                       setup->method,
		                       .pid = setup->pid,
		                       .tid = setup->tid,
		                       .reader = { .amount_count = calls_amount_count(setup->request),
		                                   .slice_period = setup->request->slice_period,
		                                   .has_values = setup->request->takes_arguments },
		                       .on_blocked = setup->on_blocked,
		                       .owner = setup->owner };
	bool ok = add_leader(group, setup) && add_counters(group, setup);

	for (size_t i = 0; ok && i < setup->site_count; i++)
		ok = add_probe(group, setup, &setup->sites[i]);
	group->reader.member_count = group->fd_count;
	group->stack_events = ok ? stack_events_open(setup, -1, setup->stack_buffer_bytes) : NULL;
	group->first_switches = ok ? count_switches(group) : 0;
	if (ok && (setup->at_exec || ioctl(group->fds[0], PERF_EVENT_IOC_ENABLE, 0) == 0))
		return group;
	int failure = errno;

	probe_group_close(group);
	errno = failure;
	return NULL;
}

void probe_group_close(struct probe_group *group)
{
	stack_events_close(group->stack_events);
	ring_unmap(&group->ring);
	/* The leader is closed last: without it, the members would go on as groups of their own. */
	while (group->fd_count-- > 0) {
		if (group->method == PROBE_UPROBE)
			id_list_push(&group->context->closer.queued_fds, group->fds[group->fd_count]);
		else
			close(group->fds[group->fd_count]);
	}
	free(group);
}

int probe_group_fd(const struct probe_group *group)
{
	return group->fds[0];
}

size_t probe_group_locked_bytes(const struct probe_group *group)
{
	return ring_locked_bytes(&group->ring) + stack_events_locked_bytes(group->stack_events);
}

struct stack_events *probe_group_stack_events(const struct probe_group *group)
{
	return group->stack_events;
}

size_t probe_group_backlog(const struct probe_group *group)
{
	return ring_backlog(&group->ring);
}

static void check_current_maps(struct probe_group *group)
{
	char *maps = worker_read_maps(&group->context->workers, group->pid, group->tid, maps_patience_ns);

	/* Without the maps, no hit can be trusted. */
	group->reader.code_was_replaced |= !maps && errno == EWOULDBLOCK;
	for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
		uint64_t start = strtoull(line, &line, 16);
		uint64_t end = *line ? strtoull(line + 1, &line, 16) : 0;

		if (strlen(line) > strlen(" r-x") && line[3] == 'x')
			probe_records_take_mapping(&group->reader, start, end - start);
	}
	free(maps);
}

/* The records of an exec, and of the code that it mapped, may be among the lost ones. */
static void check_for_exec(struct probe_group *group)
{
	uint64_t exec_id = probe_group_exec_id(group->tid);

	group->may_have_missed_exec = false;
	if (!exec_id || exec_id == group->exec_id)
		return;
	group->reader.saw_exec = true;
	if (group->method == PROBE_BREAKPOINT)
		check_current_maps(group);
}

static void note_losses(struct probe_group *group, const struct perf_event_header *record)
{
	bool is_full = probe_group_is_full(group);

	group->has_been_full |= is_full;
	group->may_have_missed_exec |= is_full && group->outlive_exec;
	if (record->type == PERF_RECORD_LOST && group->outlive_exec)
		check_for_exec(group);
}

bool probe_group_next_hit(struct probe_group *group, size_t *left, struct probe_hit *hit, uint64_t missed[SITE_LIMIT])
{
	bool is_hit = false;

	while (!is_hit && *left > 0) {
		const struct perf_event_header *record = ring_peek(&group->ring, &group->context->scratch);

		note_losses(group, record);
		is_hit = probe_records_take(&group->reader, record, hit, missed);
		*left -= record->size;
		ring_consume(&group->ring, record);
		if (group->reader.blocked.begin_ns && group->on_blocked)
			group->on_blocked(group->owner, off_cpu_clock_convert(group->reader.blocked));
	}
	if (*left == 0 && group->may_have_missed_exec)
		check_for_exec(group);
	if (is_hit)
		hit->amounts[AMOUNT_WALL] = clock_from_perf(hit->amounts[AMOUNT_WALL]);
	return is_hit;
}

void probe_group_stop(struct probe_group *group)
{
	ioctl(group->fds[0], PERF_EVENT_IOC_DISABLE, 0);
	stack_events_stop(group->stack_events);
}

void probe_group_read_missed(struct probe_group *group, uint64_t missed[SITE_LIMIT])
{
	for (size_t site = 0; site < group->reader.site_count; site++) {
		size_t member = group->reader.member_of_site[site];
		struct group_reading reading = { 0 };

		/* At exit and exec a member may have left its group. */
		if (group->reader.code_was_replaced || group->reader.has_reached_limit ||
		    read(group->fds[member], &reading, sizeof reading) <= 0)
			reading.count = 0;
		missed[site] =
			reading.count == group->fd_count || reading.count == 1
				? delta_u64(group->reader.hits[site], reading.values[reading.count == 1 ? 0 : member])
				: 0;
	}
	/* The kernel reports lost slices only with a later record, so the event's count has to show them. */
	if (group->reader.slice_period)
		*missed = max_u64(group->reader.lost_slices,
		                  group->has_been_full ? *missed / group->reader.slice_period : 0);
}

bool probe_group_is_outdated(const struct probe_group *group)
{
	return group->reader.code_was_replaced || group->reader.saw_exec;
}

bool probe_group_is_full(const struct probe_group *group)
{
	return ring_backlog(&group->ring) + probe_records_largest(group->reader.has_values) >= group->ring.data_bytes;
}

uint32_t probe_group_sequence(const struct probe_group *group)
{
	return ring_sequence(&group->ring);
}

static bool read_group(const struct probe_group *group, struct group_reading *reading)
{
	return read(group->fds[0], reading, sizeof *reading) > 0;
}

void probe_group_read_usage(struct probe_group *group, struct probe_usage *usage)
{
	const struct probe_reader *reader = &group->reader;
	struct group_reading reading = { 0 };
	uint64_t hits = 0;
	bool was_read = read_group(group, &reading);

	for (size_t site = 0; site < reader->site_count; site++) {
		uint64_t count = reading.count == group->fd_count ? reading.values[reader->member_of_site[site]]
		                                                  : reader->hits[site];

		hits += count;
		group->reading_showed_limit |= reader->limits[site] && count >= reader->limits[site];
	}
	if (was_read) {
		usage->cpu_ns = probe_group_has_reached_limit(group) ? reader->last_cpu_ns : reading.enabled_ns;
		usage->unprobed_cpu_ns = delta_u64(usage->cpu_ns, reading.enabled_ns);
	}
	usage->hits = max_u64(usage->hits, reader->slice_period ? hits / reader->slice_period : hits);
	usage->switches = max_u64(usage->switches, delta_u64(group->first_switches, count_switches(group)));
}

void probe_group_raise_limit(struct probe_group *group, uint64_t hits)
{
	struct probe_reader *reader = &group->reader;

	for (size_t site = 0; site < reader->site_count && reader->limits[site] && !reader->has_reached_limit; site++) {
		uint64_t left = delta_u64(reader->hits[site], reader->limits[site]);
		size_t member = reader->member_of_site[site];
		struct group_reading reading;

		if (left >= hits - hits / 8 || reader->limit_is_final[site])
			continue;
		/*
		 * A breakpoint that had reached the old limit by the time of the refresh may have been disabled for a
		 * while, so the old limit stands.
		 */
		reader->limit_is_final[site] =
			ioctl(group->fds[member], PERF_EVENT_IOC_REFRESH, (int)(hits - left)) < 0 ||
			!read_group(group, &reading) || reading.count != group->fd_count ||
			reading.values[member] >= reader->limits[site];
		stack_events_control_site(group->stack_events, site, PERF_EVENT_IOC_REFRESH, (int)(hits - left));
		reader->limits[site] += reader->limit_is_final[site] ? 0 : hits - left;
	}
}

bool probe_group_has_reached_limit(const struct probe_group *group)
{
	return group->reader.has_reached_limit || group->reading_showed_limit;
}

void probe_group_disable_site(struct probe_group *group, size_t site)
{
	if (group->is_disabled[site])
		return;
	ioctl(group->fds[group->reader.member_of_site[site]], PERF_EVENT_IOC_DISABLE, 0);
	stack_events_control_site(group->stack_events, site, PERF_EVENT_IOC_DISABLE, 0);
	group->is_disabled[site] = group->reader.limit_is_final[site] = true;
}

bool probe_group_is_evicted(const struct probe_group *group)
{
	struct group_reading reading;

	return read(group->fds[0], &reading, sizeof reading) == 0;
}
