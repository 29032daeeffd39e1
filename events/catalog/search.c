#include "events/catalog/search.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "events/parse/encode.h"
#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/os/tracepoints.h"

/* A row's rank is the sum of a cost for each word, which depends on where the word is found. Lower is better. */
enum {
	COST_PART_OF_NAME = 1, /* Between hyphens, underscores or colons. */
	COST_START_OF_PART,
	COST_WITHIN_NAME,
	COST_TABLE,
	COST_DESCRIPTION = 6,
	COST_NOWHERE = COST_DESCRIPTION + COST_WITHIN_NAME,
	RANKS = SEARCH_WORD_LIMIT * COST_NOWHERE, /* Rank 0 is for an exact name, and RANKS means no match. */
};

enum {
	MAX_PENALTY = 6,
	PLACES = 2 * RANKS + MAX_PENALTY,
};

struct search_word {
	const char *text;
	size_t length;
	struct bloom_filter bloom;
};

struct search_query {
	char *text; /* Folded, with a NUL after each word. */
	char phrase[EVENT_NAME_SIZE]; /* The words with hyphens between them, as a name would have them. */
	struct search_word words[SEARCH_WORD_LIMIT];
	size_t count;
	bool with_duplicates;
};

static void add_word(struct search_query *query, const char *text)
{
	if (!*text || query->count == SEARCH_WORD_LIMIT)
		return;
	text_append(query->phrase, sizeof query->phrase, "%s%s", query->count ? "-" : "", text);
	query->words[query->count++] = (struct search_word){ text, strlen(text), catalog_bloom_filter(text) };
}

static void parse_query(struct search_query *query, const char *words)
{
	char *rest = NULL;

	*query = (struct search_query){ .text = alloc_string(words) };
	catalog_fold(query->text);
	for (char *colons; (colons = strstr(query->text, "::"));) /* A table's name is a word of its own. */
		colons[0] = colons[1] = ' ';
	for (char *word = strtok_r(query->text, TEXT_SPACE, &rest); word; word = strtok_r(NULL, TEXT_SPACE, &rest))
		add_word(query, word);
}

static bool is_in_word(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
}

static const char *after_plural(const char *end)
{
	return end + (end[0] == 's' ? 1 : end[0] == 'e' && end[1] == 's' ? 2 : 0);
}

/* The cost of the word's best place in the text, at most COST_WITHIN_NAME; or 0 if the word is not there. */
static int cost_in(const char *text, const struct search_word *word)
{
	int best = 0;

	for (const char *at = strstr(text, word->text); at; at = strstr(at + 1, word->text)) {
		if (at > text && is_in_word(at[-1]))
			best = best ? best : COST_WITHIN_NAME;
		else if (is_in_word(*after_plural(at + word->length)))
			best = COST_START_OF_PART;
		else
			return COST_PART_OF_NAME;
	}
	return best;
}

static bool may_contain(struct bloom_filter text, const struct search_word *word)
{
	return !(word->bloom.bytes & ~text.bytes) && !(word->bloom.pairs & ~text.pairs);
}

static int cost_of(const struct catalog_row *row, const struct catalog_filter *filter, const struct search_word *word,
                   int to_beat)
{
	int cost = to_beat > COST_PART_OF_NAME && may_contain(filter->name, word) ? cost_in(row->folded_name, word) : 0;

	if (!cost && !filter->is_umask && row->alias)
		cost = cost_in(row->alias, word);
	/* A single letter is not looked for in descriptions, since nearly all would match. */
	if (!cost && to_beat > COST_DESCRIPTION && word->length > 1 && may_contain(filter->description, word) &&
	    (cost = cost_in(row->folded_description, word)))
		cost += COST_DESCRIPTION - 1;
	return cost && cost < to_beat ? cost : to_beat;
}

static bool may_match(const struct catalog_filter *filter, const struct search_query *query, const int *inherited)
{
	for (size_t i = 0; i < query->count; i++)
		if (inherited[i] == COST_NOWHERE && !may_contain(filter->name, &query->words[i]) &&
		    !may_contain(filter->description, &query->words[i]))
			return false;
	return true;
}

/*
 * A word costs at most what it costs in `inherited`, which is from the row's table or, for a unit mask, from its event.
 * For an event, `own` receives the costs that its unit masks inherit.
 */
