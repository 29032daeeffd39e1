/*
 * Gives each sampled thread a symbol in the profile, by which samples are grouped and filtered. The number of these
 * symbols is bounded, however many threads come and go. Runs on the analyser thread.
 */
#pragma once

#include "src/profile/analysis/call_tree.h"
#include "src/profile/analysis/task_table.h"

/*
 * The symbol for a sample of this thread. Once there are many thread symbols, a young thread with few samples shares
 * one with the other threads of its name.
 */
uint32_t thread_symbols_find(struct call_tree *tree, struct task_table *tasks, struct thread_entry *thread,
                             uint64_t now_ns);
/*
 * Gives the thread's symbol its present name. Do not call it for each comm record: some servers rename a thread for
 * each request.
 */
void thread_symbols_rename(struct call_tree *tree, struct task_table *tasks, const struct thread_entry *thread);
