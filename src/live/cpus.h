/* The CPUs of a target that names CPUs instead of tasks: a session on each, for as long as it is online. */
#pragma once

#include "src/base/error.h"
#include "src/live/watch.h"
#include "src/model/snapshot.h"

struct cpus;

/* NULL on failure. */
struct cpus *cpus_open(struct watch *watch, struct error *err);
void cpus_close(struct cpus *cpus);

/* Reads them, follows those that have come or gone, and adds their rows. */
void cpus_publish(struct cpus *cpus, struct snapshot *snapshot);

/* Between intervals. */
void cpus_zero(struct cpus *cpus, uint64_t now_ns);
/* Drops all that was measured, and returns the moment at which the first interval begins. */
uint64_t cpus_restart(struct cpus *cpus);
/* The watch already has the new events. */
void cpus_switch(struct cpus *cpus, const struct event_list *from);
/* How many more descriptors its sessions would take with other events. */
long cpus_descriptor_growth(const struct cpus *cpus, const struct event_list *to);
