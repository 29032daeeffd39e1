/* From a function as a user names it to its code in a process. */
#pragma once

#include "src/symbols/maps.h"

struct function_match {
	struct dso *dso;
	struct elf_symbol function;
	uint64_t address; /* In the module's file: the function's start, unless an address inside it was given. */
	char name[NAME_SIZE];
	bool is_absent; /* Of a failure: another process, or this one later, may have it. */
	bool has_near_names; /* Of such a failure: its message lists similar names that the process has. */
	struct error remark; /* Which of its calls will not be seen; or empty. */
	struct error others; /* Which other functions the name could have meant; or empty. */
};

/* Reading all of a program's debug information takes time, so it is not done again for each of its processes. */
struct function_lookup_effort {
	bool advises; /* On a function that is absent, or inlined for some callers. */
	ino_t searched_program; /* It is known to have inlined no function of that name; or 0. */
};

/* `text` is NAME, MODULE:NAME, 0xADDRESS, MODULE:0xADDRESS or MODULE+0xOFFSET. */
bool function_lookup_find(struct maps *maps, const char *text, struct function_lookup_effort effort,
                          struct function_match *found, struct error *why);
/* Where an address of a module's file is in the process and in the file. False if that is not mapped. */
bool function_lookup_locate(const struct maps *maps, const struct dso *dso, uint64_t address, uint64_t *in_process,
                            uint64_t *in_file);
