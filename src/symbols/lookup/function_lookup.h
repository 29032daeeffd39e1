/*
 * Finds the function that a user has named for probing, among the dsos of one process. If there is none, or several,
 * the error says why and suggests names. It can block on the process and on its files.
 */
#pragma once

#include "src/symbols/lookup/modules.h"

struct function_match {
	struct dso *dso;
	struct elf_symbol function;
	/* In the dso's file: the function's start, unless an address inside the function was given. */
	uint64_t address;
	char name[NAME_SIZE];
	bool is_absent; /* After a failure: another process, or this one later, may have the function. */
	bool has_near_names; /* With `is_absent`: the error lists similar names that the process has. */
	bool is_interpreted; /* With `is_absent`: only a function of the process's interpreter has such a name. */
	bool may_be_in_plugin; /* With `is_absent`: the C library may load it unasked, as it does for names of hosts. */
	bool is_pending; /* With `is_absent`: the process is still starting, and has yet to choose a version of it. */
	struct error remark; /* Which calls will be missing or counted too; or empty. */
	struct error others; /* Which other functions the name could have meant; or empty. */
};

/* How much of a program's debug information to search. That is slow, so it is not repeated for each process. */
struct function_lookup_effort {
	/* Search the debug information to explain why a function is absent, or to warn that some callers inline it. */
	bool advises;
	/* The inode of a program that is known to have inlined no function of that name; or 0. */
	ino_t searched_program;
};

/*
 * `text` is NAME, MODULE:NAME, 0xADDRESS, MODULE:0xADDRESS or MODULE+0xOFFSET. For a function that has several
 * versions, such as memcpy, the match is the one that the process has chosen.
 */
bool function_lookup_find(struct maps *maps, const char *text, struct function_lookup_effort effort,
                          struct function_match *found, struct error *why);
