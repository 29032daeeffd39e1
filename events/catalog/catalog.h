/*
 * The catalog of named events: those of this machine, and those in libpfm4's tables for other CPUs. Each source of
 * names is a table, which is loaded when it is first needed. The resolver owns the catalog. Main thread only.
 */
#pragma once

#include "events/parse/libpfm.h"

enum catalog_table_kind {
	CATALOG_SOFTWARE,
	CATALOG_HARDWARE,
	CATALOG_FIGURES,
	CATALOG_PAPI,
	CATALOG_SYSFS,
	CATALOG_LIBPFM,
	CATALOG_TRACEPOINTS,
};

/*
 * A bit for each byte and each pair of bytes in a text. A text that lacks a bit of a word's cannot contain that word.
 */
struct bloom_filter {
	uint64_t bytes, pairs;
};

/* A row's Bloom filters, kept apart from the row so that a search need not fetch most rows from memory. */
struct catalog_filter {
	struct bloom_filter name, description;
	bool is_umask;
};

struct catalog_table {
	enum catalog_table_kind kind;
	const char *name, *description;
	bool is_foreign; /* It describes another CPU, so its events can be browsed but never opened. */
	const struct pmu *pmu;
	int first_event;
	char *load_error; /* Owned: why the table has no rows, with the remedy; or NULL. */
	struct vector rows; /* Each event is followed by its unit masks. */
	struct catalog_filter *filters; /* One for each row; NULL until the table is loaded. */
};

/* An event, or an event with one of its unit masks. */
struct catalog_row {
	const struct catalog_row *event; /* NULL unless this is a unit mask's row. */
	const char *folded_name, *folded_description; /* As catalog_fold() leaves them. */
	const char *alias; /* Or NULL. */
	const struct catalog_table *table;
	const char *name; /* As -e takes it. */
	const char *short_name; /* The same without libpfm4's TABLE:: prefix. */
	const char *description;
	int libpfm_index;
	unsigned short base_length; /* Of the name, without a unit mask. */
	bool was_tried;
	char *refusal; /* Owned: the cause and the remedy, if the trial failed. */
	char text[];
};

/* The tables that a search or a listing covers. */
struct catalog_scope {
	bool with_foreign;
	const char *table; /* Only the tables of this name; or NULL. */
};

struct catalog {
	bool has_core_pmu;
	struct vector tables; /* This machine's come first. */
};

/* Lists the tables, but loads none. `pmus` is from sysfs_list_pmus(), and must outlive the catalog. */
void catalog_open(struct catalog *catalog, const struct vector *pmus);
void catalog_close(struct catalog *catalog);

/* Narrows the scope to one table if the text begins with that table's name, as skl::INST does. */
struct catalog_scope catalog_narrow(const struct catalog *catalog, struct catalog_scope scope, const char *text);
bool catalog_includes(struct catalog_scope scope, const struct catalog_table *table);
/* Loads one more table, which takes up to some tens of milliseconds. False if all are loaded. */
bool catalog_load_next(struct catalog *catalog, struct catalog_scope scope);
void catalog_load(struct catalog *catalog, struct catalog_scope scope);

/* The `load_error` of a table in the scope; or NULL. */
const char *catalog_load_error(const struct catalog *catalog, struct catalog_scope scope);
/* False, with an error that lists the likely names, if no table has this name. */
bool catalog_check_table(const struct catalog *catalog, const char *name, struct error *err);

/* Returns how many unit masks and modifiers the row's event takes. */
size_t catalog_list_options(const struct catalog_row *row, struct event_option options[EVENT_OPTION_LIMIT]);
/* Folds text for comparison: to lower case, _ to - and the dot to a colon. */
void catalog_fold(char *text);
struct bloom_filter catalog_bloom_filter(const char *text);
