/* Every event that has a name, on this machine or in libpfm4's tables of other CPUs. Main thread only. */
#pragma once

#include "events/parse/libpfm.h"

enum catalog_table_kind {
	CATALOG_SOFTWARE,
	CATALOG_HARDWARE,
	CATALOG_PAPI,
	CATALOG_SYSFS,
	CATALOG_LIBPFM,
	CATALOG_TRACEPOINTS,
};

/* A bit for each byte in a text, and for each pair of neighbours. If it lacks one of a word's, it lacks the word. */
struct bloom_filter {
	uint64_t bytes, pairs;
};

/* Kept apart from the rows, so that a search need not fetch most of them from memory. */
struct catalog_filter {
	struct bloom_filter name, description;
	bool is_umask;
};

struct catalog_table {
	enum catalog_table_kind kind;
	const char *name, *description;
	bool is_foreign; /* Another CPU's: it can be browsed, but never opened. */
	const struct pmu *pmu;
	int first_event;
	char *load_error; /* Owned: why it cannot be listed; or NULL. */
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
	const char *short_name; /* Its end, without libpfm's name of the table. */
	const char *description;
	int libpfm_index;
	unsigned short base_length; /* Of the name, without a unit mask. */
	bool was_tried;
	char *refusal; /* Owned: the cause and the remedy, if the trial failed. */
	char text[];
};

/* Which tables are meant. */
struct catalog_scope {
	bool with_foreign;
	const char *table; /* Only those of this name; or NULL. */
};

struct catalog {
	bool has_core_pmu;
	struct vector tables; /* This machine's come first. */
};

/* Lists the tables, but loads none. `pmus` is from sysfs_list_pmus(), and must outlive the catalog. */
void catalog_open(struct catalog *catalog, const struct vector *pmus);
void catalog_close(struct catalog *catalog);

/* The scope, or the one table that a name such as skl::X begins with. */
struct catalog_scope catalog_narrow(const struct catalog *catalog, struct catalog_scope scope, const char *text);
bool catalog_includes(struct catalog_scope scope, const struct catalog_table *table);
/* Loads one more table, which takes up to some tens of milliseconds. False if all are loaded. */
bool catalog_load_next(struct catalog *catalog, struct catalog_scope scope);
void catalog_load(struct catalog *catalog, struct catalog_scope scope);

/* Why a loaded table in the scope has nothing to list, with the remedy; or NULL. */
const char *catalog_load_error(const struct catalog *catalog, struct catalog_scope scope);
/* False, with the nearest names, if no table has this one. */
bool catalog_check_table(const struct catalog *catalog, const char *name, struct error *err);

/* Returns how many unit masks and modifiers the row's event takes. */
size_t catalog_list_options(const struct catalog_row *row, struct event_option options[EVENT_OPTION_LIMIT]);
/* Lowers the letter case, and makes one of - and _, and of : and the dot. */
void catalog_fold(char *text);
struct bloom_filter catalog_bloom_filter(const char *text);
