#include "ui/table/profile/code_listing.h"

#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/key_map.h"
#include "ui/table/profile/own_code.h"

/* The samples of one line or one instruction. */
struct code_weights {
	struct weights self, total;
	const struct stack *last_stack;
};

struct listing_builder {
	const struct annotation *code;
	bool with_instructions, by_own;
	struct key_map lines; /* From a file and a line number to the index in `code->lines` plus 1. */
	struct code_weights *weights;
};

/* The line's index plus 1, or 0 if the annotation lacks it. */
static size_t find_line(const struct listing_builder *builder, const char *file, uint32_t line)
{
	return file ? key_map_find(&builder->lines, key_map_pair(string_pool_id(file), line)) : 0;
}

static void count_stack(struct listing_builder *builder, const struct profile *profile, const struct stack *stack)
{
	const struct annotation *code = builder->code;
	const struct frame *frames[MAX_STACK_FRAMES];
	size_t depth = profile_stack_frames(profile, stack, frames);
	const struct frame *own = builder->by_own ? own_code_line(profile, frames[0]) : frames[0];

	for (size_t i = 0; i < depth; i++) {
		if (profile_outermost(profile, frames[i])->symbol != code->symbol)
			continue;
		struct code_weights *weights =
			&builder->weights[builder->with_instructions
		                                  ? array_upper_bound(
							    code->instructions.items, code->instructions.count,
							    sizeof *code->instructions.items, frames[i]->address)
		                                  : find_line(builder, frames[i]->file, frames[i]->line)];

		if (frames[i] == own) {
			profile_add_weights(&weights->self, &stack->weights);
			own = NULL; /* With recursion the frame comes again. */
		}
		if (weights->last_stack != stack)
			profile_add_weights(&weights->total, &stack->weights);
		weights->last_stack = stack;
	}
}

static void list_lines(const struct listing_builder *builder, struct code_listing *listing)
{
	for (size_t i = 0; i < builder->code->lines.count; i++) {
		const struct source_line *line = &builder->code->lines.items[i];
		const struct code_weights *weights = &builder->weights[i + 1];

		if (i == 0 || line->file != line[-1].file)
			ARRAY_PUSH(&listing->rows, (struct code_listing_row){ CODE_LISTING_FILE, .file = line->file });
		else if (line->line != line[-1].line + 1 && line->text)
			ARRAY_PUSH(&listing->rows, (struct code_listing_row){ .kind = CODE_LISTING_GAP });
		ARRAY_PUSH(&listing->rows, (struct code_listing_row){ CODE_LISTING_LINE, line->file, line->line, 0,
		                                                      line->text, weights->self, weights->total });
	}
}

static void list_instructions(const struct listing_builder *builder, struct code_listing *listing)
{
	const struct annotation *code = builder->code;

	for (size_t i = 0; i < code->instructions.count; i++) {
		const struct instruction *at = &code->instructions.items[i];
		const struct code_weights *weights = &builder->weights[i + 1];
		size_t line = find_line(builder, at->file, at->line);

		if (line && (i == 0 || at->file != at[-1].file || at->line != at[-1].line))
			ARRAY_PUSH(&listing->rows,
			           (struct code_listing_row){ CODE_LISTING_LINE, at->file, at->line,
			                                      .text = code->lines.items[line - 1].text });
		ARRAY_PUSH(&listing->rows,
		           (struct code_listing_row){ CODE_LISTING_INSTRUCTION, at->file, at->line, at->address,
		                                      at->text, weights->self, weights->total });
	}
}

void code_listing_build(struct code_listing *listing, const struct profile *profile, const struct profile_query *query,
                        const struct annotation *code, bool with_instructions)
{
	struct listing_builder builder = { code, with_instructions, query->by_own,
		                           .weights = alloc_zeroed(1 + code->lines.count + code->instructions.count,
		                                                   sizeof(struct code_weights)) };

	for (size_t i = 0; i < code->lines.count; i++)
		key_map_add(&builder.lines,
		            key_map_pair(string_pool_id(code->lines.items[i].file), code->lines.items[i].line), i + 1);
	listing->rows.count = 0;
	listing->sum = (struct weights){ 0 };
	PROFILE_QUERY_EACH_STACK (stack, query, profile) {
		profile_add_weights(&listing->sum, &stack->weights);
		count_stack(&builder, profile, stack);
	}
	(with_instructions ? list_instructions : list_lines)(&builder, listing);
	key_map_free(&builder.lines);
	free(builder.weights);
}

size_t code_listing_hottest(const struct code_listing *listing, const struct profile_query *query, const char *file,
                            uint32_t line)
{
	double best[2] = { -1, -1 };
	size_t hottest = 0;

	for (size_t i = 0; i < listing->rows.count; i++) {
		const struct code_listing_row *row = &listing->rows.items[i];
		double self = profile_query_weight(query, &row->self);
		double total = profile_query_weight(query, &row->total);

		if ((!file || (row->file == file && row->line == line)) &&
		    (self != best[0] ? self > best[0] : total > best[1])) {
			best[0] = self;
			best[1] = total;
			hottest = i;
		}
	}
	return file && best[0] < 0 ? code_listing_hottest(listing, query, NULL, 0) : hottest;
}

size_t code_listing_hottest_user_line(const struct code_listing *listing, const struct profile_query *query)
{
	const struct code_listing_row *rows = listing->rows.items;
	size_t hottest = code_listing_hottest(listing, query, NULL, 0);
	double best = 0;

	if (listing->rows.count == 0 || !own_code_is_library_file(rows[hottest].file))
		return hottest;
	for (size_t i = 0; i < listing->rows.count; i++) {
		if (rows[i].kind == CODE_LISTING_LINE && !own_code_is_library_file(rows[i].file) &&
		    profile_query_weight(query, &rows[i].total) > best) {
			best = profile_query_weight(query, &rows[i].total);
			hottest = i;
		}
	}
	return hottest;
}

uint32_t code_listing_outer_function(const struct profile *profile, const struct profile_query *query,
                                     uint32_t function)
{
	const struct frame *frames[MAX_STACK_FRAMES];
	double *weights = alloc_zeroed(profile->symbols.count, sizeof *weights);
	uint32_t hottest = function;

	PROFILE_QUERY_EACH_STACK (stack, query, profile) {
		for (size_t i = profile_stack_frames(profile, stack, frames); i-- > 0;) {
			uint32_t outer =
				frames[i]->symbol == function ? profile_outermost(profile, frames[i])->symbol : 0;

			weights[outer] += stack->weights.total;
			if (outer && weights[outer] > weights[hottest])
				hottest = outer;
		}
	}
	free(weights);
	return hottest;
}
