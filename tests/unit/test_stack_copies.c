/* How copies of the stack are trimmed on leaving their ring, and packed while they wait for the analyser. */
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/profile/analysis/stack_bounds.h"
#include "src/profile/analysis/stack_deltas.h"
#include "tests/unit/unit.h"

enum {
	TID = 4000000,
	COPIED = 60000,
};

static const uint64_t top = UINT64_C(0x7ffc12340000);

static struct sample sample_at(uint64_t stack_pointer)
{
	struct sample sample = { .stack_bytes = COPIED, .copied_bytes = COPIED };

	registers_set(&sample.registers, REGISTER_SP, stack_pointer);
	return sample;
}

static size_t trimmed(const struct stack_bounds *bounds, pid_t tid, uint64_t stack_pointer)
{
	struct sample sample = sample_at(stack_pointer);

	stack_bounds_trim(bounds, tid, &sample);
	return sample.stack_bytes;
}

static void learn_whole(struct stack_bounds *bounds, uint64_t end, size_t depth_bytes)
{
	struct sample sample = sample_at(end - depth_bytes);

	stack_bounds_learn(bounds, TID, &sample,
	                   &(struct callchain){ .completeness = STACK_COMPLETE, .stack_end = end });
}

static void a_copy_ends_where_the_stacks_of_its_thread_do(void **state)
{
	struct stack_bounds *bounds = alloc_zeroed(1, sizeof *bounds);

	assert_int_equal(trimmed(bounds, TID, top - 1000), COPIED);
	learn_whole(bounds, top, 500);
	assert_int_equal(trimmed(bounds, TID, top - 40000), 40000);
	assert_int_equal(trimmed(bounds, TID, top - 100000), COPIED);
	assert_int_equal(trimmed(bounds, TID, top + 4096), COPIED);
	assert_int_equal(trimmed(bounds, TID + COUNT_OF(bounds->limits), top - 1000), COPIED);
	learn_whole(bounds, top - 8192, 500); /* A coroutine whose stack is an array on the thread's. */
	assert_int_equal(trimmed(bounds, TID, top - 40000), 40000);
	stack_bounds_forget(bounds, TID);
	assert_int_equal(trimmed(bounds, TID, top - 1000), COPIED);
	free(bounds);
}

static void a_copy_that_was_trimmed_too_much_ends_the_trimming(void **state)
{
	struct stack_bounds *bounds = alloc_zeroed(1, sizeof *bounds);
	struct sample sample = sample_at(top - 1024);

	learn_whole(bounds, top, 500);
	stack_bounds_trim(bounds, TID, &sample);
	stack_bounds_learn(bounds, TID, &sample,
	                   &(struct callchain){ .completeness = STACK_BROKEN, .cut = { 3, .needed_end = top + 64 } });
	assert_int_equal(trimmed(bounds, TID, top - 1024), COPIED);
	free(bounds);
}

static void stacks_that_keep_moving_are_trimmed_to_twice_the_deepest(void **state)
{
	struct stack_bounds *bounds = alloc_zeroed(1, sizeof *bounds);

	for (uint64_t i = 0; i < 20; i++)
		learn_whole(bounds, top + i * 8192, 2000);
	assert_int_equal(trimmed(bounds, TID, 0xc000000000), 16 << 10);
	learn_whole(bounds, top, 12800);
	assert_int_equal(trimmed(bounds, TID, 0xc000000000), 25600);
	free(bounds);
}

static void packed_copies_come_back_whole_and_similar_ones_are_small(void **state)
{
	struct stack_deltas packer = { 0 };
	struct stack_deltas unpacker = { 0 };
	static unsigned char memory[3 << 16];
	unsigned seed = 1;

	for (size_t i = 0; i < sizeof memory; i++)
		memory[i] = (unsigned char)rand_r(&seed);
	for (int turn = 0; turn < 400; turn++) {
		bool is_steady = turn >= 300;
		size_t start = is_steady ? 1000 : (size_t)rand_r(&seed) % (2 << 16);
		struct sample sample = sample_at(top + start);

		sample.stack = memory + start;
		sample.stack_bytes = is_steady ? 9001 : (size_t)rand_r(&seed) % (1 << 16);
		memory[start + (size_t)rand_r(&seed) % 9001]++;
		struct perf_record *record =
			stack_deltas_pack(&packer, perf_record_create_sample(1, is_steady ? 1 : turn % 11, 0, &sample));

		assert_true(turn <= 300 || record->bytes < sizeof *record + 200);
		stack_deltas_unpack(&unpacker, record);
		assert_int_equal(record->sample.stack_bytes, sample.stack_bytes);
		assert_memory_equal(record->sample.stack, sample.stack, sample.stack_bytes);
		free(record);
	}
	stack_deltas_free(&packer);
	stack_deltas_free(&unpacker);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_copy_ends_where_the_stacks_of_its_thread_do),
		cmocka_unit_test(a_copy_that_was_trimmed_too_much_ends_the_trimming),
		cmocka_unit_test(stacks_that_keep_moving_are_trimmed_to_twice_the_deepest),
		cmocka_unit_test(packed_copies_come_back_whole_and_similar_ones_are_small),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
