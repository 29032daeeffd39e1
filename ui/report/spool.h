/* Text that is due at the end of a report. Beyond a megabyte it waits in a temporary file, so memory stays flat. */
#pragma once

#include "ui/report/sink.h"

struct spool {
	struct sink sink; /* Write to `sink.text`. */
	FILE *file;
};

/* The spool must not move. */
void spool_open(struct spool *spool);
/* Call after writing. False once that has failed. */
bool spool_settle(struct spool *spool);
/* Passes on everything, in order. */
void spool_drain(struct spool *spool, struct sink *to);
bool spool_close(struct spool *spool, struct error *err);
