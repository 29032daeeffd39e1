#include "src/profile/analysis/stack_bounds.h"

#include <stdatomic.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"

enum {
	/* A limit has a tid in its upper 22 bits, and below them an address of 48 bits, or a size, in units of 64
	 * bytes. */
	UNIT_BYTES = 64,
	VALUE_BITS = 42,
	LARGEST_SIZE = 1 << 17, /* No stack ends at so low an address. */
	/* A thread whose stack has moved so often runs goroutines or the like, and gets a size in place of an end. */
	MANY_MOVES = 16,
	LEAST_SIZE = 16 << 10,
};

static size_t slot_of(const struct stack_bounds *bounds, pid_t tid)
{
	return (size_t)tid % COUNT_OF(bounds->limits);
}

void stack_bounds_trim(const struct stack_bounds *bounds, pid_t tid, struct sample *sample)
{
	uint64_t limit = atomic_load_explicit(&bounds->limits[slot_of(bounds, tid)], memory_order_relaxed);
	uint64_t value = (limit & ((UINT64_C(1) << VALUE_BITS) - 1)) * UNIT_BYTES;
	uint64_t bytes = value <= LARGEST_SIZE ? value : delta_u64(sample->registers.values[REGISTER_SP], value);

	if (limit >> VALUE_BITS == (uint64_t)tid && bytes)
		sample->stack_bytes = min_u64(sample->stack_bytes, bytes);
}

static void publish(struct stack_bounds *bounds, const struct learnt_stack *learnt)
{
	_Atomic uint64_t *shared = &bounds->limits[slot_of(bounds, learnt->tid)];
	uint64_t size = min_u64(max_u64(2 * learnt->deepest_bytes, LEAST_SIZE), LARGEST_SIZE);
	uint64_t units = ((learnt->moves >= MANY_MOVES ? size : learnt->end) + UNIT_BYTES - 1) / UNIT_BYTES;
	uint64_t limit = units >> VALUE_BITS ? 0 : (uint64_t)learnt->tid << VALUE_BITS | units;

	if (atomic_load_explicit(shared, memory_order_relaxed) != limit)
		atomic_store_explicit(shared, limit, memory_order_relaxed);
}

void stack_bounds_forget(struct stack_bounds *bounds, pid_t tid)
{
	struct learnt_stack *learnt = &bounds->learnt[slot_of(bounds, tid)];

	*learnt = (struct learnt_stack){ .tid = tid };
	publish(bounds, learnt);
}

void stack_bounds_learn(struct stack_bounds *bounds, pid_t tid, const struct sample *sample,
                        const struct callchain *callchain)
{
	if (!sample->stack_bytes || tid <= 0)
		return;
	struct learnt_stack *learnt = &bounds->learnt[slot_of(bounds, tid)];
	uint64_t start = sample->registers.values[REGISTER_SP];
	uint64_t end = callchain->cut.depth ? callchain->cut.needed_end : callchain->stack_end;

	if (learnt->tid != tid)
		*learnt = (struct learnt_stack){ .tid = tid };
	if (end - start > sample->copied_bytes || (!callchain->cut.depth && callchain->completeness != STACK_COMPLETE))
		return;
	learnt->deepest_bytes = max_u64(learnt->deepest_bytes, end - start);
	if (callchain->cut.depth) { /* The kernel had copied enough, so too much was trimmed. */
		learnt->end = 0;
	} else {
		learnt->moves += end != learnt->last_end && learnt->moves < MANY_MOVES;
		learnt->last_end = end;
		/* A coroutine's stack may lie inside the thread's own, so the higher of two ends that are near counts.
		 */
		if (learnt->end - end > LARGEST_SIZE)
			learnt->end = end;
	}
	publish(bounds, learnt);
}
