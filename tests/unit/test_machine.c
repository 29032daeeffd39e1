/* The machine's figures: from the kernel's totals to an interval, and from there to the header's lines and charts. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/os/machine_stat.h"
#include "ui/screen/alerts.h"
#include "ui/screen/machine_lines.h"
#include "ui/screen/widgets/chart.h"

#include "tests/unit/unit.h"
#include "tests/unit/unit_curses.h"

static const struct canvas canvas = { .unicode = true };
static struct timeline timeline;

#define assert_share(got, expected) assert_true(fabs((got) - (expected)) < 1e-9)
#define ONLINE(...) ((struct tick_reading){ true, { __VA_ARGS__ } })
#define CPUS(...)                                                                                                      \
	{                                                                                                              \
		(struct tick_reading[]){ __VA_ARGS__ }, COUNT_OF(((struct tick_reading[]){ __VA_ARGS__ })), 0          \
	}

static void an_interval_has_the_shares_of_its_own_ticks(void **state)
{
	struct machine_reading before = {
		0, ONLINE(7, 7, 7, 7, 7, 7), CPUS(ONLINE(7, 7, 7, 7, 7, 7)), 100, { 5e8, NAN, 0, 0, 0 }
	};
	struct machine_reading after = { NS_PER_SECOND,
		                         ONLINE(47, 27, 17, 12, 22, 17),
		                         CPUS(ONLINE(47, 27, 17, 12, 22, 17)),
		                         410,
		                         { 7e8, 9, 0, 2e9, 0 } };
	struct machine machine = machine_stat_between(&before, &after);
	const double shares[] = { 0.4, 0.2, 0.1, 0.05, 0.15, 0.1 };

	for (size_t part = 0; part < CPU_PART_COUNT; part++)
		assert_share(machine.cpu_shares[part], shares[part]);
	assert_share(machine.busy_share, 0.7);
	assert_int_equal(machine.cpu_busy.items[0], 70);
	assert_share(machine.forks, 310);
	assert_share(machine.pressure[PRESSURE_CPU], 0.2);
	assert_true(isnan(machine.pressure[PRESSURE_IO]));
	assert_share(machine.pressure[PRESSURE_IO_FULL], 1);
	machine_free(&machine);
}

static void cpus_that_go_or_come_do_not_disturb_the_others(void **state)
{
	struct machine_reading before = { 0, ONLINE(0), CPUS(ONLINE(900), ONLINE(0, 0, 0, 30, 0, 0), { 0 }),
		                          .forks = NAN };
	/* The kernel's sum jumps, and CPU 1 has had some of its iowait turned into idle time. */
	struct machine_reading after = { NS_PER_SECOND, ONLINE(0, 0, 0, 0, 0, 99999),
		                         CPUS({ 0 }, ONLINE(25, 0, 0, 20, 0, 85), { 0 }, ONLINE(500)), .forks = 5 };
	struct machine machine = machine_stat_between(&before, &after);

	assert_memory_equal(machine.cpu_busy.items,
	                    ((int8_t[]){ CPU_BUSY_OFFLINE, 25, CPU_BUSY_OFFLINE, CPU_BUSY_UNKNOWN }), 4);
	assert_int_equal(machine.cpus, 2);
	assert_share(machine.busy_share, 0.25);
	assert_share(machine.cpu_shares[CPU_IDLE], 0.75);
	assert_true(isnan(machine.forks));
	machine_free(&machine);
}

static void an_interval_without_a_tick_has_no_shares(void **state)
{
	struct machine_reading before = { 0, ONLINE(1), CPUS(ONLINE(1)), .forks = 1 };
	struct machine_reading after = before;

	after.time_ns = NS_PER_MS;
	struct machine machine = machine_stat_between(&before, &after);

	assert_true(isnan(machine.busy_share) && isnan(machine.cpu_shares[CPU_IDLE]) &&
	            !machine_has_pressure(&machine));
	assert_int_equal(machine.cpu_busy.items[0], CPU_BUSY_UNKNOWN);
	machine_free(&machine);
}

