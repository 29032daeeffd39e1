/* The profile's symbols for threads. Their number is bounded, however many threads come and go. */
#pragma once

#include "src/profile/analysis/call_tree.h"
#include "src/profile/analysis/task_table.h"

/* For a sample. Once there are many, a young thread with few samples shares a symbol with the others of its name. */
uint32_t thread_symbols_find(struct call_tree *tree, struct task_table *tasks, struct thread_entry *thread,
                             uint64_t now_ns);
/* Gives its symbol its present name. Not for each renaming: some servers name a thread for each request. */
void thread_symbols_rename(struct call_tree *tree, struct task_table *tasks, const struct thread_entry *thread);
