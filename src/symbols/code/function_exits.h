/*
 * Finds where probes must go to measure a function's calls: its entry, and each return instruction and tail call.
 * Addresses are virtual addresses of the dso's file. Runs on the analyser thread.
 */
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
	bool are_certain; /* Control flow is known to reach each exit, so none of them is data among the code. */
	struct error remark; /* What the measured calls will lack, and the remedy; or empty. */
};

bool function_exits_find(struct dso *dso, const struct elf_symbol *function, struct function_exits *exits,
                         struct error *why);
/* Finds only `entry`, for a probe at a function's start or at an instruction inside it. */
bool function_exits_find_point(struct dso *dso, const struct elf_symbol *function, uint64_t address,
                               struct function_exits *exits, struct error *why);
