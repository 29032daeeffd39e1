/*
 * The engine that counts all threads of pfmtop's PID namespace through BPF hooks in the scheduler. It holds nothing on
 * any thread, its work grows only with the threads that run, and it sees every thread however short.
 */
#pragma once

#include "src/collect/engine.h"

extern const struct engine_ops bpf_engine;

/* Whether the engine's BPF programs load here, found out by trying. */
bool bpf_engine_try(struct error *err);
/* A quick check without loading: whether the user may load BPF programs, and the kernel has BTF. */
bool bpf_engine_may_load(struct error *err);
