/* The CPUs of a target that names CPUs instead of tasks: a session on each, for as long as it is online. */
#pragma once

#include "src/base/error.h"
#include "src/collect/context.h"
#include "src/model/snapshot.h"

struct cpu_engine;

/* NULL on failure. */
struct cpu_engine *cpu_engine_open(struct context *watch, struct error *err);
void cpu_engine_close(struct cpu_engine *cpus);

/* Reads them, follows those that have come or gone, and adds their rows. */
void cpu_engine_publish(struct cpu_engine *cpus, struct snapshot *snapshot);

/* Between intervals. */
void cpu_engine_zero(struct cpu_engine *cpus, uint64_t now_ns);
/* Drops all that was measured, and returns the moment at which the first interval begins. */
uint64_t cpu_engine_restart(struct cpu_engine *cpus);
/* The watch already has the new events. */
void cpu_engine_switch(struct cpu_engine *cpus, const struct event_list *from);
/* How many more descriptors its sessions would take with other events. */
long cpu_engine_descriptor_growth(const struct cpu_engine *cpus, const struct event_list *to);
