#include "src/profile/analysis/annotate.h"

#include <stdlib.h>

#include "src/symbols/code/disassembly.h"
#include "src/symbols/code/source_text.h"

/* Lists the source lines of the function's frames, its own before the inlined ones. */
static void list_sampled_lines(const struct profile *profile, uint32_t symbol, struct wanted_lines *wanted)
{
	for (int inlined = 0; inlined < 2; inlined++)
		for (const struct frame *frame = profile->frames.items;
		     frame < profile->frames.items + profile->frames.count; frame++)
			if ((frame->inlined_into != 0) == inlined &&
			    profile_outermost(profile, frame)->symbol == symbol)
				source_text_want(wanted, frame->file, frame->line);
}

/* Some address inside the function; or 0. */
static uint64_t address_in(const struct profile *profile, uint32_t symbol)
{
	for (const struct frame *frame = profile->frames.items; frame < profile->frames.items + profile->frames.count;
	     frame++)
		if (frame->address && profile_outermost(profile, frame)->symbol == symbol)
			return frame->address;
	return 0;
}

uint64_t annotate_list_starts(const struct profile *profile, uint32_t symbol, struct symtab *starts)
{
	for (size_t i = 1; i < profile->stacks.count; i++) {
		const struct frame *frame =
			&profile->frames.items[profile->nodes.items[profile->stacks.items[i].node].frame];

		if (profile_outermost(profile, frame)->symbol == symbol)
			ARRAY_PUSH(&starts->symbols, (struct elf_symbol){ frame->address, .name = "" });
	}
	symtab_sort(starts);
	return address_in(profile, symbol);
}

static struct dso *dso_of(const struct symbolizer *symbolizer, uint32_t symbol)
{
	return symbolizer->tree->dsos.items[symbolizer->tree->profile->symbols.items[symbol].module];
}

static void read_source(const struct dso *dso, struct wanted_lines *wanted, struct annotation *annotation)
{
	for (size_t i = 0; i < annotation->instructions.count; i++)
		source_text_want(wanted, annotation->instructions.items[i].file,
		                 annotation->instructions.items[i].line);
	source_text_read(wanted, dso, annotation);
}

/* A function that a runtime has described has source lines, but no file of code. */
static void read_runtime_source(const struct source_origin *origin, const char *remark, struct wanted_lines *wanted,
                                struct annotation *annotation)
{
	struct dso stand_in = { .status = { .st_uid = origin->uid, .st_mtime = (time_t)origin->born_at },
		                .root_fd = origin->root_fd };

	source_text_read(wanted, &stand_in, annotation);
	if (annotation->lines.count == 0)
		error_set(&annotation->remark, "%s", remark);
	else if (*annotation->lines.items->file != '/')
		error_set(&annotation->remark, "its runtime does not say where %s is; look these lines up in your copy",
		          annotation->lines.items->file);
}

struct annotation *annotate_symbol(const struct symbolizer *symbolizer, uint32_t symbol)
{
	const struct source_origin *origin = symbolizer_origin(symbolizer, symbol);
	const struct profile *profile = symbolizer->tree->profile;
	struct dso *dso = dso_of(symbolizer, symbol);
	struct annotation *annotation = annotation_create(profile, symbol);
	struct wanted_lines wanted = { 0 };
	struct symtab starts = { 0 };
	struct elf_symbol function;
	uint64_t address = annotate_list_starts(profile, symbol, &starts);
	bool has_code = dso && address && dso_find_function(dso, address, &function);

	list_sampled_lines(profile, symbol, &wanted);
	if (origin)
		read_runtime_source(origin, profile->modules.items[profile->symbols.items[symbol].module].remark,
		                    &wanted, annotation);
	if (has_code && disassembly_annotate(dso, &function, &starts, annotation))
		read_source(dso, &wanted, annotation);
	if (annotation->lines.count == 0 && !*annotation->remark.message && dso)
		annotation->remark = dso->remark;
	if (annotation->lines.count == 0 && !*annotation->remark.message)
		error_set(&annotation->remark, has_code ? "it has no line information; build it with -g"
		                                        : "it is no single function; choose another row");
	symtab_free(&starts);
	free(wanted.lines.items);
	return annotation;
}

struct annotation *annotate_symbol_within(const struct symbolizer *symbolizer, uint32_t symbol, uint64_t code_bytes)
{
	struct dso *dso = dso_of(symbolizer, symbol);
	struct elf_symbol function;

	if (dso && dso_find_function(dso, address_in(symbolizer->tree->profile, symbol), &function) &&
	    function.size > code_bytes)
		return NULL;
	return annotate_symbol(symbolizer, symbol);
}

bool annotate_is_ready(const struct symbolizer *symbolizer, uint32_t symbol)
{
	const struct dso *dso = dso_of(symbolizer, symbol);

	return symbolizer_origin(symbolizer, symbol) ||
	       (dso && dso->file.elf && !dso->is_reading && !dso->fetch && !dso->has_news);
}