static void joined_intervals_count_by_their_length(void **state)
{
	struct machine earlier = { .busy_share = 1, .cpu_busy = { (int8_t[]){ 100, 100 }, 2, 0 }, .forks = 3 };
	struct machine later = { .busy_share = 0.2,
		                 .cpu_busy = { (int8_t[]){ 20, CPU_BUSY_OFFLINE, 50 }, 3, 0 },
		                 .forks = 4 };

	machine_join(&later, &earlier, 0.75);
	assert_share(later.busy_share, 0.8);
	assert_share(later.forks, 7);
	assert_memory_equal(later.cpu_busy.items, ((int8_t[]){ 80, CPU_BUSY_OFFLINE, CPU_BUSY_UNKNOWN }), 3);
}

/* Adds an interval in which pfmtop used 1 ms. */
static void add_interval(uint64_t length_ns, struct machine machine)
{
	struct event_list *events = event_list_create();
	struct snapshot *snapshot = snapshot_create(events);

	snapshot->begin_ns = timeline_newest(&timeline) ? timeline_newest(&timeline)->end_ns : 0;
	snapshot->end_ns = snapshot->begin_ns + length_ns;
	snapshot->own_cpu_ns = NS_PER_MS;
	snapshot->threads = 1;
	snapshot->machine = machine;
	history_push(&timeline.history, snapshot);
	snapshot_release(snapshot);
	event_list_release(events);
}

/* Only the last CPU is fully busy. The CPUs' numbers rise by `step`. */
static void add_machine(int cpus, int step)
{
	struct machine machine = { 3.9,
		                   cpus,
		                   0.71,
		                   { 0.52, 0.17, 0.02, 0.11, 0.03, 0.15 },
		                   .forks = 310,
		                   .memory_used_bytes = 1 << 30,
		                   .memory_bytes = 1ULL << 34,
		                   .pressure = { 0.22, 0.03 } };

	for (int cpu = 0; cpu <= (cpus - 1) * step; cpu++)
		ARRAY_PUSH(&machine.cpu_busy, (int8_t)(cpu % step                 ? CPU_BUSY_OFFLINE
		                                       : cpu == (cpus - 1) * step ? 100
		                                                                  : 25));
	add_interval(NS_PER_SECOND, machine);
}

static int forget_intervals(void **state)
{
	history_clear(&timeline.history);
	return 0;
}

/* The screen's lines from `first` to before `end`, each ending in a newline. Valid until the next call. */
static const char *lines(int first, int end)
{
	static char text[1 << 16];

	*text = '\0';
	for (int y = first; y < end; y++) {
		wchar_t line[512];

		mvinnwstr(y, 0, line, COLS);
		text_append(text, sizeof text, "%ls\n", line);
	}
	return text;
}

static const char *draw_lines(int width, int height)
{
	struct status_line title = { .count = 0 };

	resize_term(height, width);
	erase();
	machine_lines_draw(&timeline, &canvas, &title);
	int end = 1 + machine_lines_height(&timeline);

	assert_int_equal(strspn(lines(end, end + 1), " "), width);
	return lines(1, end);
}

static void assert_has(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("no \"%s\" in:\n%s", part, text);
}

