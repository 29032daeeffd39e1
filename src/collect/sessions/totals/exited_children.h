/*
 * What child processes used that no row has shown: the children too short to be seen, and the last moments of the
 * others. When a parent reaps a child, the kernel adds the child's CPU time and faults to figures in the parent's stat
 * file, which anyone may read. What those figures gain, less what the reaped children's rows have shown, is charged to
 * the parent.
 */
#pragma once

#include "src/collect/sessions/engine_state.h"

/* After the processes have been read and the new ones added: ends those that have been reaped meanwhile. */
void exited_children_end_reaped(struct session_engine *engine);
/*
 * Before the process's threads are summed. Some of the kernel's totals for a process include the children that it has
 * reaped. If it has reaped any in this interval, what those totals have beyond its threads is put down to them.
 */
void exited_children_take_from_totals(struct counted_process *process, const struct event_list *events);
/*
 * After the threads have been summed. Each parent gets its children's figures in a row under it and in its own figures;
 * or, unless `sums` is NULL, they are all added to `sums`, by slot.
 */
void exited_children_settle(struct session_engine *engine, struct count *sums);
