#include "ui/table/profile/hotspots.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/function_name.h"
#include "src/base/name_match.h"
#include "src/base/text.h"
#include "ui/table/profile/own_code.h"

void hotspots_free(struct hotspots *list)
{
	free(list->rows.items);
	key_map_free(&list->by_key);
	*list = (struct hotspots){ 0 };
}

/* Adds a stack to the row with the key of `model`, which is created if need be. */
static void credit(struct hotspots *list, struct hotspot model, const struct stack *stack, bool is_self)
{
	uint32_t found = key_map_find(&list->by_key, model.key);

	if (!found) {
		ARRAY_PUSH(&list->rows, model);
		found = key_map_add(&list->by_key, model.key, list->rows.count);
	}
	struct hotspot *row = &list->rows.items[found - 1];

	if (is_self)
		profile_add_weights(&row->self, &stack->weights);
	if (row->last_stack != stack)
		profile_add_weights(&row->total, &stack->weights);
	row->last_stack = stack;
}

static struct hotspot row_of_symbol(const struct profile *profile, uint32_t symbol)
{
	return (struct hotspot){ symbol, &profile->symbols.items[symbol],
		                 .module = profile->symbols.items[symbol].module };
}

/* With BY_LINE, code without line information gets a row for each function. */
static struct hotspot row_of_frame(const struct profile *profile, const struct frame *frame, enum profile_grouping by)
{
	struct hotspot row = row_of_symbol(profile, frame->symbol);

	if (by == BY_MODULE)
		return (struct hotspot){ row.module, .module = row.module };
	if (by == BY_LINE && frame->file) {
		row.file = frame->file;
		row.line = frame->line;
		row.key = key_map_pair(string_pool_id(frame->file), frame->line);
	}
	return row;
}

/* The frame whose self weight a sample goes to. */
static const struct frame *own_frame(const struct profile *profile, const struct profile_query *query,
                                     const struct frame *innermost)
{
	return query->credits_inlined || query->by == BY_LINE ? innermost : profile_outermost(profile, innermost);
}

/* The own weight of each pair of a row and what its time is in. */
struct own_sums {
	struct own_code code;
	struct key_map positions;
	ARRAY(double) weights;
};

static const struct symbol *waited_in(const struct profile *profile, const struct frame *const *frames, size_t own)
{
	const struct symbol *leaf = &profile->symbols.items[frames[0]->symbol];

	if (!profile->sampling.polls_waits)
		return &profile->symbols.items[frames[own ? own - 1 : 0]->symbol];
	return strcmp(profile->modules.items[leaf->module].name, WAITING_MODULE) == 0 ? leaf : NULL;
}

/* The row must have been credited with the stack. */
static void credit_own(struct hotspots *list, struct own_sums *sums, const struct profile_query *query,
                       const struct stack *stack, const struct frame *const *frames, size_t depth)
{
	const struct profile *profile = sums->code.profile;
	size_t own = own_code_find(&sums->code, frames, depth);
	const struct frame *outer = own_frame(profile, query, frames[own]);
	const struct frame *frame = own == 0 || own_code_has(&sums->code, outer) ? outer : frames[own];
	uint32_t number = key_map_find(&list->by_key, row_of_frame(profile, frame, query->by).key);
	const struct symbol *inside = waited_in(profile, frames, own);
	uint64_t key = key_map_pair(number, inside ? (uint32_t)(inside - profile->symbols.items) : 0);
	uint32_t position = key_map_find(&sums->positions, key);

	if (!number)
		return;
	if (!position) {
		ARRAY_PUSH(&sums->weights, 0);
		position = key_map_add(&sums->positions, key, sums->weights.count);
	}
	struct hotspot *row = &list->rows.items[number - 1];
	double weight = sums->weights.items[position - 1] += profile_query_weight(query, &stack->weights);

	profile_add_weights(&row->own, &stack->weights);
	row->mostly_in = weight >= row->mostly_weight ? inside : row->mostly_in;
	row->mostly_weight = weight >= row->mostly_weight ? weight : row->mostly_weight;
}

