/* How much a flight recorder keeps. */
#pragma once

#include <stdint.h>

#include "src/base/error.h"

/* A bound of 0 is none. */
struct retention {
	uint64_t bytes, ns;
};

/* Takes a size or a time as it is typed after --keep. */
bool retention_add_bound(struct retention *retention, const char *text, struct error *err);

static inline bool retention_is_bounded(const struct retention *retention)
{
	return retention->bytes || retention->ns;
}
