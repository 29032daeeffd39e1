#include "events/catalog/suggest.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "events/catalog/search.h"
#include "events/parse/encode.h"
#include "events/sets/set.h"
#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/os/cpu_info.h"

enum {
	MAX_SUGGESTIONS = 3
};

struct suggestions {
	const char *names[MAX_SUGGESTIONS];
	size_t distances[MAX_SUGGESTIONS];
	size_t count;
};

static void suggest(struct suggestions *best, const char *name, size_t distance)
{
	size_t place = best->count;

	for (size_t i = 0; i < best->count; i++)
		if (strcmp(best->names[i], name) == 0)
			return;
	for (; place > 0 && distance < best->distances[place - 1]; place--) {
		if (place < MAX_SUGGESTIONS) {
			best->names[place] = best->names[place - 1];
			best->distances[place] = best->distances[place - 1];
		}
	}
	if (place < MAX_SUGGESTIONS) {
		best->names[place] = name;
		best->distances[place] = distance;
		best->count += best->count < MAX_SUGGESTIONS;
	}
}

static void suggest_by_spelling(struct suggestions *best, const struct catalog_table *table, const char *folded,
                                bool with_duplicates)
{
	size_t tolerance = 1 + strlen(folded) / 4;

	VECTOR_EACH (const struct catalog_row, row, &table->rows) {
		size_t distance = text_distance(row->folded_name, folded, tolerance);
		size_t to_alias = row->alias ? text_distance(row->alias, folded, tolerance) : 0;

		if (distance <= tolerance && (!row->is_duplicate || with_duplicates))
			suggest(best, table->is_foreign ? row->name : row->short_name, distance);
		if (row->alias && to_alias <= tolerance)
			suggest(best, row->alias, to_alias);
	}
}

bool suggest_names(struct catalog *catalog, const char *name, char *text, size_t size)
{
	const char *colons = strstr(name, "::");
	char *folded = alloc_string(colons ? colons + 2 : name);
	struct catalog_scope scope = catalog_narrow(catalog, (struct catalog_scope){ 0 }, name);
	struct suggestions best = { 0 };
	struct vector rows = { 0 };

	catalog_fold(folded);
	catalog_load(catalog, scope);
	VECTOR_EACH (const struct catalog_table, table, &catalog->tables)
		if (catalog_includes(scope, table))
			suggest_by_spelling(&best, table, folded, scope.table != NULL);
	/* A name can also be cut short, or have its parts in another order. */
	for (char *c = folded; *c; c++)
		*c = isalnum((unsigned char)*c) ? *c : ' ';
	if (best.count == 0 && strlen(folded) > 2 && folded[strspn(folded, " ")])
		search_catalog(catalog, scope, folded, &rows);
	VECTOR_EACH (const struct catalog_row, row, &rows)
		suggest(&best, row->table->is_foreign ? row->name : row->short_name, 0);
	*text = '\0';
	for (size_t i = 0; i < best.count; i++)
		text_append(text, size, "%s%s", i == 0 ? "" : i + 1 < best.count ? ", " : " or ", best.names[i]);
	vector_free(&rows);
	free(folded);
	return best.count > 0;
}

/* The name of the last table of another CPU that has exactly this event; or NULL. */
static const char *find_foreign_table(const struct catalog *catalog, const char *name)
{
	const char *foreign_table = NULL;

	VECTOR_EACH (const struct catalog_table, table, &catalog->tables) {
		char *full = alloc_format("%s::%s", table->name, name);

		if (table->is_foreign && libpfm_register_value(full, &(uint64_t){ 0 }))
			foreign_table = table->name;
		free(full);
	}
	return foreign_table;
}

static bool has_own_libpfm_table(const struct catalog *catalog)
{
	VECTOR_EACH (const struct catalog_table, table, &catalog->tables)
		if (table->kind == CATALOG_LIBPFM && !table->is_foreign && table->is_of_cpu_model)
			return true;
	return false;
}

/* Writes why a name that may be right could not be looked up, with the remedy. False if nothing stood in the way. */
static bool explain_missing_names(const struct catalog *catalog, const char *name, bool has_advice, struct error *why)
{
	static const char files_remedy[] = "or name the vendor's files with event-files in the config";
	const struct vendor_table *files = &catalog->vendor->tables[VENDOR_SOURCE_FILES];
	const struct vendor_table *perf = &catalog->vendor->tables[VENDOR_SOURCE_PERF];

	/* A vendor's name has a dot or an underscore, and one that is close to a known name may be right as it is. */
	if (strpbrk(name, "*?-") || (has_advice && !strpbrk(name, "._")))
		return false;
	if (files->events.count && !*files->problem.message)
		return false;
	if (*files->problem.message)
		error_set(why, "the event files are not all used: %s", files->problem.message);
	else if (perf->is_of_older_cpu)
		error_set(why, "%s has only an older Zen's names; install a newer perf, %s", perf->origin,
		          files_remedy);
	else if (*perf->problem.message && has_own_libpfm_table(catalog))
		error_set(why, "%s, %s", perf->problem.message, files_remedy);
	else if (*perf->problem.message)
		error_set(why, "libpfm4 has no table for this CPU (%s), and %s, %s", cpu_info_read(0).id,
		          perf->problem.message, files_remedy);
	else if (!catalog->has_core_pmu && !has_advice && strpbrk(name, "._") && !strpbrk(name, ":/"))
		error_set(why, "this machine has no PMU, so perf is not asked for the CPU's own; see pfmtop doctor");
	else
		return false;
	return true;
}

void suggest_remedy(struct catalog *catalog, const char *name, struct error *err)
{
	const char *remedy = strrchr(err->message, ';');
	char *base = text_trimmed(name, encode_base_length(name));
	const char *foreign_table = find_foreign_table(catalog, base);
	char advice[3 * EVENT_NAME_SIZE + 32] = "";
	char names[3 * EVENT_NAME_SIZE];

	if (strpbrk(name, "*?"))
		text_append(advice, sizeof advice, "wildcards work only in tracepoints, as in sched:*");
	else if (strcasecmp(base, "duration_time") == 0)
		text_append(advice, sizeof advice, "for the wall seconds, write interval in a formula");
	else if (set_is_built_in(base))
		text_append(advice, sizeof advice, "that is a set, so choose it with -S or the s key");
	else if (foreign_table)
		text_append(advice, sizeof advice,
		            "other CPUs have it, such as %s, so find this one's with pfmtop events", foreign_table);
	else if (suggest_names(catalog, base, names, sizeof names))
		text_append(advice, sizeof advice, "did you mean %s?", names);
	int length = remedy ? (int)(remedy - err->message) : 0;
	bool has_names = text_after(advice, "did you mean");
	struct error why;

	if (remedy && catalog->vendor && explain_missing_names(catalog, base, *advice, &why))
		error_usage(err, "%.*s%s%s%s: %s", length, err->message, has_names ? " (" : "", has_names ? advice : "",
		            has_names ? ")" : "", why.message);
	else if (remedy && *advice)
		error_usage(err, "%.*s; %s", length, err->message, advice);
	free(base);
}
