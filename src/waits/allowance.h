/* A share of one CPU that pfmtop allows itself for some costly work, of which a limited amount can be saved up. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Set the first two members, and zero the rest. It starts full. */
struct allowance {
	double share, most_ns;
	double spent_ns; /* What has yet to be earned back. */
	uint64_t updated_ns;
};

/* Whether anything is left. If so, the caller may do one piece of work, and passes `*mark` to allowance_end(). */
bool allowance_begin(struct allowance *allowance, uint64_t *mark);
/* Takes the CPU time that this thread has used since allowance_begin(). */
void allowance_end(struct allowance *allowance, uint64_t mark);
