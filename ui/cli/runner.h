/*
 * Runs a command once and waits for it, as one of many runs: gives each the same input, hides its output, and obeys
 * pfmtop's signals meanwhile. Main thread only.
 */
#pragma once

#include "src/perf/counted_run.h"

enum {
	RUNNER_TAIL_SIZE = 400
};

struct runner {
	/* For the caller to set. */
	bool shows_output, fixes_addresses;
	bool keeps_errors; /* The end of hidden error output goes to `last_words`, by way of a file. */

	int signal_fd, children_fd, null_fd;
	sigset_t original_mask;
	off_t input_start; /* Where each run begins to read, if standard input is a file; otherwise -1. */
	bool had_children; /* pfmtop has children that are none of the commands'. */

	int stop_signal; /* The signal that has asked pfmtop to end; or 0. */
	bool was_suspended; /* pfmtop was stopped as a job, so a time may be too long. For the caller to reset. */
	bool has_seen_orphans;
	/* Of the last run: */
	int exit_status;
	uint64_t switches;
	char last_words[RUNNER_TAIL_SIZE];
};

/* Blocks pfmtop's signals. Close the runner even after a failure. */
bool runner_open(struct runner *runner, struct error *err);
void runner_close(struct runner *runner);
/* Whether standard input is a pipe with data, which the runs do not get. */
bool runner_ignores_input(void);

/* False if the command could not be started. The totals are valid unless `stop_signal` is set. */
bool runner_run(struct runner *runner, char **words, const struct event_list *events, struct run_totals *totals,
                struct error *err);
