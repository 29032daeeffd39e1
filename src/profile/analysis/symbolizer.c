#include "src/profile/analysis/symbolizer.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/os/fd_limit.h"
#include "src/perf/diagnosis.h"
#include "src/profile/analysis/jit_frames.h"
#include "src/symbols/runtimes/demangle.h"
#include "src/symbols/safe_file.h"

enum {
	MAX_ORIGINS = 64, /* Each may take a descriptor. */
	NOBODY = 65534,
};

void symbolizer_free(struct symbolizer *symbolizer)
{
	key_map_free(&symbolizer->by_address);
	key_map_free(&symbolizer->by_symbol);
	key_map_free(&symbolizer->runtime_symbols);
	key_map_free(&symbolizer->runtime_frames);
	key_map_free(&symbolizer->origins_by_symbol);
	for (size_t i = 0; i < symbolizer->origins.count; i++)
		safe_file_close_root(symbolizer->origins.items[i].root_fd);
	free(symbolizer->origins.items);
}

/* The one frame of a symbol whose addresses are not told apart. */
static uint32_t plain_frame(struct symbolizer *symbolizer, uint32_t symbol)
{
	uint32_t found = key_map_find(&symbolizer->by_symbol, symbol);

	return found ? found
	             : key_map_add(&symbolizer->by_symbol, symbol,
	                           call_tree_add_frame(symbolizer->tree, (struct frame){ .symbol = symbol }));
}

/* The symbol for all the code of a module of which nothing more is known, such as "[libc.so.6]". */
static uint32_t catch_all_symbol(struct symbolizer *symbolizer, uint32_t module)
{
	const char *own_name = symbolizer->tree->profile->modules.items[module].name;
	char name[NAME_SIZE];

	snprintf(name, sizeof name, *own_name == '[' ? "%s" : "[%s]", own_name);
	return call_tree_named_symbol(symbolizer->tree, SYMBOL_UNNAMED, name, module);
}

uint32_t symbolizer_gap(struct symbolizer *symbolizer, const char *name)
{
	return plain_frame(symbolizer, call_tree_named_symbol(symbolizer->tree, SYMBOL_GAP, name, 0));
}

uint32_t symbolizer_named_frame(struct symbolizer *symbolizer, const char *name, const char *label)
{
	struct call_tree *tree = symbolizer->tree;

	return call_tree_has_room(tree) ? plain_frame(symbolizer, call_tree_named_symbol(tree, SYMBOL_FUNCTION, name,
	                                                                                 call_tree_label(tree, label)))
	                                : 0;
}

static uint32_t placeholder_frame(struct symbolizer *symbolizer, const char *name, const char *remark)
{
	struct dso *dso = dso_cache_placeholder(symbolizer->dso_cache, name, remark);

	return plain_frame(symbolizer, catch_all_symbol(symbolizer, call_tree_module(symbolizer->tree, dso)));
}

uint32_t symbolizer_unknown_frame(struct symbolizer *symbolizer)
{
	return placeholder_frame(
		symbolizer, UNKNOWN_NAME,
		"the process ended or unmapped this code before we could look, or its maps may not be read; "
		"start it under pfmtop with --follow exact, or run as root");
}

uint32_t symbolizer_guest_frame(struct symbolizer *symbolizer)
{
	return placeholder_frame(symbolizer, "[guest]", "this code runs inside a virtual machine; profile it there");
}

