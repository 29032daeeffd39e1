/*
 * Chooses the engine for a target and its events. The whole machine is counted by the BPF engine where that is built,
 * loads and can count the events. All other tasks are counted by sessions.
 */
#pragma once

#include "src/collect/engine.h"

/* Opens the engine that is to count the context's target and events; NULL on failure. As in `struct engine_ops`. */
struct engine *engine_choice_open(struct context *context, struct process_table *table, pid_t command,
                                  struct error *err);
/* Whether the events `to` need another engine than the context's events do. */
bool engine_choice_changes(const struct engine *engine, const struct context *context, const struct event_list *to);
/* False if the user has asked for the BPF engine, and it cannot count these events. */
bool engine_choice_check(const struct target *target, const struct event_list *events, struct error *err);

/* Whether the BPF engine is likely to count this target, as far as that can be told without loading it. */
bool engine_choice_expects_bpf(const struct target *target);
/* Whether the BPF engine works here, by trying it. */
bool engine_choice_try_bpf(struct error *err);
