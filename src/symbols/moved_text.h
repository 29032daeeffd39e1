/*
 * Recognises code that a program has copied from its file to anonymous or huge pages at the same address, as node,
 * MySQL and libhugetlbfs do. The kernel then no longer says which file the code is from.
 */
#pragma once

#include "src/symbols/elf/elf_file.h"
#include "src/symbols/mapped_file.h"

/* An address in memory of no binary, and a mapping of a binary that once covered that memory or that borders on it. */
struct moved_text_question {
	pid_t tid;
	uint64_t address, end; /* `end` is that of the address's mapping. */
	const struct mmap_info *of_binary;
	const struct elf_file *binary;
	uint64_t program_start; /* Some address in the main program's code; or 0. */
};

/* Whether the address has that binary's code. If so, `bias` is what the process adds to the binary's addresses. */
bool moved_text_find_bias(const struct moved_text_question *question, uint64_t *bias);
