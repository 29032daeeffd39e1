/* The tables of a comparison: the commands or recordings, single runs, spreads, compared figures and functions. */
#pragma once

#include "ui/table/comparison/compared_figures.h"
#include "ui/table/table.h"

enum {
	CHANGE_TEXT_SIZE = 5 * NUMBER_SIZE
};

struct compared_command {
	unsigned number; /* From 1. */
	const char *text;
	const char *shell; /* The shell that runs it; or NULL. */
};

struct compared_run {
	unsigned command, number; /* Both from 1. */
	int exit_status;
	const struct compared_figures *figures;
	const struct count *values; /* One for each figure. */
};

/*
 * Their rows are a `struct compared_command`, a `struct compared_run`, a `struct figure_spread` and a `struct
 * figure_comparison`. The context of the last two is the `struct compared_figures`, whose names set the first column's
 * width.
 */
extern const struct table command_columns, run_columns, spread_columns, comparison_columns;

/* The variants of `comparison_columns`. */
enum {
	COMPARISON_OF_COMMANDS = 1,
	COMPARISON_OF_RECORDINGS = 2,
};

/* A change for people, as "+5.0%"; "-" if it is not known, and "inf" for one from 0. */
void comparison_columns_format_share(char text[NUMBER_SIZE], double share);
/* As "has grown by 5.0% (+4.1% to +5.9%)". The interval must be known. */
void comparison_columns_describe(const struct figure_comparison *comparison, char text[CHANGE_TEXT_SIZE]);
