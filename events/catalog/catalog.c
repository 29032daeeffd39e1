#include "events/catalog/catalog.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/parse/generic.h"
#include "events/parse/papi.h"
#include "events/parse/pmu_terms.h"
#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/os/tracepoints.h"

void catalog_fold(char *text)
{
	for (; *text; text++) {
		if (*text >= 'A' && *text <= 'Z')
			*text += 'a' - 'A';
		else if (*text == '_' || *text == '.')
			*text = *text == '_' ? '-' : ':';
	}
}

struct bloom_filter catalog_bloom_filter(const char *text)
{
	struct bloom_filter bloom = { 0 };

	for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
		bloom.bytes |= UINT64_C(1) << (*c < 'a' ? *c % 32 : 32 + *c % 32);
		bloom.pairs |= c[1] ? UINT64_C(1) << (c[0] * 11U + c[1]) % 64 : 0;
	}
	return bloom;
}

static void make_filters(struct catalog_table *table)
{
	table->filters = alloc_zeroed(table->rows.count + 1, sizeof *table->filters);
	VECTOR_EACH (const struct catalog_row, row, &table->rows)
		table->filters[row_index] =
			(struct catalog_filter){ catalog_bloom_filter(row->folded_name),
			                         catalog_bloom_filter(row->folded_description), row->event != NULL };
}

/* Copies `text` to `*free_space`, which it advances. */
static char *keep(char **free_space, const char *text)
{
	char *copy = *free_space;

	text_copy_clean(copy, strlen(text) + 1, text);
	*free_space += strlen(copy) + 1;
	return copy;
}

static const char *keep_folded(char **free_space, const char *text)
{
	char *copy = keep(free_space, text);

	catalog_fold(copy);
	return copy;
}

static struct catalog_row *add_row(struct catalog_table *table, const char *name, const char *description)
{
	struct catalog_row *row = alloc_zeroed(1, sizeof *row + 2 * (strlen(name) + strlen(description) + 2));
	char *free_space = row->text;
	bool has_prefix = table->kind == CATALOG_LIBPFM || (table->kind == CATALOG_VENDOR && strstr(name, "::"));

	row->table = table;
	row->name = keep(&free_space, name);
	row->short_name = row->name + (has_prefix ? strlen(table->name) + strlen("::") : 0);
	row->base_length = (unsigned short)strlen(row->name);
	row->folded_name = keep_folded(&free_space, row->short_name);
	row->folded_description = keep_folded(&free_space, description);
	row->description = keep(&free_space, description);
	vector_push(&table->rows, row);
	return row;
}

static void load_generic(struct catalog_table *table)
{
	uint32_t type = table->kind == CATALOG_SOFTWARE ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE;
	char name[GENERIC_TEXT_SIZE];
	char description[GENERIC_TEXT_SIZE];
	struct event_code code = { 0 };

	for (const struct generic_event *event = generic_events; event->name; event++)
		if (event->type == type)
			add_row(table, event->name, event->description)->alias = event->alias;
	for (unsigned i = 0; table->kind == CATALOG_HARDWARE && i < GENERIC_CACHE_EVENTS; i++)
		if (generic_name_cache_event(i, name) && generic_parse(name, &code) &&
		    generic_describe(code, description))
			add_row(table, name, description);
}

static void load_figures(struct catalog_table *table)
{
	for (const struct figure_type *type = figure_types; type < figure_types + FIGURE_COUNT; type++)
		if (type->name)
			add_row(table, type->name, type->description);
}

static void load_papi(struct catalog_table *table)
{
	char description[GENERIC_TEXT_SIZE];

	for (const struct papi_preset *preset = papi_presets; preset->name; preset++) {
		papi_describe(papi_find(preset->name), description, sizeof description);
		add_row(table, preset->name, description);
	}
}

static void load_sysfs(struct catalog_table *table)
{
	struct vector events = { 0 };
	struct encoding encoding;
	struct error ignored;

	pmu_terms_list_events(table->pmu, &events);
	VECTOR_EACH (const char, event, &events) {
		char *name = alloc_format("%s/%s/", table->name, event);

		pmu_terms_encode(table->pmu, event, &encoding, &ignored);
		add_row(table, name, encoding.description);
		free(name);
	}
	vector_free_items(&events);
}

