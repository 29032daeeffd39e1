#include "src/perf/probes/probe_group.h"

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <linux/hw_breakpoint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/os/procfs.h"
#include "src/os/task_acct.h"
#include "src/perf/probes/probe_members.h"
#include "src/perf/probes/stack_events.h"

static const uint64_t maps_patience_ns = 100 * NS_PER_MS;

struct probe_group {
	struct probe_context *context;
	enum probe_method method;
	struct probe_members members;
	struct probe_reader reader;
	uint64_t enabled_ns; /* When the last of its perf groups was enabled. */
	uint64_t stopped_ns, last_hit_ns; /* UINT64_MAX until there is such a time. */
	bool has_been_full;
	bool reading_showed_limit; /* A breakpoint has reached its limit, perhaps with a lost record. */
	bool is_disabled[SITE_LIMIT];
	uint64_t first_switches;
	struct stack_events *stack_events; /* Or NULL. */
	void (*on_blocked)(void *owner, struct blocked_span span);
	void *owner;

	/* Before Linux 5.13 probes stay through exec, so the group has to notice an exec itself. */
	bool may_have_missed_exec;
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

static struct probe_group *open_groups(const struct probe_group_setup *setup, size_t group_count)
{
	const struct call_request *request = setup->request;
	struct probe_group *group = alloc_zeroed(1, sizeof *group);

	*group = (struct probe_group){ setup->context,
		                       setup->method,
		                       .pid = setup->pid,
		                       .tid = setup->tid,
		                       .reader = { calls_amount_count(request),
		                                   request->slice_period ? 1 : setup->site_count, group_count,
		                                   alloc_zeroed(group_count, sizeof *group->reader.groups),
		                                   request->slice_period, .has_values = request->takes_arguments },
		                       .stopped_ns = UINT64_MAX,
		                       .last_hit_ns = UINT64_MAX,
		                       .on_blocked = setup->on_blocked,
		                       .owner = setup->owner };
	for (size_t i = 0; i < setup->site_count; i++)
		group->reader.addresses[i] = setup->sites[i].address;
	bool ok = probe_members_open(&group->members, setup, &group->reader);

	group->exec_id = ok && group->members.outlive_exec ? probe_group_exec_id(setup->tid) : 0;
	group->stack_events = ok ? stack_events_open(setup, -1, setup->stack_buffer_bytes) : NULL;
	group->first_switches = ok ? count_switches(group) : 0;
	if (ok && (setup->at_exec || probe_members_switch(&group->members, PERF_EVENT_IOC_ENABLE))) {
		group->enabled_ns = clock_now();
		return group;
	}
	int failure = errno;

	probe_group_close(group);
	errno = failure;
	return NULL;
}

struct probe_group *probe_group_open(const struct probe_group_setup *setup)
{
	size_t core_types = setup->request->core_type_count;
	struct probe_group *group = open_groups(setup, max_u64(core_types, 1));

