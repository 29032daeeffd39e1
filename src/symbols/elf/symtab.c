#include "src/symbols/elf/symtab.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/u64.h"

static bool is_wanted(const GElf_Sym *symbol, const char *name, bool variables)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	if (!name || !*name || symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS)
		return false;
	if (variables)
		return type == STT_OBJECT && symbol->st_size > 0;
	/* Assembly code often leaves out the type. Arm's mapping symbols, such as $x, only mark where code begins. */
	return type == STT_FUNC || type == STT_GNU_IFUNC || (type == STT_NOTYPE && *name != '$' && *name != '.');
}

static int rank_of(const GElf_Sym *symbol, const char *name)
{
	enum {
		MAX_UNDERSCORES = 7
	};
	int binding = GELF_ST_BIND(symbol->st_info);
	int underscores = (int)min_u64(strspn(name, "_"), MAX_UNDERSCORES);

	return (symbol->st_size > 0) << 6 | (binding != STB_LOCAL) << 5 | (MAX_UNDERSCORES - underscores) << 1 |
	       (binding == STB_GLOBAL);
}

static bool is_old_version(Elf_Data *versions, int position, const char *name)
{
	const GElf_Versym hidden = 0x8000;
	GElf_Versym version = 0;

	return versions ? gelf_getversym(versions, position, &version) && (version & hidden)
	                : strchr(name, '@') && !strstr(name, "@@");
}

void symtab_add(struct symtab *table, const struct elf_file *binary, bool variables)
{
	GElf_Shdr header;
	GElf_Sym symbol;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
		if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		Elf_Data *data = elf_getdata(section, NULL);
		Elf_Data *versions = header.sh_type == SHT_DYNSYM && elf_file_section_data(binary, ".gnu.version")
		                             ? elf_getdata(elf_file_section(binary, ".gnu.version"), NULL)
		                             : NULL;

		for (int i = 0;
		     table->symbols.count < MAX_ELF_TABLE_BYTES / sizeof symbol && gelf_getsym(data, i, &symbol); i++) {
			const char *name = elf_strptr(binary->elf, header.sh_link, symbol.st_name);

			if (is_wanted(&symbol, name, variables))
				ARRAY_PUSH(&table->symbols,
				           (struct elf_symbol){
						   symbol.st_value, symbol.st_size, name, rank_of(&symbol, name),
						   GELF_ST_BIND(symbol.st_info) == STB_LOCAL,
						   is_old_version(versions, i, name),
						   .is_ifunc = GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC });
		}
	}
}

static int compare(const void *first, const void *second)
{
	const struct elf_symbol *a = first;
	const struct elf_symbol *b = second;

	if (a->address != b->address)
		return ORDER(a->address, b->address);
	return a->rank != b->rank ? b->rank - a->rank : strcmp(a->name, b->name);
}

void symtab_sort(struct symtab *table)
{
	size_t kept = 0;

	ARRAY_SORT(&table->symbols, compare);
	for (size_t i = 0; i < table->symbols.count; i++)
		if (kept == 0 || table->symbols.items[i].address != table->symbols.items[kept - 1].address)
			table->symbols.items[kept++] = table->symbols.items[i];
	table->symbols.count = kept;
}

void symtab_free(struct symtab *table)
{
	free(table->symbols.items);
}

static size_t rank_in(const struct symtab *table, uint64_t address)
{
	return array_upper_bound(table->symbols.items, table->symbols.count, sizeof *table->symbols.items, address);
}

const struct elf_symbol *symtab_find(const struct symtab *table, uint64_t address)
{
	enum {
		MAX_LABELS = 32 /* The most labels inside a function that the search goes back over. */
	};
	size_t rank = rank_in(table, address);

	for (size_t i = rank; i > 0 && rank - i < MAX_LABELS; i--)
		if (address - table->symbols.items[i - 1].address < table->symbols.items[i - 1].size)
			return &table->symbols.items[i - 1];
	return NULL;
}

const struct elf_symbol *symtab_at(const struct symtab *table, uint64_t address)
{
	size_t rank = rank_in(table, address);

	return rank && table->symbols.items[rank - 1].address == address ? &table->symbols.items[rank - 1] : NULL;
}