static void add_libpfm_event(struct catalog_table *table, int index, struct libpfm_event event)
{
	struct event_option options[EVENT_OPTION_LIMIT];
	size_t count = libpfm_list_options(index, options);
	char name[512];
	int base_length = snprintf(name, sizeof name / 2, "%s::%s", table->name, event.name);
	uint64_t value = 0;

	/* Some events do not encode without a unit mask, so list them with their first. */
	if (count > 0 && options[0].kind == EVENT_OPTION_UMASK && !libpfm_register_value(name, &value))
		text_append(name, sizeof name, ":%s", options[0].name);
	struct catalog_row *row = add_row(table, name, event.description);

	row->libpfm_index = index;
	row->base_length = (unsigned short)base_length;
	for (size_t i = 0; i < count && options[i].kind == EVENT_OPTION_UMASK; i++) {
		snprintf(name + base_length, sizeof name / 2, ":%s", options[i].name);
		struct catalog_row *umask = add_row(table, name, options[i].description);

		umask->event = row;
		umask->libpfm_index = index;
		umask->base_length = row->base_length;
	}
}

static void load_libpfm(struct catalog_table *table)
{
	for (int index = table->first_event; index >= 0;) {
		struct libpfm_event event = libpfm_event(index);

		add_libpfm_event(table, index, event);
		index = event.next;
	}
}

/* Whether the name, without a source before it, gets its code from elsewhere. */
static bool is_named_earlier(const struct catalog_table *table, const char *name)
{
	struct encoding encoding;

	VECTOR_EACH (const struct pmu, pmu, table->vendor->pmus)
		if (pmu->kind == PMU_CORE && pmu_terms_has_event(pmu, name))
			return true;
	return generic_parse(name, &encoding.code) ||
	       libpfm_encode(name, &encoding, &(struct error){ 0 }) == ENCODE_DONE ||
	       (table->source == VENDOR_SOURCE_PERF &&
	        vendor_table_has(vendor_names_table(table->vendor, VENDOR_SOURCE_FILES), name));
}

static void load_vendor(struct catalog_table *table)
{
	const struct vendor_table *listed = vendor_names_table(table->vendor, table->source);

	if (*listed->problem.message)
		table->load_error = alloc_format("%s names are missing: %s",
		                                 table->source == VENDOR_SOURCE_PERF ? "perf's" : "the event files'",
		                                 listed->problem.message);
	VECTOR_EACH (const struct vendor_event, event, &listed->events) {
		if (!vendor_table_is_first(listed, event))
			continue;
		bool is_duplicate = is_named_earlier(table, event->name);
		char *name =
			alloc_format("%s%s%s", is_duplicate ? table->name : "", is_duplicate ? "::" : "", event->name);

		add_row(table, name, event->description)->is_duplicate = is_duplicate;
		free(name);
	}
}

static void load_tracepoints(struct catalog_table *table)
{
	struct vector systems = { 0 };
	struct vector names = { 0 };
	char description[GENERIC_TEXT_SIZE];
	struct error why;

	if (!tracepoints_check(&why))
		table->load_error = alloc_format("no tracepoints are listed: %s", why.message);
	tracepoints_list_systems(&systems);
	VECTOR_EACH (const char, system, &systems)
		tracepoints_list(system, &names);
	VECTOR_EACH (const char, name, &names) {
		tracepoints_describe(name, description, sizeof description);
		add_row(table, name, description);
	}
	vector_free_items(&names);
	vector_free_items(&systems);
}

static void add_table(struct catalog *catalog, struct catalog_table table)
{
	vector_push(&catalog->tables, alloc_copy(&table, sizeof table));
}

static void add_libpfm_tables(struct catalog *catalog, const struct vector *tables, bool foreign)
{
	VECTOR_EACH (const struct libpfm_table, table, tables)
		if (table->is_foreign == foreign)
			add_table(catalog,
			          (struct catalog_table){ CATALOG_LIBPFM, table->name, table->description, foreign,
			                                  table->is_of_cpu_model, .first_event = table->first_event });
}

