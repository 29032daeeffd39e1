/*
 * Asks a running HotSpot JVM to write its perf map, by the protocol that jcmd uses. The JVM listens on a socket in its
 * /tmp only once it has had SIGQUIT and found a trigger file there. That signal would end a process that is not ready
 * for it, and make a JVM that refuses requests print its threads, so both are ruled out first.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "src/base/error.h"

/* `start_ticks` tells the process from a later one with its pid. It blocks, for a few seconds at most. */
bool hotspot_attach_ask_for_map(pid_t pid, uint64_t start_ticks, struct error *err);
