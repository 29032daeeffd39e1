/*
 * Makes a run follow the earlier runs in a flight recorder's folder. The monotonic clock starts again at a reboot, and
 * each run counts its tasks from 1, so both are shifted as they are written. A task that has outlived the restart gets
 * the serial that it had before. Zeroed changes nothing.
 */
#pragma once

#include "src/base/key_map.h"
#include "src/model/snapshot.h"
#include "src/store/sql_value.h"

struct renumbering {
	uint64_t clock_shift_ns; /* It may wrap around. */
	uint64_t serial_shift;
	ARRAY(uint64_t) old_serials;
	struct key_map survivors; /* From a task's serial in this run to its position in `old_serials`, from 1. */
};

/* Finds the tasks of the last run's last snapshot in this run's first. Both must be from the same boot. */
void renumbering_match(struct renumbering *renumbering, const struct snapshot *last, const struct snapshot *first);
uint64_t renumbering_apply(const struct renumbering *renumbering, enum sql_scope scope, uint64_t number);
void renumbering_free(struct renumbering *renumbering);
