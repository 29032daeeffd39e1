/*
 * The source of the scheduler's events for timing waits: loads the BPF programs of kernel/waits.bpf.c, and attaches the
 * hooks among them. It works beside either engine. Nothing is pinned, so the kernel removes it all when pfmtop ends.
 */
#pragma once

#include "src/waits/timing/sched_source.h"

extern const struct sched_source_ops wait_hooks;
