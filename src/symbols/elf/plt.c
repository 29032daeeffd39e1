#include "src/symbols/elf/plt.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/key_map.h"
#include "src/base/u64.h"

enum {
	MAX_TABLE_BYTES = 8 << 20,
	MAX_NAME_BYTES = 64 << 20, /* Of all stubs together. */
	X86_JUMP_BYTES = 6,
	X86_SHORT_STUB = 8,
	X86_STUB = 16,
	ARM_INSTRUCTION = 4,
};

struct plt_reader {
	struct plt *plt;
	const struct elf_file *binary;
	const struct symtab *functions;
	unsigned machine;
	uint64_t got; /* What %ebx points to, in i386 code. */
	struct key_map by_slot; /* From a slot's address to the index in the stubs plus 1. */
	size_t name_bytes;
};

static uint32_t word_at(const unsigned char *bytes)
{
	uint32_t word = 0;

	memcpy(&word, bytes, sizeof word);
	return le32toh(word);
}

static void add_stub(struct plt_reader *reader, uint64_t address, uint64_t size, uint64_t slot)
{
	struct symtab *stubs = &reader->plt->stubs;

	ARRAY_PUSH(&stubs->symbols, (struct elf_symbol){ address, size, .name = PLT_REST_NAME });
	if (slot && !key_map_find(&reader->by_slot, slot))
		key_map_add(&reader->by_slot, slot, stubs->symbols.count);
}

/* The slot of the first `jmp *slot` in a stub; or 0. Before it may come endbr, a move of an index, and a prefix. */
static uint64_t x86_slot(const struct plt_reader *reader, const unsigned char *stub, size_t size, uint64_t address)
{
	size_t at = size >= 4 && memcmp(stub, "\xf3\x0f\x1e", 3) == 0 ? 4 : 0;

	at += at + 2 <= size && memcmp(stub + at, "\x41\xbb", 2) == 0 ? 6 : 0;
	at += at < size && stub[at] == 0xb9 ? 5 : 0;
	at += at < size && stub[at] == 0xf2;
	if (at + X86_JUMP_BYTES > size || stub[at] != 0xff)
		return 0;
	uint64_t operand = (uint64_t)(int64_t)(int32_t)word_at(stub + at + 2);

	if (reader->machine == EM_X86_64)
		return stub[at + 1] == 0x25 ? address + at + X86_JUMP_BYTES + operand : 0;
	return stub[at + 1] == 0x25 ? (uint32_t)operand : stub[at + 1] == 0xa3 ? (uint32_t)(reader->got + operand) : 0;
}

static void read_x86(struct plt_reader *reader, const unsigned char *code, size_t size, uint64_t address)
{
	for (size_t at = 0, length = 0; at < size; at += length) {
		/* Without lazy binding, a stub may be only the jump and a nop of two bytes. */
		bool is_short = size - at >= X86_SHORT_STUB && code[at] == 0xff && code[at + 1] != 0x35 &&
		                memcmp(code + at + X86_JUMP_BYTES, "\x66\x90", 2) == 0;

		length = min_u64(size - at, is_short ? X86_SHORT_STUB : X86_STUB);
		add_stub(reader, address + at, length, x86_slot(reader, code + at, length, address + at));
	}
}

/* The slot of "adrp x16, page; ldr x17, [x16, offset]"; or 0 if those are other instructions. */
static uint64_t arm_slot(const unsigned char *code, uint64_t address)
{
	uint32_t adrp = word_at(code);
	uint32_t load = word_at(code + ARM_INSTRUCTION);
	uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);

	if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return 0;
	pages -= (pages & 1 << 20) << 1; /* Its 21 bits have a sign. */
	return (address & ~UINT64_C(0xfff)) + (pages << 12) + (load >> 10 & 0xfff) * sizeof(uint64_t);
}

/* A stub reaches from its adrp, or from a `bti c` before that, to the next stub. */
static void read_arm(struct plt_reader *reader, const unsigned char *code, size_t size, uint64_t address)
{
	const uint32_t bti = 0xd503245f;
	uint64_t slot = 0;
	size_t start = 0;

	for (size_t at = 0; at + 2 * (size_t)ARM_INSTRUCTION <= size; at += ARM_INSTRUCTION) {
		uint64_t next_slot = arm_slot(code + at, address + at);
		size_t next = at && word_at(code + at - ARM_INSTRUCTION) == bti ? at - ARM_INSTRUCTION : at;

		if (!next_slot)
			continue;
		if (next > start)
			add_stub(reader, address + start, next - start, slot);
		start = next;
		slot = next_slot;
	}
	add_stub(reader, address + start, size - start, slot);
}

