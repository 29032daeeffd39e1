#include "src/symbols/code/disassembly.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/symbols/code/x86_encoding.h"
#include "src/symbols/runtimes/demangle.h"

bool disassembly_open(struct disassembly *disassembly, const struct dso *dso, const struct elf_symbol *function,
                      struct error *why)
{
	GElf_Ehdr header;
	int machine = gelf_getehdr(dso->file.elf, &header) ? header.e_machine : EM_NONE;

	*disassembly = (struct disassembly){ machine, .function = *function, .decoder = decoder_open(machine, why) };
	if (!disassembly->decoder)
		return false;
	disassembly->bytes = alloc_zeroed(function->size, 1);
	if (!elf_file_read(&dso->file, function->address, disassembly->bytes, function->size)) {
		free(disassembly->bytes);
		disassembly->bytes = NULL;
	}
	return true;
}

void disassembly_close(struct disassembly *disassembly)
{
	free(disassembly->bytes);
	decoder_close(disassembly->decoder);
}

/* The length of the instruction at an address, if its encoding alone tells that; or 0. */
static size_t encoded_length(const struct disassembly *disassembly, uint64_t address)
{
	size_t offset = address - disassembly->function.address;
	struct x86_encoding encoding;

	if (disassembly->machine == EM_AARCH64)
		return sizeof(uint32_t);
	return disassembly->machine == EM_X86_64 && x86_encoding_read(disassembly->bytes + offset,
	                                                              disassembly->function.size - offset, &encoding)
	               ? encoding.length
	               : 0;
}

const struct decoded_instruction *disassembly_at(struct disassembly *disassembly, uint64_t address)
{
	size_t offset = address - disassembly->function.address;
	size_t length = encoded_length(disassembly, address);
	const struct decoded_instruction *instruction = decoder_read(disassembly->decoder, disassembly->bytes + offset,
	                                                             disassembly->function.size - offset, address);

	/* capstone 4 takes some AVX-512 instructions for others of another length. */
	return instruction && (!length || length == instruction->size) ? instruction : NULL;
}

const char *disassembly_callee(struct dso *dso, uint64_t address)
{
	const struct elf_symbol *symbol = symtab_at(&dso->functions, address);
	struct elf_symbol stub;

	if (symbol)
		return symbol->name;
	return dso_is_in_stub(dso, address) && dso_find_function(dso, address, &stub) ? stub.name : NULL;
}

/* The text of an instruction, with the name of the function that it calls or jumps to. */
static char *describe(struct dso *dso, const struct decoded_instruction *instruction)
{
	const char *operand = instruction->operands + (*instruction->operands == '#');
	char *end = NULL;
	uint64_t target = text_after(operand, "0x") ? strtoull(operand, &end, 16) : 0;
	const char *callee =
		target && !*end && strchr("bcj", *instruction->mnemonic) ? disassembly_callee(dso, target) : NULL;
	char name[NAME_SIZE];
	char clean[NAME_SIZE];

	if (!callee)
		return alloc_format("%-7s %s", instruction->mnemonic, instruction->operands);
	demangle(callee, name);
	text_copy_clean(clean, sizeof clean, name);
	return alloc_format("%-7s %s <%s>", instruction->mnemonic, instruction->operands, clean);
}

static void add(struct dso *dso, struct annotation *annotation, uint64_t address, char *text)
{
	struct source_location locations[MAX_INLINE_DEPTH];

	dso_find_lines(dso, address, locations);
	ARRAY_PUSH(
		&annotation->instructions,
		(struct instruction){ address, line_table_path(locations, annotation->names), locations->line, text });
}

bool disassembly_annotate(struct dso *dso, const struct elf_symbol *function, const struct symtab *starts,
                          struct annotation *annotation)
{
	uint64_t end = function->address + function->size;
	struct disassembly code;

	if (function->size > MAX_FUNCTION_BYTES)
		return error_set(&annotation->remark, "it has more than 1M of code; see its hot lines with --by line");
	if (!disassembly_open(&code, dso, function, &annotation->remark))
		return false;
	bool was_read = code.bytes;

	for (uint64_t address = function->address; was_read && address < end;) {
		const struct decoded_instruction *instruction = disassembly_at(&code, address);

		add(dso, annotation, address, instruction ? describe(dso, instruction) : alloc_string("(not decoded)"));
		size_t length = instruction ? instruction->size : encoded_length(&code, address);

		address += length ? length : 1;
		/* If nothing shows where the instruction ends, decoding resumes at a sampled address. */
		while (!length && address < end && !symtab_at(starts, address))
			address++;
	}
	disassembly_close(&code);
	return was_read ||
	       error_set(&annotation->remark, "%s has been cut short; build or install it again", dso->path);
}
