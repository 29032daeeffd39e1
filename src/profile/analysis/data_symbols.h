/* What a sampled address of data belongs to: a variable, the heap, a thread's stack or a mapped file. */
#pragma once

#include "src/profile/analysis/call_tree.h"
#include "src/profile/analysis/task_table.h"

/* Its symbol. `process` is NULL for a task that has no memory of its own. */
uint32_t data_symbols_find(struct call_tree *tree, struct process_entry *process, const struct perf_record *sample);

/*
 * The kernel keeps no record of mremap, so an address may no longer hold what the records say. A sample therefore waits
 * to be credited until data_symbols_verify() has been given newer maps, or until data_symbols_flush().
 */
void data_symbols_defer(struct call_tree *tree, struct process_entry *process, const struct perf_record *sample,
                        uint32_t stack, struct weights weights);
/* Acts on a RECORD_MAPS_UPDATE. */
void data_symbols_verify(struct call_tree *tree, struct task_table *tasks, const struct perf_record *update);
void data_symbols_flush(struct call_tree *tree, struct process_entry *process);
