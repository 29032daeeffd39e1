/*
 * The thread that reads waits. It polls the watched threads at jittered moments, as often as its share of a CPU allows,
 * and adds each reading to the thread's tally. It may block on a target's memory or on a file system, which holds up
 * nothing else: the waits of that time are then not known.
 *
 * This is the only header of the folder that the collector uses, and only the collector thread may call these.
 */
#pragma once

#include "src/base/error.h"
#include "src/model/snapshot.h"

struct wait_poller;

/* NULL if no thread can be started. */
struct wait_poller *wait_poller_open(struct error *err);
/* Accepts NULL. A thread that is stuck is abandoned. */
void wait_poller_close(struct wait_poller *poller);

/* These three are as in watch_list.h. */
void wait_poller_set_request(struct wait_poller *poller, const struct wait_request *request);
void wait_poller_add_close(struct wait_poller *poller, const struct task *thread, uint64_t process);
void wait_poller_end_interval(struct wait_poller *poller, struct snapshot *snapshot, double cpu_ns);
