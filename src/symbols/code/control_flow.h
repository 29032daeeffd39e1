/* Where each instruction of a stretch of code can go next. */
#pragma once

#include "src/symbols/dso.h"

enum step_kind {
	STEP_PLAIN,
	STEP_CALL,
	STEP_BRANCH, /* To its target, or on. */
	/* These never go on to the next. */
	STEP_JUMP,
	STEP_RETURN,
	STEP_INDIRECT,
	STEP_TABLE, /* An indirect jump in the form that a switch takes. */
	STEP_TRAP,
};

struct flow_step {
	uint64_t address, target;
	enum step_kind kind;
	bool is_padding, has_lock;
	bool is_reached; /* For its user to set. */
};

struct control_flow {
	ARRAY(struct flow_step) steps;
};

/* Adds all of a function or of a part of one, and keeps the steps sorted. False unless it decodes to its very end. */
bool control_flow_add(struct control_flow *flow, const struct dso *dso, const struct elf_symbol *code,
                      struct error *why);
/* NULL unless an instruction starts there. */
struct flow_step *control_flow_find(const struct control_flow *flow, uint64_t address);
