/* Which samples a profile with --during counts, in whichever order the samples and the calls come. */

#include "src/base/alloc.h"
#include "src/profile/analysis/call_filter.h"
#include "tests/unit/unit.h"

static void add_sample(struct call_filter *filter, struct call_tree *tree, pid_t tid, uint64_t time_ns, double weight)
{
	uint32_t frame = 1;

	call_filter_add(filter, tree,
	                &(struct held_weight){ tid,
	                                       call_tree_stack(tree, &frame, 1, 0, (struct stack){ 0 }),
	                                       time_ns,
	                                       { 1, .total = weight } });
}

/* Each span is added to the ended or the open ones, and one with a tid of 0 is left out. Returns the weight so far. */
static double report(struct call_filter *filter, struct call_tree *tree, struct call_span first,
                     struct call_span second, uint64_t until_ns)
{
	const struct call_span both[] = { first, second };
	struct call_spans spans = { .until_ns = until_ns };

	for (size_t i = 0; i < COUNT_OF(both); i++) {
		if (both[i].tid && both[i].end_ns)
			ARRAY_PUSH(&spans.ended, both[i]);
		else if (both[i].tid)
			ARRAY_PUSH(&spans.open, both[i]);
	}
	call_filter_take_spans(filter, tree, &spans);
	call_filter_settle(filter, tree, until_ns);
	return tree->profile->stacks.items[1].weights.total;
}

static void a_sample_counts_once_its_own_thread_s_call_has_ended(void **state)
{
	static const struct call_span none = { 0 };
	struct call_filter filter = { 0 };
	struct call_tree tree;

	call_tree_open(&tree, &(struct sampling){ .during = "f" });
	add_sample(&filter, &tree, 1, 5, 1);
	add_sample(&filter, &tree, 1, 15, 2);
	add_sample(&filter, &tree, 2, 15, 4);
	add_sample(&filter, &tree, 1, 35, 8);
	assert_int_equal(report(&filter, &tree, (struct call_span){ 1, 10, 0 }, none, 30), 0);
	assert_int_equal(filter.held.count, 2);
	/* A call inside another counts its samples once. */
	assert_int_equal(report(&filter, &tree, (struct call_span){ 1, 12, 20 }, (struct call_span){ 1, 10, 40 }, 50),
	                 2 + 8);
	/* This sample comes after its call. */
	add_sample(&filter, &tree, 1, 38, 16);
	add_sample(&filter, &tree, 1, 55, 32);
	assert_int_equal(report(&filter, &tree, (struct call_span){ 1, 52, 0 }, none, 60), 2 + 8 + 16);
	/* The open call was too quick, or was abandoned. */
	assert_int_equal(report(&filter, &tree, none, none, 70), 2 + 8 + 16);
	assert_int_equal(filter.held.count, 0);
	assert_int_equal(tree.profile->calls, 2);
	call_filter_free(&filter);
	call_tree_close(&tree);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sample_counts_once_its_own_thread_s_call_has_ended),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
