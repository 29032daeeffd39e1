/* The instructions at which a function's calls begin and end. */
#pragma once

#include "src/symbols/module.h"

struct exit {
	uint64_t address;
	bool is_tail_call;
};

struct exits {
	uint64_t entry;
	ARRAY(struct exit) exits; /* For the caller to free, even after a failure. */
	bool is_go;
	bool are_certain; /* Code is known to lead to each, so that none is data. */
	struct error remark; /* What the calls will lack; or empty. */
};

bool exits_find(struct module *module, const struct elf_symbol *function, struct exits *exits, struct error *why);
/* Only `entry`, for a function's start or for an instruction inside it. */
bool exits_find_point(struct module *module, const struct elf_symbol *function, uint64_t address, struct exits *exits,
                      struct error *why);
