/* Runs commands again and again, in rounds of one run each, and reports on them: --repeat, and pfmtop compare. */
#pragma once

#include "ui/cli/setup.h"
#include "ui/table/comparison/gate.h"

enum {
	REPEAT_COMMAND_LIMIT = 64,
	REPEAT_ROUND_LIMIT = 100000,
};

/* The own options of pfmtop itself and of pfmtop compare. */
struct repeat_options {
	uint64_t rounds; /* 0 to go by time. */
	uint64_t warm_up_rounds;
	const char *prepare, *shell;
	bool ignores_failure, shows_output;
	struct gates gates;
	size_t command_count; /* 0 if the command is the one after --. */
	const char *commands[REPEAT_COMMAND_LIMIT];
};

bool repeat_parse_rounds(const char *argument, uint64_t *rounds, struct error *err);
/* Like repeat_parse_rounds(), but it takes 0 too. */
bool repeat_parse_warm_up(const char *argument, uint64_t *rounds, struct error *err);
bool repeat_check_format(const struct options *options, struct error *err);
/* As `run` in `struct subcommand`. */
bool repeat_run(struct setup *setup, int *exit_status, struct error *err);
