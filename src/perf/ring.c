#include "src/perf/ring.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "src/perf/perf_record.h"

bool ring_map(struct ring *ring, int fd, size_t data_pages)
{
	size_t page_size = (size_t)getpagesize();
	void *base = mmap(NULL, (1 + data_pages) * page_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (base == MAP_FAILED)
		return false;
	*ring = (struct ring){ .page = base,
		               .data = (const char *)base + page_size,
		               .data_bytes = data_pages * page_size };
	return true;
}

size_t ring_locked_bytes(const struct ring *ring)
{
	return ring->page ? (size_t)getpagesize() + ring->data_bytes : 0;
}

void ring_unmap(struct ring *ring)
{
	if (ring->page)
		munmap(ring->page, ring_locked_bytes(ring));
	*ring = (struct ring){ 0 };
}

uint32_t ring_sequence(const struct ring *ring)
{
	return __atomic_load_n(&ring->page->lock, __ATOMIC_ACQUIRE);
}

static void copy_out(const struct ring *ring, size_t skipped, void *to, size_t size)
{
	size_t offset = (ring->page->data_tail + skipped) & (ring->data_bytes - 1);
	size_t before_end = size < ring->data_bytes - offset ? size : ring->data_bytes - offset;

	memcpy(to, ring->data + offset, before_end);
	memcpy((char *)to + before_end, ring->data, size - before_end);
}

size_t ring_backlog(const struct ring *ring)
{
	return ring->data_bytes ? __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE) - ring->page->data_tail : 0;
}

const struct perf_event_header *ring_peek(const struct ring *ring, struct ring_scratch *scratch)
{
	if (!ring_backlog(ring))
		return NULL;
	size_t offset = ring->page->data_tail & (ring->data_bytes - 1);
	const struct perf_event_header *record = (const void *)(ring->data + offset);

	if (offset + record->size <= ring->data_bytes)
		return record;
	copy_out(ring, 0, scratch, record->size);
	return (const void *)scratch;
}

bool ring_peek_after(const struct ring *ring, const struct perf_event_header *record, void *start, size_t size)
{
	if (ring_backlog(ring) < record->size + size)
		return false;
	copy_out(ring, record->size, start, size);
	return true;
}

void ring_prefetch(const struct ring *ring, size_t skipped, size_t size)
{
	uint64_t start = ring->page->data_tail + skipped;

	for (size_t at = 0; at < size; at += CACHE_LINE_BYTES)
		__builtin_prefetch(ring->data + ((start + at) & (ring->data_bytes - 1)));
}

void ring_consume(struct ring *ring, const struct perf_event_header *record)
{
	__atomic_store_n(&ring->page->data_tail, ring->page->data_tail + record->size, __ATOMIC_RELEASE);
}

bool ring_next(struct ring *ring, void *record, size_t size)
{
	struct perf_event_header header;

	if (!ring_backlog(ring))
		return false;
	copy_out(ring, 0, &header, sizeof header);
	copy_out(ring, 0, record, header.size < size ? header.size : size);
	ring_consume(ring, &header);
	return true;
}
