/* What the exports do with inputs that no short run gives: comparisons, many profiles, a week, and overlapping calls.
 */
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "tests/unit/unit.h"
#include "ui/report/flame_graph.h"
#include "ui/report/page/page.h"
#include "ui/report/trace/trace_calls.h"
#include "ui/report/trace/trace_waits.h"

static const struct run_header header = { "1", "host", "kernel", 1e9, "-- shop" };

struct capture {
	struct printer printer;
	char *text;
	size_t size;
};

static void begin_capture(struct capture *capture, const char *format)
{
	*capture = (struct capture){ .printer = { format_find(format), .header = &header } };
	capture->printer.out = open_memstream(&capture->text, &capture->size);
	printer_start(&capture->printer, NULL, 0);
}

static void end_capture(struct capture *capture)
{
	printer_finish(&capture->printer);
	fclose(capture->printer.out);
}

static void assert_has(const struct capture *capture, const char *text)
{
	if (!strstr(capture->text, text))
		fail_msg("there is no '%s'", text);
}

/* A profile of a clock that lasts ten seconds. Symbol 1 is its thread. */
static struct profile *make_profile(unsigned id, double end_time)
{
	struct profile *profile =
		profile_create(&(struct sampling){ id, { .name = "cpu-clock", .is_clock = true }, .frequency = 1000 });

	profile->time = end_time;
	profile->status.end_ns = 10 * NS_PER_SECOND;
	ARRAY_PUSH(&profile->modules, (struct profile_module){ "shop", .remark = "" });
	ARRAY_PUSH(&profile->symbols, (struct symbol){ SYMBOL_THREAD, "shop", 1, 7, 7 });
	return profile;
}

/* Adds a new function with samples of its own. Returns its node. */
static uint32_t add_function(struct profile *profile, uint32_t caller, const char *name, double total, double baseline)
{
	ARRAY_PUSH(&profile->symbols,
	           (struct symbol){ SYMBOL_FUNCTION, string_pool_intern(profile->names, name), .module = 1 });
	ARRAY_PUSH(&profile->frames, (struct frame){ .symbol = (uint32_t)profile->symbols.count - 1 });
	ARRAY_PUSH(&profile->nodes, (struct call_node){ caller, (uint32_t)profile->frames.count - 1 });
	ARRAY_PUSH(&profile->stacks, (struct stack){ (uint32_t)profile->nodes.count - 1, 1,
	                                             .weights = { total + baseline, total, .baseline = baseline } });
	profile->samples += (uint64_t)total;
	return (uint32_t)profile->nodes.count - 1;
}

static void a_differential_graph_keeps_what_only_the_baseline_has(void **state)
{
	struct profile *profile = make_profile(1, 1e9);
	uint32_t outer = add_function(profile, 0, "main", 0, 0);
	struct capture svg;

	add_function(profile, outer, "added", 1e9, 0);
	add_function(profile, outer, "halved", 1e9, 2e9);
	add_function(profile, outer, "removed", 0, 4e9);
	add_function(profile, outer, "same", 1e9, 1e9);
	begin_capture(&svg, "svg");
	svg.printer.format->profile(&svg.printer, profile,
	                            &(struct profile_query){ .is_diff = true, .is_of_amounts = true });
	end_capture(&svg);
	assert_has(&svg, "<title>main\nold ~7.00s, new ~3.00s (~-57.1%)");
	assert_has(&svg,
	           "x=\"40.00000%\" y=\"36\" width=\"40.00000%\" height=\"18\"><title>removed\nold ~4.00s, new ~0 "
	           "(only in the old)\nin shop</title><rect width=\"100%\" height=\"18\" fill=\"#4c92f0\"");
	assert_has(&svg, "(only in the new)\nin shop</title><rect width=\"100%\" height=\"18\" fill=\"#f05c4c\"");
	assert_has(&svg, "(~0.0%)\nin shop</title><rect width=\"100%\" height=\"18\" fill=\"#e8e8e8\"");
	free(svg.text);
	profile_release(profile);
}

static void take(struct profile_merge *merge, struct profile *profile)
{
	profile_merge_take(merge, &(struct update){ UPDATE_PROFILE, .profile = profile });
	profile_release(profile);
}

