/*
 * The control flow of a function's machine code: for each instruction, whether it calls, jumps or returns, and where
 * to. It is the basis for finding a function's exits. For x86-64 and AArch64; runs on the analyser thread.
 */
#pragma once

#include "src/symbols/dso.h"

enum step_kind {
	STEP_PLAIN,
	STEP_CALL,
	STEP_BRANCH, /* A conditional jump: to its target, or on to the next instruction. */
	/* The kinds from here on never go on to the next instruction. */
	STEP_JUMP,
	STEP_RETURN,
	STEP_INDIRECT,
	STEP_TABLE, /* An indirect jump in the form that a switch statement takes. */
	STEP_TRAP,
};

struct flow_step {
	uint64_t address, target;
	enum step_kind kind;
	bool is_padding, has_lock;
	bool upsets_uprobes; /* The kernel would refuse a uprobe here, or carry the instruction out wrongly. */
	bool sets_only_vectors; /* It leaves memory and the general registers alone. Known only for some. */
	bool is_reached; /* For the caller to set. */
};

struct control_flow {
	ARRAY(struct flow_step) steps;
};

/*
 * Adds the instructions of a function, or of a part of one, and keeps the steps sorted by address. False unless the
 * code decodes to its very end. Start with a zeroed flow, and free `steps.items` afterwards.
 */
bool control_flow_add(struct control_flow *flow, const struct dso *dso, const struct elf_symbol *code,
                      struct error *why);
/* Classifies an AArch64 instruction by its bits, which capstone does not know for every kind of jump. */
struct flow_step control_flow_classify_arm(uint64_t address, uint32_t word, bool follows_addition);
/* The step at an address; NULL unless an instruction starts there. */
struct flow_step *control_flow_find(const struct control_flow *flow, uint64_t address);
