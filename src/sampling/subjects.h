/* The processes, or single threads, that a sampler's members belong to: their CPU time, and their first maps. */
#pragma once

#include "src/base/id_map.h"
#include "src/sampling/exposure.h"
#include "src/sampling/member.h"

/* Set the flags; the rest starts as zeros. */
struct subjects {
	bool by_thread, misses_siblings; /* As in the sampler's setup. */
	bool with_data;
	struct id_map by_id;
	struct vector all;
	struct cpu_time used;
};

void subjects_free(struct subjects *subjects);

/* After trying to open the member's sideband, so that no mapping falls between that and the maps. May repeat. */
void subjects_add(struct subjects *subjects, struct member *member, bool is_newborn, struct outbox *outbox);
void subjects_remove(struct subjects *subjects, struct member *member);
/* Brings `used` up to date. Reports the processes that ran and may have mappings without a record. */
void subjects_read(struct subjects *subjects, struct outbox *outbox);