static void fold(struct hotspots *list, struct own_sums *sums, const struct profile *profile,
                 const struct profile_query *query, const struct stack *stack)
{
	const struct frame *frames[MAX_STACK_FRAMES];

	if (query->by == BY_PROCESS) {
		const struct symbol *thread = &profile->symbols.items[stack->thread];

		credit(list,
		       (struct hotspot){ key_map_pair(thread->module, (uint32_t)thread->pid), .module = thread->module,
		                         .thread = thread },
		       stack, true);
		return;
	}
	if (query->by == BY_THREAD || query->by == BY_DATA) {
		credit(list, row_of_symbol(profile, query->by == BY_DATA ? stack->data_symbol : stack->thread), stack,
		       true);
		return;
	}
	size_t depth = profile_stack_frames(profile, stack, frames);
	const struct frame *own = own_frame(profile, query, frames[0]);

	credit(list, row_of_frame(profile, own, query->by), stack, true);
	for (size_t i = 0; i < depth; i++)
		if (profile->symbols.items[frames[i]->symbol].kind != SYMBOL_GAP)
			credit(list, row_of_frame(profile, frames[i], query->by), stack, false);
	if (profile_query_has_own(query, profile))
		credit_own(list, sums, query, stack, frames, depth);
}

const struct weights *hotspots_first_weights(const struct profile *profile, const struct profile_query *query,
                                             const struct hotspot *row)
{
	return profile_query_is_by_own(query, profile) ? &row->own : &row->self;
}

static int compare_keys(const void *first, const void *second)
{
	return ORDER(((const struct hotspot *)first)->key, ((const struct hotspot *)second)->key);
}

static int compare(const void *first, const void *second)
{
	const struct hotspot *a = first;
	const struct hotspot *b = second;

	for (size_t i = 0; i < 2; i++)
		if (a->sort_weights[i] != b->sort_weights[i])
			return ORDER(b->sort_weights[i], a->sort_weights[i]);
	return compare_keys(a, b);
}

static void sort(struct hotspots *list, const struct profile_query *query, bool by_own, bool by_total)
{
	for (struct hotspot *row = list->rows.items; row && row < list->rows.items + list->rows.count; row++) {
		row->sort_weights[by_total] = profile_query_weight(query, by_own ? &row->own : &row->self);
		row->sort_weights[!by_total] = profile_query_weight(query, &row->total);
	}
	ARRAY_SORT(&list->rows, compare);
	key_map_free(&list->by_key);
}

static bool matches_query(const struct profile *profile, const struct profile_query *query, const struct hotspot *row)
{
	char name[NAME_SIZE];

	if ((query->only_module && row->module != query->only_module) ||
	    (query->is_diff && !query->by_total && hotspots_first_weights(profile, query, row)->samples == 0))
		return false;
	if (!*query->filter)
		return true;
	hotspots_name(profile, row, name);
	return strcasestr(name, query->filter) || strcasestr(profile->modules.items[row->module].name, query->filter) ||
	       (row->symbol && strcasestr(row->symbol->name, query->filter));
}

void hotspots_build(struct hotspots *list, const struct profile *profile, const struct profile_query *query)
{
	struct own_sums sums = { .code.profile = profile };
	size_t kept = 0;

	hotspots_free(list);
	PROFILE_QUERY_EACH_STACK (stack, query, profile) {
		profile_add_weights(&list->sum, &stack->weights);
		fold(list, &sums, profile, query, stack);
	}
	own_code_free(&sums.code);
	key_map_free(&sums.positions);
	free(sums.weights.items);
	for (size_t i = 0; i < list->rows.count; i++)
		if (matches_query(profile, query, &list->rows.items[i]))
			list->rows.items[kept++] = list->rows.items[i];
	list->rows.count = kept;
	sort(list, query, profile_query_is_by_own(query, profile), query->by_total);
}

