/* What a sampled address of data belongs to: a variable, the heap, a thread's stack or a mapped file. */
#pragma once

#include "src/analysis/tasks.h"
#include "src/analysis/tree.h"

/* Its symbol. `process` is NULL for a task that has no memory of its own. */
uint32_t datum_find(struct tree *tree, struct known_process *process, const struct trace *sample);

/*
 * The kernel keeps no record of mremap, so an address may no longer hold what the records say. A sample therefore waits
 * to be credited until datum_check() has been given newer maps, or until datum_credit_unchecked().
 */
void datum_credit(struct tree *tree, struct known_process *process, const struct trace *sample, uint32_t stack,
                  struct weights weights);
/* Acts on a TRACE_LATER_MAPS. */
void datum_check(struct tree *tree, struct tasks *tasks, const struct trace *maps);
void datum_credit_unchecked(struct tree *tree, struct known_process *process);
