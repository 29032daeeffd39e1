/* What a sampled address of data belongs to: a variable, the heap, a thread's stack or a mapped file. */
#pragma once

#include "src/analysis/tasks.h"
#include "src/analysis/tree.h"

/* Its symbol. `process` is NULL for a task that has no memory of its own. */
uint32_t datum_find(struct tree *tree, struct known_process *process, const struct trace *sample);
