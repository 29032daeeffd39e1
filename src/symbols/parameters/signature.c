/*
 * There are two sources for a parameter's location, and each can be wrong alone. The calling convention does not hold
 * for a function that the optimiser has rewritten, and DWARF may give where the parameter is after the prologue, or
 * after the first statement. So the convention is used where the function must keep to it and DWARF does not
 * contradict it, and DWARF is used elsewhere if it looks like a list of arguments.
 */
#include "src/symbols/parameters/signature.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/symbols/parameters/described_entry.h"
#include "src/symbols/parameters/described_location.h"
#include "src/symbols/parameters/die.h"

enum {
	MAX_PARAMETERS = 32,
	MAX_NESTING = 32,
};

struct signature_reader {
	struct signature *signature;
	const struct elf_symbol *symbol;
	unsigned machine;
	Dwarf_Die unit, die;
	struct described_function function;
	struct described_location described[MAX_PARAMETERS];
	bool is_by_gcc;
};

static bool find_function(struct signature_reader *reader, const struct dso *dso)
{
	uint64_t address = reader->symbol->address;

	return dso_find_unit(dso, address, &reader->unit) &&
	       described_entry_find_function(&reader->unit, address, &reader->die);
}

/* The entry that the compiler's copies of a function, or of a parameter, were made from. */
static Dwarf_Die origin_of(Dwarf_Die die)
{
	for (int i = 0; i < MAX_NESTING && dwarf_hasattr(&die, DW_AT_abstract_origin); i++)
		die_follow(&die, DW_AT_abstract_origin, &die);
	return die;
}

static bool find_copy(Dwarf_Die *parent, const Dwarf_Die *original, Dwarf_Die *copy, bool is_in_pack)
{
	DIE_EACH_CHILD (child, parent) {
		if (dwarf_tag(&child) == DW_TAG_formal_parameter && origin_of(child).addr == original->addr) {
			*copy = child;
			return true;
		}
		if (!is_in_pack && dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack &&
		    find_copy(&child, original, copy, true))
			return true;
	}
	return false;
}

static bool has_parameter_named(const struct signature *signature, const char *name)
{
	for (size_t i = 0; i < signature->parameters.count; i++)
		if (strcmp(signature->parameters.items[i].type.parts.items->name, name) == 0)
			return true;
	return false;
}

static void add_parameter(struct signature_reader *reader, Dwarf_Die *original)
{
	struct signature *signature = reader->signature;
	size_t index = signature->parameters.count;
	const char *name = die_text(original, DW_AT_name);
	struct parameter parameter = { 0 };
	char numbered[VALUE_NAME_SIZE];
	Dwarf_Die copy;
	bool has_copy = find_copy(&reader->die, original, &copy, false);

	/* Only some variants of a C++ constructor have its hidden parameters. Go lists its results as parameters. */
	if (index == MAX_PARAMETERS || (!has_copy && index > 0 && die_flag(original, DW_AT_artificial)) ||
	    die_flag(original, DW_AT_variable_parameter))
		return;
	snprintf(numbered, sizeof numbered, "arg%zu", index + 1);
	value_type_read(original, name && *name && !has_parameter_named(signature, name) ? name : numbered,
	                &parameter.type);
	if (has_copy)
		reader->described[index] =
			described_location_read(&reader->function, &copy, parameter.type.layout.size);
	ARRAY_PUSH(&signature->parameters, parameter);
}

static void add_parameters(struct signature_reader *reader, Dwarf_Die *parent, bool is_in_pack)
{
	DIE_EACH_CHILD (child, parent) {
		if (dwarf_tag(&child) == DW_TAG_formal_parameter)
			add_parameter(reader, &child);
		else if (!is_in_pack && dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack)
			add_parameters(reader, &child, true);
	}
}

/* Assembly, and code that was built with -g1, has entries for functions but none for their parameters. */
static bool describes_parameters(struct signature_reader *reader)
{
	if (dwarf_srclang(&reader->unit) == DW_LANG_Mips_Assembler || strstr(reader->symbol->name, ".cold"))
		return false;
	if (dwarf_hasattr_integrate(&reader->die, DW_AT_type) || die_flag(&reader->die, DW_AT_prototyped))
		return true;
	Dwarf_Die original = origin_of(reader->die);

	DIE_EACH_CHILD (child, &original)
		if (dwarf_tag(&child) == DW_TAG_formal_parameter ||
		    dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack)
			return true;
	DIE_EACH_CHILD (child, &reader->unit)
		if (dwarf_tag(&child) == DW_TAG_base_type)
			return true;
	return false;
}

