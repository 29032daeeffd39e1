/*
 * The event loop of the collector thread, which owns every perf descriptor and is the ptrace tracer. It takes `struct
 * command`s from the front end and posts `struct update`s to it, and waits for neither.
 */
#pragma once

#include "src/collect/live_source.h"
#include "src/profile/analysis/analyser.h"

struct collector;

/* Attaches to the target, and starts the command if there is one. NULL on failure. */
struct collector *collector_open(const struct live_setup *setup, struct mailbox *commands, struct mailbox *updates,
                                 struct analyser *analyser, struct error *err);
/* Runs until it has posted UPDATE_END, and frees the collector. The thread must then end, to let go of tracees. */
void collector_run(struct collector *collector);
