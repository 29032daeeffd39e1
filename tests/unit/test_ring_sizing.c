/* How locked memory is shared among rings, and what a sample may hold in a ring of each size. */
#include <linux/perf_event.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/perf/registers.h"
#include "src/perf/sample_layout.h"
#include "src/profile/sampling/ring_sizing.h"
#include "tests/unit/unit.h"

static const size_t kib = 1 << 10, mib = 1 << 20;
static const struct sampling usual = { .event = { .is_clock = true, .scope = SCOPE_USER },
	                               .frequency = DEFAULT_FREQUENCY };

static struct sample_layout fit(const struct sampling *sampling, size_t max_bytes)
{
	struct sample_layout layout;

	assert_true(sample_layout_fit(sampling, max_bytes, &layout, &(struct error){ 0 }));
	return layout;
}

static void a_few_threads_get_large_rings_and_many_start_small(void **state)
{
	assert_int_equal(ring_sizing_first_bytes(&usual, 64 * mib, 2, true), sample_layout_largest_bytes(&usual));
	assert_int_equal(ring_sizing_first_bytes(&usual, 64 * mib, 6, true), sample_layout_ideal_bytes(&usual));
	/* What an ordinary user has by default is enough for the deepest stacks. */
	assert_int_equal(fit(&usual, ring_sizing_first_bytes(&usual, 9 * mib, 1, true)).stack_bytes,
	                 REGISTERS_MASK ? 63 * kib : 0);
	assert_true(ring_sizing_first_bytes(&usual, 64 * mib, 2000, true) <= 64 * kib);
	/* A ring that cannot grow later takes its whole share at once. Three pages of that go to other rings. */
	size_t left = 400 * (128 * kib + 3 * (size_t)getpagesize());

	assert_int_equal(ring_sizing_first_bytes(&usual, left, 300, false), 128 * kib);
	assert_int_equal(ring_sizing_first_bytes(&usual, left, 300, true), REGISTERS_MASK ? 64 * kib : 128 * kib);
}

static void the_rings_of_all_sharers_fit_the_memory(void **state)
{
	const size_t page = (size_t)getpagesize();
	const size_t counts[] = { 1, 5, 60, 400 };

	for (size_t i = 0; i < COUNT_OF(counts); i++) {
		size_t left = 2048 * page;

		for (size_t sharers = counts[i]; sharers > 0; sharers--) {
			size_t sideband = (1 + ring_sizing_sideband_pages(left, sharers, false)) * page;

			assert_true(sideband <= left);
			left -= sideband;
			size_t ring =
				page + fit(&usual, ring_sizing_first_bytes(&usual, left, sharers, true)).buffer_bytes;

			assert_true(ring <= left);
			left -= ring;
		}
	}
}

static void a_ring_grows_only_by_a_large_step_and_leaves_most_of_the_memory(void **state)
{
	size_t ideal = sample_layout_ideal_bytes(&usual);

	assert_int_equal(ring_sizing_grown_bytes(&usual, 8 * mib, ideal / 4), ideal);
	assert_int_equal(ring_sizing_grown_bytes(&usual, 8 * mib, ideal / 2), 0);
	assert_int_equal(ring_sizing_grown_bytes(&usual, 64 * mib, ideal / 4), sample_layout_largest_bytes(&usual));
	assert_int_equal(ring_sizing_grown_bytes(&usual, ideal, ideal / 16), ideal / 4);
}

static void idle_rings_shrink_sooner_for_growth_than_for_a_thread_without_one(void **state)
{
	assert_false(ring_sizing_is_short(8 * mib, false));
	assert_true(ring_sizing_is_short(512 * kib, false));
	assert_false(ring_sizing_is_short(512 * kib, true));
	assert_true(ring_sizing_is_short(64 * kib, true));
	assert_in_range(ring_sizing_shrunk_bytes(&usual, mib), 1, 64 * kib);
	assert_int_equal(ring_sizing_shrunk_bytes(&usual, 64 * kib), 0);
}