/* Adds the frames of the real and the inlined functions at an address, and returns the innermost. */
static uint32_t add_frames(struct symbolizer *symbolizer, uint32_t module, struct dso_address location)
{
	struct call_tree *tree = symbolizer->tree;
	struct source_location locations[MAX_INLINE_DEPTH];
	struct elf_symbol function;
	char name[NAME_SIZE];
	uint32_t frame = 0;

	for (size_t i = dso_find_lines(location.dso, location.address, locations); i-- > 0;) {
		uint32_t symbol = 0;

		if (locations[i].inlined) {
			demangle(locations[i].inlined, name);
			symbol = call_tree_named_symbol(tree, SYMBOL_INLINED, name, module);
		} else if (dso_find_function(location.dso, location.address, &function)) {
			symbol = call_tree_symbol_at(tree, SYMBOL_FUNCTION, &function, module);
		} else {
			symbol = catch_all_symbol(symbolizer, module);
		}
		frame = call_tree_add_frame(tree, (struct frame){ symbol, frame,
		                                                  line_table_path(&locations[i], tree->profile->names),
		                                                  locations[i].line, location.address });
	}
	return frame;
}

/* Numbers the process's user and root directory, from 1. Beyond the most, processes get an origin without rights. */
static uint32_t origin_of(struct symbolizer *symbolizer, struct process_entry *process)
{
	const struct perf_map *identity = &process->runtimes.perf_map;
	int root_fd = process->maps.root_fd;
	struct stat root = { 0 };

	if (process->origin)
		return process->origin;
	if (root_fd != HOST_ROOT)
		fstat(root_fd, &root);
	struct source_origin wanted = { identity->has_owner ? identity->uid : NOBODY, root.st_dev, root.st_ino,
		                        .root_fd = HOST_ROOT };

	if (symbolizer->origins.count >= MAX_ORIGINS)
		wanted = (struct source_origin){ NOBODY, .root_fd = HOST_ROOT };
	for (size_t i = 0; i < symbolizer->origins.count && !process->origin; i++) {
		const struct source_origin *known = &symbolizer->origins.items[i];

		if (known->uid == wanted.uid && known->device == wanted.device && known->inode == wanted.inode)
			process->origin = (uint32_t)i + 1;
	}
	if (!process->origin) {
		if (wanted.inode && (wanted.root_fd = fd_limit_admit(fcntl(root_fd, F_DUPFD_CLOEXEC, 0))) < 0)
			wanted.uid = NOBODY;
		ARRAY_PUSH(&symbolizer->origins, wanted);
		process->origin = (uint32_t)symbolizer->origins.count;
	}
	struct source_origin *origin = &symbolizer->origins.items[process->origin - 1];

	origin->born_at = fmax(origin->born_at, identity->born_at);
	return process->origin;
}

/* The first function of a name gets the symbol that waits find by that name. */
static uint32_t runtime_symbol(struct symbolizer *symbolizer, struct process_entry *process,
                               const struct runtime_frame *frame, enum symbol_kind kind)
{
	struct call_tree *tree = symbolizer->tree;
	uint32_t module = call_tree_module_named(tree, frame->module ? frame->module : JIT_MODULE);

	if (!frame->function)
		return catch_all_symbol(symbolizer, module);
	uint32_t symbol = call_tree_named_symbol(tree, kind, frame->function, module);
	uint32_t origin = origin_of(symbolizer, process);
	uint64_t key = mix_u64(key_map_pair(symbol, origin), frame->identity);
	uint32_t found = key_map_find(&symbolizer->runtime_symbols, key);

	if (found)
		return found;
	if (key_map_find(&symbolizer->origins_by_symbol, symbol))
		symbol = call_tree_add_symbol(tree, kind, frame->function, module);
	key_map_add(&symbolizer->origins_by_symbol, symbol, origin);
	return key_map_add(&symbolizer->runtime_symbols, key, symbol);
}

uint32_t symbolizer_runtime_frame(struct symbolizer *symbolizer, struct process_entry *process,
                                  const struct runtime_frame *frame, uint32_t inlined_into)
{
	struct call_tree *tree = symbolizer->tree;

	if (!call_tree_has_room(tree))
		return 0;
	struct frame wanted = {
		runtime_symbol(symbolizer, process, frame, inlined_into ? SYMBOL_INLINED : SYMBOL_FUNCTION),
		inlined_into, frame->file && frame->line ? string_pool_intern(tree->profile->names, frame->file) : NULL,
		.line = frame->file ? frame->line : 0
	};
	uint64_t key = mix_u64(key_map_pair(wanted.symbol, inlined_into),
	                       key_map_pair(wanted.file ? string_pool_id(wanted.file) : 0, wanted.line));
	uint32_t found = key_map_find(&symbolizer->runtime_frames, key);

	return found ? found : key_map_add(&symbolizer->runtime_frames, key, call_tree_add_frame(tree, wanted));
}

