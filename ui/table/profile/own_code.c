#include "ui/table/profile/own_code.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/model/wait_rules.h"

void own_code_free(struct own_code *code)
{
	free(code->owners);
}

/* The kernel's modules, and those of frames that are only names, are in brackets. Generated code is the user's. */
static bool is_outside_process(const struct profile *profile, const struct frame *frame)
{
	const char *module = profile->modules.items[profile->symbols.items[frame->symbol].module].name;

	return *module == '[' && strcmp(module, "[jit]") != 0;
}

static enum frame_owner owner_of(struct own_code *code, const struct frame *frame, size_t position)
{
	const struct profile *profile = code->profile;
	const struct symbol *symbol = &profile->symbols.items[frame->symbol];

	if (!code->owners)
		code->owners = alloc_zeroed(profile->symbols.count, sizeof *code->owners);
	unsigned char *known = &code->owners[frame->symbol][position < WRAPPER_FRAMES];

	if (!*known) {
		struct wait_frame named = { symbol->name, profile->modules.items[symbol->module].name, frame->file,
			                    .address = !frame->inlined_into };

		*known = (unsigned char)(1 + wait_rules_frame_owner(&named, position));
	}
	return (enum frame_owner)(*known - 1);
}

size_t own_code_find(struct own_code *code, const struct frame *const *frames, size_t depth)
{
	const struct profile *profile = code->profile;
	size_t in_runtime = depth;

	for (size_t i = 0, position = 0; i < depth; i++) {
		if (is_outside_process(profile, frames[i]))
			continue;
		/* Beyond unknown callers, no frame is known to be the innermost. The kernel's may be cut too. */
		if (profile->symbols.items[frames[i]->symbol].kind == SYMBOL_GAP && position)
			break;
		if (profile->symbols.items[frames[i]->symbol].kind == SYMBOL_GAP)
			continue;
		enum frame_owner owner = owner_of(code, frames[i], position++);

		if (owner == OWNER_USER)
			return i;
		in_runtime = owner == OWNER_RUNTIME && in_runtime == depth ? i : in_runtime;
	}
	return in_runtime < depth ? in_runtime : 0;
}

bool own_code_has(struct own_code *code, const struct frame *frame)
{
	return !is_outside_process(code->profile, frame) && owner_of(code, frame, WRAPPER_FRAMES) == OWNER_USER;
}