static bool is_c_or_cpp(int language)
{
	/* The numbers are those of C++17, C++20, C17, C++23 and C23, which libdw has no names for yet. */
	static const int languages[] = { DW_LANG_C89,
		                         DW_LANG_C,
		                         DW_LANG_C99,
		                         DW_LANG_C11,
		                         DW_LANG_C_plus_plus,
		                         DW_LANG_C_plus_plus_03,
		                         DW_LANG_C_plus_plus_11,
		                         DW_LANG_C_plus_plus_14,
		                         0x2a,
		                         0x2b,
		                         0x2c,
		                         0x3a,
		                         0x3e };

	for (size_t i = 0; i < COUNT_OF(languages); i++)
		if (language == languages[i])
			return true;
	return false;
}

static bool looks_optimised(struct signature_reader *reader)
{
	for (size_t i = 0; i < reader->signature->parameters.count; i++)
		if (!reader->described[i].is_after_prologue)
			return true;
	return dwarf_hasattr(&reader->die, DW_AT_call_all_calls) ||
	       dwarf_hasattr(&reader->die, DW_AT_GNU_all_call_sites);
}

/*
 * When GCC changes a function's parameters or result, it adds a suffix such as .isra.0 to the name. Clang changes them
 * in any local function that it optimises, and keeps the name.
 */
static bool keeps_convention(struct signature_reader *reader)
{
	const char *name = reader->symbol->name;

	return is_c_or_cpp(dwarf_srclang(&reader->unit)) && *name && name[strcspn(name, ".@")] != '.' &&
	       die_number(&reader->die, DW_AT_calling_convention, DW_CC_normal) == DW_CC_normal &&
	       (reader->is_by_gcc || !reader->symbol->is_local || !looks_optimised(reader));
}

static bool is_place(const struct value_location *location)
{
	return location->kind == LOCATION_REGISTERS || location->kind == LOCATION_STACK;
}

static bool agrees(const struct value_location *expected, const struct value_location *described)
{
	size_t matches = 0;

	for (size_t i = 0; i < described->piece_count; i++)
		for (size_t j = 0; j < expected->piece_count; j++)
			matches += described->pieces[i].number == expected->pieces[j].number &&
			           described->pieces[i].offset == expected->pieces[j].offset;
	return described->kind == expected->kind && described->number == expected->number &&
	       matches == described->piece_count;
}

/* Whether the registers that DWARF names come in the order in which arguments are passed, each at most once. */
static bool registers_are_in_order(const struct signature_reader *reader)
{
	size_t next = 0;

	for (size_t i = 0; i < reader->signature->parameters.count; i++) {
		const struct value_location *location = &reader->described[i].location;

		for (size_t piece = 0; piece < location->piece_count; piece++) {
			size_t rank =
				described_location_rank(&reader->function.registers, location->pieces[piece].number);

			if (rank < next)
				return false;
			next = rank + 1;
		}
	}
	return true;
}

/* Gives the parameters and the result the convention's locations. Returns whether DWARF contradicts any of them. */
static bool apply_convention(struct signature_reader *reader)
{
	struct signature *signature = reader->signature;
	struct calling_convention convention = { .machine = reader->machine };
	bool is_contradicted = false;

	if (signature->result.type.parts.count)
		signature->result.location = calling_convention_result(&convention, &signature->result.type.layout);
	for (size_t i = 0; i < signature->parameters.count; i++) {
		struct parameter *parameter = &signature->parameters.items[i];
		const struct value_location *described = &reader->described[i].location;

		parameter->location = calling_convention_next_argument(&convention, &parameter->type.layout);
		is_contradicted |= is_place(&parameter->location) && is_place(described) &&
		                   !agrees(&parameter->location, described);
	}
	return is_contradicted;
}

