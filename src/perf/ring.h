/*
 * The mmap ring buffer of a perf event: the control page, and the data pages that the kernel writes records to. Only
 * one thread may touch a ring. Zeroed means not mapped.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ring {
	struct perf_event_mmap_page *page;
	const char *data;
	size_t data_bytes;
};

/* Room for the largest record, for one that wraps around the end of a ring. */
struct ring_scratch {
	uint64_t words[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

/* Maps the ring. `data_pages` is a power of two, or 0 for the control page alone. Fails with errno set. */
bool ring_map(struct ring *ring, int fd, size_t data_pages);
void ring_unmap(struct ring *ring);
size_t ring_locked_bytes(const struct ring *ring);

/* The control page's sequence lock, which changes whenever the event's thread gets a CPU. Costs no system call. */
uint32_t ring_sequence(const struct ring *ring);

/* How many bytes of records are unread. */
size_t ring_backlog(const struct ring *ring);
/* The next record, in place or, where it wraps, in `scratch`; NULL once drained. It is valid until ring_consume(). */
const struct perf_event_header *ring_peek(const struct ring *ring, struct ring_scratch *scratch);
/* Copies the start of the record after the one that ring_peek() has given. False if there is none yet. */
bool ring_peek_after(const struct ring *ring, const struct perf_event_header *record, void *start, size_t size);
/* Has the CPU begin to load the bytes at this distance from the next record. */
void ring_prefetch(const struct ring *ring, size_t skipped, size_t size);
void ring_consume(struct ring *ring, const struct perf_event_header *record);
/* Consumes the next record, and copies at most `size` bytes of it. False once the ring is drained. */
bool ring_next(struct ring *ring, void *record, size_t size);