static void sizes_that_the_user_gives_are_kept(void **state)
{
	struct sampling requests[] = { usual, usual, usual };

	requests[0].buffer_bytes = 128 * kib;
	requests[1].entries = 5;
	requests[2].on_full = ON_FULL_STOP;
	for (size_t i = 0; i < COUNT_OF(requests); i++) {
		assert_int_equal(ring_sizing_grown_bytes(&requests[i], 64 * mib, 4 * kib), 0);
		assert_int_equal(ring_sizing_shrunk_bytes(&requests[i], mib), 0);
	}
	assert_int_equal(fit(&requests[0], 4 * kib).buffer_bytes, 128 * kib);
	assert_int_equal(fit(&requests[1], mib).entries, 5);
}

static void automatic_stacks_give_way_as_the_ring_shrinks(void **state)
{
	struct sample_layout small = fit(&usual, 16 * kib);

	assert_int_equal(fit(&usual, mib).stack_bytes, REGISTERS_MASK ? 32 * kib : 0);
	assert_int_equal(fit(&usual, mib / 2).stack_bytes, REGISTERS_MASK ? 16 * kib : 0);
	assert_int_equal(fit(&usual, 64 * kib).stack_bytes, REGISTERS_MASK ? 8 * kib : 0);
	/* With large pages, no ring is that small. */
	assert_true(small.stack_bytes == 0 || small.buffer_bytes > 16 * kib);
	assert_true(small.has_user_chain);
}

static void dense_faults_get_two_rings_that_fit_together(void **state)
{
	struct sampling faults = { .event = { .code = { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS } },
		                   .period = 1 };

	for (size_t bytes = 128 * kib; bytes <= (REGISTERS_MASK ? 12 * mib : 0); bytes += 64 * kib) {
		struct sample_layout chosen = fit(&faults, bytes);

		assert_true(chosen.stack_bytes > 0 && chosen.bare_buffer_bytes >= bytes / 6);
		assert_true(chosen.buffer_bytes + chosen.bare_buffer_bytes <= bytes);
	}
	faults.stacks = STACKS_DWARF;
	assert_int_equal(fit(&faults, mib).bare_buffer_bytes, 0);
}

static void a_batch_never_overflows_its_ring(void **state)
{
	struct sampling sampling = usual;

	sampling.on_full = ON_FULL_RESTART;
	for (size_t bytes = (size_t)getpagesize(); bytes <= 4 * mib; bytes *= 2) {
		struct sample_layout chosen = fit(&sampling, bytes);
		struct sampling explicit = sampling;

		assert_true(chosen.entries * chosen.stack_bytes < bytes);
		assert_true(chosen.entries >= 3);
		explicit.entries = chosen.entries;
		assert_int_equal(fit(&explicit, bytes).buffer_bytes, bytes);
	}
}

static void a_refusal_names_what_limits_the_ring(void **state)
{
	struct sampling sampling = usual;
	struct sample_layout layout;
	struct error err;

	sampling.entries = 1000000;
	assert_false(sample_layout_fit(&sampling, mib, &layout, &err));
	assert_non_null(strstr(err.message, "ulimit -l"));
	sampling.buffer_bytes = mib;
	assert_false(sample_layout_fit(&sampling, 64 * mib, &layout, &err));
	assert_non_null(strstr(err.message, "--buffer gives 1024K"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_few_threads_get_large_rings_and_many_start_small),
		cmocka_unit_test(the_rings_of_all_sharers_fit_the_memory),
		cmocka_unit_test(a_ring_grows_only_by_a_large_step_and_leaves_most_of_the_memory),
		cmocka_unit_test(idle_rings_shrink_sooner_for_growth_than_for_a_thread_without_one),
		cmocka_unit_test(sizes_that_the_user_gives_are_kept),
		cmocka_unit_test(automatic_stacks_give_way_as_the_ring_shrinks),
		cmocka_unit_test(dense_faults_get_two_rings_that_fit_together),
		cmocka_unit_test(a_batch_never_overflows_its_ring),
		cmocka_unit_test(a_refusal_names_what_limits_the_ring),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
