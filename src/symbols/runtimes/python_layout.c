#include "src/symbols/runtimes/python_layout.h"

#include <string.h>

#include "src/base/alloc.h"

#define USE_SUPPORTED "run the program with Python 3.11 to 3.14"

enum {
	LISTED_WORDS = 40, /* How much of `_Py_DebugOffsets` is read. */
	LISTED_FREE_THREADED = 2,
	MOST_OFFSET = 1 << 20,
	RELEASE_CANDIDATE = 0xc, /* The layout of a version may change until this release level. */
};

/* Which words of `_Py_DebugOffsets` have the offsets of the same names. */
struct listed_words {
	unsigned runtime_interpreters, interpreter_next, interpreter_threads, lock, thread_top, thread_id, thread_chunk;
};

static const struct python_version {
	struct python_layout layout;
	struct listed_words listed;
} versions[] = {
	{ .layout = { 11, .runtime_interpreters = 40, .interpreter_threads = 16, .lock = 360, .thread_top = 56,
	              .thread_id = 160, .thread_chunk = 296, .c_frame_top = 8, .c_frame_previous = 16, .frame_code = 32,
	              .frame_previous = 48, .frame_owner = 69, .code_first_line = 72, .code_instructions = 184,
	              .ascii_data = 48, .string_data = 72 } },
	{ .layout = { 12, .runtime_interpreters = 40, .interpreter_threads = 72, .lock = 384, .thread_top = 56,
	              .thread_id = 144, .thread_chunk = 232, .c_frame_previous = 8, .frame_previous = 8,
	              .frame_owner = 70, .code_first_line = 68, .code_instructions = 192, .ascii_data = 40,
	              .string_data = 56 } },
	{ { 13, .frame_previous = 8, .frame_owner = 70, .code_first_line = 68, .code_instructions = 200,
	    .ascii_data = 40, .string_data = 56 },
	  { 5, 8, 9, 14, 23, 25, 26 } },
	{ { 14, .frame_previous = 8, .frame_owner = 74, .code_first_line = 68, .code_instructions = 208,
	    .ascii_data = 40, .string_data = 56 },
	  { 5, 8, 9, 15, 26, 28, 29 } },
};

/* The symbols that every interpreter exports for its extension modules, so that stripping leaves them. */
struct exported_symbols {
	GElf_Sym loop, runtime, code_type, version;
};

static const struct python_version *find_version(unsigned minor)
{
	for (size_t i = 0; i < COUNT_OF(versions); i++)
		if (versions[i].layout.minor == minor)
			return &versions[i];
	return NULL;
}

const struct python_layout *python_layout_of_version(unsigned minor)
{
	return find_version(minor) ? &find_version(minor)->layout : NULL;
}

static GElf_Sym *place_for(struct exported_symbols *symbols, const char *name)
{
	if (strcmp(name, "_PyEval_EvalFrameDefault") == 0 ||
	    (!symbols->loop.st_value && strcmp(name, "PyEval_EvalFrameEx") == 0))
		return &symbols->loop;
	if (strcmp(name, "_PyRuntime") == 0)
		return &symbols->runtime;
	if (strcmp(name, "PyCode_Type") == 0)
		return &symbols->code_type;
	return strcmp(name, "Py_Version") == 0 ? &symbols->version : NULL;
}

static void find_symbols(const struct elf_file *binary, const char *table, struct exported_symbols *symbols)
{
	Elf_Scn *section = elf_file_section(binary, table);
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!section || !gelf_getshdr(section, &header))
		return;
	Elf_Data *data = elf_getdata(section, NULL);

	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(binary->elf, header.sh_link, symbol.st_name);
		GElf_Sym *place = name && symbol.st_shndx != SHN_UNDEF ? place_for(symbols, name) : NULL;

		if (place)
			*place = symbol;
	}
}

static bool take_listed(const uint64_t words[LISTED_WORDS], const struct listed_words *listed,
                        struct python_layout *layout)
{
	const struct {
		uint32_t *offset;
		uint64_t value, most;
	} members[] = {
		{ &layout->runtime_interpreters, words[listed->runtime_interpreters], MOST_OFFSET },
		{ &layout->interpreter_next, words[listed->interpreter_next], MOST_OFFSET },
		{ &layout->interpreter_threads, words[listed->interpreter_threads], MOST_OFFSET },
		{ &layout->lock, words[listed->lock], MOST_OFFSET },
		{ &layout->thread_top, words[listed->thread_top], PYTHON_MOST_THREAD_BYTES - 8 },
		{ &layout->thread_id, words[listed->thread_id], PYTHON_MOST_THREAD_BYTES - 8 },
		{ &layout->thread_chunk, words[listed->thread_chunk], PYTHON_MOST_THREAD_BYTES - 16 },
	};

	for (size_t i = 0; i < COUNT_OF(members); i++) {
		if (members[i].value > members[i].most)
			return false;
		*members[i].offset = (uint32_t)members[i].value;
	}
	return memcmp(words, "xdebugpy", sizeof *words) == 0;
}

static bool choose_layout(const struct elf_file *binary, const struct exported_symbols *symbols,
                          struct python_layout *layout, struct error *why)
{
	uint64_t words[LISTED_WORDS] = { 0 };
	uint32_t number = 0;

	if (gelf_getclass(binary->elf) != ELFCLASS64)
		return error_set(why, "the functions of a 32-bit Python cannot be read; use a 64-bit one");
	if (!symbols->version.st_value || !elf_file_read(binary, symbols->version.st_value, &number, sizeof number))
		return error_set(why,
		                 "this Python is older than 3.11, so its functions cannot be read; " USE_SUPPORTED);
	unsigned minor = number >> 16 & 0xff;
	const struct python_version *version = number >> 24 == 3 ? find_version(minor) : NULL;

	if (!version)
		return error_set(why,
		                 "this pfmtop does not know Python %u.%u, so its functions cannot be read; update "
		                 "pfmtop, or " USE_SUPPORTED,
		                 number >> 24, minor);
	if ((number >> 4 & 0xf) < RELEASE_CANDIDATE)
		return error_set(
			why,
			"the functions of an alpha or beta release of Python 3.%u cannot be read; use a final release",
			minor);
	*layout = version->layout;
	bool lists_offsets = version->listed.thread_id;

	if (lists_offsets && elf_file_read(binary, symbols->runtime.st_value, words, sizeof words) &&
	    words[LISTED_FREE_THREADED])
		return error_set(why,
		                 "the functions of a free-threaded Python cannot be read; use the build of 3.%u "
		                 "that has the interpreter lock",
		                 minor);
	if (!symbols->runtime.st_value || !symbols->code_type.st_value ||
	    (lists_offsets && !take_listed(words, &version->listed, layout)))
		return error_set(why,
		                 "this build of Python 3.%u does not tell where its threads are, so its functions "
		                 "cannot be read; use a standard build",
		                 minor);
	return true;
}

bool python_layout_read(const struct elf_file *binary, uint64_t bias, struct python_layout *layout, struct error *why)
{
	struct exported_symbols symbols = { 0 };

	*layout = (struct python_layout){ 0 };
	find_symbols(binary, ".dynsym", &symbols);
	if (!symbols.loop.st_value)
		find_symbols(binary, ".symtab", &symbols);
	if (!symbols.loop.st_value)
		return false;
	bool is_known = choose_layout(binary, &symbols, layout, why);

	layout->runtime = bias + symbols.runtime.st_value;
	layout->code_type = bias + symbols.code_type.st_value;
	layout->loop_start = bias + symbols.loop.st_value;
	layout->loop_end = layout->loop_start + symbols.loop.st_size;
	return is_known;
}
