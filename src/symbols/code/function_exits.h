/*
 * Finds where probes must go to measure a function's calls: its entry, and each return instruction and tail call.
 * Addresses are virtual addresses of the dso's file. Runs on the analyser thread.
 *
 * If a loop leads back to the function's first instruction, a probe there would fire at each turn. The entry's probes
 * then go on the instructions that call the function or, if those cannot all be known, further probes on the loop tell
 * its turns from calls.
 */
#pragma once

#include "src/symbols/dso.h"

enum site_kind {
	SITE_ENTRY,
	SITE_CALLER, /* A call of the function, in place of its entry. */
	SITE_JUMPING_CALLER, /* A tail call of the function, in place of its entry. */
	SITE_RETURN,
	SITE_TAIL_CALL,
	SITE_LOOP, /* A jump back to the entry. */
	SITE_LOOP_END, /* What follows a conditional SITE_LOOP that is not taken. */
};

struct code_site {
	uint64_t address;
	enum site_kind kind;
};

struct function_exits {
	uint64_t entry; /* The instruction at which the function has its arguments. */
	ARRAY(struct code_site) sites; /* For the caller to free, even after a failure. */
	unsigned exit_count;
	bool is_go;
	bool are_certain; /* Control flow is known to reach each exit, so none of them is data among the code. */
	bool upset_uprobes; /* The kernel cannot put a uprobe on one of the sites. */
	/* What the measured calls will lack or include, and the remedy; or empty. */
	struct error remark, loop_remark;
};

/* Callers take the place of the entry only if there are then at most `max_sites` in all. */
bool function_exits_find(struct dso *dso, const struct elf_symbol *function, size_t max_sites,
                         struct function_exits *exits, struct error *why);
/* Finds only the sites of an entry, for a probe at a function's start or at an instruction inside it. */
bool function_exits_find_point(struct dso *dso, const struct elf_symbol *function, uint64_t address,
                               struct function_exits *exits, struct error *why);