static void successive_profiles_add_up_by_name_and_by_kind(void **state)
{
	struct profile *early = make_profile(1, 1e9 - 5);
	struct profile *first = make_profile(1, 1e9);
	struct profile *other = make_profile(2, 1e9 + 20);
	struct profile *later = make_profile(3, 1e9 + 100);
	struct profile_merge merge = { 0 };

	add_function(early, 0, "main", 1, 0);
	add_function(first, add_function(first, 0, "main", 5, 0), "parse", 100, 0);
	add_function(other, 0, "main", 77, 0);
	other->sampling.off_cpu = true;
	add_function(later, 0, "emit", 2, 0);
	add_function(later, add_function(later, 0, "main", 0, 0), "parse", 30, 0);
	later->status.counts.lost = 4;
	take(&merge, early);
	take(&merge, first);
	take(&merge, other);
	take(&merge, later);
	profile_merge_finish(&merge);
	const struct profile *sum = merge.kinds->profile;
	char *sentence = profile_merge_describe(merge.kinds);

	assert_int_equal(merge.count, 2);
	assert_string_equal(sentence, "the samples are of 20.0s of that time");
	assert_int_equal(sum->status.end_ns - sum->status.begin_ns, 20 * NS_PER_SECOND);
	assert_true(merge.kinds->begin_time == 1e9 - 10 && sum->time == 1e9 + 100);
	assert_int_equal(sum->samples, 137);
	assert_int_equal(profile_lost(sum), 4);
	assert_int_equal(sum->stacks.count, 1 + 3);
	assert_float_equal(sum->stacks.items[1].weights.total, 5, 0);
	assert_float_equal(sum->stacks.items[2].weights.total, 100 + 30, 0);
	assert_float_equal(sum->stacks.items[3].weights.total, 2, 0);
	assert_ptr_equal(merge.kinds[1].profile, other);
	free(sentence);
	profile_merge_free(&merge);
}

static void a_profile_that_lacks_a_gap_begins_before_that(void **state)
{
	struct event_list *events = event_list_create();
	struct profile_merge merge = { 0 };

	for (uint64_t end = 5; end <= 1005; end += 1000) {
		struct snapshot *snapshot = snapshot_create(events);

		snapshot->time = 1e9 + (double)end;
		snapshot->end_ns = end * NS_PER_SECOND;
		snapshot->begin_ns = (end - 5) * NS_PER_SECOND;
		profile_merge_take(&merge, &(struct update){ UPDATE_SNAPSHOT, .snapshot = snapshot });
		snapshot_release(snapshot);
	}
	take(&merge, make_profile(1, 1e9 + 1005));
	profile_merge_finish(&merge);
	assert_true(merge.kinds->begin_time == 1e9);
	profile_merge_free(&merge);
	event_list_release(events);
}

static void the_page_of_a_week_is_small_and_says_what_it_leaves_out(void **state)
{
	struct merged_profile merged = profile_merge_single(make_profile(1, 1e9));
	struct strip *strip = alloc_zeroed(1, sizeof *strip);
	struct capture page;
	char name[200];

	for (int i = 1; i <= 7 * 24 * 60; i++) {
		double end = 1e9 + 60 * i;
		struct logged_finding finding = { (uint64_t)i, "lock", end - 30, end, end, .score = i % 5000 };

		snprintf(finding.summary, sizeof finding.summary, "Trouble %d. %0400d", i, 0);
		strip_add_finding(strip, &finding);
		if (i / 1440 != 3)
			strip_add_piece(strip, &(struct strip_piece){ end - 60, end, end, i == 9000 ? 390 : 20 });
	}
	for (int i = 1; i <= 5 * FLAME_GRAPH_BOXES; i++) {
		snprintf(name, sizeof name, "function_%d_%0100d", i, 0);
		add_function(merged.profile, 0, name, i, 0);
	}
	begin_capture(&page, "html");
	page_print(&page.printer, &(struct page){ .begin_time = 1e9,
	                                          .end_time = strip->last_time,
	                                          .strip = strip,
	                                          .profiles = &merged,
	                                          .profile_count = 1 });
	end_capture(&page);
	assert_in_range(page.size, 1, 3 << 20);
	assert_has(&page, "9880 milder findings are left out");
	assert_has(&page, "<h3>Trouble 4999. ");
	assert_has(&page, "24001 boxes of at most");
	assert_has(&page, "<title>function_30000_");
	assert_has(&page, "390% of a CPU in the interval up to 2001-09-1");
	assert_has(&page, "nothing was measured at 2001-09-12");
	free(page.text);
	strip_free(strip);
	free(strip);
	profile_release(merged.profile);
}

