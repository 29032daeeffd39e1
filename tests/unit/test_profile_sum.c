/* Sums of profiles: parts that stand by themselves, joined requests, and filters. */
#include "src/base/text.h"
#include "src/model/profile_sum.h"
#include "tests/unit/unit.h"

static const struct sampling sampling = { 1, .frequency = 19 };

static uint32_t add_symbol(struct profile *profile, enum symbol_kind kind, const char *name, pid_t pid)
{
	ARRAY_PUSH(&profile->symbols, (struct symbol){ kind, string_pool_intern(profile->names, name), .pid = pid });
	return (uint32_t)profile->symbols.count - 1;
}

/* Adds a stack of one new function, and returns its index. */
static size_t add_stack(struct profile *profile, const char *function, pid_t pid)
{
	uint32_t thread = add_symbol(profile, SYMBOL_THREAD, "thread", pid);
	uint32_t symbol = add_symbol(profile, SYMBOL_FUNCTION, function, 0);
	uint32_t frame = (uint32_t)profile->frames.count;
	uint32_t node = (uint32_t)profile->nodes.count;

	ARRAY_PUSH(&profile->frames, (struct frame){ .symbol = symbol });
	ARRAY_PUSH(&profile->nodes, (struct call_node){ .frame = frame });
	ARRAY_PUSH(&profile->stacks, (struct stack){ node, .thread = thread });
	return profile->stacks.count - 1;
}

/* The samples take a second. */
static void sample(struct profile *profile, size_t stack, unsigned count)
{
	profile_add_weights(&profile->stacks.items[stack].weights, &(struct weights){ count, .total = count });
	profile->samples += count;
	profile->status.end_ns += NS_PER_SECOND;
}

static const char *describe(const struct profile_sum *sum)
{
	const struct profile *profile = profile_sum_profile(sum);
	static char text[256];

	*text = '\0';
	for (size_t i = 1; i < profile->stacks.count; i++) {
		const struct stack *stack = &profile->stacks.items[i];
		const struct frame *frame = &profile->frames.items[profile->nodes.items[stack->node].frame];

		text_append(text, sizeof text, "%s %.0f, ", profile->symbols.items[frame->symbol].name,
		            stack->weights.total);
	}
	text_append(text, sizeof text, "%d in %d s", (int)profile->samples,
	            (int)((profile->status.end_ns - profile->status.begin_ns) / NS_PER_SECOND));
	return text;
}

static void a_part_has_only_what_was_gained_and_gets_late_names(void **state)
{
	struct profile *profile = profile_create(&sampling);
	struct profile_sum *sum = profile_sum_open(&sampling);

	sample(profile, add_stack(profile, "early", 1), 5);
	size_t late = add_stack(profile, "app+0x10", 1);

	sample(profile, late, 1);
	struct profile *earlier = profile_copy(profile);

	sample(profile, late, 2);
	profile_sum_add(sum, profile, earlier, NULL);
	assert_string_equal(describe(sum), "app+0x10 2, 2 in 1 s");
	assert_int_equal(profile_sum_find_symbol(sum, 2), 0);
	assert_int_equal(profile_symbol_origin(profile_sum_profile(sum), profile_sum_find_symbol(sum, 4)).symbol, 4);
	profile_release(earlier);
	earlier = profile_copy(profile);
	profile->symbols.items[4].name = string_pool_intern(profile->names, "late");
	profile_sum_add(sum, profile, earlier, NULL);
	assert_string_equal(describe(sum), "late 2, 2 in 1 s");
	profile_sum_close(sum);
	profile_release(earlier);
	profile_release(profile);
}

