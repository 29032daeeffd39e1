/* The latest snapshots, within a bound on their number and memory. Zeroed means empty. */
#pragma once

#include "src/model/snapshot.h"

enum {
	HISTORY_LENGTH = 300,
	HISTORY_BYTES = 16 << 20,
};

struct history {
	struct vector snapshots; /* Retained, oldest first. */
	size_t bytes;
};

/* Retains `snapshot`. */
void history_push(struct history *history, struct snapshot *snapshot);
/* Makes `copy` hold the same snapshots as `original`. */
void history_assign(struct history *copy, const struct history *original);
void history_clear(struct history *history);

/* The snapshot `age` intervals before the newest, or NULL. */
struct snapshot *history_at(const struct history *history, size_t age);
