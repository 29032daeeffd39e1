#include "src/symbols/kallsyms.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/os/procfs.h"

enum {
	RANK_OF_OTHERS, /* Symbols that are not functions. They still show where the function before them ends. */
	MAX_FUNCTION_BYTES = 256 << 10, /* A wider gap lies between kernel modules, where unlisted code may be. */
};

/* Whether a symbol only labels a section, as _etext and __sched_text_start do, or the padding before a function. */
static bool is_label(const char *name)
{
	return *name == '_' && (strstr(name, "text_start") || strstr(name, "text_end") || text_after(name, "__pfx_") ||
	                        strcmp(name, "_stext") == 0 || strcmp(name, "_text") == 0 ||
	                        strcmp(name, "_etext") == 0 || strstr(name, "inittext"));
}

/*
 * Parses a line in place. The name's NUL is then followed by its [module], or by the next line, which starts with a
 * digit.
 */
static void add_line(struct kallsyms *kallsyms, char *line)
{
	char *rest = NULL;
	uint64_t address = strtoull(line, &rest, 16);

	if (!address || strlen(rest) < sizeof " T x" - 1)
		return;
	char type = rest[1];
	char *name = rest + strlen(" T ");
	char *tab = strchr(name, '\t');

	if (tab)
		*tab = '\0';
	if (strcmp(name, "__sched_text_start") == 0)
		kallsyms->scheduler_start = address;
	if (strcmp(name, "__sched_text_end") == 0)
		kallsyms->scheduler_end = address;
	int rank = !strchr("tTwW", type) || is_label(name) ? RANK_OF_OTHERS : 1 + (type == 'T') + 2 * (*name != '_');

	ARRAY_PUSH(&kallsyms->functions.symbols, (struct elf_symbol){ address, .name = name, rank });
}

void kallsyms_load(struct kallsyms *kallsyms)
{
	if (kallsyms->text)
		return;
	char *text = procfs_read_whole(MAX_ELF_TABLE_BYTES / 4, "kallsyms");

	kallsyms->text = text ? text : alloc_string("");
	for (char *line = kallsyms->text, *end; (end = strchr(line, '\n')); line = end + 1) {
		*end = '\0';
		add_line(kallsyms, line);
	}
	symtab_sort(&kallsyms->functions);
	for (size_t i = 0; i + 1 < kallsyms->functions.symbols.count; i++) {
		struct elf_symbol *symbol = &kallsyms->functions.symbols.items[i];

		if (symbol->rank != RANK_OF_OTHERS && symbol[1].address - symbol->address <= MAX_FUNCTION_BYTES)
			symbol->size = symbol[1].address - symbol->address;
	}
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	symtab_free(&kallsyms->functions);
	free(kallsyms->text);
}

const char *kallsyms_module_of(const struct elf_symbol *function)
{
	const char *next = function->name + strlen(function->name) + 1;

	return *next == '[' ? next : NULL;
}

enum kernel_role kallsyms_role(const struct kallsyms *kallsyms, uint64_t address)
{
	static const struct {
		const char *prefix;
		enum kernel_role role;
	} roles[] = {
		{ "do_idle", ROLE_IDLE },
		{ "cpu_startup_entry", ROLE_IDLE },
		{ "__do_softirq", ROLE_INTERRUPT },
		{ "handle_softirqs", ROLE_INTERRUPT },
		{ "handle_irq_event", ROLE_INTERRUPT },
		{ "asm_common_interrupt", ROLE_INTERRUPT },
		{ "asm_sysvec_", ROLE_INTERRUPT },
		{ "el1_interrupt", ROLE_INTERRUPT },
	};
	const struct elf_symbol *function = symtab_find(&kallsyms->functions, address);

	for (size_t i = 0; function && i < COUNT_OF(roles); i++)
		if (text_after(function->name, roles[i].prefix))
			return roles[i].role;
	return ROLE_OTHER;
}
