/*
 * The formats of a report. A format knows nothing of tasks, profiles or calls: it is given lines of prose and the rows
 * of described tables (ui/table/table.h), in the order in which they happen. To add one, write a file in formats/ and
 * list it in format.c; --help, the completions and the refusal of an unknown format follow from that list.
 */
#pragma once

#include <stdio.h>

#include "ui/table/profile/profile_query.h"
#include "ui/table/table.h"

struct run_header;
struct series_set;

/* A format in use. */
struct printer {
	const struct format *format;
	FILE *out; /* It may change between calls. */
	void *state; /* The format's own, from start() to finish(). */
	const struct run_header *header; /* Gives a page or a graph its title; or NULL. */
	bool with_arguments; /* --with-arguments */
	int width; /* That of the terminal to which the output is fitted; or 0. */
	const char *sorted_by; /* The name of a column that must not give way there; or NULL. */
	char date[2 * NUMBER_SIZE]; /* The date and the zone that were told last, as by printer_date(). */
};

/* What a format is that makes one document of a whole run, to be handed over. */
enum format_document {
	DOCUMENT_NONE,
	DOCUMENT_STACKS, /* It has room for one profile, so those of a recording are added up. */
	DOCUMENT_PAGE, /* It has all views, whichever was asked for. */
	DOCUMENT_TRACE, /* Its report writes it, and it has no operations. */
};

/*
 * Any operation may be NULL. A format with `row` can print every report. One with only `profile` or `series` prints
 * only that kind.
 */
struct format {
	const char *name;
	enum audience audience; /* Decides which columns the format gets. */

	/* Is called first, with the columns of each table that a format for programs will be given. */
	void (*start)(struct printer *printer, const struct table_columns *tables, size_t count);
	/* A line of prose for people, without control characters. An empty one separates the parts of a report. */
	void (*text)(struct printer *printer, const char *line);
	/* Begins a table, whose rows follow. */
	void (*titles)(struct printer *printer, const struct table_columns *columns);
	void (*row)(struct printer *printer, const struct table_columns *columns, const void *row);
	/* Prints the stacks of a finished profile. Is called after the profile's tables. */
	void (*profile)(struct printer *printer, const struct profile *profile, const struct profile_query *query);
	/*
	 * Prints all the sums so far: at each interval if the output is a file to replace, and otherwise once, at the
	 * end.
	 */
	void (*series)(struct printer *printer, const struct series_set *set);
	void (*flush)(struct printer *printer); /* Prints the rows that the format has held back. */
	void (*finish)(struct printer *printer);

	const char *suffix, *other_suffix; /* The ends of a file's name that choose this format; or NULL. */
	enum format_document document;
	bool is_binary;
};

/* The default comes first, and NULL last. */
extern const struct format *const format_list[];

/*
 * Lists the formats, as in "text, csv or json". The flags add those that print only profiles, or only series. A command
 * that has nothing but profiles gets no trace.
 */
void format_names(char *text, size_t size, bool with_profiles, bool with_series);
/* The format with this name, in any letter case; NULL if there is none. */
const struct format *format_find(const char *name);
/* The format that the end of a file's name chooses, in any letter case; NULL if there is none. */
const struct format *format_for_file(const char *path);
bool format_is_only_for_profiles(const struct format *format);
