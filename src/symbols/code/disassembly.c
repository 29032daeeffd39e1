#include "src/symbols/code/disassembly.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/symbols/code/decoder.h"
#include "src/symbols/runtimes/demangle.h"

/* With the name of the function that it calls or jumps to. */
static char *describe(const struct dso *dso, const cs_insn *instruction)
{
	const char *operand = instruction->op_str + (*instruction->op_str == '#');
	char *end = NULL;
	const struct elf_symbol *callee =
		text_after(operand, "0x") ? symtab_at(&dso->functions, strtoull(operand, &end, 16)) : NULL;
	char name[NAME_SIZE];
	char clean[NAME_SIZE];

	if (!callee || *end || !strchr("bcj", *instruction->mnemonic))
		return alloc_format("%-7s %s", instruction->mnemonic, instruction->op_str);
	demangle(callee->name, name);
	text_copy_clean(clean, sizeof clean, name);
	return alloc_format("%-7s %s <%s>", instruction->mnemonic, instruction->op_str, clean);
}

static void add(struct dso *dso, struct annotation *annotation, uint64_t address, char *text)
{
	struct source_location locations[MAX_INLINE_DEPTH];

	line_table_find(dso->lines, address, locations);
	ARRAY_PUSH(
		&annotation->instructions,
		(struct instruction){ address, line_table_path(locations, annotation->names), locations->line, text });
}

/*
 * After an instruction that capstone does not know, nothing shows where the next one starts. Decoding goes on at the
 * next address that is known to start one.
 */
static void decode(struct dso *dso, csh decoder, const uint8_t *bytes, const struct elf_symbol *function,
                   const struct symtab *starts, struct annotation *annotation)
{
	cs_insn *instruction = alloc_check(cs_malloc(decoder));
	uint64_t end = function->address + function->size;
	bool has_fixed_length = decoder_machine(dso) == EM_AARCH64;

	for (uint64_t address = function->address; address < end;) {
		const uint8_t *next = bytes + (address - function->address);
		size_t left = end - address;

		if (cs_disasm_iter(decoder, &next, &left, &address, instruction)) {
			add(dso, annotation, instruction->address, describe(dso, instruction));
			continue;
		}
		add(dso, annotation, address, alloc_string("(not decoded)"));
		do
			address++;
		while (address < end && (has_fixed_length ? address % 4 != 0 : !symtab_at(starts, address)));
	}
	cs_free(instruction, 1);
}

bool disassembly_read(struct dso *dso, const struct elf_symbol *function, const struct symtab *starts,
                      struct annotation *annotation)
{
	csh decoder = 0;

	if (function->size > MAX_FUNCTION_BYTES)
		return error_set(&annotation->remark, "it has more than 1M of code; see its hot lines with --by line");
	if (!decoder_open(dso, &decoder))
		return error_set(&annotation->remark,
		                 "only x86 and AArch64 can be disassembled; see its hot lines with --by line");
	uint8_t *bytes = alloc_zeroed(function->size, 1);
	bool was_read = elf_file_read(&dso->file, function->address, bytes, function->size);

	if (was_read)
		decode(dso, decoder, bytes, function, starts, annotation);
	free(bytes);
	cs_close(&decoder);
	return was_read ||
	       error_set(&annotation->remark, "%s has been cut short; build or install it again", dso->path);
}
