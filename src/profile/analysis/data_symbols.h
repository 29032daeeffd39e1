/*
 * Names the data address of a sample: a variable, a part of a binary, the heap, a thread's stack or a mapped file. Runs
 * on the analyser thread.
 */
#pragma once

#include "src/profile/analysis/call_tree.h"
#include "src/profile/analysis/task_table.h"

/* The symbol of the sample's data address. `process` is NULL for a task that has no memory of its own. */
uint32_t data_symbols_find(struct call_tree *tree, struct process_entry *process, const struct perf_record *sample);

/*
 * Holds back a sample's weight. The kernel writes no record for mremap(), so the address may no longer hold what the
 * records say. The weight is added when data_symbols_verify() gets newer maps, or unchecked by data_symbols_flush().
 */
void data_symbols_defer(struct call_tree *tree, struct process_entry *process, const struct perf_record *sample,
                        uint32_t stack, struct weights weights);
/* Applies a RECORD_MAPS_UPDATE, corrects the held samples by it, and adds their weights. */
void data_symbols_verify(struct call_tree *tree, struct task_table *tasks, const struct perf_record *update);
void data_symbols_flush(struct call_tree *tree, struct process_entry *process);
