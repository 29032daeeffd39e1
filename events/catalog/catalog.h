/*
 * The catalog of named events: those of this machine, and those in libpfm4's tables for other CPUs. Each source of
 * names is a table, which is loaded when it is first needed. The resolver owns the catalog. Main thread only.
 */
#pragma once

#include "events/parse/libpfm.h"
#include "events/parse/vendor/vendor_names.h"

enum catalog_table_kind {
	CATALOG_SOFTWARE,
	CATALOG_HARDWARE,
	CATALOG_FIGURES,
	CATALOG_PAPI,
	CATALOG_SYSFS,
	CATALOG_LIBPFM,
	CATALOG_VENDOR, /* The vendor's files, or perf's list. */
	CATALOG_TRACEPOINTS,
};

/*
 * A summary of a text for quick searching, with a bit for each of its bytes and pairs of bytes. A text can contain a
 * word only if it has all of the word's bits.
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
	bool is_of_cpu_model; /* As in struct libpfm_table. */
	const struct pmu *pmu;
	int first_event;
	struct vendor_names *vendor;
	enum vendor_source source;
	char *load_error; /* Owned: why the table lacks rows, with the remedy; or NULL. */
	struct vector rows; /* Each event is followed by its unit masks. */
	struct catalog_filter *filters; /* One for each row; NULL until the table is loaded. */
};

/* An event, or an event with one of its unit masks. */
struct catalog_row {
	const struct catalog_row *event; /* For a unit mask's row, the row of its event; otherwise NULL. */
	const char *folded_name, *folded_description; /* As catalog_fold() leaves them. */
	const char *alias; /* Or NULL. */
	const struct catalog_table *table;
	const char *name; /* The name as -e takes it. */
	const char *short_name; /* The name without a TABLE:: prefix. */
	const char *description;
	int libpfm_index;
	unsigned short base_length; /* The length of the name without its unit mask. */
	bool is_duplicate; /* An earlier table has the same name, so only a search of this table alone lists it. */
	bool was_tried;
	char *refusal; /* Owned: why a trial counter failed, and the remedy; or NULL. */
	char text[];
};

/* The tables that a search or a listing covers. */
struct catalog_scope {
	bool with_foreign;
	const char *table; /* Only the tables of this name; or NULL. */
};

struct catalog {
	bool has_core_pmu;
	struct vendor_names *vendor; /* Or NULL. */
	struct vector tables; /* This machine's come first. */
};

/* Lists the tables, but loads none. `pmus` is from sysfs_list_pmus(), and must outlive the catalog. */
void catalog_open(struct catalog *catalog, const struct vector *pmus);
/* Adds a table for each of the sources that can have events here. `vendor` must outlive the catalog. */
void catalog_add_vendor_tables(struct catalog *catalog, struct vendor_names *vendor);
void catalog_close(struct catalog *catalog);

/* Narrows the scope to one table if the text begins with that table's name, as skl::INST does. */
struct catalog_scope catalog_narrow(const struct catalog *catalog, struct catalog_scope scope, const char *text);
bool catalog_includes(struct catalog_scope scope, const struct catalog_table *table);
/* Loads one more table, or waits a little for perf. Either takes some milliseconds. False if all are loaded. */
bool catalog_load_next(struct catalog *catalog, struct catalog_scope scope);
void catalog_load(struct catalog *catalog, struct catalog_scope scope);
/* Like catalog_load(), but it only starts perf. True if perf's list is still to come. */
bool catalog_load_without_waiting(struct catalog *catalog, struct catalog_scope scope);

/* The `load_error` of a table in the scope; or NULL. */
const char *catalog_load_error(const struct catalog *catalog, struct catalog_scope scope);
/* False, with an error that lists the likely names, if no table has this name. */
bool catalog_check_table(const struct catalog *catalog, const char *name, struct error *err);

/* Lists the unit masks and modifiers that the row's event takes, and returns how many there are. */
size_t catalog_list_options(const struct catalog_row *row, struct event_option options[EVENT_OPTION_LIMIT]);
/* Folds text for comparison: letters to lower case, '_' to '-', and '.' to ':'. */
void catalog_fold(char *text);
struct bloom_filter catalog_bloom_filter(const char *text);
