/* The instructions at which a function's calls begin and end. */
#pragma once

#include "src/symbols/dso.h"

struct function_exit {
	uint64_t address;
	bool is_tail_call;
};

struct function_exits {
	uint64_t entry;
	ARRAY(struct function_exit) exits; /* For the caller to free, even after a failure. */
	bool is_go;
	bool are_certain; /* Code is known to lead to each, so that none is data. */
	struct error remark; /* What the calls will lack; or empty. */
};

bool function_exits_find(struct dso *dso, const struct elf_symbol *function, struct function_exits *exits,
                         struct error *why);
/* Only `entry`, for a function's start or for an instruction inside it. */
bool function_exits_find_point(struct dso *dso, const struct elf_symbol *function, uint64_t address,
                               struct function_exits *exits, struct error *why);
