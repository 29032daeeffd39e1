#include "ui/table/hotlist.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void hotlist_free(struct hotlist *list)
{
	free(list->rows.items);
	key_map_free(&list->by_key);
	*list = (struct hotlist){ 0 };
}

static void credit(struct hotlist *list, struct hot_row model, const struct stack *stack, bool is_self)
{
	uint32_t found = key_map_find(&list->by_key, model.key);

	if (!found) {
		ARRAY_PUSH(&list->rows, model);
		found = key_map_add(&list->by_key, model.key, list->rows.count);
	}
	struct hot_row *row = &list->rows.items[found - 1];

	if (is_self)
		profile_add_weights(&row->self, &stack->weights);
	if (row->last_stack != stack)
		profile_add_weights(&row->total, &stack->weights);
	row->last_stack = stack;
}

static struct hot_row row_of_symbol(const struct profile *profile, uint32_t symbol)
{
	return (struct hot_row){ symbol, &profile->symbols.items[symbol],
		                 .module = profile->symbols.items[symbol].module };
}

/* Code without lines has a row for each function. */
static struct hot_row row_of_frame(const struct profile *profile, const struct frame *frame, enum row_by by)
{
	struct hot_row row = row_of_symbol(profile, frame->symbol);

	if (by == BY_MODULE)
		return (struct hot_row){ row.module, .module = row.module };
	if (by == BY_LINE && frame->file) {
		row.file = frame->file;
		row.line = frame->line;
		row.key = key_map_pair(names_id(frame->file), frame->line);
	}
	return row;
}

/* Which of a stack's frames has the sample as its own. */
static const struct frame *own_frame(const struct profile *profile, const struct lens *lens,
                                     const struct frame *innermost)
{
	return lens->credits_inlined || lens->by == BY_LINE ? innermost : profile_outermost(profile, innermost);
}

static void fold(struct hotlist *list, const struct profile *profile, const struct lens *lens,
                 const struct stack *stack)
{
	const struct frame *frames[MOST_FRAMES];

	if (lens->by == BY_THREAD || lens->by == BY_DATA) {
		credit(list, row_of_symbol(profile, lens->by == BY_DATA ? stack->datum : stack->thread), stack, true);
		return;
	}
	size_t depth = profile_unfold(profile, stack, frames);
	const struct frame *own = own_frame(profile, lens, frames[0]);

	credit(list, row_of_frame(profile, own, lens->by), stack, true);
	for (size_t i = 0; i < depth; i++)
		if (profile->symbols.items[frames[i]->symbol].kind != SYMBOL_GAP)
			credit(list, row_of_frame(profile, frames[i], lens->by), stack, false);
}

static int compare_keys(const void *first, const void *second)
{
	return ORDER(((const struct hot_row *)first)->key, ((const struct hot_row *)second)->key);
}

static int compare(const void *first, const void *second)
{
	const struct hot_row *a = first;
	const struct hot_row *b = second;

	for (size_t i = 0; i < 2; i++)
		if (a->heat[i] != b->heat[i])
			return ORDER(b->heat[i], a->heat[i]);
	return compare_keys(a, b);
}

static void sort(struct hotlist *list, const struct lens *lens, bool by_total)
{
	for (struct hot_row *row = list->rows.items; row && row < list->rows.items + list->rows.count; row++) {
		row->heat[by_total] = lens_weight(lens, &row->self);
		row->heat[!by_total] = lens_weight(lens, &row->total);
	}
	ARRAY_SORT(&list->rows, compare);
	key_map_free(&list->by_key);
}

static bool passes(const struct profile *profile, const struct lens *lens, const struct hot_row *row)
{
	char name[NAME_SIZE];

	if ((lens->only_module && row->module != lens->only_module) ||
	    (lens->compares && !lens->by_total && row->self.samples == 0))
		return false;
	if (!*lens->filter)
		return true;
	hotlist_name(profile, row, name);
	return strcasestr(name, lens->filter) || strcasestr(profile->modules.items[row->module].name, lens->filter) ||
	       (row->symbol && strcasestr(row->symbol->name, lens->filter));
}

void hotlist_build(struct hotlist *list, const struct profile *profile, const struct lens *lens)
{
	size_t kept = 0;

	hotlist_free(list);
	LENS_EACH_STACK (stack, lens, profile) {
		profile_add_weights(&list->whole, &stack->weights);
		fold(list, profile, lens, stack);
	}
	for (size_t i = 0; i < list->rows.count; i++)
		if (passes(profile, lens, &list->rows.items[i]))
			list->rows.items[kept++] = list->rows.items[i];
	list->rows.count = kept;
	sort(list, lens, lens->by_total);
}

