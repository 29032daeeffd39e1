#include "ui/screen/state/event_browser.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/catalog/search.h"
#include "events/parse/encode.h"
#include "events/parse/pmu_terms.h"
#include "events/sets/spec.h"
#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"

static const uint64_t slice_ns = 10 * NS_PER_MS;

static void forget_search(struct event_browser *browser)
{
	if (browser->typed)
		free(browser->typed->refusal);
	free(browser->typed);
	free(browser->searched_for);
	browser->typed = NULL;
	browser->searched_for = NULL;
	browser->configured = NULL;
	browser->rows.count = 0;
}

void event_browser_free(struct event_browser *browser)
{
	forget_search(browser);
	vector_free(&browser->rows);
}

/* Returns NULL unless the text is a list of valid event names, whether or not they can be counted here. */
static struct catalog_row *make_typed_row(struct event_browser *browser, const char *text)
{
	static const struct catalog_table table = { CATALOG_SOFTWARE, .name = "as typed" };
	struct vector items = { 0 };
	struct error why;
	bool is_valid = spec_add_events(&items, text, &(struct spec_origin){ 0 }, &why);
	bool opens = true;

	VECTOR_EACH (const struct spec, item, &items) {
		/* A name that only perf may know is tried once perf has answered, since the screen must not wait. */
		if (browser->awaits_perf && !encode_is_pattern(item->name) &&
		    !encode_event(&browser->resolver->pmus, item->name, &(struct encoding){ 0 }, &(struct error){ 0 }))
			is_valid = false;
		opens = opens && is_valid && resolver_try(browser->resolver, item->name, &why);
		is_valid = is_valid && (opens || why.status != STATUS_USAGE || encode_is_pattern(item->name));
	}
	vector_free_items(&items);
	if (!is_valid)
		return NULL;
	struct catalog_row *row = alloc_zeroed(1, sizeof *row + strlen(text) + 1);

	row->table = &table;
	row->name = row->short_name = strcpy(row->text, text);
	row->base_length = (unsigned short)strlen(text);
	row->description = "";
	row->was_tried = true;
	row->refusal = opens ? NULL : alloc_string(why.message);
	return row;
}

/* Whether the text needs no row of its own. Words such as "read" and "ref" are raw codes too, but hardly meant so. */
static bool is_covered(const struct event_browser *browser, const char *text)
{
	const struct catalog_row *best = browser->rows.count ? browser->rows.items[0] : NULL;

	return !*text || (pmu_terms_parse_raw(text, &(uint64_t){ 0 }) && !strpbrk(text, "0123456789")) ||
	       (best && (strcasecmp(best->name, text) == 0 || strcasecmp(best->short_name, text) == 0));
}

void event_browser_search(struct event_browser *browser, const char *text)
{
	struct catalog *catalog = resolver_catalog(browser->resolver);

	if (browser->searched_for && strcmp(browser->searched_for, text) == 0)
		return;
	char *trimmed = text_trimmed(text, strlen(text));

	forget_search(browser);
	browser->searched_for = alloc_string(text);
	struct catalog_scope scope = catalog_narrow(catalog, browser->scope, text);

	browser->awaits_perf = catalog_load_without_waiting(catalog, (struct catalog_scope){ .table = scope.table });
	browser->events_searched = search_catalog(catalog, scope, text, &browser->rows);
	browser->typed = is_covered(browser, trimmed) ? NULL : make_typed_row(browser, trimmed);
	if (browser->typed)
		vector_unshift(&browser->rows, browser->typed);
	free(trimmed);
}

void event_browser_set_scope(struct event_browser *browser, struct catalog_scope scope)
{
	browser->scope = scope;
	browser->is_loading = scope.with_foreign;
	forget_search(browser);
}

bool event_browser_load_some(struct event_browser *browser)
{
	uint64_t end_ns = clock_now() + slice_ns;
	struct catalog *catalog = resolver_catalog(browser->resolver);
	struct catalog_scope scope =
		catalog_narrow(catalog, browser->scope, browser->searched_for ? browser->searched_for : "");
	bool has_more = browser->is_loading || browser->awaits_perf;

	if (!has_more)
		return false;
	while (has_more && clock_now() < end_ns)
		has_more = catalog_load_next(catalog, browser->is_loading ? browser->scope : scope);
	if (!has_more) {
		browser->is_loading = browser->awaits_perf = false;
		forget_search(browser);
	}
	return true;
}

void event_browser_configure(struct event_browser *browser, const struct catalog_row *row)
{
	if (browser->configured == row)
		return;
	browser->configured = row;
	browser->option_count = row == browser->typed ? 0 : catalog_list_options(row, browser->options);
	const char *umask = row->name + row->base_length;

	for (size_t i = 0; i < browser->option_count; i++)
		strcpy(browser->values[i], *umask && strcmp(umask + 1, browser->options[i].name) == 0 ? "1" : "");
}

void event_browser_compose(const struct event_browser *browser, char name[EVENT_BROWSER_NAME_SIZE])
{
	const struct catalog_row *row = browser->configured;

	snprintf(name, EVENT_BROWSER_NAME_SIZE, "%.*s", row->base_length, row->name);
	for (size_t i = 0; i < browser->option_count; i++) {
		bool is_number = browser->options[i].kind == EVENT_OPTION_NUMBER;

		if (*browser->values[i])
			text_append(name, EVENT_BROWSER_NAME_SIZE, ":%s%s%s", browser->options[i].name,
			            is_number ? "=" : "", is_number ? browser->values[i] : "");
	}
}

void event_browser_describe(struct event_browser *browser, struct vector *paragraphs)
{
	const struct catalog_row *row = browser->configured;
	char name[EVENT_BROWSER_NAME_SIZE];
	char encoding[sizeof(struct error)];
	struct error why;

	event_browser_compose(browser, name);
	encode_describe(&browser->resolver->vendor, name, encoding, sizeof encoding);
	bool is_list = row == browser->typed && strpbrk(name, ",{" TRACEPOINT_WILDCARDS) && !strchr(name, '/');

	vector_push(paragraphs, alloc_format("%s%s%s", name, is_list ? "" : "   encoding: ", is_list ? "" : encoding));
	if (strcmp(name, row->name) == 0 && row->refusal)
		vector_push(paragraphs, alloc_format("not here: %s", row->refusal));
	else if (strcmp(name, row->name) != 0 && !resolver_try(browser->resolver, name, &why) &&
	         why.status != STATUS_USAGE)
		vector_push(paragraphs, alloc_format("not here: %s", why.message));
}
