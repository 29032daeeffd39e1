#include "src/perf/probes/probe_members.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/os/fd_limit.h"

enum {
	MIN_HIT_BYTES = 96
};

/* One perf group while it is being opened. */
struct opening {
	struct probe_members *members;
	const struct probe_group_setup *setup;
	struct id_list *fds;
	struct group_state *state;
	const struct event_part *core_type; /* NULL unless the group is one of several. */
};

int probe_members_clock_fd(const struct probe_members *members)
{
	return members->lone_clock.count ? members->lone_clock.ids[0] : members->groups[0].ids[0];
}

/* `uprobe` is NULL for any other kind of member. */
static bool add_member(const struct opening *opening, struct perf_event_attr attributes,
                       const struct probe_site *uprobe)
{
	const struct probe_group_setup *setup = opening->setup;
	int leader_fd = opening->fds->count ? opening->fds->ids[0] : -1;

	attributes.remove_on_exec &= !opening->members->outlive_exec;
	int fd = fd_limit_admit(
		uprobe ? uprobe_open(&setup->context->workers, &attributes,
	                             (struct uprobe_target){ setup->pid, setup->tid, uprobe->file_fd, uprobe->offset },
	                             leader_fd)
		       : perf_open(&attributes, perf_on_thread(setup->tid), leader_fd));

	if (fd >= 0)
		id_list_push(opening->fds, fd);
	return fd >= 0;
}

/* Sends the records of the latest member to the ring, and gives the id by which they are known. */
static bool connect_to_ring(const struct opening *opening, uint64_t *id)
{
	int fd = opening->fds->ids[opening->fds->count - 1];

	return ioctl(fd, PERF_EVENT_IOC_ID, id) == 0 &&
	       ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, probe_members_clock_fd(opening->members)) == 0;
}

static struct perf_event_attr leader_attributes(const struct probe_group_setup *setup)
{
	struct perf_event_attr attributes = probe_group_attributes(setup->request, perf_task_clock(), CLOCK_SCOPE, 0);

	/* Pinned, because a multiplexed group would miss hits without telling. */
	attributes.pinned = attributes.disabled = 1;
	attributes.enable_on_exec = setup->at_exec;
	return attributes;
}

static bool add_clock_with_ring(const struct opening *opening)
{
	const struct probe_group_setup *setup = opening->setup;
	struct perf_event_attr attributes = leader_attributes(setup);

	attributes.mmap = setup->method == PROBE_BREAKPOINT;
	attributes.context_switch = setup->request->counts_switch_records || !setup->request->slice_period;
	attributes.sample_id_all = attributes.watermark = 1;
	attributes.sample_type = PERF_SAMPLE_TIME;
	attributes.wakeup_watermark = (uint32_t)(setup->buffer_bytes / 4);
	if (setup->hit_limit) /* Wake the reader in time to raise the limit. */
		attributes.wakeup_watermark =
			(uint32_t)min_u64(attributes.wakeup_watermark, setup->hit_limit * MIN_HIT_BYTES / 2);
	if (!add_member(opening, attributes, NULL) && errno == EINVAL && attributes.remove_on_exec) {
		opening->members->outlive_exec = true;
		attributes.comm = attributes.comm_exec = 1;
		add_member(opening, attributes, NULL);
	}
	if (opening->fds->count == 0)
		return false;
	size_t pages = setup->buffer_bytes / (size_t)getpagesize();

	errno = ring_map(&opening->members->ring, opening->fds->ids[0], pages) ? 0 : ENOMEM;
	return !errno;
}

static bool add_counter(const struct opening *opening, const struct event *event, struct event_code code,
                        unsigned char *member)
{
	const struct call_request *request = opening->setup->request;
	uint64_t period = event->id == request->slice_event_id ? request->slice_period : 0;
	struct perf_event_attr attributes = probe_group_attributes(request, code, event->scope, period);

	if (event->figure == FIGURE_CPU_NS && !period)
		return true;
	if (event->figure == FIGURE_SWITCHES && request->counts_switch_records) {
		*member = SWITCH_RECORDS;
		return true;
	}
	if (event->is_clock && (!period || perf_try(event->code, SCOPE_BOTH, PERF_SELF) != 0))
		attributes = probe_group_attributes(request, event->code, CLOCK_SCOPE, period);
	*member = (unsigned char)opening->fds->count;
	if (period)
		opening->state->member_of_site[0] = *member;
	return add_member(opening, attributes, NULL) && (!period || connect_to_ring(opening, opening->state->ids));
}