void catalog_open(struct catalog *catalog, const struct vector *pmus)
{
	static const struct catalog_table own[] = {
		{ CATALOG_SOFTWARE, "software", .description = "what the kernel counts by itself, on any machine" },
		{ CATALOG_FIGURES, "proc", .description = "what the kernel accounts for each task, without a counter" },
		{ CATALOG_HARDWARE, "hardware", .description = "the hardware events that have one name on all CPUs" },
		{ CATALOG_PAPI, "preset", .description = "PAPI's preset names" },
		{ CATALOG_TRACEPOINTS, "tracepoint", .description = "places in the kernel's code" },
	};
	struct vector libpfm_tables = { 0 };

	*catalog = (struct catalog){ 0 };
	libpfm_list_tables(&libpfm_tables);
	add_table(catalog, own[0]);
	add_table(catalog, own[1]);
	add_table(catalog, own[2]);
	add_libpfm_tables(catalog, &libpfm_tables, false);
	VECTOR_EACH (const struct pmu, pmu, pmus) {
		struct vector events = { 0 };

		catalog->has_core_pmu |= pmu->kind == PMU_CORE;
		pmu_terms_list_events(pmu, &events);
		if (events.count)
			add_table(catalog, (struct catalog_table){ CATALOG_SYSFS, pmu->name,
			                                           "a PMU that the kernel lists", .pmu = pmu });
		vector_free_items(&events);
	}
	add_table(catalog, own[3]);
	add_table(catalog, own[4]);
	add_libpfm_tables(catalog, &libpfm_tables, true);
	vector_free_items(&libpfm_tables);
}

void catalog_add_vendor_tables(struct catalog *catalog, struct vendor_names *vendor)
{
	static const char *const descriptions[VENDOR_SOURCE_COUNT] = {
		[VENDOR_SOURCE_FILES] = "this CPU's events in the vendor's JSON files",
		[VENDOR_SOURCE_PERF] = "this CPU's events as the installed perf lists them",
	};
	size_t place = 0;

	while (((const struct catalog_table *)catalog->tables.items[place])->kind != CATALOG_PAPI)
		place++;
	catalog->vendor = vendor;
	for (enum vendor_source source = 0; source < VENDOR_SOURCE_COUNT; source++) {
		struct catalog_table table = { CATALOG_VENDOR, vendor_source_names[source], descriptions[source],
			                       .vendor = vendor, .source = source };

		if (vendor_names_may_have(vendor, source))
			vector_insert(&catalog->tables, place++, alloc_copy(&table, sizeof table));
	}
}

void catalog_close(struct catalog *catalog)
{
	VECTOR_EACH (struct catalog_table, table, &catalog->tables) {
		VECTOR_EACH (struct catalog_row, row, &table->rows)
			free(row->refusal);
		vector_free_items(&table->rows);
		free(table->load_error);
		free(table->filters);
	}
	vector_free_items(&catalog->tables);
}

struct catalog_scope catalog_narrow(const struct catalog *catalog, struct catalog_scope scope, const char *text)
{
	VECTOR_EACH (const struct catalog_table, table, &catalog->tables) {
		const char *rest = text_after(text + strspn(text, TEXT_SPACE), table->name);

		if (rest && text_after(rest, "::"))
			scope.table = table->name;
	}
	return scope;
}

bool catalog_includes(struct catalog_scope scope, const struct catalog_table *table)
{
	if (!scope.table)
		return scope.with_foreign || !table->is_foreign;
	/* "perf" is libpfm4's name for its table of the generic events. */
	return strcasecmp(scope.table, table->name) == 0 ||
	       (strcasecmp(scope.table, "perf") == 0 && table->kind <= CATALOG_HARDWARE);
}