void hotspots_build_accessors(struct hotspots *list, const struct profile *profile, const struct profile_query *query)
{
	hotspots_free(list);
	PROFILE_QUERY_EACH_STACK (stack, query, profile) {
		const struct frame *innermost = &profile->frames.items[profile->nodes.items[stack->node].frame];
		struct hotspot row = row_of_symbol(profile, own_frame(profile, query, innermost)->symbol);

		row.key |= key_map_pair(stack->data_symbol, 0);
		credit(list, row, stack, true);
	}
	sort(list, query, false, false);
	/* Each key becomes the datum and the rank, so that the rows of a datum stand together with the busiest first.
	 */
	for (size_t i = 0; i < list->rows.count; i++)
		list->rows.items[i].key = key_map_pair((uint32_t)(list->rows.items[i].key >> 32), (uint32_t)i);
	ARRAY_SORT(&list->rows, compare_keys);
}

size_t hotspots_find_accessors(const struct hotspots *accessors, const struct hotspot *datum,
                               const struct hotspot **first)
{
	if (!accessors || !accessors->rows.count || !datum->key)
		return 0;
	size_t start =
		array_upper_bound(accessors->rows.items, accessors->rows.count, sizeof **first, (datum->key << 32) - 1);

	*first = &accessors->rows.items[start];
	return array_upper_bound(accessors->rows.items, accessors->rows.count, sizeof **first,
	                         datum->key << 32 | UINT32_MAX) -
	       start;
}

static void fold_function(struct function_hotspots *lists, const struct profile *profile,
                          const struct profile_query *query, uint32_t function, const struct stack *stack)
{
	const struct frame *frames[MAX_STACK_FRAMES];
	size_t depth = profile_stack_frames(profile, stack, frames);
	const struct profile_query by_function = { .credits_inlined = query->credits_inlined };
	const struct frame *own = own_frame(profile, &by_function, frames[0]);
	bool is_own = own->symbol == function;
	bool holds_sample = false; /* The sample is in the function, or in code that is inlined into it. */

	for (const struct frame *frame = frames[0]; frame != profile->frames.items;
	     frame = &profile->frames.items[frame->inlined_into])
		holds_sample |= frame->symbol == function;
	if (holds_sample && frames[0]->file)
		credit(&lists->lines,
		       row_of_frame(profile, query->by_own ? own_code_line(profile, frames[0]) : frames[0], BY_LINE),
		       stack, true);
	for (size_t i = 0; i < depth; i++) {
		if (frames[i]->symbol != function)
			continue;
		credit(&lists->function, row_of_symbol(profile, function), stack, is_own);
		is_own = false;
		if (frames[i]->file)
			credit(&lists->lines, row_of_frame(profile, frames[i], BY_LINE), stack, false);
		size_t callee = i;

		while (callee > 0 && frames[callee - 1]->inlined_into && !query->credits_inlined)
			callee--;
		if (i + 1 < depth)
			credit(&lists->callers,
			       row_of_symbol(profile, own_frame(profile, &by_function, frames[i + 1])->symbol), stack,
			       false);
		if (callee > 0)
			credit(&lists->callees, row_of_symbol(profile, frames[callee - 1]->symbol), stack, false);
	}
}

void hotspots_build_function(struct function_hotspots *lists, const struct profile *profile,
                             const struct profile_query *query, uint32_t function)
{
	hotspots_free_function(lists);
	PROFILE_QUERY_EACH_STACK (stack, query, profile) {
		profile_add_weights(&lists->function.sum, &stack->weights);
		fold_function(lists, profile, query, function, stack);
	}
	lists->callers.sum = lists->callees.sum = lists->lines.sum = lists->function.sum;
	sort(&lists->callers, query, false, true);
	sort(&lists->callees, query, false, true);
	sort(&lists->lines, query, false, true);
}