static void read_table(struct plt_reader *reader, const char *name)
{
	GElf_Shdr header;
	const Elf_Data *code =
		gelf_getshdr(elf_file_section(reader->binary, name), &header) && header.sh_size <= MAX_TABLE_BYTES
			? elf_file_section_data(reader->binary, name)
			: NULL;

	if (code && reader->machine == EM_AARCH64)
		read_arm(reader, code->d_buf, code->d_size, header.sh_addr);
	else if (code && (reader->machine == EM_X86_64 || reader->machine == EM_386))
		read_x86(reader, code->d_buf, code->d_size, header.sh_addr);
}

/* A relocation without a symbol is of an ifunc of the binary itself, and its addend is the resolver's address. */
static const char *target_of(const struct plt_reader *reader, const GElf_Shdr *relocations, const GElf_Rela *relocation)
{
	Elf_Scn *symbols = elf_getscn(reader->binary->elf, relocations->sh_link);
	const struct elf_symbol *resolver = symtab_at(reader->functions, (uint64_t)relocation->r_addend);
	GElf_Shdr header;
	GElf_Sym symbol;

	if (GELF_R_SYM(relocation->r_info) == 0)
		return resolver && relocation->r_addend ? resolver->name : NULL;
	if (!gelf_getshdr(symbols, &header) || header.sh_type != SHT_DYNSYM ||
	    !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
		return NULL;
	return elf_strptr(reader->binary->elf, header.sh_link, symbol.st_name);
}

static bool get_relocation(Elf_Data *data, int position, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, position, relocation);
	if (!gelf_getrel(data, position, &plain))
		return false;
	*relocation = (GElf_Rela){ plain.r_offset, plain.r_info, 0 };
	return true;
}

static void name_stubs(struct plt_reader *reader, const char *section_name)
{
	Elf_Scn *section = elf_file_section(reader->binary, section_name);
	GElf_Shdr header;
	GElf_Rela relocation;
	Elf_Data *data = gelf_getshdr(section, &header) && header.sh_size <= MAX_ELF_TABLE_BYTES
	                         ? elf_getdata(section, NULL)
	                         : NULL;

	for (int i = 0; data && reader->name_bytes < MAX_NAME_BYTES && get_relocation(data, i, &relocation); i++) {
		uint32_t found = key_map_find(&reader->by_slot, relocation.r_offset);
		const char *target = found ? target_of(reader, &header, &relocation) : NULL;

		if (!target || !*target)
			continue;
		char *name = alloc_format("%.*s@plt", (int)strcspn(target, "@"), target);

		reader->name_bytes += strlen(name);
		reader->plt->stubs.symbols.items[found - 1].name = name;
		vector_push(&reader->plt->names, name);
	}
}

void plt_read(struct plt *plt, const struct elf_file *binary, const struct symtab *functions)
{
	static const char *const tables[] = { ".plt.sec", ".plt", ".plt.got", ".iplt" };
	static const char *const relocations[] = { ".rela.plt", ".rela.dyn", ".rela.iplt", ".rel.plt", ".rel.dyn" };
	struct plt_reader reader = { plt, binary, .functions = functions };
	GElf_Ehdr header;
	GElf_Shdr got;

	reader.machine = gelf_getehdr(binary->elf, &header) ? header.e_machine : EM_NONE;
	if (gelf_getshdr(elf_file_section(binary, ".got.plt"), &got) ||
	    gelf_getshdr(elf_file_section(binary, ".got"), &got))
		reader.got = got.sh_addr;
	for (size_t i = 0; i < COUNT_OF(tables); i++)
		read_table(&reader, tables[i]);
	for (size_t i = 0; reader.by_slot.count && i < COUNT_OF(relocations); i++)
		name_stubs(&reader, relocations[i]);
	key_map_free(&reader.by_slot);
	symtab_sort(&plt->stubs);
}

void plt_free(struct plt *plt)
{
	symtab_free(&plt->stubs);
	vector_free_items(&plt->names);
}
