/*
 * Finds the function that a user has named for probing, among the dsos of one process. If there is none, or several,
 * the error says why and suggests names. Runs on the analyser thread.
 */
#pragma once

#include "src/symbols/maps.h"

struct function_match {
	struct dso *dso;
	struct elf_symbol function;
	/* In the dso's file: the function's start, unless an address inside the function was given. */
	uint64_t address;
	char name[NAME_SIZE];
	bool is_absent; /* After a failure: another process, or this one later, may have the function. */
	bool has_near_names; /* With `is_absent`: the error lists similar names that the process has. */
	struct error remark; /* Which of the function's calls will not be seen; or empty. */
	struct error others; /* Which other functions the name could have meant; or empty. */
};

/* How much of a program's debug information to search. That is slow, so it is not repeated for each process. */
struct function_lookup_effort {
	/* Search the debug information to explain why a function is absent, or to warn that some callers inline it. */
	bool advises;
	/* The inode of a program that is known to have inlined no function of that name; or 0. */
	ino_t searched_program;
};

/* `text` is NAME, MODULE:NAME, 0xADDRESS, MODULE:0xADDRESS or MODULE+0xOFFSET. */
bool function_lookup_find(struct maps *maps, const char *text, struct function_lookup_effort effort,
                          struct function_match *found, struct error *why);
/*
 * Translates a virtual address of a dso to the address in the process and the offset in the file. False if it is not
 * mapped.
 */
bool function_lookup_locate(const struct maps *maps, const struct dso *dso, uint64_t address, uint64_t *in_process,
                            uint64_t *in_file);