void hotspots_free_function(struct function_hotspots *lists)
{
	hotspots_free(&lists->function);
	hotspots_free(&lists->callers);
	hotspots_free(&lists->callees);
	hotspots_free(&lists->lines);
}

void hotspots_name(const struct profile *profile, const struct hotspot *row, char name[NAME_SIZE])
{
	if (row->file)
		snprintf(name, NAME_SIZE, "%.1000s:%u", basename(row->file), row->line);
	else
		snprintf(name, NAME_SIZE, "%s",
		         row->symbol ? row->symbol->name : profile->modules.items[row->module].name);
}

/* The typed name may begin with the module's and a colon. Names of scripts' functions may have colons of their own. */
static int match_rank(const struct profile *profile, const struct symbol *symbol, const char *typed)
{
	const char *name = name_match_after_module(typed);
	const char *module = profile->modules.items[symbol->module].name;

	if (name == typed || !name_match_is_module(module, typed, (size_t)(name - 1 - typed)) || name[-1] != ':')
		name = typed;
	int rank = name_match_rank(symbol->name, name);

	/* The version of strlen that runs goes before the stub through which it is called. */
	return name_match_is_version(symbol->name, name) ? NAME_MATCH_EXACT - 1 : rank;
}

static void list_other_matches(const struct profile *profile, const struct hotspots *list, const char *typed,
                               uint32_t found, struct error *remark)
{
	enum {
		MAX_LISTED = 4,
		LISTED_WIDTH = 120,
	};
	int best = match_rank(profile, &profile->symbols.items[found], typed);
	char listed[sizeof remark->message] = "";
	char name[NAME_SIZE];
	size_t count = 0;

	for (const struct hotspot *row = list->rows.items; row < list->rows.items + list->rows.count; row++) {
		if (row->key == found || match_rank(profile, row->symbol, typed) != best || ++count > MAX_LISTED)
			continue;
		function_name_shorten(row->symbol->name, LISTED_WIDTH, name, sizeof name);
		text_append(listed, sizeof listed, "%s%s:%s", count > 1 ? ", " : "",
		            profile->modules.items[row->symbol->module].name, name);
	}
	if (count)
		error_set(remark, "%zu functions have that name, and the busiest is shown; give another in full: %s%s",
		          count + 1, listed, count > MAX_LISTED ? ", ..." : "");
}

static void refuse_function(const struct profile *profile, const char *typed, struct error *err)
{
	size_t least = 1 + strlen(typed) / 3;
	const char *nearest = NULL;

	for (const struct symbol *symbol = profile->symbols.items + 1;
	     symbol < profile->symbols.items + profile->symbols.count; symbol++) {
		size_t distance = strcasestr(symbol->name, typed) ? 1 : text_distance(symbol->name, typed, least);

		if (symbol->kind <= SYMBOL_UNNAMED && distance < least + !nearest) {
			least = distance;
			nearest = symbol->name;
		}
	}
	if (nearest)
		error_set(err, "no sample has a function '%s'; the nearest is %s", typed, nearest);
	else
		error_set(err,
		          "no sample has a function '%s'; give a name as the profile prints it, or sample for longer",
		          typed);
}

uint32_t hotspots_find_function(const struct profile *profile, const char *typed, struct error *err)
{
	struct hotspots list = { 0 };
	uint32_t found = 0;
	int best = 0;

	hotspots_build(&list, profile, &(struct profile_query){ .by_total = true });
	for (size_t i = 0; i < list.rows.count; i++) {
		int rank = match_rank(profile, list.rows.items[i].symbol, typed);

		found = rank > best ? (uint32_t)list.rows.items[i].key : found;
		best = rank > best ? rank : best;
	}
	if (found)
		list_other_matches(profile, &list, typed, found, err);
	hotspots_free(&list);
	if (!found)
		refuse_function(profile, typed, err);
	return found;
}
