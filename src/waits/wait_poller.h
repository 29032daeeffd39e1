/*
 * The thread that reads waits. It polls the watched threads at jittered moments, as often as its share of a CPU allows,
 * and adds each reading to the thread's weights. Given a source of the scheduler's events, it times the waits of the
 * threads in focus instead, as far as they can afford that. It may block on a target's memory or on a file system,
 * which holds up the end of one interval briefly and nothing else: the waits of that time are then not known.
 *
 * This is the only header of the folder that the collector uses, and only the collector thread may call these.
 */
#pragma once

#include "src/base/error.h"
#include "src/model/snapshot.h"
#include "src/waits/timing/sched_source.h"
#include "src/waits/timing/timing_costs.h"

struct wait_poller;

/*
 * `source` may be NULL. With `may_fetch`, missing debug files are downloaded. `watches_stalls` is as in watch_list.h.
 * NULL without a thread.
 */
struct wait_poller *wait_poller_open(const struct sched_source_ops *source, bool may_fetch, bool watches_stalls,
                                     struct error *err);
/* Accepts NULL. A thread that is stuck is abandoned. */
void wait_poller_close(struct wait_poller *poller);

/* Applies from the next request or the end of the interval on. */
void wait_poller_set_policy(struct wait_poller *poller, const struct sched_policy *policy);
/* Waits briefly until the timing of all threads in focus has begun. False, and at once, if waits cannot be timed. */
bool wait_poller_await_timing(struct wait_poller *poller);
/* While this is set, the target is a copy of pfmtop that is yet to call exec, and whose waits are not the command's. */
void wait_poller_await_exec(struct wait_poller *poller, bool awaits_exec);
/* Takes the hooks out of the scheduler before it returns, or lets them come back. */
void wait_poller_suspend(struct wait_poller *poller, bool is_suspended);

/* These three are as in watch_list.h. */
void wait_poller_set_request(struct wait_poller *poller, const struct wait_request *request);
void wait_poller_add_close(struct wait_poller *poller, const struct task *thread, uint64_t process);
void wait_poller_end_interval(struct wait_poller *poller, struct snapshot *snapshot, double cpu_ns,
                              struct timing_costs *costs);