void symbolizer_remark(struct symbolizer *symbolizer, uint32_t frame, const char *remark)
{
	struct profile *profile = symbolizer->tree->profile;
	uint32_t module = profile->symbols.items[profile->frames.items[frame].symbol].module;

	if (module)
		profile->modules.items[module].remark = string_pool_intern(profile->names, remark);
}

const struct source_origin *symbolizer_origin(const struct symbolizer *symbolizer, uint32_t symbol)
{
	uint32_t origin = key_map_find(&symbolizer->origins_by_symbol, symbol);

	return origin ? &symbolizer->origins.items[origin - 1] : NULL;
}

uint32_t symbolizer_user_frame(struct symbolizer *symbolizer, struct process_entry *process, uint64_t address)
{
	if (runtime_process_is_token(address))
		return jit_frames_find(symbolizer, process, address);
	struct mapping *mapping = maps_find_or_reload(&process->maps, address);

	if (!mapping)
		return symbolizer_unknown_frame(symbolizer);
	struct dso_address location = maps_resolve_code(&process->maps, mapping, address);

	if (!location.dso)
		return jit_frames_find(symbolizer, process, address);
	uint32_t module = call_tree_module(symbolizer->tree, location.dso);

	if (!location.has_address || !module)
		return plain_frame(symbolizer, catch_all_symbol(symbolizer, module));
	uint64_t key = call_tree_key(module, location.address);
	uint32_t found = key_map_find(&symbolizer->by_address, key);

	return found || !call_tree_has_room(symbolizer->tree)
	               ? found
	               : key_map_add(&symbolizer->by_address, key, add_frames(symbolizer, module, location));
}

void symbolizer_name_again(struct symbolizer *symbolizer, uint32_t frame)
{
	struct profile *profile = symbolizer->tree->profile;
	uint32_t module = profile->symbols.items[profile->frames.items[frame].symbol].module;
	struct dso_address location = { symbolizer->tree->dsos.items[module], true,
		                        profile->frames.items[frame].address };

	if (key_map_find(&symbolizer->by_address, call_tree_key(module, location.address)) != frame)
		return;
	/* The call tree knows the old frame's index, so the innermost of the new frames moves there. */
	add_frames(symbolizer, module, location);
	profile->frames.items[frame] = profile->frames.items[--profile->frames.count];
}

uint32_t symbolizer_kernel_frame(struct symbolizer *symbolizer, uint64_t address)
{
	kallsyms_load(symbolizer->kallsyms);
	const struct elf_symbol *function = symtab_find(&symbolizer->kallsyms->functions, address);
	uint64_t key = call_tree_key(0, function ? function->address : 0);
	uint32_t found = key_map_find(&symbolizer->by_address, key);

	if (found || !call_tree_has_room(symbolizer->tree))
		return found;
	const char *owner = function && kallsyms_module_of(function) ? kallsyms_module_of(function) : KERNEL_NAME;
	struct error remark;

	if (symbolizer->kallsyms->functions.symbols.count)
		error_set(&remark,
		          "the kernel lists its functions but not their code or lines; read those in its source");
	else
		diagnosis_hidden_kernel(&remark);
	uint32_t module =
		call_tree_module(symbolizer->tree, dso_cache_placeholder(symbolizer->dso_cache, owner, remark.message));
	uint32_t symbol = function ? call_tree_symbol_at(symbolizer->tree, SYMBOL_FUNCTION, function, module)
	                           : catch_all_symbol(symbolizer, module);

	return key_map_add(&symbolizer->by_address, key, plain_frame(symbolizer, symbol));
}
