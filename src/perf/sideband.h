/*
 * What gives samples their meaning: new mappings, names, births and exits, on one thread or CPU. It has a ring of its
 * own, so that it goes on while sampling is stopped and takes no room from a batch. Zeroed means closed.
 */
#pragma once

#include "src/perf/perf.h"
#include "src/perf/perf_record.h"
#include "src/perf/ring.h"

/* Which of the tasks that a thread creates get a copy of its event. */
enum inheritance {
	INHERIT_NONE,
	INHERIT_THREADS, /* Since Linux 5.13. */
	INHERIT_ALL,
};

struct sideband {
	int fd;
	struct ring ring;
};

/* `with_data` also reports mappings that hold no code. Fails with errno set. */
bool sideband_open(struct sideband *sideband, struct perf_place place, bool with_data, size_t pages);
/* A ring for one CPU, to which only the events of sideband_attach() write. */
bool sideband_open_ring(struct sideband *sideband, int cpu, size_t pages);
/* An inherited event for a thread on that ring's CPU. Its descriptor, or -1. */
int sideband_attach(const struct sideband *ring, struct perf_place place, bool with_data, enum inheritance inheritance);
void sideband_close(struct sideband *sideband);
/* False if records may have been lost. */
bool sideband_drain(struct sideband *sideband, struct ring_scratch *scratch, struct record_sink *sink);
