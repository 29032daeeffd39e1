/* From a function as a user names it to its code in a process. */
#pragma once

#include "src/symbols/space.h"

struct found {
	struct module *module;
	struct elf_symbol function;
	uint64_t address; /* In the module's file: the function's start, unless an address inside it was given. */
	char name[NAME_SIZE];
	bool is_absent; /* Of a failure: another process, or this one later, may have it. */
	struct error remark; /* Which of its calls will not be seen; or empty. */
};

/* `text` is NAME, MODULE:NAME, 0xADDRESS, MODULE:0xADDRESS or MODULE+0xOFFSET. Advice on an absent one takes time. */
bool lookup_function(struct space *space, const char *text, bool advises, struct found *found, struct error *why);
/* Where an address of a module's file is in the process and in the file. False if that is not mapped. */
bool lookup_place(const struct space *space, const struct module *module, uint64_t address, uint64_t *in_process,
                  uint64_t *in_file);
