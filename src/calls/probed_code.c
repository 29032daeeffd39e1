#include "src/calls/probed_code.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/u64.h"

/* Libraries that are loaded later, and generated code, lie within this distance of the code that is there. */
static const uint64_t code_reach = UINT64_C(1) << 36;
static const uint64_t stack_reach = 16 << 20;

static void add_code_area(struct probed_code *code, struct address_range area)
{
	struct address_range *last =
		code->code_areas.count ? &code->code_areas.items[code->code_areas.count - 1] : NULL;

	/* Low addresses are also the values of ordinary integers, so only the very code counts there. */
	if (area.start >= 2 * code_reach && area.end <= UINT64_MAX - code_reach)
		area = (struct address_range){ area.start - code_reach, area.end + code_reach };
	if (last && area.start <= last->end)
		*last = (struct address_range){ min_u64(last->start, area.start), max_u64(last->end, area.end) };
	else
		ARRAY_PUSH(&code->code_areas, area);
}

struct probed_code *probed_code_create(const char *maps, uint64_t exec_id)
{
	struct probed_code *code = alloc_zeroed(1, sizeof *code);

	code->maps = alloc_string(maps);
	code->time_ns = clock_now();
	code->exec_id = exec_id;
	for (const char *next; (next = strchr(maps, '\n')); maps = next + 1) {
		char *rest = NULL;
		uint64_t start = strtoull(maps, &rest, 16);
		uint64_t end = strtoull(rest + 1, &rest, 16);

		if (next - rest > (ptrdiff_t)strlen(" r-x") && rest[3] == 'x')
			add_code_area(code, (struct address_range){ start, end });
	}
	return probed_code_retain(code);
}

struct probed_code *probed_code_retain(struct probed_code *code)
{
	if (code)
		atomic_fetch_add(&code->references, 1);
	return code;
}

void probed_code_release(struct probed_code *code)
{
	if (!code || atomic_fetch_sub(&code->references, 1) > 1)
		return;
	for (size_t i = 0; i < FUNCTION_LIMIT; i++)
		signature_free(code->functions[i].signature);
	free(code->code_areas.items);
	free(code->maps);
	free(code);
}

static uint64_t scrub_word(const struct probed_code *code, uint64_t stack_pointer, uint64_t word)
{
	uint64_t address = word & CODE_ADDRESS_MASK;

	if (word == 0 || word - stack_pointer < stack_reach)
		return word;
	size_t after = array_upper_bound(code->code_areas.items, code->code_areas.count, sizeof(struct address_range),
	                                 address);

	/* The address after a call that never returns may be the end of the code. */
	return after > 0 && address <= code->code_areas.items[after - 1].end ? address : 0;
}

void probed_code_scrub(const struct probed_code *code, struct sample *sample)
{
	uint64_t stack_pointer = sample->registers.values[REGISTER_SP];
	uint64_t *words = (uint64_t *)sample->stack;
	size_t count = sample->stack_bytes / sizeof *words;

	for (unsigned i = 0; i < REGISTER_COUNT; i++)
		if (i != REGISTER_PC)
			sample->registers.values[i] = scrub_word(code, stack_pointer, sample->registers.values[i]);
	for (size_t i = 0; i < count; i++)
		words[i] = scrub_word(code, stack_pointer, words[i]);
	if (sample->stack_bytes % sizeof *words)
		memset(&words[count], 0, sample->stack_bytes % sizeof *words);
}
