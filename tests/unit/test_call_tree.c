/* The call tree, and how records become its stacks and their weights. */
#include <stdlib.h>

#include "src/base/text.h"
#include "src/profile/analysis/profile_builder.h"
#include "tests/unit/unit.h"

enum {
	NO_SUCH_PID = 1 << 23
};

static uint32_t function(struct call_tree *tree, const char *name)
{
	return call_tree_add_frame(tree,
	                           (struct frame){ .symbol = call_tree_named_symbol(tree, SYMBOL_FUNCTION, name, 0) });
}

/* The names of a stack's frames, from the innermost out, each followed by a space. */
static void assert_stack(const struct profile *profile, uint32_t stack, const char *expected)
{
	const struct frame *frames[MAX_STACK_FRAMES];
	size_t count = profile_stack_frames(profile, &profile->stacks.items[stack], frames);
	char names[256] = "";

	for (size_t i = 0; i < count; i++)
		text_append(names, sizeof names, "%s ", profile->symbols.items[frames[i]->symbol].name);
	assert_string_equal(names, expected);
}

static void stacks_share_their_callers_and_equal_ones_are_one(void **state)
{
	struct call_tree tree;

	call_tree_open(&tree, &(struct sampling){ 0 });
	uint32_t root = function(&tree, "main");
	uint32_t sorting[] = { function(&tree, "sort"), root };
	uint32_t printing[] = { function(&tree, "print"), root };
	uint32_t first = call_tree_stack(&tree, sorting, 2, 0, (struct stack){ 0 });

	assert_stack(tree.profile, call_tree_stack(&tree, printing, 2, 0, (struct stack){ 0 }), "print main ");
	assert_stack(tree.profile, first, "sort main ");
	assert_int_equal(call_tree_stack(&tree, sorting, 2, 0, (struct stack){ 0 }), first);
	assert_int_not_equal(call_tree_stack(&tree, sorting, 2, 0, (struct stack){ .thread = 1 }), first);
	assert_int_not_equal(call_tree_stack(&tree, sorting, 2, 0, (struct stack){ .level = LEVEL_L2 }), first);
	assert_int_equal(tree.profile->nodes.count, 1 + 3);
	assert_int_equal(tree.profile->stacks.count, 1 + 4);
	call_tree_close(&tree);
}

static void a_name_is_one_symbol_for_each_kind_and_module(void **state)
{
	struct call_tree tree;

	call_tree_open(&tree, &(struct sampling){ 0 });
	uint32_t module = call_tree_label(&tree, "libc");
	uint32_t symbol = call_tree_named_symbol(&tree, SYMBOL_FUNCTION, "read", module);

	assert_int_equal(call_tree_label(&tree, "libc"), module);
	assert_int_equal(call_tree_named_symbol(&tree, SYMBOL_FUNCTION, "read", module), symbol);
	assert_int_not_equal(call_tree_named_symbol(&tree, SYMBOL_INLINED, "read", module), symbol);
	assert_int_not_equal(call_tree_named_symbol(&tree, SYMBOL_FUNCTION, "read", call_tree_label(&tree, "app")),
	                     symbol);
	call_tree_close(&tree);
}

static void inlined_frames_come_before_their_real_function(void **state)
{
	struct call_tree tree;

	call_tree_open(&tree, &(struct sampling){ 0 });
	uint32_t frames[] = { function(&tree, "swap"), function(&tree, "main") };
	uint32_t real = function(&tree, "sort");

	tree.profile->frames.items[frames[0]].inlined_into = real;
	assert_stack(tree.profile, call_tree_stack(&tree, frames, 2, 0, (struct stack){ 0 }), "swap sort main ");
	call_tree_close(&tree);
}

static void a_full_tree_keeps_old_stacks_whole_and_the_innermost_frame_of_new_ones(void **state)
{
	struct call_tree tree;

	call_tree_open(&tree, &(struct sampling){ 0 });
	uint32_t gap = function(&tree, "[gap]");
	uint32_t old[] = { function(&tree, "sort"), function(&tree, "main") };
	uint32_t late[] = { function(&tree, "print"), old[1] };
	uint32_t first = call_tree_stack(&tree, old, 2, gap, (struct stack){ 0 });

	for (uint32_t thread = 1; !tree.profile->shortened_stacks; thread++)
		assert_int_not_equal(call_tree_stack(&tree, old, 2, gap, (struct stack){ .thread = thread }), 0);
	assert_int_equal(call_tree_stack(&tree, old, 2, gap, (struct stack){ 0 }), first);
	assert_stack(tree.profile, call_tree_stack(&tree, late, 2, gap, (struct stack){ 0 }), "print [gap] ");
	assert_int_equal(tree.profile->shortened_stacks, 2);
	call_tree_close(&tree);
}

static void a_published_copy_does_not_change_and_its_delta_is_what_came_later(void **state)
{
	struct call_tree tree;

	call_tree_open(&tree, &(struct sampling){ 0 });
	uint32_t quiet = call_tree_stack(&tree, (uint32_t[]){ function(&tree, "quiet") }, 1, 0, (struct stack){ 0 });
	uint32_t busy = call_tree_stack(&tree, (uint32_t[]){ function(&tree, "busy") }, 1, 0, (struct stack){ 0 });

	call_tree_add_weights(&tree, quiet, (struct weights){ 1, .total = 10 });
	call_tree_add_weights(&tree, busy, (struct weights){ 1, .total = 10 });
	struct profile *earlier = profile_copy(tree.profile);

	call_tree_add_weights(&tree, busy, (struct weights){ 2, .total = 30 });
	struct profile_delta delta = profile_delta(earlier, tree.profile);

	assert_int_equal(earlier->samples, 2);
	assert_int_equal(delta.stacks.count, 1);
	assert_int_equal(delta.stacks.items->stack, busy);
	assert_true(delta.stacks.items->weights.total == 30);
	free(delta.stacks.items);
	profile_release(earlier);
	call_tree_close(&tree);
}

