#include "src/symbols/unwind/frame_size.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/symbols/code/control_flow.h"
#include "src/symbols/code/disassembly.h"

/* These stand in place of a size. */
enum {
	NOT_REACHED = -1,
	VARYING = -2,
};

enum {
	MAX_FRAME_BYTES = 1 << 28
};

/* What an instruction adds to the frame. */
struct growth {
	bool is_known;
	int64_t bytes;
};

struct size_search {
	struct cfi *cfi;
	struct control_flow flow;
	struct growth *growths; /* For each step of the flow, like `sizes`. */
	int64_t *sizes;
	ARRAY(size_t) pending; /* The steps whose sizes have changed. */
	int64_t at_indirect_jumps;
};

/* The number that the text begins with, times `factor`. It is not known unless `ending` follows the number. */
static struct growth parse_growth(const char *text, const char *ending, int64_t factor)
{
	char *rest = NULL;
	int64_t number = text ? strtoll(text, &rest, 0) : 0;

	if (!text || rest == text || strcmp(rest, ending) != 0 || number < -MAX_FRAME_BYTES || number > MAX_FRAME_BYTES)
		return (struct growth){ 0 };
	return (struct growth){ true, number * factor };
}

static struct growth growth_on_x86(const char *verb, const char *operands)
{
	if (text_after(verb, "push"))
		return (struct growth){ true, 8 };
	if (strcmp(verb, "pop") == 0 || text_after(verb, "popf"))
		return (struct growth){ strcmp(operands, "rsp") != 0, -8 };
	if (strcmp(verb, "leave") == 0 || strcmp(verb, "enter") == 0 ||
	    (strcmp(verb, "xchg") == 0 && strstr(operands, ", rsp")))
		return (struct growth){ 0 };
	if (!text_after(operands, "rsp,") || strcmp(verb, "cmp") == 0 || strcmp(verb, "test") == 0)
		return (struct growth){ true, 0 };
	if (strcmp(verb, "sub") == 0 || strcmp(verb, "add") == 0)
		return parse_growth(text_after(operands, "rsp, "), "", *verb == 's' ? 1 : -1);
	return parse_growth(strcmp(verb, "lea") == 0 ? text_after(operands, "rsp, [rsp - ") : NULL, "]", 1);
}

static struct growth growth_on_arm(const char *verb, const char *operands)
{
	const char *base = strstr(operands, "[sp");
	const char *amount = text_after(operands, "sp, sp, #");
	int64_t sign = strcmp(verb, "sub") == 0 ? 1 : -1;

	if (base && strchr(base, '!'))
		return parse_growth(text_after(base, "[sp, #"), "]!", -1);
	if (base && text_after(base, "[sp], "))
		return parse_growth(text_after(base, "[sp], #"), "", -1);
	if (!text_after(operands, "sp,") || strcmp(verb, "cmp") == 0)
		return (struct growth){ true, 0 };
	if (strcmp(verb, "sub") != 0 && strcmp(verb, "add") != 0)
		return (struct growth){ 0 };
	return strstr(operands, "lsl") ? parse_growth(amount, ", lsl #12", sign * 4096)
	                               : parse_growth(amount, "", sign);
}

/*
 * With -fstack-clash-protection, GCC makes a large frame in a loop that takes a page at each turn, down to an address
 * that it has put in r11 just before. All of the growth is put down to that instruction.
 */
static void read_growths(struct size_search *search, struct disassembly *code)
{
	struct growth probed = { 0 };

	for (size_t i = 0; i < search->flow.steps.count; i++) {
		const struct decoded_instruction *instruction =
			disassembly_at(code, search->flow.steps.items[i].address);
		struct growth *growth = &search->growths[i];

		/* The AArch64 instructions that capstone does not know are vector code and pointer authentication. */
		if (!instruction) {
			*growth = (struct growth){ true, 0 };
			continue;
		}
		const char *verb = instruction->mnemonic;

		*growth = (code->machine == EM_AARCH64 ? growth_on_arm : growth_on_x86)(verb, instruction->operands);
		const struct flow_step *loop =
			i + 3 < search->flow.steps.count ? &search->flow.steps.items[i + 3] : NULL;

		if (probed.is_known && growth->bytes > 0 && loop && loop->kind == STEP_BRANCH &&
		    loop->target == instruction->address) {
			growth[-1] = probed;
			growth->bytes = 0;
		}
		probed = parse_growth(
			strcmp(verb, "lea") == 0 ? text_after(instruction->operands, "r11, [rsp - ") : NULL, "]", 1);
	}
}

