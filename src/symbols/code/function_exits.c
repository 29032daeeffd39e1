#include "src/symbols/code/function_exits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"
#include "src/symbols/code/control_flow.h"
#include "src/symbols/runtimes/demangle.h"

enum {
	MAX_PARTS = 16,
	MAX_STACK_CHECK = 8, /* The most instructions in the stack check at the start of a Go function. */
};

/* A function with the parts (.cold, .part) that the compiler has moved out of it. */
struct function_body {
	struct dso *dso;
	struct elf_symbol parts[MAX_PARTS];
	size_t part_count;
	struct control_flow flow;
};

static bool holds(const struct function_body *body, uint64_t address)
{
	for (size_t i = 0; i < body->part_count; i++)
		if (address - body->parts[i].address < body->parts[i].size)
			return true;
	return false;
}

static bool add_part(struct function_body *body, const struct elf_symbol *part, struct error *why)
{
	if (body->part_count == MAX_PARTS)
		return error_set(why, "its code is in more than %d pieces; measure its caller", MAX_PARTS);
	body->parts[body->part_count++] = *part;
	return control_flow_add(&body->flow, body->dso, part, why);
}

static bool is_named_as_part(const struct function_body *body, const char *name, const char *suffix)
{
	const char *rest = *body->parts->name ? text_after(name, body->parts->name) : NULL;

	return rest && *rest == '.' && strstr(rest, suffix);
}

/* Whether the unwind rules say that the function has a stack frame at this address, as it cannot at a tail call. */
static bool has_frame(struct dso *dso, uint64_t address)
{
	const uint64_t top[2] = { 1, 1 };
	const uint64_t start = 4096;
	const struct cfi_row *row = cfi_find(&dso->cfi, address);
	struct unwind_frame state = { .stack_start = start, .stack = (const void *)top, .stack_bytes = sizeof top };

	for (unsigned i = 0; i < REGISTER_COUNT; i++)
		registers_set(&state.registers, i, i == REGISTER_SP ? start : 2 * start);
	return row &&
	       (!cfi_apply(&dso->cfi, row, &state) || state.base != start + FRAME_RECORD_IS_ON_TOP * sizeof *top);
}

static bool is_direct(const struct flow_step *step)
{
	return step->kind == STEP_JUMP || step->kind == STEP_BRANCH;
}

/*
 * Whether a jump leads to a part of the function. If it is another function after all, its returns still end the call.
 */
static bool leads_to_part(const struct function_body *body, const struct flow_step *jump, const struct elf_symbol *code)
{
	return is_named_as_part(body, code->name, ".part") || has_frame(body->dso, jump->address) ||
	       (jump->kind == STEP_BRANCH && !*code->name && jump->target == code->address);
}

/*
 * Finds the function's parts. One that no symbol names and no jump leads to is missed, and calls that return from there
 * count as abandoned.
 */
static bool gather_parts(struct function_body *body, struct error *why)
{
	const struct symtab *functions = &body->dso->functions;
	struct elf_symbol other;

	for (size_t i = 0; i < functions->symbols.count; i++)
		if (is_named_as_part(body, functions->symbols.items[i].name, ".cold") &&
		    !add_part(body, &functions->symbols.items[i], why))
			return false;
	for (size_t i = 0; i < body->flow.steps.count; i++) {
		struct flow_step step = body->flow.steps.items[i];

		if (!is_direct(&step) || holds(body, step.target) ||
		    !dso_find_function(body->dso, step.target, &other) || !leads_to_part(body, &step, &other))
			continue;
		if (!add_part(body, &other, why))
			return false;
		i = SIZE_MAX; /* Adding the part has moved the steps, so start over. */
	}
	return true;
}

/*
 * Marks the instructions that direct jumps lead to. Returns whether the rest is code too, which a switch statement or
 * an exception leads to. That is believed only with unwind rules, which show that a compiler wrote the code.
 */
static bool mark_reached(struct function_body *body)
{
	bool has_handlers = elf_file_section(&body->dso->file, ".gcc_except_table") ||
	                    elf_file_section(&body->dso->file, ".go.buildinfo");
	const struct flow_step *end = body->flow.steps.items + body->flow.steps.count;
	struct vector starts = { 0 };
	bool has_indirect_paths = false;

	vector_push(&starts, control_flow_find(&body->flow, body->parts->address));
	VECTOR_EACH (struct flow_step, step, &starts) {
		for (; step && step < end && !step->is_reached; step++) {
			step->is_reached = true;
			has_indirect_paths |= step->kind == STEP_TABLE || (step->kind == STEP_CALL && has_handlers) ||
			                      (step->kind == STEP_INDIRECT && has_frame(body->dso, step->address));
			if (is_direct(step))
				vector_push(&starts, control_flow_find(&body->flow, step->target));
			if (step->kind >= STEP_JUMP)
				break;
		}
	}
	vector_free(&starts);
	return has_indirect_paths && cfi_find(&body->dso->cfi, body->parts->address);
}

/* Whether direct jumps reach all of the code. If so, none of the indirect jumps is that of a switch statement. */
static bool is_all_reached(const struct function_body *body)
{
	for (size_t i = 0; i < body->flow.steps.count; i++)
		if (!body->flow.steps.items[i].is_reached && !body->flow.steps.items[i].is_padding)
			return false;
	return true;
}

