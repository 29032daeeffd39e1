#include "src/model/annotation.h"

#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/key_map.h"

struct annotation *annotation_create(const struct profile *profile, uint32_t symbol)
{
	struct annotation *annotation = alloc_zeroed(1, sizeof *annotation);

	annotation->sampling_id = profile->sampling.id;
	annotation->symbol = symbol;
	annotation->names = string_pool_retain(profile->names);
	return annotation_retain(annotation);
}

struct ranked_line {
	uint32_t file_rank; /* Files keep the order in which they first appear. */
	struct source_line line;
};

/* Zeroed means empty. */
struct line_set {
	ARRAY(struct ranked_line) lines;
	struct key_map known, file_ranks;
	uint32_t files;
};

static void add_line(struct line_set *set, struct source_line line)
{
	uint32_t file = string_pool_id(line.file);
	uint32_t rank = key_map_find(&set->file_ranks, file);

	if (!key_map_find(&set->known, key_map_pair(file, line.line)))
		key_map_add(&set->known, key_map_pair(file, line.line), 1);
	rank = rank ? rank : key_map_add(&set->file_ranks, file, ++set->files);
	ARRAY_PUSH(&set->lines, (struct ranked_line){ rank, line });
}

/* The annotation's lines, and after them the sampled ones that it lacks. The caller frees the items. */
static struct line_set list_lines(const struct annotation *annotation, const struct profile *profile)
{
	struct line_set set = { 0 };

	for (size_t i = 0; i < annotation->lines.count; i++)
		add_line(&set, annotation->lines.items[i]);
	for (size_t i = 0; i < profile->frames.count; i++) {
		const struct frame *frame = &profile->frames.items[i];

		if (frame->file && profile_outermost(profile, frame)->symbol == annotation->symbol &&
		    !key_map_find(&set.known, key_map_pair(string_pool_id(frame->file), frame->line)))
			add_line(&set, (struct source_line){ frame->file, frame->line, NULL });
	}
	key_map_free(&set.known);
	key_map_free(&set.file_ranks);
	return set;
}

bool annotation_lacks_sampled_lines(const struct annotation *annotation, const struct profile *profile)
{
	struct line_set set = list_lines(annotation, profile);

	free(set.lines.items);
	return set.lines.count > annotation->lines.count;
}

static int compare_lines(const void *first, const void *second)
{
	const struct ranked_line *a = first;
	const struct ranked_line *b = second;

	return a->file_rank != b->file_rank ? ORDER(a->file_rank, b->file_rank) : ORDER(a->line.line, b->line.line);
}

void annotation_add_sampled_lines(struct annotation *annotation, const struct profile *profile)
{
	struct line_set set = list_lines(annotation, profile);

	ARRAY_SORT(&set.lines, compare_lines);
	annotation->lines.count = 0;
	for (size_t i = 0; i < set.lines.count; i++)
		ARRAY_PUSH(&annotation->lines, set.lines.items[i].line);
	free(set.lines.items);
}

struct annotation *annotation_outline(const struct profile *profile, uint32_t symbol, const char *remark)
{
	struct annotation *annotation = annotation_create(profile, symbol);

	annotation_add_sampled_lines(annotation, profile);
	error_set(&annotation->remark, "%s", remark);
	return annotation;
}

bool annotation_has_source(const struct annotation *annotation)
{
	for (size_t i = 0; i < annotation->lines.count; i++)
		if (annotation->lines.items[i].text)
			return true;
	return false;
}

void annotation_drop_instructions(struct annotation *annotation)
{
	while (annotation->instructions.count)
		free(annotation->instructions.items[--annotation->instructions.count].text);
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
	annotation_drop_instructions(annotation);
	for (size_t i = 0; i < annotation->lines.count; i++)
		free(annotation->lines.items[i].text);
	free(annotation->instructions.items);
	free(annotation->lines.items);
	string_pool_release(annotation->names);
	free(annotation);
}