static int64_t join(int64_t known, int64_t size)
{
	return known == NOT_REACHED || known == size ? size : VARYING;
}

static void arrive(struct size_search *search, size_t step, int64_t size)
{
	if (step >= search->flow.steps.count || join(search->sizes[step], size) == search->sizes[step])
		return;
	search->sizes[step] = join(search->sizes[step], size);
	ARRAY_PUSH(&search->pending, step);
}

/* Tells a computed goto from a tail call through a pointer, before which the function has left its frame. */
static bool is_in_frame(const struct size_search *search, uint64_t address)
{
	const struct cfi_row *row = cfi_find(search->cfi, address);

	return row && row->base_register != REGISTER_SP;
}

static void follow_paths(struct size_search *search)
{
	while (search->pending.count) {
		size_t at = search->pending.items[--search->pending.count];
		const struct flow_step *step = &search->flow.steps.items[at];
		const struct flow_step *target = step->kind == STEP_BRANCH || step->kind == STEP_JUMP
		                                         ? control_flow_find(&search->flow, step->target)
		                                         : NULL;
		int64_t size = search->sizes[at] + search->growths[at].bytes;

		if (search->sizes[at] == VARYING || !search->growths[at].is_known || size < 0 || size > MAX_FRAME_BYTES)
			size = VARYING;
		if (target)
			arrive(search, (size_t)(target - search->flow.steps.items), size);
		if (step->kind < STEP_JUMP)
			arrive(search, at + 1, size);
		if (step->kind == STEP_TABLE || (step->kind == STEP_INDIRECT && is_in_frame(search, step->address)))
			search->at_indirect_jumps = join(search->at_indirect_jumps, size);
	}
}

/* Code to which no direct jump leads, such as the cases of a switch, begins with the frame of the indirect jumps. */
static void follow_all_paths(struct size_search *search, int64_t at_entry)
{
	const struct flow_step *steps = search->flow.steps.items;

	arrive(search, 0, at_entry);
	follow_paths(search);
	for (int64_t assumed = NOT_REACHED; assumed != search->at_indirect_jumps;) {
		bool is_first_round = assumed == NOT_REACHED;

		assumed = search->at_indirect_jumps;
		for (size_t i = 1; i < search->flow.steps.count; i++) {
			bool is_new = is_first_round && search->sizes[i] == NOT_REACHED && !steps[i].is_padding;

			search->flow.steps.items[i].is_reached |= is_new;
			if (steps[i].is_reached)
				arrive(search, i, assumed);
			follow_paths(search);
		}
	}
}

/* The frame's size at the function's first instruction; VARYING if that is no entry, as in a function's cold part. */
static int64_t size_at_entry(struct dso *dso, const struct elf_symbol *function)
{
	const struct cfi_row *row = cfi_find(&dso->cfi, function->address);

	if (!row) /* Only the call has taken stack so far. */
		return FRAME_RECORD_IS_ON_TOP ? (int64_t)sizeof(uint64_t) : 0;
	return row->base_register == REGISTER_SP && row->base_offset >= 0 ? row->base_offset : VARYING;
}

bool frame_size_find(struct dso *dso, uint64_t address, uint32_t *size)
{
	struct size_search search = { &dso->cfi, .at_indirect_jumps = NOT_REACHED };
	struct elf_symbol function;
	struct disassembly code;
	int64_t found = VARYING;

	if (dso_find_function(dso, address, &function) &&
	    control_flow_add(&search.flow, dso, &function, &(struct error){ 0 }) &&
	    disassembly_open(&code, dso, &function, &(struct error){ 0 })) {
		size_t count = search.flow.steps.count;
		size_t rank = array_upper_bound(search.flow.steps.items, count, sizeof(struct flow_step), address);

		search.growths = alloc_zeroed(count, sizeof *search.growths);
		search.sizes = alloc_zeroed(count, sizeof *search.sizes);
		for (size_t i = 0; i < count; i++)
			search.sizes[i] = NOT_REACHED;
		if (code.bytes && rank) {
			read_growths(&search, &code);
			follow_all_paths(&search, size_at_entry(dso, &function));
			found = search.sizes[rank - 1];
		}
		disassembly_close(&code);
	}
	free(search.flow.steps.items);
	free(search.growths);
	free(search.sizes);
	free(search.pending.items);
	*size = (uint32_t)found;
	return found >= 0;
}
