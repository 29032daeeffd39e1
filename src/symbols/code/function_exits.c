#include "src/symbols/code/function_exits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"
#include "src/symbols/code/disassembly.h"
#include "src/symbols/code/function_callers.h"
#include "src/symbols/runtimes/demangle.h"

enum {
	MAX_PARTS = 16,
	MAX_PADDING = 64, /* The most bytes between two functions. */
	MAX_STACK_CHECK = 8, /* The most instructions in the stack check at the start of a Go function. */
};

/* A function with the parts (.cold, .part) that the compiler has moved out of it, and the code that it shares. */
struct function_body {
	struct dso *dso;
	struct elf_symbol parts[MAX_PARTS];
	size_t part_count;
	unsigned shared_parts; /* A bit for each part that is another function, into whose middle this one jumps. */
	struct control_flow flow;
};

/* The bit of the part that holds an address; 0 if none does. */
static unsigned holds(const struct function_body *body, uint64_t address)
{
	for (size_t i = 0; i < body->part_count; i++)
		if (address - body->parts[i].address < body->parts[i].size)
			return 1U << i;
	return 0;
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
 * Whether a jump leads into the middle of another function, as those between the C library's versions of memcpy do. One
 * entry of .eh_frame also covers all the stubs of a PLT, whose jumps are tail calls.
 */
static bool is_shared_code(const struct function_body *body, const struct flow_step *jump,
                           const struct elf_symbol *code)
{
	const struct elf_file *file = &body->dso->file;
	GElf_Shdr header;

	if (jump->target == code->address || has_frame(body->dso, jump->address))
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && jump->target - header.sh_addr < header.sh_size &&
		    (header.sh_flags & SHF_EXECINSTR))
			return !strstr(elf_file_section_name(file, section), "plt");
	return false;
}