	return !group && errno == ENOSPC && core_types ? open_groups(setup, 1) : group;
}

bool probe_group_lacks_hardware(const struct probe_group *group)
{
	return group->reader.group_count == 1 && group->reader.groups->lacked_events;
}

void probe_group_close(struct probe_group *group)
{
	stack_events_close(group->stack_events);
	probe_members_close(&group->members, group->method == PROBE_UPROBE ? &group->context->closer : NULL);
	free(group->reader.groups);
	free(group);
}

int probe_group_fd(const struct probe_group *group)
{
	return probe_members_clock_fd(&group->members);
}

size_t probe_group_locked_bytes(const struct probe_group *group)
{
	return ring_locked_bytes(&group->members.ring) + stack_events_locked_bytes(group->stack_events);
}

struct stack_events *probe_group_stack_events(const struct probe_group *group)
{
	return group->stack_events;
}

size_t probe_group_backlog(const struct probe_group *group)
{
	return ring_backlog(&group->members.ring);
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
	group->may_have_missed_exec |= is_full && group->members.outlive_exec;
	if (record->type == PERF_RECORD_LOST && group->members.outlive_exec)
		check_for_exec(group);
}

/* Whether the perf group of some type of core may have been off between the last hit and this time. */
static bool some_core_was_unprobed(const struct probe_group *group, uint64_t time_ns)
{
	return group->last_hit_ns < group->enabled_ns || time_ns > group->stopped_ns || probe_group_is_evicted(group);
}

bool probe_group_next_hit(struct probe_group *group, size_t *left, struct probe_hit *hit, uint64_t missed[SITE_LIMIT])
{
	bool is_hit = false;

	while (!is_hit && *left > 0) {
		const struct perf_event_header *record = ring_peek(&group->members.ring, &group->context->scratch);

		note_losses(group, record);
		is_hit = probe_records_take(&group->reader, record, hit, missed);
		*left -= record->size;
		ring_consume(&group->members.ring, record);
		if (group->reader.blocked.begin_ns && group->on_blocked)
			group->on_blocked(group->owner, off_cpu_clock_convert(group->reader.blocked));
	}
	if (*left == 0 && group->may_have_missed_exec)
		check_for_exec(group);
	if (!is_hit)
		return false;
	hit->amounts[AMOUNT_WALL] = clock_from_perf(hit->amounts[AMOUNT_WALL]);
	hit->follows_loss |= hit->follows_move && some_core_was_unprobed(group, hit->amounts[AMOUNT_WALL]);
	group->last_hit_ns = hit->amounts[AMOUNT_WALL];
	return true;
}

void probe_group_stop(struct probe_group *group)
{
	group->stopped_ns = min_u64(group->stopped_ns, clock_now());
	probe_members_switch(&group->members, PERF_EVENT_IOC_DISABLE);
	stack_events_stop(group->stack_events);
}

static uint64_t read_missed_at(const struct group_state *state, const struct id_list *fds, size_t site)
{
	size_t member = state->member_of_site[site];
	struct group_reading reading = { 0 };

	/* At exit and exec a member may have left its group. */
	if (read(fds->ids[member], &reading, sizeof reading) <= 0 ||
	    (reading.count != fds->count && reading.count != 1))
		return 0;
	return delta_u64(state->hits[site], reading.values[reading.count == 1 ? 0 : member]);
}

void probe_group_read_missed(struct probe_group *group, uint64_t missed[SITE_LIMIT])
{
	const struct probe_reader *reader = &group->reader;

	for (size_t site = 0; site < reader->site_count; site++) {
		missed[site] = 0;
		for (size_t i = 0; i < reader->group_count && !reader->code_was_replaced && !reader->has_reached_limit;
		     i++)
			missed[site] += read_missed_at(&reader->groups[i], &group->members.groups[i], site);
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
	return ring_backlog(&group->members.ring) + probe_records_largest(group->reader.has_values) >=
	       group->members.ring.data_bytes;
}

uint32_t probe_group_sequence(const struct probe_group *group)
{
	return ring_sequence(&group->members.ring);
}

static bool read_group(const struct id_list *fds, struct group_reading *reading)
{
	return read(fds->ids[0], reading, sizeof *reading) > 0;
}

void probe_group_read_usage(struct probe_group *group, struct probe_usage *usage)
{
	const struct probe_reader *reader = &group->reader;
	uint64_t hits = 0;
	uint64_t enabled_ns = 0;
	size_t groups_read = 0;

	for (size_t i = 0; i < reader->group_count; i++) {
		const struct group_state *state = &reader->groups[i];
		struct group_reading reading = { 0 };

		groups_read += read_group(&group->members.groups[i], &reading);
		enabled_ns = max_u64(enabled_ns, reading.enabled_ns);
		for (size_t site = 0; site < reader->site_count; site++) {
			uint64_t count = reading.count == state->member_count
			                         ? reading.values[state->member_of_site[site]]
			                         : state->hits[site];

			hits += count;
			group->reading_showed_limit |= state->limits[site] && count >= state->limits[site];
		}
	}
	/* An eviction from one type of core ends the probes on all, as it does where there is only one. */
	if (groups_read > 0 && groups_read < reader->group_count)
		probe_group_stop(group);
	if (groups_read == reader->group_count) {
		usage->cpu_ns = probe_group_has_reached_limit(group) ? reader->last_cpu_ns : enabled_ns;
		usage->unprobed_cpu_ns = delta_u64(usage->cpu_ns, enabled_ns);
	}
	usage->hits = max_u64(usage->hits, reader->slice_period ? hits / reader->slice_period : hits);
	usage->switches = max_u64(usage->switches, delta_u64(group->first_switches, count_switches(group)));
}

/* Lets one breakpoint have about `hits` more. Returns how many it has been given. */
static uint64_t raise_limit_at(struct group_state *state, const struct id_list *fds, size_t site, uint64_t hits)
{
	uint64_t left = delta_u64(state->hits[site], state->limits[site]);
	size_t member = state->member_of_site[site];
	struct group_reading reading;

	if (!state->limits[site] || left >= hits - hits / 8 || state->limit_is_final[site])
		return 0;
	/*
	 * A breakpoint that had reached the old limit by the time of the refresh may have been disabled for a while, so
	 * the old limit stands.
	 */
	state->limit_is_final[site] = ioctl(fds->ids[member], PERF_EVENT_IOC_REFRESH, (int)(hits - left)) < 0 ||
	                              !read_group(fds, &reading) || reading.count != fds->count ||
	                              reading.values[member] >= state->limits[site];
	state->limits[site] += state->limit_is_final[site] ? 0 : hits - left;
	return hits - left;
}

void probe_group_raise_limit(struct probe_group *group, uint64_t hits)
{
	struct probe_reader *reader = &group->reader;

	for (size_t site = 0; site < reader->site_count && !reader->has_reached_limit; site++) {
		uint64_t given = 0;

		for (size_t i = 0; i < reader->group_count; i++)
			given += raise_limit_at(&reader->groups[i], &group->members.groups[i], site, hits);
		if (given)
			stack_events_control_site(group->stack_events, site, PERF_EVENT_IOC_REFRESH,
			                          (int)min_u64(given, INT_MAX));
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
	group->is_disabled[site] = true;
	for (size_t i = 0; i < group->reader.group_count; i++) {
		struct group_state *state = &group->reader.groups[i];

		ioctl(group->members.groups[i].ids[state->member_of_site[site]], PERF_EVENT_IOC_DISABLE, 0);
		state->limit_is_final[site] = true;
	}
	stack_events_control_site(group->stack_events, site, PERF_EVENT_IOC_DISABLE, 0);
}

bool probe_group_is_evicted(const struct probe_group *group)
{
	struct group_reading reading;
	bool is_evicted = false;

	for (size_t i = 0; i < group->reader.group_count; i++)
		is_evicted |= read(group->members.groups[i].ids[0], &reading, sizeof reading) == 0;
	return is_evicted;
}
