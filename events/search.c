#include "events/search.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

/* What a word adds to a row's rank, by where it is found. */
enum {
	COST_PART_OF_NAME = 1, /* Between hyphens, underscores or colons. */
	COST_START_OF_PART,
	COST_WITHIN_NAME,
	COST_TABLE,
	COST_DESCRIPTION = 6,
	COST_NOWHERE = COST_DESCRIPTION + COST_WITHIN_NAME,
	RANKS = SEARCH_WORD_LIMIT * COST_NOWHERE, /* The first is for the very name; the last for no match. */
};

struct query {
	char *text; /* Folded, with a NUL after each word. */
	char phrase[EVENT_NAME_SIZE]; /* The words with hyphens between them, as a name would have them. */
	const char *words[SEARCH_WORD_LIMIT];
	size_t lengths[SEARCH_WORD_LIMIT];
	size_t count;
};

static void parse_query(struct query *query, const char *words)
{
	char *rest = NULL;

	*query = (struct query){ .text = alloc_string(words) };
	catalog_fold(query->text);
	for (char *word = strtok_r(query->text, TEXT_SPACE, &rest); word && query->count < SEARCH_WORD_LIMIT;
	     word = strtok_r(NULL, TEXT_SPACE, &rest)) {
		char *colons = strstr(word, "::"); /* A table's name is a word of its own. */

		if (colons && colons > word && query->count + 1 < SEARCH_WORD_LIMIT) {
			*colons = '\0';
			query->words[query->count++] = word;
			word = colons + 2;
		}
		query->words[query->count] = word;
		query->count += *word != '\0';
	}
	for (size_t i = 0; i < query->count; i++) {
		query->lengths[i] = strlen(query->words[i]);
		text_append(query->phrase, sizeof query->phrase, "%s%s", i ? "-" : "", query->words[i]);
	}
}

static bool is_in_word(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
}

/* Up to COST_WITHIN_NAME, or 0 if the word is not there. */
static int cost_in(const char *text, const char *word, size_t length)
{
	int best = 0;

	for (const char *at = strstr(text, word); at; at = strstr(at + 1, word)) {
		if (at > text && is_in_word(at[-1]))
			best = best ? best : COST_WITHIN_NAME;
		else if (is_in_word(at[length]))
			best = COST_START_OF_PART;
		else
			return COST_PART_OF_NAME;
	}
	return best;
}

static int cost_of(const struct catalog_row *row, const char *word, size_t length, int to_beat)
{
	int cost = cost_in(row->folded_name, word, length);

	if (!cost && row->alias)
		cost = cost_in(row->alias, word, length);
	if (!cost && to_beat > COST_DESCRIPTION && (cost = cost_in(row->folded_description, word, length)))
		cost += COST_DESCRIPTION - 1;
	return cost && cost < to_beat ? cost : to_beat;
}