/* False if the table waits for perf. */
static bool load_table(struct catalog_table *table, uint64_t timeout_ns)
{
	static void (*const loaders[])(struct catalog_table *) = {
		[CATALOG_SOFTWARE] = load_generic, [CATALOG_HARDWARE] = load_generic,
		[CATALOG_FIGURES] = load_figures,  [CATALOG_PAPI] = load_papi,
		[CATALOG_SYSFS] = load_sysfs,      [CATALOG_LIBPFM] = load_libpfm,
		[CATALOG_VENDOR] = load_vendor,    [CATALOG_TRACEPOINTS] = load_tracepoints,
	};

	if (table->kind == CATALOG_VENDOR && !vendor_names_load(table->vendor, table->source, timeout_ns))
		return false;
	loaders[table->kind](table);
	make_filters(table);
	return true;
}

bool catalog_load_next(struct catalog *catalog, struct catalog_scope scope)
{
	bool is_waiting = false;

	VECTOR_EACH (struct catalog_table, table, &catalog->tables) {
		if (table->filters || !catalog_includes(scope, table))
			continue;
		if (load_table(table, 5 * NS_PER_MS))
			return true;
		is_waiting = true;
	}
	return is_waiting;
}

bool catalog_load_without_waiting(struct catalog *catalog, struct catalog_scope scope)
{
	bool is_waiting = false;

	VECTOR_EACH (struct catalog_table, table, &catalog->tables)
		if (!table->filters && catalog_includes(scope, table))
			is_waiting |= !load_table(table, 0);
	return is_waiting;
}

void catalog_load(struct catalog *catalog, struct catalog_scope scope)
{
	while (catalog_load_next(catalog, scope))
		;
}

const char *catalog_load_error(const struct catalog *catalog, struct catalog_scope scope)
{
	VECTOR_EACH (const struct catalog_table, table, &catalog->tables)
		if (table->load_error && catalog_includes(scope, table))
			return table->load_error;
	return NULL;
}

bool catalog_check_table(const struct catalog *catalog, const char *name, struct error *err)
{
	char own[sizeof err->message / 3] = "";
	char near[sizeof err->message / 3] = "";

	VECTOR_EACH (const struct catalog_table, table, &catalog->tables) {
		if (catalog_includes((struct catalog_scope){ .table = name }, table))
			return true;
		if (!table->is_foreign)
			text_append(own, sizeof own, "%s%s", *own ? ", " : "", table->name);
		else if (*name && strlen(near) < sizeof near / 2 &&
		         (strcasestr(table->name, name) || strcasestr(table->description, name) ||
		          text_distance(table->name, name, 1) <= 1))
			text_append(near, sizeof near, "%s%s", *near ? ", " : ", or another CPU's, such as ",
			            table->name);
	}
	if (strcasecmp(name, vendor_source_names[VENDOR_SOURCE_FILES]) == 0)
		return error_usage(err, "the config names no event files; set event-files under [defaults]");
	return error_usage(err, "there is no PMU '%.40s'; use one of %s%s", name, own, near);
}

static bool is_of_uncore(const struct catalog_row *row)
{
	const struct catalog_table *table = row->table;

	if (table->kind != CATALOG_VENDOR)
		return false;
	const struct vendor_event *event =
		vendor_table_next(&table->vendor->tables[table->source], row->short_name, &(size_t){ 0 });

	VECTOR_EACH (const struct pmu, pmu, table->vendor->pmus)
		if (pmu->kind != PMU_CORE && vendor_table_is_on_pmu(event, pmu))
			return true;
	return false;
}

size_t catalog_list_options(const struct catalog_row *row, struct event_option options[EVENT_OPTION_LIMIT])
{
	const struct catalog_table *table = row->table;
	struct event_code code = { 0 };
	const struct generic_event *generic = generic_parse(row->name, &code) ? generic_find(code) : NULL;

	if (table->kind == CATALOG_LIBPFM)
		return libpfm_list_options(row->libpfm_index, options);
	if (table->kind == CATALOG_TRACEPOINTS || table->kind == CATALOG_FIGURES || is_of_uncore(row) ||
	    (table->pmu && table->pmu->kind != PMU_CORE) || (generic && (generic->is_clock || generic->kernel_only)))
		return 0;
	options[0] = (struct event_option){ "u", "count in user mode", EVENT_OPTION_BOOLEAN, false };
	options[1] = (struct event_option){ "k", "count in kernel mode", EVENT_OPTION_BOOLEAN, false };
	return 2;
}
