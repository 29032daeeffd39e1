#include "src/model/annotation.h"

#include <stdlib.h>

#include "src/base/alloc.h"

struct annotation *annotation_create(const struct profile *profile, uint32_t symbol)
{
	struct annotation *annotation = alloc_zeroed(1, sizeof *annotation);

	annotation->sampling_id = profile->sampling.id;
	annotation->symbol = symbol;
	annotation->names = string_pool_retain(profile->names);
	return annotation_retain(annotation);
}

static int compare_lines(const void *first, const void *second)
{
	const struct source_line *a = first;
	const struct source_line *b = second;

	return a->file != b->file ? ORDER(string_pool_id(a->file), string_pool_id(b->file)) : ORDER(a->line, b->line);
}

struct annotation *annotation_outline(const struct profile *profile, uint32_t symbol, const char *remark)
{
	struct annotation *annotation = annotation_create(profile, symbol);
	size_t kept = 0;

	for (const struct frame *frame = profile->frames.items; frame < profile->frames.items + profile->frames.count;
	     frame++)
		if (frame->file && profile_outermost(profile, frame)->symbol == symbol)
			ARRAY_PUSH(&annotation->lines, (struct source_line){ frame->file, frame->line, NULL });
	ARRAY_SORT(&annotation->lines, compare_lines);
	for (size_t i = 0; i < annotation->lines.count; i++)
		if (i == 0 || compare_lines(&annotation->lines.items[i], &annotation->lines.items[kept - 1]) != 0)
			annotation->lines.items[kept++] = annotation->lines.items[i];
	annotation->lines.count = kept;
	error_set(&annotation->remark, "%s", remark);
	return annotation;
}

struct annotation *annotation_retain(struct annotation *annotation)
{
	if (annotation)
		atomic_fetch_add(&annotation->references, 1);
	return annotation;
}

void annotation_release(struct annotation *annotation)
{
	if (!annotation || atomic_fetch_sub(&annotation->references, 1) > 1)
		return;
	for (size_t i = 0; i < annotation->instructions.count; i++)
		free(annotation->instructions.items[i].text);
	for (size_t i = 0; i < annotation->lines.count; i++)
		free(annotation->lines.items[i].text);
	free(annotation->instructions.items);
	free(annotation->lines.items);
	string_pool_release(annotation->names);
	free(annotation);
}