static int occurrences(const char *text, const char *part)
{
	int count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

static void every_figure_and_a_single_busy_cpu_show_on_any_machine(void **state)
{
	static const int counts[] = { 1, 2, 8, 16, 17, 64, 384, 4096 };

	for (size_t i = 0; i < 2 * COUNT_OF(counts); i++) {
		add_machine(counts[i / 2], 1 + 2 * (int)(i % 2));
		for (int is_large = 0; is_large <= 1; is_large++) {
			const char *text = is_large ? draw_lines(200, 60) : draw_lines(80, 24);

			assert_has(text, "usr 52 sys 17 irq 2 io 11 steal 3  load 3.90");
			assert_has(text, "mem 1.00G/16.0G");
			assert_has(text, "forks 310/s");
			assert_has(text, "stall% cpu 22 io 3 mem 0");
			assert_true(is_large || occurrences(text, "█") == 1);
			assert_int_equal(strstr(text, "max of") != NULL, counts[i / 2] > (is_large ? 384 : 64));
			assert_true(machine_lines_height(&timeline) <= (is_large ? 10 : 3));
		}
	}
}

static void each_online_cpu_has_its_own_bar_or_its_numbered_meter(void **state)
{
	add_machine(64, 2);
	assert_int_equal(occurrences(draw_lines(80, 24), "▂"), 63);
	add_machine(384, 1);
	assert_has(draw_lines(80, 24), "▂█ max of 6");
	assert_has(draw_lines(80, 24), "load 3.90  1 saturated");
	assert_has(draw_lines(200, 60), "each CPU of 384");
	assert_has(draw_lines(200, 60), "336 ▂▂");
	add_machine(3, 5);
	assert_has(draw_lines(80, 24), " CPU ▂ ▂ █ 71% of 3 ");
	assert_has(draw_lines(200, 60), " 5 ■■■■■···············  25%");
	assert_has(draw_lines(200, 60), "10 ■■■■■■■■■■■■■■■■■■■■ 100%");
	for (int width = 1; width < 220; width++)
		draw_lines(width, width / 3 + 4);
}

static void what_was_not_read_is_not_shown_as_0(void **state)
{
	add_interval(NS_PER_SECOND, machine_unknown());
	const char *text = draw_lines(80, 24);

	assert_has(text, " CPU -  load - ");
	assert_has(text, " mem -  ");
	assert_false(strstr(text, "usr") || strstr(text, "forks") || strstr(text, "stall"));
}

static void a_last_interval_of_no_length_is_shown_with_the_one_before(void **state)
{
	add_interval(NS_PER_MS, machine_unknown());
	assert_null(strstr(draw_lines(80, 24), "own"));
	add_machine(2, 1);
	add_interval(NS_PER_MS, machine_unknown());
	assert_has(draw_lines(80, 24), " 71% ");
	assert_has(draw_lines(80, 24), " 0.2% ");
}

/* Adds a second in which the processes "a", "b" and "c" grow by these numbers of MiB. */
static const char *alerts_after(double a, double b, double c)
{
	const double growths[] = { a, b, c };
	struct status_line line = { .count = 0 };

	add_interval(NS_PER_SECOND, machine_unknown());
	struct snapshot *snapshot = timeline_newest(&timeline);

	snapshot->events->events[snapshot->events->count++] = (struct event){ 1, "rss", .figure = FIGURE_RSS };
	for (size_t i = 0; i < COUNT_OF(growths); i++) {
		struct task task = { i + 1, .pid = (pid_t)i + 1, .name = { (char)('a' + i) } };
		struct figure figures[] = { [SLOT_CPU].interval = count_exact(1, 0),
			                    [SLOT_FIRST_EVENT].interval = count_exact(growths[i] * (1 << 20), 0) };

		vector_push(&snapshot->processes, row_create(&task, figures, COUNT_OF(figures)));
	}
	resize_term(1, 26);
	erase();
	if (!alerts_describe(&timeline, NULL, &canvas, &line))
		return "";
	status_line_draw(&line, &canvas, 0, 0, COLS);
	return lines(0, 1);
}

static void the_fastest_lasting_growth_is_named_and_a_burst_is_not(void **state)
{
	assert_string_equal(alerts_after(2, 5, 0), "");
	assert_string_equal(alerts_after(2, 5, 900), "");
	assert_has(alerts_after(2, 5, 900), "! b (2) grows 5.00M/s");
	assert_has(alerts_after(2, 0.5, 0), "! a (1) grows 2.00M/s");
	assert_string_equal(alerts_after(-2, 5, 0), "");
	timeline.held = history_at(&timeline.history, 2);
	assert_true(alerts_describe(&timeline, NULL, &canvas, &(struct status_line){ .count = 0 }));
	timeline.held = NULL;
}

static void a_throttled_cgroup_is_named_at_once_in_as_many_words_as_fit(void **state)
{
	const char *path = shared_text_create("/system.slice/batch.service");
	struct status_line line = { .count = 0 };

	add_interval(NS_PER_SECOND, machine_unknown());
	cgroup_limits_put(&timeline_newest(&timeline)->cgroups, &(struct cgroup_limit){ path, path, 0.2, 0.62, true });
	shared_text_release(path);
	resize_term(2, 40);
	erase();
	for (int y = 0; y < 2; y++) {
		assert_true(alerts_describe(&timeline, NULL, &canvas, &line));
		status_line_draw(&line, &canvas, y, 0, y ? 25 : 40);
	}
	assert_has(lines(0, 1), "! batch.service is throttled ~62%");
	assert_has(lines(1, 2), "! batch throttled ~62%");
}

static void assert_chart(const char *expected, enum unit unit, int height, const double values[4])
{
	struct series series = { .length = 4 };

	for (int age = 0; age < series.length; age++)
		series.values[age] = count_exact(values[series.length - 1 - age], 0);
	resize_term(height, 4);
	erase();
	chart_draw(&canvas, (struct chart_box){ 0, 0, 4, height }, &series, unit);
	assert_string_equal(lines(0, height), expected);
}

static void a_chart_shows_a_small_rise_and_keeps_noise_flat(void **state)
{
	assert_chart("▁▁▄▄\n", UNIT_PERCENT, 1, (double[]){ 2, 2, 10, 10 });
	assert_chart("▁ ▁▁\n", UNIT_PERCENT, 1, (double[]){ 0.1, 0, 1.5, 0.4 });
	assert_chart("▁▄██\n", UNIT_PERCENT, 1, (double[]){ 10, 50, 100, 99 });
	assert_chart("▂▂▄█\n", UNIT_PERCENT, 1, (double[]){ 100, 100, 200, 400 });
	assert_chart(" ▁ ▁\n", UNIT_COUNT, 1, (double[]){ 0, 1, 0, 1 });
	assert_chart("▁▔▁▔\n", UNIT_BYTES, 1, (double[]){ 4096, -4096, 65536, -65536 });
	assert_chart("▄▄▀▔\n", UNIT_BYTES, 1, (double[]){ 5e6, 5e6, -1e7, -1e6 });
	assert_chart("▄▄  \n  ▀▔\n", UNIT_BYTES, 2, (double[]){ 5e6, 5e6, -1e7, -1e6 });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_interval_has_the_shares_of_its_own_ticks),
		cmocka_unit_test(cpus_that_go_or_come_do_not_disturb_the_others),
		cmocka_unit_test(an_interval_without_a_tick_has_no_shares),
		cmocka_unit_test(joined_intervals_count_by_their_length),
		cmocka_unit_test_teardown(every_figure_and_a_single_busy_cpu_show_on_any_machine, forget_intervals),
		cmocka_unit_test_teardown(each_online_cpu_has_its_own_bar_or_its_numbered_meter, forget_intervals),
		cmocka_unit_test_teardown(what_was_not_read_is_not_shown_as_0, forget_intervals),
		cmocka_unit_test_teardown(a_last_interval_of_no_length_is_shown_with_the_one_before, forget_intervals),
		cmocka_unit_test_teardown(the_fastest_lasting_growth_is_named_and_a_burst_is_not, forget_intervals),
		cmocka_unit_test_teardown(a_throttled_cgroup_is_named_at_once_in_as_many_words_as_fit,
		                          forget_intervals),
		cmocka_unit_test(a_chart_shows_a_small_rise_and_keeps_noise_flat),
	};

	return cmocka_run_group_tests(tests, unit_curses_open, unit_curses_close);
}
