#include "src/symbols/lookup/linkage.h"

#include <string.h>

enum {
	MAX_VERSIONS = 4096,
	VERSION_NUMBER_MASK = 0x7fff,
};

/* A section's entries, and the index of the section that has their strings or their symbols. */
struct elf_table {
	Elf *elf;
	Elf_Scn *section;
	Elf_Data *data;
	size_t link;
};

/* Moves on to the next section of a type. Start with only `elf` set. */
static bool next_table(struct elf_table *table, uint32_t type)
{
	GElf_Shdr header;

	while ((table->section = elf_nextscn(table->elf, table->section))) {
		if (!gelf_getshdr(table->section, &header) || header.sh_type != type ||
		    header.sh_size > MAX_ELF_TABLE_BYTES || (header.sh_flags & SHF_COMPRESSED))
			continue;
		table->data = elf_getdata(table->section, NULL);
		table->link = header.sh_link;
		return true;
	}
	return false;
}

static struct elf_table first_table(const struct elf_file *binary, uint32_t type)
{
	struct elf_table table = { .elf = binary->elf };

	next_table(&table, type);
	return table;
}

static const char *string_at(const struct elf_table *table, size_t offset)
{
	const char *string = elf_strptr(table->elf, table->link, offset);

	return string ? string : "";
}

bool linkage_has_segment(const struct elf_file *binary, uint32_t type)
{
	GElf_Phdr segment;

	for (int i = 0; i < PN_XNUM && gelf_getphdr(binary->elf, i, &segment); i++)
		if (segment.p_type == type)
			return true;
	return false;
}

bool linkage_is_fixed(const struct elf_file *binary)
{
	GElf_Ehdr header;

	return gelf_getehdr(binary->elf, &header) && header.e_type == ET_EXEC;
}

void linkage_list_strings(const struct elf_file *binary, int64_t tag, struct vector *strings)
{
	struct elf_table table = first_table(binary, SHT_DYNAMIC);
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(table.data, i, &entry); i++)
		if (entry.d_tag == tag)
			vector_push(strings, (void *)string_at(&table, entry.d_un.d_val));
}

bool linkage_imports_any(const struct elf_file *binary, const char *const *names)
{
	struct elf_table table = first_table(binary, SHT_DYNSYM);
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(table.data, i, &symbol); i++)
		for (const char *const *name = names; symbol.st_shndx == SHN_UNDEF && *name; name++)
			if (strcmp(string_at(&table, symbol.st_name), *name) == 0)
				return true;
	return false;
}

static bool has_thread_variable(struct elf_table table, const char *name)
{
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(table.data, i, &symbol); i++)
		if (GELF_ST_TYPE(symbol.st_info) == STT_TLS && strcmp(string_at(&table, symbol.st_name), name) == 0)
			return true;
	return false;
}

bool linkage_has_thread_variable(const struct elf_file *binary, const char *name)
{
	return has_thread_variable(first_table(binary, SHT_SYMTAB), name) ||
	       has_thread_variable(first_table(binary, SHT_DYNSYM), name);
}

static const char *defined_version(const struct elf_file *binary, unsigned number)
{
	struct elf_table table = first_table(binary, SHT_GNU_verdef);
	GElf_Verdef version;
	GElf_Verdaux name;
	unsigned offset = 0;

	for (int i = 0; i < MAX_VERSIONS && gelf_getverdef(table.data, (int)offset, &version); i++) {
		if (version.vd_ndx == number && gelf_getverdaux(table.data, (int)(offset + version.vd_aux), &name))
			return string_at(&table, name.vda_name);
		if (!version.vd_next)
			break;
		offset += version.vd_next;
	}
	return NULL;
}

static const char *needed_version(const struct elf_file *binary, unsigned number)
{
	struct elf_table table = first_table(binary, SHT_GNU_verneed);
	GElf_Verneed library = { .vn_next = 1 };
	int left = MAX_VERSIONS;

	for (unsigned offset = 0; library.vn_next && left-- > 0 && gelf_getverneed(table.data, (int)offset, &library);
	     offset += library.vn_next) {
		GElf_Vernaux version = { .vna_next = 1 };

		for (unsigned at = offset + library.vn_aux;
		     version.vna_next && left-- > 0 && gelf_getvernaux(table.data, (int)at, &version);
		     at += version.vna_next)
			if (version.vna_other == number)
				return string_at(&table, version.vna_name);
	}
	return NULL;
}

const char *linkage_version(const struct elf_file *binary, const char *name, uint64_t address)
{
	struct elf_table symbols = first_table(binary, SHT_DYNSYM);
	struct elf_table numbers = first_table(binary, SHT_GNU_versym);
	size_t length = strcspn(name, "@");
	GElf_Versym number = 0;
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(symbols.data, i, &symbol) && gelf_getversym(numbers.data, i, &number); i++) {
		if ((symbol.st_shndx == SHN_UNDEF ? 0 : symbol.st_value) != address)
			continue;
		const char *other = string_at(&symbols, symbol.st_name);

		if (strncmp(other, name, length) == 0 && !other[length] &&
		    (number & VERSION_NUMBER_MASK) > VER_NDX_GLOBAL)
			return (address ? defined_version : needed_version)(binary, number & VERSION_NUMBER_MASK);
	}
	return NULL;
}

static bool binds_at_once(const struct elf_file *binary)
{
	struct elf_table table = first_table(binary, SHT_DYNAMIC);
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(table.data, i, &entry); i++)
		if (entry.d_tag == DT_BIND_NOW || (entry.d_tag == DT_FLAGS && (entry.d_un.d_val & DF_BIND_NOW)) ||
		    (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_NOW)))
			return true;
	return false;
}

struct linkage_slots linkage_list_slots(const struct elf_file *binary)
{
	struct elf_table symbols = first_table(binary, SHT_DYNSYM);
	struct linkage_slots slots = { 0 };
	bool is_lazy = !binds_at_once(binary);
	GElf_Rela relocation;
	GElf_Sym symbol;

	/* No type below has the same number on the other architecture. */
	for (struct elf_table table = { .elf = binary->elf }; next_table(&table, SHT_RELA);) {
		for (int i = 0; slots.all.count < MAX_ELF_TABLE_BYTES / sizeof relocation &&
		                gelf_getrela(table.data, i, &relocation);
		     i++) {
			uint64_t type = GELF_R_TYPE(relocation.r_info);
			bool is_of_plt = type == R_X86_64_JUMP_SLOT || type == R_AARCH64_JUMP_SLOT;

			if (type == R_X86_64_IRELATIVE || type == R_AARCH64_IRELATIVE)
				ARRAY_PUSH(&slots.all,
				           (struct linkage_slot){ relocation.r_offset,
				                                  .resolver = (uint64_t)relocation.r_addend });
			else if ((is_of_plt || type == R_X86_64_GLOB_DAT || type == R_AARCH64_GLOB_DAT) &&
			         gelf_getsym(symbols.data, (int)GELF_R_SYM(relocation.r_info), &symbol))
				ARRAY_PUSH(&slots.all, (struct linkage_slot){ relocation.r_offset,
				                                              string_at(&symbols, symbol.st_name),
				                                              .is_lazy = is_of_plt && is_lazy });
		}
	}
	return slots;
}