static void requests_are_joined_by_name_but_namesakes_in_one_stay_apart(void **state)
{
	struct profile *first = profile_create(&sampling);
	struct profile *second = profile_create(&sampling);
	struct profile_sum *sum = profile_sum_open(&sampling);

	sample(first, add_stack(first, "init", 1), 1);
	sample(first, add_stack(first, "init", 1), 10);
	second->status.begin_ns = second->status.end_ns = 100 * NS_PER_SECOND;
	second->status.counts.lost = 7;
	sample(second, add_stack(second, "other", 2), 100);
	sample(second, add_stack(second, "init", 1), 1000);
	profile_sum_add(sum, first, NULL, NULL);
	profile_sum_add(sum, second, NULL, NULL);
	assert_string_equal(describe(sum), "init 1001, init 10, other 100, 1111 in 4 s");
	assert_int_equal(profile_lost(profile_sum_profile(sum)), 7);
	assert_true(profile_sum_accepts(sum, &(struct sampling){ 2, .frequency = 19 }));
	assert_false(profile_sum_accepts(sum, &(struct sampling){ 2, .frequency = 997 }));
	profile_sum_close(sum);
	profile_release(first);
	profile_release(second);
}

static void a_later_request_is_joined_to_the_name_that_came_late(void **state)
{
	struct profile *first = profile_create(&sampling);
	struct profile *second = profile_create(&sampling);
	struct profile_sum *sum = profile_sum_open(&sampling);

	sample(first, add_stack(first, "app+0x10", 1), 1);
	profile_sum_add(sum, first, NULL, NULL);
	struct profile *earlier = profile_copy(first);

	first->symbols.items[2].name = string_pool_intern(first->names, "late");
	profile_sum_add(sum, first, earlier, NULL);
	second->status.begin_ns = second->status.end_ns = 100 * NS_PER_SECOND;
	sample(second, add_stack(second, "late", 1), 10);
	sample(second, add_stack(second, "app+0x10", 1), 100);
	profile_sum_add(sum, second, NULL, NULL);
	assert_string_equal(describe(sum), "late 11, app+0x10 100, 111 in 3 s");
	profile_sum_close(sum);
	profile_release(earlier);
	profile_release(first);
	profile_release(second);
}

static bool is_of_process_2(void *context, const struct profile *profile, const struct symbol *thread)
{
	return thread->pid == 2;
}

static void a_filter_leaves_no_name_of_the_others(void **state)
{
	struct profile *profile = profile_create(&sampling);
	struct profile_sum *sum = profile_sum_open(&sampling);

	sample(profile, add_stack(profile, "secret", 1), 5);
	sample(profile, add_stack(profile, "wanted", 2), 3);
	profile_sum_add(sum, profile, NULL, &(struct thread_filter){ .keeps = is_of_process_2 });
	assert_string_equal(describe(sum), "wanted 3, 3 in 2 s");
	assert_int_equal(profile_sum_profile(sum)->symbols.count, 3);
	profile_sum_close(sum);
	profile_release(profile);
}

static void a_share_of_all_processes_is_only_an_estimate_for_some(void **state)
{
	struct profile *profile = profile_create(&sampling);
	struct profile_sum *sum = profile_sum_open(&sampling);
	struct thread_filter filter = { .keeps = is_of_process_2 };

	profile->status.missed = count_exact(0.5, 0);
	sample(profile, add_stack(profile, "wanted", 2), 3);
	profile_sum_add(sum, profile, NULL, &filter);
	assert_int_equal(profile_sum_profile(sum)->status.missed.state, VALUE_EXACT);
	profile_sum_zero(sum);
	sample(profile, add_stack(profile, "other", 1), 5);
	profile_sum_add(sum, profile, NULL, &filter);
	assert_int_equal(profile_sum_profile(sum)->status.missed.state, VALUE_ESTIMATED);
	assert_true(profile_sum_profile(sum)->status.missed.number == 0.5);
	profile_sum_close(sum);
	profile_release(profile);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_part_has_only_what_was_gained_and_gets_late_names),
		cmocka_unit_test(requests_are_joined_by_name_but_namesakes_in_one_stay_apart),
		cmocka_unit_test(a_later_request_is_joined_to_the_name_that_came_late),
		cmocka_unit_test(a_filter_leaves_no_name_of_the_others),
		cmocka_unit_test(a_share_of_all_processes_is_only_an_estimate_for_some),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
