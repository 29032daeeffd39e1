/* pfmtop syscalls: counts the target's system calls and their errors by name. */
#include "events/plan/sample_plan.h"
#include "ui/cli/monitor.h"
#include "ui/cli/subcommand.h"

static const struct option_type syscalls_options[] = {
	{ 0, "summary", NULL, 0, "print only the totals", .prints = true, OPTION_FLAG(struct options, summary) },
	{ 0 },
};

static bool check_syscalls(struct options *options, struct error *err)
{
	options->view = RUN_SYSCALLS;
	return options->target.kind != TARGET_CPUS ||
	       error_usage(err, "system calls belong to threads and not to CPUs; leave out -C");
}

static bool run_syscalls(struct setup *setup, int *exit_status, struct error *err)
{
	const struct options *options = setup->options;

	if (!setup->on_screen && (setup_names_events(setup) || options->choice.own.metrics.count))
		return error_usage(err, "the printed table has only system calls; leave out -e, -S and -m");
	setup->sampling = (struct sampling){ .id = 1, .of_syscalls = true };
	/* The screen counts events too, for the table of tasks that lies under this one. */
	return setup_begin_live(setup, err) &&
	       sample_plan_resolve(&setup->resolver, NULL, &setup->sampling, &setup->resolver.notices, err) &&
	       (!setup->on_screen || setup_plan(setup, err)) && monitor_run(setup, exit_status, err);
}

const struct subcommand cmd_syscalls = {
	.name = "syscalls",
	.summary = "count system calls and their errors by name",
	.examples = { { "See which system calls a running server makes", "pfmtop syscalls -p PID" },
	              { "Print the totals of a command, as strace -cf does",
	                "pfmtop syscalls --summary -- ./program" } },
	.kinds = FOR_LIVE | FOR_SCREEN,
	.accepts_all_shared = true,
	.options = syscalls_options,
	.check = check_syscalls,
	.run = run_syscalls,
};
