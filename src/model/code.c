#include "src/model/code.h"

#include <stdlib.h>

#include "src/base/alloc.h"

struct code *code_create(const struct profile *profile, uint32_t symbol)
{
	struct code *code = alloc_zeroed(1, sizeof *code);

	code->sampling_id = profile->sampling.id;
	code->symbol = symbol;
	code->names = names_retain(profile->names);
	return code_retain(code);
}

static int compare_lines(const void *first, const void *second)
{
	const struct source_line *a = first;
	const struct source_line *b = second;

	return a->file != b->file ? ORDER(names_id(a->file), names_id(b->file)) : ORDER(a->line, b->line);
}

struct code *code_outline(const struct profile *profile, uint32_t symbol, const char *remark)
{
	struct code *code = code_create(profile, symbol);
	size_t kept = 0;

	for (const struct frame *frame = profile->frames.items; frame < profile->frames.items + profile->frames.count;
	     frame++)
		if (frame->file && profile_outermost(profile, frame)->symbol == symbol)
			ARRAY_PUSH(&code->lines, (struct source_line){ frame->file, frame->line, NULL });
	ARRAY_SORT(&code->lines, compare_lines);
	for (size_t i = 0; i < code->lines.count; i++)
		if (i == 0 || compare_lines(&code->lines.items[i], &code->lines.items[kept - 1]) != 0)
			code->lines.items[kept++] = code->lines.items[i];
	code->lines.count = kept;
	error_set(&code->remark, "%s", remark);
	return code;
}

struct code *code_retain(struct code *code)
{
	if (code)
		atomic_fetch_add(&code->references, 1);
	return code;
}

void code_release(struct code *code)
{
	if (!code || atomic_fetch_sub(&code->references, 1) > 1)
		return;
	for (size_t i = 0; i < code->instructions.count; i++)
		free(code->instructions.items[i].text);
	for (size_t i = 0; i < code->lines.count; i++)
		free(code->lines.items[i].text);
	free(code->instructions.items);
	free(code->lines.items);
	names_release(code->names);
	free(code);
}
