#include "src/perf/slots.h"

#include <errno.h>
#include <unistd.h>

#include "src/os/cpu_model.h"

enum {
	SLOTS_CONFIG = 0x400,
	FIRST_SHARE_CONFIG = 0x8000,
	SHARE_NUMBER_BITS = 0x700,
};

static bool is_raw_on_intel(struct event_code code)
{
	return code.type >= PERF_TYPE_RAW && code.type != PERF_TYPE_BREAKPOINT && cpu_model_vendor() == VENDOR_INTEL;
}

bool slots_is_leader(struct event_code code)
{
	return code.config == SLOTS_CONFIG && is_raw_on_intel(code);
}

bool slots_must_lead(struct event_code code)
{
	return (code.config & ~(uint64_t)SHARE_NUMBER_BITS) == FIRST_SHARE_CONFIG && is_raw_on_intel(code);
}

bool slots_event_has_part(const struct event *event, bool (*is_wanted)(struct event_code))
{
	for (unsigned i = 0; event->uses_core_counter && i < event->part_count; i++)
		if (is_wanted(event->parts[i].code))
			return true;
	return false;
}

struct event_code slots_leader_of(struct event_code member)
{
	member.config = SLOTS_CONFIG;
	return member;
}

int slots_try_member(struct event_code member, enum event_scope scope, struct perf_place place)
{
	struct perf_event_attr attributes = perf_attributes(slots_leader_of(member), scope);
	int leader_fd = perf_open(&attributes, place, -1);

	if (leader_fd < 0)
		return errno;
	attributes = perf_attributes(member, scope);
	int fd = perf_open(&attributes, place, leader_fd);
	int refusal = fd < 0 ? errno : 0;

	if (fd >= 0)
		close(fd);
	close(leader_fd);
	return refusal;
}