static bool add_counters(const struct opening *opening)
{
	const struct call_request *request = opening->setup->request;
	unsigned core = opening->core_type ? opening->core_type->core : 0;
	bool has_hardware = false;

	opening->state->lacked_events = call_request_lacked_events(request, core);
	for (size_t i = 0; i < request->events->count; i++) {
		const struct event *event = &request->events->events[i];
		const struct event_part *part = call_request_part(event, core);
		unsigned char *member = &opening->state->member_of_amount[AMOUNT_FIRST_EVENT + i];

		if (!event->via_perf)
			continue;
		has_hardware |= part && event->uses_core_counter;
		if (!part)
			*member = NO_MEMBER;
		else if (!add_counter(opening, event, part->code, member))
			return false;
	}
	/* Only a hardware event keeps a group to its type of core. */
	return !opening->core_type || has_hardware ||
	       add_member(opening, probe_group_attributes(request, opening->core_type->code, SCOPE_USER, 0), NULL);
}

/* No later record can read a group whose thread has moved to another type of core. */
static bool add_reading_at_switches(const struct opening *opening)
{
	static const struct event_code switches = { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES };
	struct perf_event_attr attributes = probe_group_attributes(opening->setup->request, switches, SCOPE_BOTH, 1);

	attributes.sample_type &= ~(uint64_t)PERF_SAMPLE_REGS_USER;
	attributes.sample_regs_user = 0;
	opening->state->has_left = true;
	return add_member(opening, attributes, NULL) && connect_to_ring(opening, &opening->state->switch_id);
}

static bool add_probe(const struct opening *opening, size_t index)
{
	const struct probe_group_setup *setup = opening->setup;
	const struct probe_site *site = &setup->sites[index];
	bool is_uprobe = setup->method == PROBE_UPROBE;
	struct perf_event_attr attributes = probe_group_attributes(
		setup->request, is_uprobe ? (struct event_code){ 0 } : probe_group_breakpoint_code(site->address),
		SCOPE_USER, 1);
	size_t member = opening->fds->count;

	probe_group_ask_for_values(setup->request, site, &attributes);
	opening->state->member_of_site[index] = (unsigned char)member;
	opening->state->limits[index] = setup->hit_limit;
	return add_member(opening, attributes, is_uprobe ? site : NULL) &&
	       connect_to_ring(opening, &opening->state->ids[index]) &&
	       (!setup->hit_limit ||
	        ioctl(opening->fds->ids[member], PERF_EVENT_IOC_REFRESH, (int)setup->hit_limit) == 0);
}

static bool open_group(const struct opening *opening)
{
	const struct probe_group_setup *setup = opening->setup;
	bool ok =
		opening->core_type ? add_member(opening, leader_attributes(setup), NULL) : add_clock_with_ring(opening);

	ok = ok && add_counters(opening);
	if (opening->core_type && setup->request->may_sample_kernel)
		ok = ok && add_reading_at_switches(opening);
	for (size_t site = 0; ok && site < setup->site_count; site++)
		ok = add_probe(opening, site);
	opening->state->member_count = opening->fds->count;
	return ok;
}

bool probe_members_open(struct probe_members *members, const struct probe_group_setup *setup,
                        struct probe_reader *reader)
{
	bool has_several = reader->group_count > 1;
	bool ok = !has_several || add_clock_with_ring(&(struct opening){ members, setup, .fds = &members->lone_clock });

	for (size_t i = 0; ok && i < reader->group_count; i++)
		ok = open_group(&(struct opening){ members, setup, &members->groups[i], &reader->groups[i],
		                                   has_several ? &setup->request->core_types[i] : NULL });
	return ok;
}

/* The leader is closed last: without it, the members would go on as groups of their own. */
static void close_group(struct id_list *fds, struct uprobe_closer *closer)
{
	for (size_t i = fds->count; i-- > 0;) {
		if (closer)
			id_list_push(&closer->queued_fds, fds->ids[i]);
		else
			close(fds->ids[i]);
	}
	id_list_free(fds);
}

void probe_members_close(struct probe_members *members, struct uprobe_closer *closer)
{
	ring_unmap(&members->ring);
	for (size_t i = 0; i < COUNT_OF(members->groups); i++)
		close_group(&members->groups[i], closer);
	close_group(&members->lone_clock, closer);
}

bool probe_members_switch(const struct probe_members *members, unsigned long request)
{
	bool ok = members->lone_clock.count == 0 || ioctl(members->lone_clock.ids[0], request, 0) == 0;

	for (size_t i = 0; i < COUNT_OF(members->groups) && members->groups[i].count; i++)
		ok &= ioctl(members->groups[i].ids[0], request, 0) == 0;
	return ok;
}
