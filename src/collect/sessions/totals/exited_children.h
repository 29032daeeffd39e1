/*
 * What child processes used that no row has shown: the children too short to be seen, and the last moments of the
 * others. When a parent reaps a child, the kernel adds the child's CPU time and faults to figures in the parent's stat
 * file, which anyone may read. What those figures gain, less what the reaped children's rows have shown, is charged to
 * the parent.
 */
#pragma once

#include "src/collect/sessions/engine_state.h"

/* Ends the processes that were reaped since they were read. Call after reading the processes and adding new ones. */
void exited_children_end_reaped(struct session_engine *engine);
/*
 * Some of the kernel's totals for a process include the children that it has reaped. If it has reaped any in this
 * interval, this attributes to them what those totals have beyond its threads. Call before the threads are summed.
 */
void exited_children_take_from_totals(struct counted_process *process, const struct event_list *events);
/*
 * Adds what each parent's exited children used to the parent's figures, and to a row under it. If `sums` is not NULL,
 * adds it all to `sums` instead, by slot. Call after the threads have been summed.
 */
void exited_children_settle(struct session_engine *engine, struct count *sums);
