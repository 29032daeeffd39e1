/*
 * Uses ptrace to hold a started command from exec until its libraries are mapped and its probes are in place, and then
 * lets it go. A launcher such as env or a shell is followed to the program that it starts, unless it waits or does much
 * else first. No other program runs code of its own while it is traced, and one that may gain privileges is not traced
 * at all.
 */
#pragma once

#include "src/base/clock.h"
#include "src/calls/prober.h"
#include "src/os/ptrace.h"

/* The search for the probe sites may be stuck on a file system that does not answer. */
#define EXEC_STEPPER_LONGEST_HOLD_NS (10 * NS_PER_SECOND)

struct exec_stepper;

/* Whether a process runs one of the usual programs whose job is to start another. */
bool exec_stepper_is_launcher(pid_t pid);

/* For a command that has not been released yet. NULL if it cannot be traced. */
struct exec_stepper *exec_stepper_begin(pid_t pid);
/* Acts on a stop or an exit that has been waited for. If `stepper` is NULL, a task that is still traced is let go. */
void exec_stepper_follow(struct exec_stepper *stepper, struct prober *prober, const struct tracee_event *event);
/* Lets the processes go on that have their probes. Call it often. False once it is time for exec_stepper_end(). */
bool exec_stepper_review(struct exec_stepper *stepper, struct prober *prober);
/* Lets every process go. Both arguments may be NULL. */
void exec_stepper_end(struct exec_stepper *stepper, struct prober *prober);
