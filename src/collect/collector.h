/* The collector thread's event loop. It takes `struct command`s and posts `struct update`s, and waits for neither. */
#pragma once

#include "src/collect/live.h"
#include "src/profile/analysis/analyser.h"

struct collector;

/* Attaches, and starts the command if there is one. NULL on failure. */
struct collector *collector_open(const struct live_setup *setup, struct mailbox *commands, struct mailbox *updates,
                                 struct analyser *analyser, struct error *err);
/* Runs until it has posted UPDATE_END, and frees the collector. The thread must then end, to let go of tracees. */
void collector_run(struct collector *collector);
