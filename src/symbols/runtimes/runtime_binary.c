#include "src/symbols/runtimes/runtime_binary.h"

void runtime_binary_open(struct runtime_binary *binary, const struct elf_file *file)
{
	for (size_t i = 0; i < RUNTIME_COUNT && !binary->table; i++) {
		binary->runtime = runtime_all[i];
		if (binary->runtime->open_table)
			binary->table = binary->runtime->open_table(file, &binary->remark);
	}
}

void runtime_binary_close(struct runtime_binary *binary)
{
	if (binary->table)
		binary->runtime->close_table(binary->table);
	binary->table = NULL;
}

void runtime_binary_list_functions(const struct runtime_binary *binary, struct symtab *functions)
{
	if (binary->table)
		binary->runtime->list_functions(binary->table, functions);
}

size_t runtime_binary_find_lines(const struct runtime_binary *binary, uint64_t address,
                                 struct source_location locations[MAX_INLINE_DEPTH])
{
	return binary->table ? binary->runtime->find_lines(binary->table, address, locations) : 0;
}

bool runtime_binary_find_rule(const struct runtime_binary *binary, uint64_t address, struct runtime_rule *rule)
{
	return binary->table && binary->runtime->find_rule(binary->table, address, rule);
}

bool runtime_binary_has_inlined(const struct runtime_binary *binary,
                                bool (*is_wanted)(const char *name, const void *context), const void *context)
{
	return binary->table && binary->runtime->has_inlined(binary->table, is_wanted, context);
}
