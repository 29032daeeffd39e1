/*
 * What children used that no row has shown: those too short to be seen, and the last moments of the others. When a
 * parent reaps a child, the kernel adds the child's CPU time and faults to figures in the parent's stat file, which
 * anyone may read. What that gains, less what the rows of the reaped children have shown, is charged to the parent.
 */
#pragma once

#include "src/collect/tasks/process_table.h"

/* After the processes are read and the new ones adopted: ends those that have been reaped meanwhile. */
void exited_children_catch_up(struct process_table *roster);
/*
 * Between process_table_settle() and process_table_publish(). Each parent gets its children's figures in a row under it
 * and in its own sums; or, unless `sums` is NULL, they are all added to that, by slot.
 */
void exited_children_settle(struct process_table *roster, struct count *sums);
