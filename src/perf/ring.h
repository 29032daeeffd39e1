/* The pages that the kernel shares for one perf event. Zeroed means not mapped. One thread may touch it. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ring {
	struct perf_event_mmap_page *page;
	size_t data_bytes;
};

struct ring_scratch {
	uint64_t words[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

/* `data_pages` is 0 or a power of two. Fails, with errno set, when locked memory has run out. */
bool ring_map(struct ring *ring, int fd, size_t data_pages);
void ring_unmap(struct ring *ring);
size_t ring_locked_bytes(const struct ring *ring);

/* Changes whenever the event's thread is given a CPU. Costs no system call. */
uint32_t ring_sequence(const struct ring *ring);

/* How many bytes wait. */
size_t ring_backlog(const struct ring *ring);
/* The next record, in place or, where it wraps, in `scratch`; NULL once drained. It is valid until ring_consume(). */
const struct perf_event_header *ring_peek(const struct ring *ring, struct ring_scratch *scratch);
void ring_consume(struct ring *ring, const struct perf_event_header *record);
/* Takes the next record, copying at most `size` bytes of it. False once drained. */
bool ring_next(struct ring *ring, void *record, size_t size);