/* Adds the next function if this one only prepares for it and then runs on into it, as strcasecmp does. */
static bool add_successor(struct function_body *body, struct error *why)
{
	uint64_t end = body->parts->address + body->parts->size;
	struct elf_symbol next;

	for (size_t i = 0; i < body->flow.steps.count; i++)
		if (body->flow.steps.items[i].kind != STEP_PLAIN)
			return true;
	for (uint64_t address = end; address < end + MAX_PADDING; address++) {
		if (dso_find_function(body->dso, address, &next) && next.address == address) {
			body->shared_parts |= 1U << body->part_count;
			return add_part(body, &next, why);
		}
	}
	return true;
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

		if (!is_direct(&step) || holds(body, step.target) || !dso_find_function(body->dso, step.target, &other))
			continue;
		bool is_shared = is_shared_code(body, &step, &other);

		if (!is_shared && !leads_to_part(body, &step, &other))
			continue;
		body->shared_parts |= (unsigned)is_shared << body->part_count;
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

/* After mark_reached(): whether a step is only there because the function shares other code of its part. */
static bool is_foreign(const struct function_body *body, const struct flow_step *step)
{
	return !step->is_reached && (holds(body, step->address) & body->shared_parts);
}

static bool is_jumped_to(const struct function_body *body, uint64_t address)
{
	for (const struct flow_step *step = body->flow.steps.items;
	     step < body->flow.steps.items + body->flow.steps.count; step++)
		if (is_direct(step) && step->target == address && !is_foreign(body, step))
			return true;
	return false;
}

/* Passes over first instructions that can have no uprobe and only fill vector registers, which takes no time. */
static uint64_t pass_vector_setup(const struct function_body *body)
{
	const struct flow_step *step = control_flow_find(&body->flow, body->parts->address);
	const struct flow_step *end = body->flow.steps.items + body->flow.steps.count;

	while (step + 1 < end && step->upsets_uprobes && step->sets_only_vectors && step[1].kind < STEP_JUMP &&
	       !is_jumped_to(body, step->address) && !is_jumped_to(body, step[1].address))
		step++;
	return step->address;
}

static bool find_entry(const struct function_body *body, struct function_exits *exits, struct error *why)
{
	exits->entry = exits->is_go ? pass_stack_check(body) : pass_vector_setup(body);
	for (const struct flow_step *step = body->flow.steps.items;
	     step < body->flow.steps.items + body->flow.steps.count; step++) {
		if (is_direct(step) && holds(body, step->target) && !control_flow_find(&body->flow, step->target))
			return error_set(why,
			                 "it jumps into the middle of an instruction at 0x%" PRIx64
			                 ", so its code is in doubt; measure its caller",
			                 step->target);
	}
	return true;
}

static void add_site(struct function_exits *exits, const struct flow_step *step, enum site_kind kind)
{
	ARRAY_PUSH(&exits->sites, (struct code_site){ step->address, kind });
	exits->upset_uprobes |= step->upsets_uprobes;
}

static bool add_callers(const struct function_body *body, size_t max_sites, struct function_exits *exits)
{
	struct function_callers callers;

	/* Go's tables of methods hold offsets, which the search would not take for addresses. */
	if (exits->is_go || body->shared_parts ||
	    !function_callers_find(body->dso, exits->entry, &body->flow, &callers) ||
	    exits->sites.count + callers.count > max_sites)
		return false;
	for (const struct flow_step *step = callers.steps; step < callers.steps + callers.count; step++)
		add_site(exits, step, step->kind == STEP_CALL ? SITE_CALLER : SITE_JUMPING_CALLER);
	return true;
}

/* If a call can end without a probe's hit, one more probe must show that the loop has ended. */
static void add_loops(const struct function_body *body, struct function_exits *exits)
{
	const struct flow_step *end = body->flow.steps.items + body->flow.steps.count;
	bool may_end_unseen = false;

	for (const struct flow_step *step = body->flow.steps.items; step < end; step++)
		may_end_unseen |= step->kind == STEP_CALL || (step->kind == STEP_BRANCH && !holds(body, step->target));
	for (const struct flow_step *step = body->flow.steps.items; step < end; step++) {
		if (!is_direct(step) || step->target != exits->entry || is_foreign(body, step))
			continue;
		add_site(exits, step, SITE_LOOP);
		if (step->kind == STEP_BRANCH && may_end_unseen && step + 1 < end)
			add_site(exits, step + 1, SITE_LOOP_END);
	}
	error_set(&exits->loop_remark,
	          "a loop leads back to its first instruction and probes cannot go on all its callers instead, so each "
	          "turn runs into probes, whose time is in the figures; measure its caller, or build it with "
	          "-fcf-protection or -fpatchable-function-entry=1");
}

/* Adds the sites at which calls begin. Without exits, the turns of a loop cannot be told from calls. */
static bool add_entries(const struct function_body *body, size_t max_sites, struct function_exits *exits,
                        struct error *why)
{
	bool has_loop = is_jumped_to(body, exits->entry);

	if (has_loop && add_callers(body, max_sites, exits))
		return true;
	if (has_loop && (exits->is_go || !exits->exit_count))
		return error_set(why,
		                 "a loop leads back to its first instruction, so a call cannot be told from a turn "
		                 "of that; measure its caller%s",
		                 exits->is_go ? "" : ", or leave out --until");
	add_site(exits, control_flow_find(&body->flow, exits->entry), SITE_ENTRY);
	if (has_loop)
		add_loops(body, exits);
	return true;
}

static void name_callee(struct dso *dso, const struct flow_step *step, char name[NAME_SIZE])
{
	const char *callee = is_direct(step) ? disassembly_callee(dso, step->target) : NULL;

	demangle(callee ? callee : "another function", name);
}

static bool list_exits(struct function_body *body, struct function_exits *exits, struct error *why)
{
	bool has_indirect_paths = mark_reached(body);
	bool has_no_switch = is_all_reached(body);
	char callee[NAME_SIZE];

	for (const struct flow_step *step = body->flow.steps.items;
	     step < body->flow.steps.items + body->flow.steps.count; step++) {
		if (!has_indirect_paths && is_foreign(body, step))
			continue;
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
		add_site(exits, step, leaves ? SITE_TAIL_CALL : SITE_RETURN);
		exits->exit_count++;
		exits->are_certain &= step->is_reached || has_indirect_paths;
	}
	return exits->exit_count || error_set(why, "it never returns; name where to stop with --until");
}

static struct function_exits begin(const struct dso *dso, const struct elf_symbol *function)
{
	/* The names of the C functions in a Go program have no package. */
	return (struct function_exits){ .is_go = elf_file_section(&dso->file, ".go.buildinfo") &&
		                                 strchr(function->name, '.'),
		                        .are_certain = true };
}

bool function_exits_find(struct dso *dso, const struct elf_symbol *function, size_t max_sites,
                         struct function_exits *exits, struct error *why)
{
	struct function_body body = { .dso = dso };

	*exits = begin(dso, function);
	bool works = add_part(&body, function, why) && add_successor(&body, why) && gather_parts(&body, why) &&
	             find_entry(&body, exits, why) && list_exits(&body, exits, why) &&
	             add_entries(&body, max_sites, exits, why);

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
	if (address == function->address && !is_decoded) {
		ARRAY_PUSH(&exits->sites, (struct code_site){ address, SITE_ENTRY });
		exits->upset_uprobes = body.flow.steps.count && body.flow.steps.items->upsets_uprobes;
	} else if (address == function->address) {
		works = find_entry(&body, exits, why) && add_entries(&body, MAX_CALLERS, exits, why);
	} else if (control_flow_find(&body.flow, address)) {
		exits->are_certain =
			mark_reached(&body) ? is_decoded : control_flow_find(&body.flow, address)->is_reached;
		add_site(exits, control_flow_find(&body.flow, address), SITE_ENTRY);
	} else {
		works = is_decoded && error_set(why, "no instruction starts there; take an address from the profile's "
		                                     "instructions, or from objdump -d");
	}
	free(body.flow.steps.items);
	return works;
}
