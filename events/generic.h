/* What we know about the kernel's generic events beyond their codes. */
#pragma once

#include "src/model/event.h"

struct generic_event {
	const char *name;
	uint32_t type;
	uint32_t config;
	const char *default_label; /* The column title, if it is counted by default. */
	const char *description;
	enum usage_item usage;
	bool is_clock;
	bool kernel_only; /* It happens in kernel mode, so a user-mode counter opens and reads 0 for ever. */
	bool is_half_of_ipc;
};

/* In the order of the default columns. Ends with a NULL name. */
extern const struct generic_event generic_events[];

/* NULL for any other event. */
const struct generic_event *generic_find(struct event_code code);