/* Whether DWARF alone can be believed about a parameter. Go's place on the stack is only where it may be put later. */
static bool is_believable(const struct signature_reader *reader, const struct value_location *described)
{
	if (described->kind == LOCATION_REGISTERS)
		return registers_are_in_order(reader);
	return reader->is_by_gcc && (described->kind == LOCATION_STACK || strstr(reader->symbol->name, ".constprop"));
}

/* Clang's callers may leave out an argument, or half of one, that the function does not use. */
static void keep_used_pieces(const struct signature_reader *reader, const struct described_location *described,
                             struct value_location *location)
{
	const struct argument_registers *general = &reader->function.registers;
	size_t kept = 0;

	for (size_t i = 0; i < location->piece_count; i++) {
		unsigned number = location->pieces[i].number;

		if (described_location_rank(general, number) == general->count ||
		    described->used_registers >> number & 1)
			location->pieces[kept++] = location->pieces[i];
	}
	location->piece_count = kept;
	if (location->kind == LOCATION_REGISTERS ? kept == 0 : described->location.kind != LOCATION_STACK)
		*location = (struct value_location){ 0 };
}

static void choose_locations(struct signature_reader *reader)
{
	static const struct value_location unknown = { 0 };
	struct signature *signature = reader->signature;
	bool is_contradicted = keeps_convention(reader) && apply_convention(reader);

	if (is_contradicted)
		signature->result.location = unknown;
	for (size_t i = 0; i < signature->parameters.count; i++) {
		struct value_location *location = &signature->parameters.items[i].location;
		const struct described_location *described = &reader->described[i];

		if (location->kind == LOCATION_UNKNOWN) {
			if (!is_contradicted && is_believable(reader, &described->location))
				*location = described->location;
		} else if (is_contradicted) {
			*location = unknown;
		} else if (!reader->is_by_gcc && !described->is_after_prologue && !location->is_indirect) {
			keep_used_pieces(reader, described, location);
		}
	}
}

static struct parameter raw_register(const char *name, unsigned number)
{
	struct parameter parameter = { .location = { LOCATION_REGISTERS, .pieces = { { 0, 8, number } }, 1 } };
	struct value_part part = { .shape = SHAPE_SIGNED, .bits = 64 };

	text_copy_clean(part.name, sizeof part.name, name);
	ARRAY_PUSH(&parameter.type.parts, part);
	return parameter;
}

static void add_raw_registers(struct signature *signature, const struct argument_registers *registers)
{
	char name[VALUE_NAME_SIZE];

	signature->is_raw = true;
	signature->result = raw_register("result", 0);
	for (size_t i = 0; i < registers->count; i++) {
		snprintf(name, sizeof name, "arg%zu", i + 1);
		struct parameter parameter = raw_register(name, registers->numbers[i]);

		ARRAY_PUSH(&signature->parameters, parameter);
	}
}

struct signature *signature_read(const struct dso *dso, const struct elf_symbol *function, uint64_t entry, bool is_go)
{
	struct signature *signature = alloc_zeroed(1, sizeof *signature);
	struct signature_reader reader = { signature, .symbol = function };
	GElf_Ehdr header;

	if (gelf_getehdr(dso->file.elf, &header) && header.e_ident[EI_CLASS] == ELFCLASS64 &&
	    header.e_ident[EI_DATA] == ELFDATA2LSB)
		reader.machine = header.e_machine;
	reader.function =
		(struct described_function){ &reader.die, entry, calling_convention_registers(reader.machine, is_go) };
	if (!find_function(&reader, dso) || !describes_parameters(&reader)) {
		add_raw_registers(signature, &reader.function.registers);
		return signature;
	}
	const char *producer = die_text(&reader.unit, DW_AT_producer);
	Dwarf_Die original = origin_of(reader.die);

	reader.is_by_gcc = producer && text_after(producer, "GNU ");
	add_parameters(&reader, &original, false);
	if (dwarf_hasattr_integrate(&reader.die, DW_AT_type))
		value_type_read(&reader.die, "result", &signature->result.type);
	choose_locations(&reader);
	return signature;
}

void signature_free(struct signature *signature)
{
	if (!signature)
		return;
	for (size_t i = 0; i < signature->parameters.count; i++)
		value_type_free(&signature->parameters.items[i].type);
	value_type_free(&signature->result.type);
	free(signature->parameters.items);
	free(signature);
}
