/* pfmtop why: says what slows the target, in a few ranked findings. */
#include "src/base/u64.h"
#include "ui/cli/monitor.h"
#include "ui/cli/subcommand.h"
#include "ui/table/findings/finding.h"

enum {
	MOST_INTERVALS = 1200
};

/* Short intervals show bursts of CPU time, and whether growth is steady. */
static const uint64_t report_interval_ns = 250 * NS_PER_MS;

static bool refuse_word(struct options *options, const char *word, struct error *err)
{
	return error_usage(err, "'%s' is no target; ask about a running program with -p %s, or start it with -- %s",
	                   word, word, word);
}

static bool check_why(struct options *options, struct error *err)
{
	options->view = RUN_WHY;
	return options->target.kind != TARGET_CPUS ||
	       error_usage(err, "findings are about threads and not about CPUs; leave out -C");
}

/* The rules need the figures of the usual set, whatever the config has chosen, and no hardware counter. */
static bool plan_report(struct setup *setup, struct error *err)
{
	struct timing *timing = &setup->options->timing;
	struct choice choice = { set_find(&setup->config.sets, SET_DEFAULT, err), .set_need = SPEC_DEFAULT };

	if (!timing->duration_ns && !timing->intervals)
		timing->duration_ns = FINDING_SPAN_NS;
	if (!timing->interval_ns)
		setup->preferences.interval_ns = max_u64(report_interval_ns, timing->duration_ns / MOST_INTERVALS);
	VECTOR_EACH (const struct spec, metric, &choice.set->metrics)
		choice_drop(&choice, metric->name);
	for (const char *const *name =
	             (const char *const[]){ "cycles", "instructions", "cache-misses", "branch-misses", NULL };
	     *name; name++)
		choice_drop(&choice, *name);
	setup->default_choice = &choice;
	bool is_planned = setup_plan(setup, err);

	setup->default_choice = NULL;
	choice_free(&choice);
	return is_planned;
}

static bool run_why(struct setup *setup, int *exit_status, struct error *err)
{
	const struct options *options = setup->options;

	if (!setup->on_screen && (setup_names_events(setup) || options->choice.own.metrics.count))
		return error_usage(err, "findings rest on figures of their own; leave out -e, -S and -m");
	setup->wait_request.id = 1;
	if (!setup_begin_live(setup, err) || !(setup->on_screen ? setup_plan : plan_report)(setup, err))
		return false;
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
	.take_word = refuse_word,
	.check = check_why,
	.run = run_why,
};
