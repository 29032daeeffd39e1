/* pfmtop waits: shows where each thread's wall time goes, and because of whom. */
#include "ui/cli/monitor.h"
#include "ui/cli/subcommand.h"

static const struct option_type waits_options[] = {
	{ 'H', "threads", NULL, 0, "list like threads one by one", OPTION_FLAG(struct options, threads) },
	{ 0, "idle", NULL, FOR_REPLAY, "list idle threads and tiny shares of time too",
	  OPTION_FLAG(struct options, shows_idle_waits) },
	{ 0 },
};

static bool check_waits(struct options *options, struct error *err)
{
	options->view = RUN_WAITS;
	return options->target.kind != TARGET_CPUS ||
	       error_usage(err, "waits belong to threads and not to CPUs; leave out -C");
}

static bool run_waits(struct setup *setup, int *exit_status, struct error *err)
{
	const struct options *options = setup->options;

	if (!setup->on_screen && (setup_names_events(setup) || options->choice.own.metrics.count))
		return error_usage(err, "the printed table has only waits; leave out -e, -S and -m");
	setup->wait_request.id = 1;
	/* The screen counts events too, for the table of tasks that lies under this one. */
	return setup_begin_live(setup, err) && (!setup->on_screen || setup_plan(setup, err)) &&
	       monitor_run(setup, exit_status, err);
}

const struct subcommand cmd_waits = {
	.name = "waits",
	.summary = "show what each thread waits for, where, and because of whom",
	.examples = { { "See what a stalled server is waiting for", "pfmtop waits -p PID" },
	              { "Print ten seconds of the waits of every PostgreSQL process",
	                "pfmtop waits -b --duration 10s -p postgres" } },
	.kinds = FOR_LIVE | FOR_SCREEN,
	.accepts_all_shared = true,
	.options = waits_options,
	.check = check_waits,
	.run = run_waits,
};
