/*
 * From text to a plan: specs, sets, the config, and planning. The resolver is a replay's, which looks names up in a
 * list, so that these tests need no PMU and open no counter.
 */
#include <linux/perf_event.h>
#include <string.h>

#include "events/plan/hybrid_metrics.h"
#include "events/plan/plan.h"
#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/os/task_acct.h"
#include "tests/unit/unit.h"
#include "ui/cli/config.h"

#define GENERIC(number, text, kind, event)                                                                             \
	{                                                                                                              \
		.id = (number), .name = { text }, .scope = SCOPE_BOTH, .asked_scope = SCOPE_BOTH, .code = {            \
			kind,                                                                                          \
			.config = (event)                                                                              \
		}                                                                                                      \
	}

static struct event available[] = {
	GENERIC(1, "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES),
	GENERIC(2, "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS),
	GENERIC(3, "context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES),
	GENERIC(4, "task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK),
};

static struct {
	struct vector events, definitions;
	struct recorded_events recorded;
	struct target target;
	struct resolver resolver;
	struct config config;
	struct plan *plan;
	struct error err;
} fixture;

static int set_up(void **state)
{
	memset(&fixture, 0, sizeof fixture);
	for (size_t i = 0; i < COUNT_OF(available); i++)
		vector_push(&fixture.events, &available[i]);
	fixture.recorded = (struct recorded_events){ &fixture.events, &fixture.definitions, "" };
	fixture.resolver = (struct resolver){ &fixture.target, .kernel_mode = true, .recorded = &fixture.recorded };
	return 0;
}

static int tear_down(void **state)
{
	plan_free(fixture.plan);
	config_free(&fixture.config);
	vector_free(&fixture.events);
	return 0;
}

/* Plans `fixture.config.saved.choice`. On success the new plan replaces `fixture.plan`. */
static bool replan(void)
{
	struct plan *plan = plan_make(&fixture.resolver, &fixture.config.saved.choice, fixture.plan, &fixture.err);

	if (plan) {
		plan_free(fixture.plan);
		fixture.plan = plan;
	}
	return plan;
}

static bool plan_config(const char *text)
{
	return config_parse(&fixture.config, text, "my.ini", &fixture.err) && replan();
}

/* The plan's events, with a star after those that only a metric needs, and then its metrics. */
static void assert_plan(const char *expected)
{
	char text[512] = "";

	for (size_t i = 0; i < fixture.plan->events->count; i++)
		text_append(text, sizeof text, "%s%s ", fixture.plan->events->events[i].name,
		            fixture.plan->events->events[i].role == EVENT_FOR_METRIC ? "*" : "");
	text_append(text, sizeof text, "|");
	VECTOR_EACH (const struct metric, metric, &fixture.plan->metrics)
		text_append(text, sizeof text, " %s", metric->name);
	assert_string_equal(text, expected);
}

static void a_list_is_split_at_commas_outside_a_pmu_s_slashes(void **state)
{
	static const char *const names[] = { "cpu/event=1,umask=2/k", "a:u", "b:u", "mem:0x10/4", "c:u", "d" };
	static const bool is_grouped[] = { false, true, true, false, true, false };
	struct choice *choice = &fixture.config.saved.choice;

	assert_true(
		choice_add_events(choice, "cpu/event=1,umask=2/k, {a,b as B}:u, mem:0x10/4, {b,c}:u, d", &fixture.err));
	assert_int_equal(choice->own.events.count, COUNT_OF(names));
	VECTOR_EACH (const struct spec, spec, &choice->own.events) {
		assert_string_equal(spec->name, names[spec_index]);
		/* The two groups share an event, and so become one. */
		assert_int_equal(spec->group, is_grouped[spec_index] ? spec_last_group(&choice->own.events) : 0);
	}
	assert_false(choice_add_events(choice, "{a,{b}}", &fixture.err));
	assert_false(choice_add_events(choice, "a,,b", &fixture.err));
}

static void a_metric_brings_its_events_along(void **state)
{
	assert_true(plan_config("[defaults]\nevents = task-clock\nmetric x = TASK-CLOCK / cs\n"));
	assert_plan("task-clock cs* | x");
}

static void ipc_is_added_unless_it_has_been_dropped(void **state)
{
	assert_true(plan_config("[defaults]\nevents = instructions, cpu-cycles\n"));
	assert_plan("instructions cpu-cycles | ipc");
	choice_drop(&fixture.config.saved.choice, "ipc");
	assert_true(replan());
	assert_plan("instructions cpu-cycles |");
}

static void what_a_set_lacks_is_one_notice_and_takes_its_metrics_with_it(void **state)
{
	assert_true(plan_config("[defaults]\nset = s\n[set s]\nevents = cs, branches, faults\n"
	                        "metric lost = cycles / branches\nmetric kept = cs / interval\n"));
	assert_plan("cs | kept");
	assert_int_equal(fixture.plan->notices.count, 1);
	assert_non_null(text_after(fixture.plan->notices.items[0], "not showing branches, faults: "));
}

static void an_event_that_the_user_has_typed_must_be_there(void **state)
{
	assert_true(plan_config("[defaults]\nevents = cs\n"));
	assert_true(choice_add_events(&fixture.config.saved.choice, "branches", &fixture.err));
	assert_false(replan());
	assert_non_null(text_after(fixture.err.message, "cannot show branches: "));
	assert_plan("cs |");
}

static void a_named_set_of_which_nothing_counts_is_an_error(void **state)
{
	assert_true(plan_config(""));
	assert_true(
		plan_try_set(&fixture.resolver, set_find(&fixture.config.sets, "SCHED", &fixture.err), &fixture.err));
	assert_false(
		plan_try_set(&fixture.resolver, set_find(&fixture.config.sets, "stalls", &fixture.err), &fixture.err));
	assert_non_null(text_after(fixture.err.message, "cannot show the set stalls: "));
}

static void saved_settings_are_changes_to_the_defaults(void **state)
{
	assert_true(plan_config("[saved]\nwithout = cycles\nevents = task-clock\nthreads = yes\n"
	                        "[defaults]\nset = ipc\nevents = cs\nmode = Totals\n"));
	assert_plan("instructions cs task-clock |");
	assert_true(fixture.config.saved.preferences.threads && !fixture.config.defaults.preferences.threads);
	assert_int_equal(fixture.config.saved.preferences.mode, MODE_TOTAL);
}

static void the_user_s_metric_replaces_the_set_s(void **state)
{
	assert_true(plan_config("[defaults]\nset = ipc\nmetric cpi = 7\n"));
	assert_plan("cycles instructions task-clock* | ipc ghz cpi");
	assert_string_equal(((struct metric *)fixture.plan->metrics.items[2])->text, "7");
}

static void a_metric_may_not_take_a_column_s_name(void **state)
{
	assert_false(plan_config("[defaults]\nevents = cs\nmetric pid = cs\n"));
	assert_int_equal(fixture.err.status, STATUS_USAGE);
	assert_non_null(strstr(fixture.err.message, "'pid'"));
}

static void an_error_in_the_config_names_its_line_and_column(void **state)
{
	assert_false(plan_config("\xef\xbb\xbf[defaults]\r\n\r\n  metric x = cs ** 2\r\n"));
	assert_non_null(text_after(fixture.err.message, "my.ini:3, column 18: "));
}

static void an_unchanged_event_list_is_shared_with_the_previous_plan(void **state)
{
	assert_true(plan_config("[defaults]\nevents = cs\n"));
	struct event_list *first = event_list_retain(fixture.plan->events);

	assert_true(choice_add_metric(&fixture.config.saved.choice, "x = 2 * cs", "", &fixture.err) && replan());
	assert_ptr_equal(fixture.plan->events, first);
	assert_true(choice_add_events(&fixture.config.saved.choice, "cycles", &fixture.err) && replan());
	assert_ptr_not_equal(fixture.plan->events, first);
	event_list_release(first);
}

static void a_metric_on_a_hybrid_cpu_reads_copies_on_the_cores_that_have_all_its_events(void **state)
{
	static struct event_list list = { .count = 2,
		                          .events = { { 1, "big", .parts = { { .core = 1 } }, .part_count = 1,
		                                        .misses_some_cores = true, .missing_cores = 2 },
		                                      { 2, "both", .parts = { { .core = 1 }, { .core = 2 } },
		                                        .part_count = 2 } } };
	static struct metric metric = { .formula.operand_count = 2, .event_ids = { 1, 2 }, .grouped_ids = { 1, 2 } };
	unsigned last_id = 2;

	assert_true(hybrid_metrics_check_metric(&list, &metric, &fixture.err));
	for (int pass = 0; pass < 2; pass++) { /* The second pass finds the first one's copy. */
		assert_true(
			hybrid_metrics_narrow_metric(&list, (struct copy_id_source){ .last_id = &last_id }, &metric));
		assert_int_equal(list.count, 3);
		assert_int_equal(metric.grouped_ids[1], 3);
	}
	assert_int_equal(list.events[2].copy_of, 2);
	assert_int_equal(list.events[2].part_count, 1);
	list.events[1] = (struct event){
		2, "little", .parts = { { .core = 2 } }, .part_count = 1, .misses_some_cores = true, .missing_cores = 1
	};
	assert_false(hybrid_metrics_check_metric(&list, &metric, &fixture.err));
}

static void each_named_figure_resolves_without_a_counter_but_not_for_cpus(void **state)
{
	struct resolver resolver = { .target = &fixture.target };
	struct event event;

	for (enum figure_id figure = FIGURE_NONE; figure < FIGURE_COUNT; figure++) {
		const char *name = figure_types[figure].name;

		if (!name)
			continue;
		fixture.target.kind = TARGET_CPUS;
		assert_false(resolver_resolve(&resolver, name, RESOLVE_COUNTED, &event, &fixture.err));
		assert_non_null(strstr(fixture.err.message, "leave out -C"));
		fixture.target.kind = TARGET_COMMAND;
		assert_int_equal(resolver_resolve(&resolver, name, RESOLVE_COUNTED, &event, &fixture.err),
		                 task_acct_is_available(figure));
		assert_int_equal(event.figure, figure);
		assert_false(event.via_perf || event.uses_core_counter);
		assert_string_equal(event.unit, figure_types[figure].unit);
	}
}

int main(void)
{
	struct CMUnitTest tests[] = {
		cmocka_unit_test(a_list_is_split_at_commas_outside_a_pmu_s_slashes),
		cmocka_unit_test(a_metric_brings_its_events_along),
		cmocka_unit_test(ipc_is_added_unless_it_has_been_dropped),
		cmocka_unit_test(what_a_set_lacks_is_one_notice_and_takes_its_metrics_with_it),
		cmocka_unit_test(an_event_that_the_user_has_typed_must_be_there),
		cmocka_unit_test(a_named_set_of_which_nothing_counts_is_an_error),
		cmocka_unit_test(saved_settings_are_changes_to_the_defaults),
		cmocka_unit_test(the_user_s_metric_replaces_the_set_s),
		cmocka_unit_test(a_metric_may_not_take_a_column_s_name),
		cmocka_unit_test(an_error_in_the_config_names_its_line_and_column),
		cmocka_unit_test(an_unchanged_event_list_is_shared_with_the_previous_plan),
		cmocka_unit_test(a_metric_on_a_hybrid_cpu_reads_copies_on_the_cores_that_have_all_its_events),
		cmocka_unit_test(each_named_figure_resolves_without_a_counter_but_not_for_cpus),
	};

	text_init();
	for (size_t i = 0; i < COUNT_OF(tests); i++) {
		tests[i].setup_func = set_up;
		tests[i].teardown_func = tear_down;
	}
	return cmocka_run_group_tests(tests, NULL, NULL);
}