static unsigned rank_of(const struct catalog_row *row, const struct catalog_filter *filter,
                        const struct search_query *query, const int *inherited, int *own)
{
	unsigned rank = 0;

	for (size_t i = 0; i < query->count && (own || rank < RANKS); i++) {
		int cost = cost_of(row, filter, &query->words[i], inherited[i]);

		rank += cost == COST_NOWHERE ? RANKS : (unsigned)cost;
		if (own)
			own[i] = cost;
	}
	if (rank >= RANKS || rank != query->count * COST_PART_OF_NAME)
		return rank < RANKS ? rank : RANKS;
	if (strcmp(row->folded_name, query->phrase) == 0 || (row->alias && strcmp(row->alias, query->phrase) == 0))
		return 0;
	/* Words that stand together as they were typed count as one. */
	return rank > 1 && strstr(row->folded_name, query->phrase) ? COST_PART_OF_NAME : rank;
}

/* A penalty in half ranks, which puts generic events before obscure ones, and events that may open here first. */
static size_t table_penalty(const struct catalog *catalog, const struct catalog_table *table)
{
	static const size_t by_kind[] = { [CATALOG_PAPI] = 1,
		                          [CATALOG_SYSFS] = 1,
		                          [CATALOG_LIBPFM] = 1,
		                          [CATALOG_VENDOR] = 1,
		                          [CATALOG_TRACEPOINTS] = 2 };
	bool needs_pmu = table->kind == CATALOG_HARDWARE || table->kind == CATALOG_PAPI ||
	                 table->kind == CATALOG_LIBPFM || table->kind == CATALOG_VENDOR;

	return table->is_foreign ? MAX_PENALTY : by_kind[table->kind] + (needs_pmu && !catalog->has_core_pmu ? 3 : 0);
}

/* Adds each matching row to the bucket in `places` at twice its rank. Returns how many events the table has. */
static size_t search_table(const struct catalog_table *table, const struct search_query *query, struct vector *places)
{
	int table_costs[SEARCH_WORD_LIMIT];
	int event_costs[SEARCH_WORD_LIMIT] = { 0 };
	unsigned event_rank = 0;
	size_t events = 0;
	char *name = alloc_string(table->name);

	catalog_fold(name);
	for (size_t i = 0; i < query->count; i++)
		table_costs[i] = text_after(name, query->words[i].text) ? COST_TABLE : COST_NOWHERE;
	free(name);
	VECTOR_EACH (struct catalog_row, row, &table->rows) {
		const struct catalog_filter *filter = &table->filters[row_index];

		if (table->kind == CATALOG_VENDOR && row->is_duplicate && !query->with_duplicates)
			continue;
		if (!filter->is_umask) {
			events++;
			event_rank = rank_of(row, filter, query, table_costs, event_costs);
			if (event_rank < RANKS)
				vector_push(&places[(size_t)2 * event_rank], row);
		} else if (event_rank > 0 && may_match(filter, query, event_costs)) {
			unsigned rank = rank_of(row, filter, query, event_costs, NULL);

			if (rank < event_rank && strcmp(row->name, row->event->name) != 0)
				vector_push(&places[(size_t)2 * rank], row);
		}
	}
	return events;
}

/* Adds the events whose whole names match the pattern. Returns how many events the table has. */
static size_t match_table(const struct catalog_table *table, const char *pattern, struct vector *rows)
{
	size_t events = 0;

	VECTOR_EACH (struct catalog_row, row, &table->rows) {
		if (table->filters[row_index].is_umask)
			continue;
		events++;
		if (fnmatch(pattern, row->name, FNM_CASEFOLD) == 0)
			vector_push(rows, row);
	}
	return events;
}

size_t search_catalog(const struct catalog *catalog, struct catalog_scope scope, const char *words, struct vector *rows)
{
	struct vector places[PLACES] = { 0 };
	struct search_query query;
	size_t events = 0;
	char *pattern = encode_is_pattern(words) ? text_trimmed(words, strlen(words)) : NULL;

	parse_query(&query, words);
	query.with_duplicates = scope.table != NULL;
	VECTOR_EACH (const struct catalog_table, table, &catalog->tables)
		if (catalog_includes(scope, table))
			events += pattern ? match_table(table, pattern, places)
			                  : search_table(table, &query, places + table_penalty(catalog, table));
	free(pattern);
	free(query.text);
	rows->count = 0;
	for (size_t place = 0; place < PLACES; place++) {
		VECTOR_EACH (struct catalog_row, row, &places[place])
			vector_push(rows, row);
		vector_free(&places[place]);
	}
	return events;
}
