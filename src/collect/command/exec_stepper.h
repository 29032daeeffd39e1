/*
 * Uses ptrace to hold a started command from exec until its libraries are mapped and its probes are in place, and then
 * lets it go. A launcher such as env or a shell is followed to the program that it starts, unless the launcher first
 * waits or does much else. Only launchers run code of their own while traced. A program that may gain privileges is not
 * traced at all.
 */
#pragma once

#include "src/calls/prober.h"
#include "src/os/ptrace.h"

struct exec_stepper;

/* Whether a process runs one of the usual programs whose job is to start another. */
bool exec_stepper_is_launcher(pid_t pid);

/* Starts tracing a command that is still held before its exec. NULL if it cannot be traced. */
struct exec_stepper *exec_stepper_begin(pid_t pid);
/* Acts on a stop or an exit that has been waited for. If `stepper` is NULL, a task that is still traced is let go. */
void exec_stepper_follow(struct exec_stepper *stepper, struct prober *prober, const struct tracee_event *event);
/* Resumes the processes that have their probes. Call it often. Returns false once it is time for exec_stepper_end(). */
bool exec_stepper_review(struct exec_stepper *stepper, struct prober *prober);
/* Detaches from every process. Either argument may be NULL. */
void exec_stepper_end(struct exec_stepper *stepper, struct prober *prober);
