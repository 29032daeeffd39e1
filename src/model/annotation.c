#include "src/model/annotation.h"

#include <stdlib.h>

#include "src/base/alloc.h"

struct annotation *annotation_create(const struct profile *profile, uint32_t symbol)
{
	struct annotation *code = alloc_zeroed(1, sizeof *code);

	code->sampling_id = profile->sampling.id;
	code->symbol = symbol;
	code->names = string_pool_retain(profile->names);
	return annotation_retain(code);
}

static int compare_lines(const void *first, const void *second)
{
	const struct source_line *a = first;
	const struct source_line *b = second;

	return a->file != b->file ? ORDER(string_pool_id(a->file), string_pool_id(b->file)) : ORDER(a->line, b->line);
}

struct annotation *annotation_outline(const struct profile *profile, uint32_t symbol, const char *remark)
{
	struct annotation *code = annotation_create(profile, symbol);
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

struct annotation *annotation_retain(struct annotation *code)
{
	if (code)
		atomic_fetch_add(&code->references, 1);
	return code;
}

void annotation_release(struct annotation *code)
{
	if (!code || atomic_fetch_sub(&code->references, 1) > 1)
		return;
	for (size_t i = 0; i < code->instructions.count; i++)
		free(code->instructions.items[i].text);
	for (size_t i = 0; i < code->lines.count; i++)
		free(code->lines.items[i].text);
	free(code->instructions.items);
	free(code->lines.items);
	string_pool_release(code->names);
	free(code);
}
