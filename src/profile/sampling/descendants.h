/*
 * The tasks that are sampled without an event of their own: those that have inherited one, or, while the CPUs are
 * sampled, the processes that the target has started. They are known from the records of their births, which is
 * sooner than from /proc. Zeroed means empty.
 */
#pragma once

#include <stdint.h>

#include "src/base/id_map.h"
#include "src/base/vector.h"

struct descendant {
	pid_t tid;
	pid_t payer; /* Its nearest ancestor that is followed, whose budget bears its cost until it is followed too. */
	struct sampled_process *owner; /* Whose events it has inherited; NULL while the CPUs are sampled. */
	uint64_t forked_ns, exited_ns;
};

struct descendants {
	struct id_map by_tid;
	struct vector all;
	uint64_t swept_ns;
};

void descendants_free(struct descendants *descendants);
/* Or NULL. One that has exited stays for a while, as its last samples may still come. */
struct descendant *descendants_find(const struct descendants *descendants, pid_t tid);
/* Replaces any with the same id. */
void descendants_add(struct descendants *descendants, struct descendant descendant);
void descendants_remove(struct descendants *descendants, pid_t tid);
void descendants_remove_owned(struct descendants *descendants, const struct sampled_process *owner);
/* Now and then, forgets those that have gone, and those born before `oldest_ns`. */
void descendants_sweep(struct descendants *descendants, uint64_t oldest_ns);