/* Each word costs at most what it does in `inherited`. An event hands its own costs on in `own`. */
static unsigned rank_of(const struct catalog_row *row, const struct query *query, const int *inherited, int *own)
{
	unsigned rank = 0;

	for (size_t i = 0; i < query->count && (own || rank < RANKS); i++) {
		int cost = cost_of(row, query->words[i], query->lengths[i], inherited[i]);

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

static size_t search_table(const struct catalog_table *table, const struct query *query, struct vector *ranks)
{
	int table_costs[SEARCH_WORD_LIMIT];
	int event_costs[SEARCH_WORD_LIMIT] = { 0 };
	unsigned event_rank = 0;
	size_t events = 0;
	char *name = alloc_string(table->name);

	catalog_fold(name);
	for (size_t i = 0; i < query->count; i++)
		table_costs[i] = text_after(name, query->words[i]) ? COST_TABLE : COST_NOWHERE;
	free(name);
	VECTOR_EACH (struct catalog_row, row, &table->rows) {
		if (!row->event) {
			events++;
			event_rank = rank_of(row, query, table_costs, event_costs);
			if (event_rank < RANKS)
				vector_push(&ranks[event_rank], row);
		} else if (event_rank > 0 && strcmp(row->name, row->event->name) != 0) {
			unsigned rank = rank_of(row, query, event_costs, NULL);

			if (rank < event_rank)
				vector_push(&ranks[rank], row);
		}
	}
	return events;
}

size_t search_catalog(const struct catalog *catalog, struct catalog_scope scope, const char *words, struct vector *rows)
{
	struct vector ranks[RANKS] = { 0 };
	struct query query;
	size_t events = 0;

	parse_query(&query, words);
	VECTOR_EACH (const struct catalog_table, table, &catalog->tables)
		if (catalog_includes(scope, table))
			events += search_table(table, &query, ranks);
	free(query.text);
	rows->count = 0;
	for (size_t rank = 0; rank < RANKS; rank++) {
		VECTOR_EACH (struct catalog_row, row, &ranks[rank])
			vector_push(rows, row);
		vector_free(&ranks[rank]);
	}
	return events;
}

enum {
	MOST_SUGGESTIONS = 3
};

struct suggestions {
	const char *names[MOST_SUGGESTIONS];
	size_t distances[MOST_SUGGESTIONS];
	size_t count;
};

static void suggest(struct suggestions *best, const char *name, size_t distance)
{
	size_t place = best->count;

	for (size_t i = 0; i < best->count; i++)
		if (strcmp(best->names[i], name) == 0)
			return;
	for (; place > 0 && distance < best->distances[place - 1]; place--) {
		if (place < MOST_SUGGESTIONS) {
			best->names[place] = best->names[place - 1];
			best->distances[place] = best->distances[place - 1];
		}
	}
	if (place < MOST_SUGGESTIONS) {
		best->names[place] = name;
		best->distances[place] = distance;
		best->count += best->count < MOST_SUGGESTIONS;
	}
}

static void suggest_by_spelling(struct suggestions *best, const struct catalog_table *table, const char *folded)
{
	size_t tolerance = 1 + strlen(folded) / 4;

	VECTOR_EACH (const struct catalog_row, row, &table->rows) {
		size_t distance = text_distance(row->folded_name, folded, tolerance);
		size_t to_alias = row->alias ? text_distance(row->alias, folded, tolerance) : SIZE_MAX;

		if (distance <= tolerance)
			suggest(best, table->is_foreign ? row->name : row->short_name, distance);
		if (to_alias <= tolerance)
			suggest(best, row->alias, to_alias);
	}
}

bool search_nearest(struct catalog *catalog, const char *name, char *text, size_t size)
{
	const char *colons = strstr(name, "::");
	char *table_name = text_trimmed(name, colons ? (size_t)(colons - name) : 0);
	char *folded = alloc_string(colons ? colons + 2 : name);
	struct catalog_scope scope = { 0 };
	struct suggestions best = { 0 };
	struct vector rows = { 0 };

	VECTOR_EACH (const struct catalog_table, table, &catalog->tables)
		if (strcasecmp(table->name, table_name) == 0)
			scope.table = table->name;
	catalog_fold(folded);
	catalog_load(catalog, scope);
	VECTOR_EACH (const struct catalog_table, table, &catalog->tables)
		if (catalog_includes(scope, table))
			suggest_by_spelling(&best, table, folded);
	/* A name can also be cut short, or have its parts in another order. */
	for (char *c = folded; *c; c++)
		*c = is_in_word(*c) ? *c : ' ';
	if (best.count == 0 && folded[strspn(folded, " ")])
		search_catalog(catalog, scope, folded, &rows);
	VECTOR_EACH (const struct catalog_row, row, &rows)
		suggest(&best, row->table->is_foreign ? row->name : row->short_name, 0);
	*text = '\0';
	for (size_t i = 0; i < best.count; i++)
		text_append(text, size, "%s%s", i == 0 ? "" : i + 1 < best.count ? ", " : " or ", best.names[i]);
	vector_free(&rows);
	free(folded);
	free(table_name);
	return best.count > 0;
}
