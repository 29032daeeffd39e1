/* pfmtop why: says what slows the target, in a few ranked findings. */
#include "src/base/u64.h"
#include "ui/cli/monitor.h"
#include "ui/cli/subcommand.h"
#include "ui/table/findings/finding.h"

enum {
	MOST_INTERVALS = 1200
};

/*
 * Short intervals show bursts of CPU time, and whether growth is steady. This is a multiple of a CPU quota's usual
 * period, at whose end the kernel books the time that a thread was throttled.
 */
static const uint64_t report_interval_ns = 200 * NS_PER_MS;

static bool check_why(struct options *options, struct error *err)
{
	options->view = RUN_WHY;
	return options->target.kind != TARGET_CPUS ||
	       error_usage(err, "findings are about threads and not about CPUs; leave out -C");
}

static void choose_report_timing(struct setup *setup)
{
	struct timing *timing = &setup->options->timing;

	if (!timing->duration_ns && !timing->intervals)
		timing->duration_ns = FINDING_SPAN_NS;
	if (!timing->interval_ns)
		setup->preferences.interval_ns =
			report_interval_ns * max_u64(1, timing->duration_ns / MOST_INTERVALS / report_interval_ns);
}

/* A report needs the figures of the usual set, whatever the config has chosen, but not its hardware events. */
static void choose_report_events(const struct setup *setup, struct choice *choice, struct error *err)
{
	static const char *const unused[] = { "ipc", "cycles", "instructions", "cache-misses", "branch-misses" };

	*choice = (struct choice){ set_find(&setup->config.sets, SET_DEFAULT, err), .set_need = SPEC_DEFAULT };
	for (size_t i = 0; i < COUNT_OF(unused); i++)
		choice_drop(choice, unused[i]);
}

static bool plan_events(struct setup *setup, struct error *err)
{
	const struct choice *usual = setup->default_choice;
	struct choice choice;

	if (setup->on_screen)
		choice_copy(&choice, usual);
	else
		choose_report_events(setup, &choice, err);
	/* On the whole machine, the counters would slow every thread down for the sake of a few. */
	choice.adds_topdown = target_is_named(&setup->options->target);
	setup->default_choice = &choice;
	/* Unlike rss, this does not grow while a database touches its shared buffers. */
	bool is_planned = choice_add_events(&choice, figure_types[FIGURE_ANON].name, err);

	/* Among all context switches, the preemptions of a burst would pass for the wake-ups of many requests. */
	if (is_planned && target_is_named(&setup->options->target))
		is_planned = choice_add_events(&choice, figure_types[FIGURE_SLEEPS].name, err);
	is_planned = is_planned && setup_plan(setup, err);

	setup->default_choice = usual;
	choice_free(&choice);
	return is_planned;
}

static bool run_why(struct setup *setup, int *exit_status, struct error *err)
{
	const struct options *options = setup->options;

	if (!setup->on_screen && (setup_names_events(setup) || options->choice.own.metrics.count))
		return error_usage(err, "findings rest on figures of their own; leave out -e, -S and -m");
	setup->wait_request.id = 1;
	if (!setup_begin_live(setup, err) || !plan_events(setup, err))
		return false;
	if (!setup->on_screen && !retention_is_bounded(&options->retention))
		choose_report_timing(setup);
	setup_thin_profile(setup);
	return monitor_run(setup, exit_status, err);
}

const struct subcommand cmd_why = {
	.name = "why",
	.summary = "say what slows a program or the machine, and because of whom",
	.examples = { { "See why a server is slow", "pfmtop why -p PID" },
	              { "Print what holds the whole machine back, after five seconds", "pfmtop why -b" } },
	.kinds = FOR_LIVE | FOR_SCREEN,
	.accepts_all_shared = true,
	.check = check_why,
	.run = run_why,
};
