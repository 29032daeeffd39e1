/* Folded stacks, as flame-graph tools read them: THREAD;OUTER;...;INNER WEIGHT, or ... OLD NEW for a difference. */
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "ui/report/format.h"

struct folded_stack {
	const struct profile *profile;
	const struct stack *stack;
};

/* A stack's thread, frames from the outermost in, and datum. Equal names are equal pointers. Returns how many. */
static size_t list_names(const struct folded_stack *folded, const char *names[MAX_STACK_FRAMES + 2])
{
	const struct symbol *symbols = folded->profile->symbols.items;
	const struct frame *frames[MAX_STACK_FRAMES];
	size_t count = 0;

	names[count++] = symbols[folded->stack->thread].name;
	for (size_t i = profile_stack_frames(folded->profile, folded->stack, frames); i-- > 0;)
		names[count++] = symbols[frames[i]->symbol].name;
	if (folded->stack->data_symbol)
		names[count++] = symbols[folded->stack->data_symbol].name;
	return count;
}

static int compare(const void *first, const void *second)
{
	const char *a[MAX_STACK_FRAMES + 2];
	const char *b[MAX_STACK_FRAMES + 2];
	size_t lengths[] = { list_names(first, a), list_names(second, b) };

	for (size_t i = 0; i < lengths[0] && i < lengths[1]; i++)
		if (a[i] != b[i])
			return strcmp(a[i], b[i]);
	return ORDER(lengths[0], lengths[1]);
}

static void write_stack(FILE *out, const struct folded_stack *folded, const struct weights *weights, bool is_diff)
{
	const char *names[MAX_STACK_FRAMES + 2];
	size_t count = list_names(folded, names);

	for (size_t i = 0; i < count; i++) {
		for (const char *letter = *names[i] ? names[i] : "?"; *letter; letter++)
			fputc(*letter == ';' ? ':' : *letter, out);
		fputc(i + 1 < count ? ';' : ' ', out);
	}
	if (is_diff)
		fprintf(out, "%.0f ", weights->baseline);
	fprintf(out, "%.0f\n", weights->total);
}

static void write_profile(struct printer *printer, const struct profile *profile, const struct profile_query *query)
{
	ARRAY(struct folded_stack) stacks = { 0 };
	struct weights weights = { 0 };

	PROFILE_QUERY_EACH_STACK (stack, query, profile)
		ARRAY_PUSH(&stacks, (struct folded_stack){ profile, stack });
	ARRAY_SORT(&stacks, compare);
	for (size_t i = 0; i < stacks.count; i++) {
		profile_add_weights(&weights, &stacks.items[i].stack->weights);
		if (i + 1 < stacks.count && compare(&stacks.items[i], &stacks.items[i + 1]) == 0)
			continue;
		write_stack(printer->out, &stacks.items[i], &weights, query->is_diff);
		weights = (struct weights){ 0 };
	}
	free(stacks.items);
}

const struct format folded_format = { "folded", .profile = write_profile, .suffix = ".folded" };
