#include "src/perf/sideband.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "src/os/fd_limit.h"

static struct perf_event_attr attributes_for(bool with_data)
{
	struct event_code dummy = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY };
	struct perf_event_attr attributes = perf_attributes(dummy, SCOPE_USER);

	attributes.sample_type = RECORD_SAMPLE_ID;
	attributes.sample_id_all = attributes.use_clockid = attributes.watermark = 1;
	attributes.clockid = CLOCK_MONOTONIC;
	/* build_id is not set: on some kernels its flag leaks into the records of other profilers. */
	attributes.mmap = attributes.mmap2 = attributes.comm = attributes.comm_exec = attributes.task = 1;
	attributes.mmap_data = with_data;
	attributes.disabled = 0;
	return attributes;
}

static bool open_with_ring(struct sideband *sideband, struct perf_event_attr attributes, struct perf_place place,
                           size_t pages)
{
	/*
	 * Data mappings, and the mappings of a whole CPU, come so often that a wake-up for each would slow the tasks.
	 */
	attributes.wakeup_watermark =
		attributes.mmap_data || place.cpu >= 0 ? (uint32_t)(pages * (size_t)getpagesize() / 4) : 1;
	sideband->fd = fd_limit_admit(perf_open(&attributes, place, -1));
	if (sideband->fd >= 0 && !ring_map(&sideband->ring, sideband->fd, pages)) {
		close(sideband->fd);
		errno = ENOMEM;
	}
	return sideband->ring.page;
}

bool sideband_open(struct sideband *sideband, struct perf_place place, bool with_data, size_t pages)
{
	return open_with_ring(sideband, attributes_for(with_data), place, pages);
}

bool sideband_open_ring(struct sideband *sideband, int cpu, size_t pages)
{
	struct perf_event_attr attributes = attributes_for(false);

	attributes.disabled = 1;
	return open_with_ring(sideband, attributes, (struct perf_place){ 0, cpu }, pages);
}

int sideband_attach(const struct sideband *ring, struct perf_place place, bool with_data, enum inheritance inheritance)
{
	struct perf_event_attr attributes = attributes_for(with_data);

	attributes.inherit = 1;
	attributes.inherit_thread = inheritance == INHERIT_THREADS;
	int fd = fd_limit_admit(perf_open(&attributes, place, -1));

	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) == 0)
		return fd;
	close(fd);
	return -1;
}

void sideband_close(struct sideband *sideband)
{
	if (!sideband->ring.page)
		return;
	ring_unmap(&sideband->ring);
	close(sideband->fd);
}

bool sideband_drain(struct sideband *sideband, struct ring_scratch *scratch, struct record_sink *sink)
{
	enum {
		LONG_RECORD = 512
	};
	size_t left = ring_backlog(&sideband->ring);
	/*
	 * A nearly full ring counts as a loss: the kernel reports one only with the next record, which may never come.
	 */
	bool is_complete = left == 0 || left + LONG_RECORD < sideband->ring.data_bytes;

	for (const struct perf_event_header *raw; left > 0 && (raw = ring_peek(&sideband->ring, scratch));) {
		struct perf_record *record = perf_record_decode(raw, 0);

		if (record)
			sink->take(sink, record);
		is_complete &= raw->type != PERF_RECORD_LOST;
		left -= raw->size;
		ring_consume(&sideband->ring, raw);
	}
	return is_complete;
}
