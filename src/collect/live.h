/* The source that measures running tasks, on a collector thread of its own. */
#pragma once

#include "src/base/error.h"
#include "src/base/mailbox.h"
#include "src/collect/schedule.h"
#include "src/model/source.h"
#include "src/model/target.h"
#include "src/os/launch.h"

struct live_setup {
	const struct target *target; /* Must outlive the source. */
	struct event_list *events;
	struct timing timing;
	/* For the screen, now or in a replay: exited tasks linger, and snapshots carry command lines and the state of
	 * the machine. */
	bool is_detailed;
	/* A forked command, or NULL. The source releases it and has sole use of it until it is closed. */
	struct launch *launch;
	const struct sampling *sampling; /* To begin with; or NULL. Must outlive the source. */
	const struct call_request *call_request; /* Likewise. */
	bool reads_cgroups;
	struct mailbox_listener *listener; /* To the updates; or NULL. */
};

/* Returns once counting has begun and the command has started; NULL on failure. SIGCHLD must be blocked. */
struct source *live_open(const struct live_setup *setup, struct error *err);