static void take(struct profile_builder *builder, struct perf_record *record)
{
	profile_builder_add(builder, record);
	free(record);
}

/* The size of the profile after more threads, each of which lives for a millisecond. */
static size_t bytes_after_threads(struct profile_builder *builder, pid_t first, pid_t count)
{
	const pid_t pid = NO_SUCH_PID;

	for (pid_t tid = pid + first; tid < pid + first + count; tid++) {
		uint64_t time_ns = (uint64_t)(tid - pid) * NS_PER_MS;

		take(builder, perf_record_create(RECORD_COMM, pid, tid, time_ns, "worker"));
		take(builder, perf_record_create_sample(pid, tid, time_ns, &(struct sample){ .ip = 4096 }));
		take(builder, perf_record_create(RECORD_EXIT, pid, tid, time_ns, ""));
	}
	assert_true(builder->tasks.threads.count < 3000);
	return profile_bytes(builder->tree.profile);
}

static void a_profile_levels_off_under_thread_churn_and_keeps_every_sample(void **state)
{
	struct dso_cache dso_cache = dso_cache_create();
	struct profile_builder *builder =
		profile_builder_open(&(struct sampling){ .period = 1 }, &dso_cache, &(struct kallsyms){ 0 });
	size_t bytes = bytes_after_threads(builder, 1, 5000);

	assert_int_equal(bytes_after_threads(builder, 5001, 20000), bytes);
	assert_int_equal(builder->tree.profile->samples, 25000);
	profile_builder_close(builder);
	dso_cache_free(&dso_cache);
}

/* Whether a sample of the idle task with these callers is kept. */
static bool keeps_idle_sample(const uint64_t *chain, size_t depth)
{
	struct dso_cache dso_cache = dso_cache_create();
	struct elf_symbol functions[] = { { 0x1000, 0x100, "do_idle\0", .rank = 1 },
		                          { 0x2000, 0x100, "handle_softirqs\0", .rank = 1 },
		                          { 0x3000, 0x100, "other\0", .rank = 1 } };
	struct kallsyms kallsyms = { (char[]){ "" }, .functions.symbols = { functions, 3, 3 } };
	struct profile_builder *builder =
		profile_builder_open(&(struct sampling){ .event.is_clock = true }, &dso_cache, &kallsyms);

	take(builder, perf_record_create_sample(
			      0, 0, 1, &(struct sample){ *chain, true, .kernel_depth = depth, .kernel_chain = chain }));
	bool is_kept = builder->tree.profile->samples;

	profile_builder_close(builder);
	dso_cache_free(&dso_cache);
	return is_kept;
}

static void the_idle_task_counts_only_while_it_handles_an_interrupt(void **state)
{
	assert_false(keeps_idle_sample((uint64_t[]){ 0x3010, 0x1010 }, 2));
	assert_true(keeps_idle_sample((uint64_t[]){ 0x3010, 0x2010, 0x1010 }, 3));
}

/* The weight at 1000 ns of a wait that begins at 100 ns and counts twice, if a record of this kind comes at 400 ns. */
static double weight_of_wait(enum record_kind end)
{
	struct dso_cache dso_cache = dso_cache_create();
	struct profile_builder *builder = profile_builder_open(&(struct sampling){ .period = 1, .off_cpu = true },
	                                                       &dso_cache, &(struct kallsyms){ 0 });

	take(builder, perf_record_create_sample(NO_SUCH_PID, NO_SUCH_PID, 90,
	                                        &(struct sample){ .ip = 4096, .extra_weight = 1 }));
	take(builder, perf_record_create(RECORD_SWITCH_OUT, NO_SUCH_PID, NO_SUCH_PID, 100, ""));
	take(builder, perf_record_create(end, NO_SUCH_PID, NO_SUCH_PID, 400, ""));
	struct profile *profile = profile_builder_publish(builder, &(struct sampling_status){ .end_ns = 1000 });
	double weight = profile->stacks.items[1].weights.total;

	assert_int_equal(profile->samples, 1);
	profile_release(profile);
	profile_builder_close(builder);
	dso_cache_free(&dso_cache);
	return weight;
}

static void a_wait_weighs_its_length_so_far_and_nothing_if_its_end_was_lost(void **state)
{
	assert_true(weight_of_wait(RECORD_SWITCH_IN) == 2 * 300);
	assert_true(weight_of_wait(RECORD_EXIT) == 2 * 300);
	assert_true(weight_of_wait(RECORD_MMAP) == 2 * 900);
	assert_true(weight_of_wait(RECORD_LOST) == 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stacks_share_their_callers_and_equal_ones_are_one),
		cmocka_unit_test(a_name_is_one_symbol_for_each_kind_and_module),
		cmocka_unit_test(inlined_frames_come_before_their_real_function),
		cmocka_unit_test(a_full_tree_keeps_old_stacks_whole_and_the_innermost_frame_of_new_ones),
		cmocka_unit_test(a_published_copy_does_not_change_and_its_delta_is_what_came_later),
		cmocka_unit_test(a_profile_levels_off_under_thread_churn_and_keeps_every_sample),
		cmocka_unit_test(the_idle_task_counts_only_while_it_handles_an_interrupt),
		cmocka_unit_test(a_wait_weighs_its_length_so_far_and_nothing_if_its_end_was_lost),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
