/* The rates and the rings of a profile of all CPUs, on machines with more CPUs and larger pages than this one. */
#include <unistd.h>

#include "events/plan/sample_plan.h"
#include "src/base/alloc.h"
#include "src/os/locked_memory.h"
#include "src/perf/registers.h"
#include "src/perf/sample_layout.h"
#include "src/profile/sampling/ring_sizing.h"
#include "tests/unit/unit.h"

static const size_t kib = 1 << 10;
static const size_t cpu_counts[] = { 2, 64, 110, 192, 384, 1024 };
static const int page_sizes[] = { 4 << 10, 16 << 10, 64 << 10 };
static int page_bytes = 4 << 10;

/* The linker gives it to pfmtop's code in place of getpagesize(). A sanitizer needs the real one. */
int made_up_page_size(void) __asm__("__wrap_getpagesize");

int made_up_page_size(void)
{
	return page_bytes;
}

/* Hands out the memory in the sampler's order, all sidebands first. Returns the layout of the smallest ring. */
static struct sample_layout share_out(const struct sampling *sampling, size_t cpus, size_t left)
{
	struct sample_layout smallest = { .buffer_bytes = SIZE_MAX };

	for (size_t sharers = cpus; sharers > 0; sharers--) {
		size_t bytes = (1 + ring_sizing_sideband_pages(left, sharers, true)) * (size_t)page_bytes;

		assert_true(bytes <= left);
		left -= bytes;
	}
	for (size_t sharers = cpus; sharers > 0; sharers--) {
		struct sample_layout layout;

		assert_true(sample_layout_fit(sampling, ring_sizing_first_bytes_of_cpu(sampling, left, sharers),
		                              &layout, &(struct error){ 0 }));
		assert_int_equal(layout.buffer_bytes % (size_t)page_bytes, 0);
		assert_true(sample_layout_locked_bytes(&layout) <= left);
		left -= sample_layout_locked_bytes(&layout);
		smallest = layout.buffer_bytes < smallest.buffer_bytes ? layout : smallest;
	}
	return smallest;
}

static void check_machine(size_t cpus, bool is_clock)
{
	struct sampling sampling = {
		.event = { .is_clock = is_clock, .uses_core_counter = !is_clock, .scope = SCOPE_BOTH },
		.frequency = sample_plan_frequency_for_cpus(cpus)
	};
	struct sample_layout of_root = share_out(&sampling, cpus, locked_memory_own_limit(cpus));
	/* The kernel's default allowance is 512K and a page for each CPU. */
	struct sample_layout of_user = share_out(&sampling, cpus, cpus * (512 * kib + (size_t)page_bytes));

	assert_true(of_root.buffer_bytes >= 256 * kib);
	assert_true(!REGISTERS_MASK || of_root.stack_bytes >= USUAL_STACK_BYTES);
	assert_true(of_user.buffer_bytes >= 64 * kib);
	assert_true(!REGISTERS_MASK || of_user.stack_bytes >= 8 * kib);
}

static void every_cpu_gets_a_ring_with_room_for_copies_of_the_stack(void **state)
{
	for (size_t size = 0; size < COUNT_OF(page_sizes); size++) {
		page_bytes = page_sizes[size];
		for (size_t i = 0; i < 2 * COUNT_OF(cpu_counts); i++)
			check_machine(cpu_counts[i / 2], i % 2);
	}
	page_bytes = page_sizes[0];
}

static void the_default_rate_falls_with_many_cpus(void **state)
{
	static const uint64_t expected[COUNT_OF(cpu_counts)] = { 997, 997, 499, 251, 127, 61 };

	for (size_t i = 0; i < COUNT_OF(cpu_counts); i++)
		assert_int_equal(sample_plan_frequency_for_cpus(cpu_counts[i]), expected[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_cpu_gets_a_ring_with_room_for_copies_of_the_stack),
		cmocka_unit_test(the_default_rate_falls_with_many_cpus),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