/* A Go function checks its stack first, and starts over once that has grown. Returns the address after the check. */
static uint64_t pass_stack_check(const struct function_body *body)
{
	const struct flow_step *first = control_flow_find(&body->flow, body->parts->address);
	const struct flow_step *end = body->flow.steps.items + body->flow.steps.count;
	uint64_t entry = first->address;

	for (const struct flow_step *step = first; step + 1 < end && step < first + MAX_STACK_CHECK; step++) {
		const struct flow_step *at =
			step->kind == STEP_BRANCH ? control_flow_find(&body->flow, step->target) : NULL;
		int calls = 0;

		for (; at && at < end && at->kind <= STEP_CALL; at++)
			calls += at->kind == STEP_CALL;
		if (at && at < end && calls == 1 && at->kind == STEP_JUMP && at->target == first->address)
			entry = step[1].address;
	}
	return entry;
}

static bool find_entry(const struct function_body *body, struct function_exits *exits, struct error *why)
{
	exits->entry = exits->is_go ? pass_stack_check(body) : body->parts->address;
	for (const struct flow_step *step = body->flow.steps.items;
	     step < body->flow.steps.items + body->flow.steps.count; step++) {
		if (is_direct(step) && step->target == exits->entry)
			return error_set(why, "a loop leads back to its first instruction, so a call cannot be told "
			                      "from a turn of that; measure its caller, or build it with "
			                      "-fno-optimize-sibling-calls -fno-omit-frame-pointer");
		if (is_direct(step) && holds(body, step->target) && !control_flow_find(&body->flow, step->target))
			return error_set(why,
			                 "it jumps into the middle of an instruction at 0x%" PRIx64
			                 ", so its code is in doubt; measure its caller",
			                 step->target);
	}
	return true;
}

static void name_callee(struct dso *dso, const struct flow_step *step, char name[NAME_SIZE])
{
	const struct elf_symbol *callee = is_direct(step) ? symtab_at(&dso->functions, step->target) : NULL;

	demangle(callee ? callee->name : "another function", name);
}

static bool list_exits(struct function_body *body, struct function_exits *exits, struct error *why)
{
	bool has_indirect_paths = mark_reached(body);
	bool has_no_switch = is_all_reached(body);
	char callee[NAME_SIZE];

	for (const struct flow_step *step = body->flow.steps.items;
	     step < body->flow.steps.items + body->flow.steps.count; step++) {
		bool leaves = is_direct(step)
		                      ? !holds(body, step->target)
		                      : (step->kind == STEP_INDIRECT || (step->kind == STEP_TABLE && has_no_switch)) &&
		                                !has_frame(body->dso, step->address);

		if (leaves)
			name_callee(body->dso, step, callee);
		if (leaves && step->kind != STEP_BRANCH && step->address == exits->entry)
			return error_set(why, "it only jumps to %s; measure that", callee);
		/* A probe on a conditional jump would also fire when it is not taken. */
		if (leaves && step->kind == STEP_BRANCH)
			error_set(&exits->remark,
			          "it may leave by a conditional jump to %s, and such calls count as abandoned; "
			          "measure its caller to include them",
			          callee);
		else if (leaves)
			error_set(&exits->remark,
			          "it may leave by a tail call to %s, and such calls are measured only up to there; "
			          "measure its caller, or build it with -fno-optimize-sibling-calls",
			          callee);
		if (step->kind != STEP_RETURN && (!leaves || step->kind == STEP_BRANCH))
			continue;
		ARRAY_PUSH(&exits->exits, (struct function_exit){ step->address, leaves });
		exits->are_certain &= step->is_reached || has_indirect_paths;
	}
	return exits->exits.count || error_set(why, "it never returns; name where to stop with --until");
}

static struct function_exits begin(const struct dso *dso, const struct elf_symbol *function)
{
	/* The names of the C functions in a Go program have no package. */
	return (struct function_exits){ .is_go = elf_file_section(&dso->file, ".go.buildinfo") &&
		                                 strchr(function->name, '.'),
		                        .are_certain = true };
}

bool function_exits_find(struct dso *dso, const struct elf_symbol *function, struct function_exits *exits,
                         struct error *why)
{
	struct function_body body = { .dso = dso };

	*exits = begin(dso, function);
	bool works = add_part(&body, function, why) && gather_parts(&body, why) && find_entry(&body, exits, why) &&
	             list_exits(&body, exits, why);

	free(body.flow.steps.items);
	return works;
}

bool function_exits_find_point(struct dso *dso, const struct elf_symbol *function, uint64_t address,
                               struct function_exits *exits, struct error *why)
{
	struct function_body body = { .dso = dso };
	bool is_decoded = add_part(&body, function, why);
	bool works = true;

	*exits = begin(dso, function);
	exits->entry = address;
	if (address == function->address) {
		works = !is_decoded || find_entry(&body, exits, why);
	} else if (control_flow_find(&body.flow, address)) {
		exits->are_certain =
			mark_reached(&body) ? is_decoded : control_flow_find(&body.flow, address)->is_reached;
	} else {
		works = is_decoded && error_set(why, "no instruction starts there; take an address from the profile's "
		                                     "instructions, or from objdump -d");
	}
	free(body.flow.steps.items);
	return works;
}
