/*
 * A second event beside a sampling event, whose own ring takes each sample's registers and copy of the stack. A copy
 * takes a hundred times the room of the rest of a sample, and an event such as a page fault can fill any ring of them
 * within a millisecond. With the two kept apart, a reader that comes late loses copies, but no samples.
 *
 * The second event leads a group with the sampling event, so that both count the same occurrences, and it is the one to
 * enable and to poll. Only the thread that opened it may touch it.
 */
#pragma once

#include "src/perf/perf.h"
#include "src/perf/perf_record.h"
#include "src/perf/ring.h"

struct stack_copies {
	int fd;
	struct ring ring;
	struct ring_scratch scratch;
};

/*
 * Opens the event for a sampling event that has these attributes, and changes them so that it can join the group. The
 * copies go to a ring of `buffer_bytes`, or to the ring of `output` if that is not NULL. NULL with errno set.
 */
struct stack_copies *stack_copies_open(struct perf_event_attr *attributes, struct perf_place place, size_t buffer_bytes,
                                       const struct stack_copies *output);
/* Accepts NULL. */
void stack_copies_close(struct stack_copies *copies);
/*
 * Gives a sample its registers and its stack, which are valid until the next call; false if they were lost. `view` is
 * decoded from `raw`, which must be the oldest record in the ring of the sampling event.
 */
bool stack_copies_attach(struct stack_copies *copies, const struct ring *samples, const struct perf_event_header *raw,
                         struct perf_record *view);
