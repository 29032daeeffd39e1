#include "ui/table/profile/own_code.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/model/wait_rules.h"

void own_code_free(struct own_code *code)
{
	free(code->owners);
}

bool own_code_is_library_file(const char *file)
{
	static const char *const prefixes[] = { "/usr/include/", "/usr/local/include/", "/usr/lib/", "/usr/lib64/",
		                                "/usr/bin/../",  "/usr/local/go/",      "/rustc/",   "/rust/deps/" };
	static const char *const parts[] = { "/include/c++/",         "/lib/gcc/",         "/lib/clang/",
		                             "/sysroot/usr/include/", "/.cargo/registry/", "/.cargo/git/",
		                             "/lib/rustlib/",         "/pkg/mod/",         "/site-packages/",
		                             "/node_modules/" };

	for (size_t i = 0; file && i < COUNT_OF(prefixes); i++)
		if (strncmp(file, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	for (size_t i = 0; file && i < COUNT_OF(parts); i++)
		if (strstr(file, parts[i]))
			return true;
	return false;
}

const struct frame *own_code_line(const struct profile *profile, const struct frame *frame)
{
	const struct frame *host = frame;

	while (host->inlined_into && (!host->file || own_code_is_library_file(host->file)))
		host = &profile->frames.items[host->inlined_into];
	return host->file && !own_code_is_library_file(host->file) ? host : frame;
}

/* The kernel's modules, and those of frames that are only names, are in brackets. Generated code is the user's. */
static bool is_outside_process(const struct profile *profile, const struct frame *frame)
{
	const char *module = profile->modules.items[profile->symbols.items[frame->symbol].module].name;

	return *module == '[' && strcmp(module, "[jit]") != 0;
}

/* Library code, a stub of the PLT, or inlined code to which the compiler has given no line. */
static bool stands_for_its_caller(const struct profile *profile, const struct frame *frame)
{
	const char *suffix = frame->file ? NULL : strrchr(profile->symbols.items[frame->symbol].name, '@');

	if (frame->file)
		return own_code_is_library_file(frame->file);
	return frame->inlined_into || (suffix && strcmp(suffix, "@plt") == 0);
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
	enum frame_owner owner = (enum frame_owner)(*known - 1);
	bool goes_by_file = owner == OWNER_USER && !sampling_has_waits(&profile->sampling);

	return goes_by_file && stands_for_its_caller(profile, frame) ? OWNER_RUNTIME : owner;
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
