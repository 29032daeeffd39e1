/* Applies a request for waits to the target: tells the poller which threads are in its focus, and of each snapshot. */
#pragma once

#include "src/collect/tasks/process_table.h"
#include "src/model/sampling.h"
#include "src/waits/wait_poller.h"

struct waiting {
	struct thread_observer observer; /* Comes first, so that its callbacks can cast it to `struct waiting`. */
	struct process_table *table;
	struct wait_poller *poller; /* NULL while no waits are read. */
	bool watches_stalls; /* As in `struct live_setup`. */
	struct wait_request request;
	struct wait_request for_profile; /* Its id is 0 unless a profile needs waits. */
};

void waiting_init(struct waiting *waiting, struct process_table *table);
/* Replaces the request. With an id of 0 no thread is read closely, but all are still glanced at. */
bool waiting_begin(struct waiting *waiting, const struct wait_request *request, struct error *err);
/* Also reads closely the focus of a profile that polls waits, in place of the last such. NULL ends that. */
bool waiting_serve_profile(struct waiting *waiting, const struct sampling *sampling, struct error *err);
/* Call once a started command has called exec. It is not read before that. */
void waiting_note_exec(struct waiting *waiting);
void waiting_end(struct waiting *waiting);
/* Waits briefly until the waits in focus are being timed. False, and at once, if they are only polled. */
bool waiting_await_timing(struct waiting *waiting);
/* Takes the hooks that time waits out of the scheduler, or lets them come back. */
void waiting_suspend(struct waiting *waiting, bool is_suspended);
/* Whether waits can be timed here, by trying it. */
bool waiting_try_timing(struct error *err);
/* Gives the snapshot its waits, if any are read. */
void waiting_end_interval(struct waiting *waiting, struct snapshot *snapshot, const struct interval_totals *totals);