static void calls_that_overlap_on_one_thread_are_not_drawn_as_nested(void **state)
{
	/* The second is inside the third. The fourth overlaps that by rounding, and the fifth really overlaps the
	 * fourth. */
	static const double microseconds[][2] = { { 0, 10 }, { 22, 25 }, { 20, 30 }, { 29.75, 40 }, { 35, 50 } };
	struct call_stats *stats = alloc_zeroed(1, sizeof *stats);
	struct call_list list = { 0 };
	struct trace_calls calls = { 0 };
	struct capture trace;

	stats->request = (struct call_request){ 1, { "serve" }, 1, .events = event_list_create() };
	for (size_t i = 0; i < COUNT_OF(microseconds); i++)
		ARRAY_PUSH(&list.calls,
		           (struct call){ microseconds[i][0] / 1e6, .pid = 7, .tid = 7,
		                          .amounts = { (uint64_t)(1e3 * (microseconds[i][1] - microseconds[i][0])) } });
	begin_capture(&trace, "trace");
	struct trace_file file = { .printer = &trace.printer };

	trace_calls_take_stats(&calls, &file, stats);
	trace_calls_write(&calls, &file, &list, &(struct vector){ 0 }, 0);
	trace_file_end(&file, &(struct vector){ 0 });
	end_capture(&trace);
	assert_has(&trace, "\"ts\":20.0,\"cat\":\"call\",\"dur\":10.0");
	assert_has(&trace, "\"ts\":30.0,\"cat\":\"call\",\"dur\":10.0");
	assert_has(&trace, "\"b\",\"name\":\"serve\",\"pid\":7,\"tid\":7,\"ts\":35.0,\"cat\":\"call\",\"id\":4");
	assert_has(&trace, "\"e\",\"name\":\"serve\",\"pid\":7,\"tid\":7,\"ts\":50.0,\"cat\":\"call\",\"id\":4");
	free(trace.text);
	trace_calls_free(&calls);
	free(list.calls.items);
}

static void a_threads_shares_fill_its_interval_and_estimates_are_marked(void **state)
{
	struct event_list *events = event_list_create();
	struct snapshot *snapshot = snapshot_create(events);
	struct figure figures[SLOT_FIRST_EVENT] = { { .interval = count_exact(4e8, 0) },
		                                    { .interval = count_exact(1e8, 0) } };
	struct row *process = row_create(&(struct task){ 1, ROW_PROCESS, .pid = 7 }, figures, SLOT_FIRST_EVENT);
	struct trace_waits waits = { 0 };
	struct capture trace;

	process->process = row_copy_process_info(&(struct process_info){ .threads = 1 });
	vector_push(&process->process->rows,
	            row_create(&(struct task){ 2, ROW_THREAD, .pid = 7, .tid = 7 }, figures, SLOT_FIRST_EVENT));
	vector_push(&snapshot->processes, process);
	snapshot->time = 1;
	snapshot->end_ns = NS_PER_SECOND;
	snapshot->machine.busy_share = 0.5F;
	snapshot->machine.cpu_shares[CPU_STEAL] = 0.25F;
	begin_capture(&trace, "trace");
	struct trace_file file = { .printer = &trace.printer };

	trace_waits_write(&waits, &file, snapshot);
	snapshot_release(snapshot);
	trace_waits_end(&waits, &file);
	trace_file_end(&file, &(struct vector){ 0 });
	end_capture(&trace);
	assert_has(&trace,
	           "\"share: running\",\"pid\":7,\"tid\":100000007,\"ts\":0.0,\"cat\":\"share\",\"dur\":400000.0");
	assert_has(&trace, "\"~share: waiting for a CPU stolen by the hypervisor\"");
	assert_has(&trace,
	           "\"~share: blocked, not read\",\"pid\":7,\"tid\":100000007,\"ts\":700000.0,\"cat\":\"share\","
	           "\"dur\":300000.0");
	free(trace.text);
	event_list_release(events);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_differential_graph_keeps_what_only_the_baseline_has),
		cmocka_unit_test(successive_profiles_add_up_by_name_and_by_kind),
		cmocka_unit_test(a_profile_that_lacks_a_gap_begins_before_that),
		cmocka_unit_test(the_page_of_a_week_is_small_and_says_what_it_leaves_out),
		cmocka_unit_test(calls_that_overlap_on_one_thread_are_not_drawn_as_nested),
		cmocka_unit_test(a_threads_shares_fill_its_interval_and_estimates_are_marked),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