void hotlist_build_touches(struct hotlist *list, const struct profile *profile, const struct lens *lens)
{
	hotlist_free(list);
	LENS_EACH_STACK (stack, lens, profile) {
		const struct frame *innermost = &profile->frames.items[profile->nodes.items[stack->node].frame];
		struct hot_row row = row_of_symbol(profile, own_frame(profile, lens, innermost)->symbol);

		row.key |= key_map_pair(stack->datum, 0);
		credit(list, row, stack, true);
	}
	sort(list, lens, false);
	for (size_t i = 0; i < list->rows.count; i++)
		list->rows.items[i].key = key_map_pair((uint32_t)(list->rows.items[i].key >> 32), (uint32_t)i);
	ARRAY_SORT(&list->rows, compare_keys);
}

size_t hotlist_find_touches(const struct hotlist *touches, const struct hot_row *datum, const struct hot_row **first)
{
	if (!touches || !touches->rows.count)
		return 0;
	size_t start = array_rank(touches->rows.items, touches->rows.count, sizeof **first, (datum->key << 32) - 1);

	*first = &touches->rows.items[start];
	return array_rank(touches->rows.items, touches->rows.count, sizeof **first, datum->key << 32 | UINT32_MAX) -
	       start;
}

static void fold_relatives(struct relatives *relatives, const struct profile *profile, const struct lens *lens,
                           uint32_t function, const struct stack *stack)
{
	const struct frame *frames[MOST_FRAMES];
	size_t depth = profile_unfold(profile, stack, frames);
	const struct lens by_function = { .credits_inlined = lens->credits_inlined };
	const struct frame *own = own_frame(profile, &by_function, frames[0]);
	bool is_own = own->symbol == function;
	bool holds_sample = false; /* In its own code, or in what is inlined into it. */

	for (const struct frame *frame = frames[0]; frame != profile->frames.items;
	     frame = &profile->frames.items[frame->host])
		holds_sample |= frame->symbol == function;
	if (holds_sample && frames[0]->file)
		credit(&relatives->lines, row_of_frame(profile, frames[0], BY_LINE), stack, true);
	for (size_t i = 0; i < depth; i++) {
		if (frames[i]->symbol != function)
			continue;
		credit(&relatives->itself, row_of_symbol(profile, function), stack, is_own);
		is_own = false;
		if (frames[i]->file)
			credit(&relatives->lines, row_of_frame(profile, frames[i], BY_LINE), stack, false);
		size_t callee = i;

		while (callee > 0 && frames[callee - 1]->host && !lens->credits_inlined)
			callee--;
		if (i + 1 < depth)
			credit(&relatives->callers,
			       row_of_symbol(profile, own_frame(profile, &by_function, frames[i + 1])->symbol), stack,
			       false);
		if (callee > 0)
			credit(&relatives->callees, row_of_symbol(profile, frames[callee - 1]->symbol), stack, false);
	}
}

void hotlist_build_relatives(struct relatives *relatives, const struct profile *profile, const struct lens *lens,
                             uint32_t function)
{
	hotlist_free_relatives(relatives);
	LENS_EACH_STACK (stack, lens, profile) {
		profile_add_weights(&relatives->itself.whole, &stack->weights);
		fold_relatives(relatives, profile, lens, function, stack);
	}
	relatives->callers.whole = relatives->callees.whole = relatives->lines.whole = relatives->itself.whole;
	sort(&relatives->callers, lens, true);
	sort(&relatives->callees, lens, true);
	sort(&relatives->lines, lens, true);
}

void hotlist_free_relatives(struct relatives *relatives)
{
	hotlist_free(&relatives->itself);
	hotlist_free(&relatives->callers);
	hotlist_free(&relatives->callees);
	hotlist_free(&relatives->lines);
}

void hotlist_name(const struct profile *profile, const struct hot_row *row, char name[NAME_SIZE])
{
	if (row->file)
		snprintf(name, NAME_SIZE, "%.1000s:%u", basename(row->file), row->line);
	else
		snprintf(name, NAME_SIZE, "%s",
		         row->symbol ? row->symbol->name : profile->modules.items[row->module].name);
}
