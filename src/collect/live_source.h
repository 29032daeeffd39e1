/*
 * The source that measures running tasks or CPUs. It starts the collector thread, and passes messages to and from it.
 */
#pragma once

#include "src/base/error.h"
#include "src/base/mailbox.h"
#include "src/collect/interval_timer.h"
#include "src/model/source.h"
#include "src/model/target.h"
#include "src/os/launch.h"

/* Whatever the pointers here point to must outlive the source. */
struct live_setup {
	const struct target *target;
	struct event_list *events;
	struct timing timing;
	/*
	 * Whether the snapshots are for the screen, now or in a replay. Exited tasks then stay listed for a while, and
	 * snapshots carry command lines and the state of the machine.
	 */
	bool is_detailed;
	/* A forked command, or NULL. The source releases it and has sole use of it until it is closed. */
	struct launch *launch;
	const struct sampling *sampling; /* A profile to begin with; or NULL. */
	const struct call_request *call_request; /* Calls to measure from the beginning; or NULL. */
	bool reads_cgroups;
	struct mailbox_listener *listener; /* Gets each update as it is posted; or NULL. */
	bool reads_machine; /* Snapshots carry the state of the machine even if they are not detailed. */
	/* The waits to read closely from the beginning, if its id is not 0. Detailed snapshots have waits anyway. */
	struct wait_request wait_request;
	bool watches_stalls; /* Threads that a glance finds held up are read closely for as long as that lasts. */
	bool is_sampling_optional; /* If `sampling` is refused, an update says so and the run goes on. */
	bool may_fetch; /* Missing debug files are downloaded from the servers in DEBUGINFOD_URLS. */
	bool is_printed; /* The front end is a report, which waits for all names before it ends. */
};

/* Returns once counting has begun and the command has started; NULL on failure. SIGCHLD must be blocked. */
struct source *live_source_open(const struct live_setup *setup, struct error *err);

/* Sets the environment in which the runtimes of a started command describe their code. Call before any thread starts.
 */
void live_source_prepare_runtimes(void);
