/*
 * A dummy perf event that reports the mmap, comm, fork and exit records of one thread or CPU, which are needed to give
 * samples their names. It has a ring of its own, so that it goes on while sampling is stopped, and takes no room from a
 * batch of samples. It belongs to the collector thread. Zeroed means closed.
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

/* With `with_data`, mappings that hold no code are reported too. Fails with errno set. */
bool sideband_open(struct sideband *sideband, struct perf_place place, bool with_data, size_t pages);
/* Opens only a ring for one CPU, to which the events of sideband_attach() write. */
bool sideband_open_ring(struct sideband *sideband, int cpu, size_t pages);
/* Opens an inheritable sideband event for a thread, which writes to a CPU's `ring`. Returns its descriptor, or -1. */
int sideband_attach(const struct sideband *ring, struct perf_place place, bool with_data, enum inheritance inheritance);
void sideband_close(struct sideband *sideband);
/* Passes the ring's records to the sink. False if some may have been lost. */
bool sideband_drain(struct sideband *sideband, struct ring_scratch *scratch, struct record_sink *sink);
