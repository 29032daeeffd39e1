#include "src/symbols/runtimes/go_table.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"

#define MAGIC_1_16 0xfffffffa
#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

enum {
	MAX_STEPS = 1 << 18, /* The most entries that are read of one function's list of values. */
	MAX_STEPS_IN_ALL = 1 << 27, /* The same for a pass over all functions. */
	MAX_CANDIDATES = 64, /* How many places are checked that look like the module data. */
	MAX_INLINED_CALLS = 1 << 16, /* In one function. */
	TREES_CHECKED = 32,
};

/* The words of the table's header after its first 8 bytes. */
enum {
	HEADER_FUNCTION_COUNT,
	HEADER_NAMES = 3,
	HEADER_UNITS,
	HEADER_FILES,
	HEADER_VALUES,
	HEADER_FUNCTIONS,
	HEADER_WORDS,
};

/* The words of runtime.moduledata, which says where the table and the code are. */
enum {
	MODULE_TABLE,
	MODULE_NAMES,
	MODULE_FUNCTIONS = 13,
	MODULE_FUNCTION_BYTES,
	MODULE_FIRST_PC = 20,
	MODULE_LAST_PC,
	MODULE_TEXT,
	/* The address of the functions' data is one of the words from here on. Which one differs between versions. */
	MODULE_DATA_FROM = 38,
	MODULE_WORDS = 48,
};

/* Byte offsets in a function's record, runtime._func. */
enum {
	RECORD_NAME = 4,
	RECORD_STACK_VALUES = 16,
	RECORD_FILE_VALUES = 20,
	RECORD_LINE_VALUES = 24,
	RECORD_LIST_COUNT = 28,
	RECORD_UNIT = 32,
};

enum {
	FLAG_TOP_FRAME = 1,
	FLAG_WRITES_STACK_POINTER = 2,
	INLINE_INDEX_LIST = 2, /* Among a function's further lists of values. */
	INLINE_TREE_DATUM = 3, /* Among its data. */
};

/* What differs between the two formats. */
struct go_layout {
	uint32_t record_bytes; /* A record ends with four bytes: an id, the flags, padding and the count of data. */
	uint32_t call_bytes, call_name, call_parent; /* The size of a runtime.inlinedCall, and two offsets in it. */
};

struct go_table {
	const struct elf_file *binary;
	struct go_layout layout;
	unsigned char *bytes; /* A NUL follows them. */
	uint64_t size;
	uint64_t header[HEADER_WORDS];
	uint32_t instruction_bytes; /* The unit in which lists count addresses. */
	uint64_t text; /* The address from which the functions' entries count. */
	uint64_t data; /* The same for their data; 0 if it is not known. */
};

/* A reader of a list of values, each of which holds for a range of a function's code. */
struct go_values {
	uint64_t at, end_offset;
	uint32_t value, steps;
};

struct go_inlined_call {
	const char *name;
	uint32_t parent_offset; /* Some place in the function's code that belongs to the call's own line. */
};

/* A little-endian number of `size` bytes. */
static uint64_t number_at(const unsigned char *bytes, size_t size)
{
	uint64_t number = 0;

	while (size-- > 0)
		number = number << 8 | bytes[size];
	return number;
}

/* Beyond the table's end there are zeros. */
static uint32_t u32_at(const struct go_table *table, uint64_t at)
{
	return at < table->size && table->size - at >= 4 ? (uint32_t)number_at(table->bytes + at, 4) : 0;
}

static const char *text_at(const struct go_table *table, unsigned part, uint32_t offset)
{
	return (const char *)table->bytes + min_u64(table->header[part] + offset, table->size);
}

static uint32_t read_varint(const struct go_table *table, uint64_t *at)
{
	uint32_t number = 0;

	for (unsigned shift = 0; shift < 32 && *at < table->size; shift += 7) {
		unsigned char byte = table->bytes[(*at)++];

		number |= (uint32_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return number;
}

static struct go_values values_at(const struct go_table *table, uint32_t offset)
{
	return (struct go_values){ table->header[HEADER_VALUES] + offset, .value = UINT32_MAX,
		                   .steps = offset ? 0 : MAX_STEPS };
}

static bool next_value(const struct go_table *table, struct go_values *values)
{
	if (values->steps == MAX_STEPS || values->at >= table->size)
		return false;
	uint32_t change = read_varint(table, &values->at);

	if (change == 0 && values->steps > 0)
		return false;
	values->steps++;
	values->value += -(change & 1) ^ change >> 1;
	values->end_offset += (uint64_t)read_varint(table, &values->at) * table->instruction_bytes;
	return true;
}

/* The value of a list at an offset in its function; negative if there is none. */
static int32_t value_at(const struct go_table *table, uint32_t list, uint64_t offset)
{
	for (struct go_values values = values_at(table, list); next_value(table, &values);)
		if (offset < values.end_offset)
			return (int32_t)values.value;
	return -1;
}

static uint32_t field_of(const struct go_table *table, const struct go_function *function, uint64_t offset)
{
	return u32_at(table, function->record + offset);
}

static uint32_t entry_of(const struct go_table *table, uint64_t index)
{
	return u32_at(table, table->header[HEADER_FUNCTIONS] + 8 * index);
}

static struct go_function function_at(const struct go_table *table, uint64_t index)
{
	uint64_t functions = table->header[HEADER_FUNCTIONS];
	struct go_function function = {
		.address = table->text + entry_of(table, index),
		.size = (uint32_t)delta_u64(entry_of(table, index), entry_of(table, index + 1)),
		.record = (uint32_t)min_u64(functions + u32_at(table, functions + 8 * index + 4), table->size),
	};
	uint32_t flags = field_of(table, &function, table->layout.record_bytes - 4) >> 8;

	function.name = text_at(table, HEADER_NAMES, field_of(table, &function, RECORD_NAME));
	function.is_top_frame = flags & FLAG_TOP_FRAME;
	function.writes_stack_pointer = flags & FLAG_WRITES_STACK_POINTER;
	return function;
}

bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function)
{
	uint64_t low = 0;

	for (uint64_t high = table->header[HEADER_FUNCTION_COUNT]; high - low > 1;) {
		uint64_t middle = low + (high - low) / 2;

		*(address - table->text < entry_of(table, middle) ? &high : &low) = middle;
	}
	*function = function_at(table, low);
	return address - function->address < function->size;
}

static const char *file_at(const struct go_table *table, const struct go_function *function, uint64_t offset)
{
	int32_t number = value_at(table, field_of(table, function, RECORD_FILE_VALUES), offset);
	uint64_t index = (uint64_t)field_of(table, function, RECORD_UNIT) + (uint32_t)number;
	const char *file = text_at(table, HEADER_FILES, u32_at(table, table->header[HEADER_UNITS] + 4 * index));

	return number >= 0 && *file ? file : NULL;
}

void go_table_each(const struct go_table *table,
                   void (*visit)(const struct go_function *function, const char *file, void *context), void *context)
{
	uint64_t steps = 0;

	for (uint64_t i = 0; i < table->header[HEADER_FUNCTION_COUNT] && steps < MAX_STEPS_IN_ALL; i++) {
		struct go_function function = function_at(table, i);
		struct go_values values = values_at(table, field_of(table, &function, RECORD_STACK_VALUES));

		/* The list of frame sizes ends where the code does. A C function has none. */
		while (next_value(table, &values))
			steps++;
		if (values.end_offset && values.end_offset < function.size)
			function.size = (uint32_t)values.end_offset;
		values = values_at(table, field_of(table, &function, RECORD_FILE_VALUES));
		visit(&function, next_value(table, &values) && values.end_offset ? file_at(table, &function, 0) : NULL,
		      context);
	}
}

/* The list that gives, for each address, the index of its innermost inlined call; or 0. */
static uint32_t inline_indexes_of(const struct go_table *table, const struct go_function *function)
{
	return field_of(table, function, RECORD_LIST_COUNT) > INLINE_INDEX_LIST
	               ? field_of(table, function, table->layout.record_bytes + 4 * INLINE_INDEX_LIST)
	               : 0;
}

/* Where the function's array of inlined calls is among all functions' data; UINT32_MAX if it has none. */
static uint32_t inline_tree_of(const struct go_table *table, const struct go_function *function)
{
	uint64_t list_count = field_of(table, function, RECORD_LIST_COUNT);

	return field_of(table, function, table->layout.record_bytes - 4) >> 24 > INLINE_TREE_DATUM
	               ? field_of(table, function, table->layout.record_bytes + 4 * (list_count + INLINE_TREE_DATUM))
	               : UINT32_MAX;
}

/* False unless the call's name is the start of a name, and its parent is in the function. */
static bool read_call(const struct go_table *table, const struct go_function *function, uint32_t index,
                      struct go_inlined_call *call)
{
	const struct go_layout *layout = &table->layout;
	uint32_t tree = inline_tree_of(table, function);
	unsigned char bytes[32];

	if (!table->data || tree == UINT32_MAX ||
	    !elf_file_read(table->binary, table->data + tree + (uint64_t)index * layout->call_bytes, bytes,
	                   layout->call_bytes))
		return false;
	uint32_t name = (uint32_t)number_at(bytes + layout->call_name, 4);

	*call = (struct go_inlined_call){ text_at(table, HEADER_NAMES, name),
		                          (uint32_t)number_at(bytes + layout->call_parent, 4) };
	return *call->name && (!name || !call->name[-1]) && call->parent_offset < function->size;
}

size_t go_table_lines(const struct go_table *table, const struct go_function *function, uint64_t address,
                      struct source_location locations[MAX_INLINE_DEPTH])
{
	uint64_t offset = address - function->address;
	size_t count = 0;

	/* Beyond the most levels, the last location moves on outwards, so that it ends as that of the real function. */
	for (int level = 0; level < 4 * MAX_INLINE_DEPTH; level++) {
		int32_t line = value_at(table, field_of(table, function, RECORD_LINE_VALUES), offset);
		int32_t index = value_at(table, inline_indexes_of(table, function), offset);
		struct go_inlined_call call;

		if (line < 0)
			return 0;
		locations[count] =
			(struct source_location){ .file = file_at(table, function, offset), .line = (uint32_t)line };
		if (index < 0 || !read_call(table, function, (uint32_t)index, &call))
			return count + 1;
		locations[count].inlined = call.name;
		count += count + 1 < MAX_INLINE_DEPTH;
		offset = call.parent_offset;
	}
	return 0;
}

bool go_table_frame_bytes(const struct go_table *table, const struct go_function *function, uint64_t address,
                          uint32_t *bytes)
{
	int32_t value = value_at(table, field_of(table, function, RECORD_STACK_VALUES), address - function->address);

	*bytes = (uint32_t)value;
	return value >= 0;
}

bool go_table_has_inlined(const struct go_table *table, bool (*is_wanted)(const char *name, const void *context),
                          const void *context)
{
	const unsigned steps_per_read = 32;
	uint64_t steps = 0;

	for (uint64_t i = 0; i < table->header[HEADER_FUNCTION_COUNT] && steps < MAX_STEPS_IN_ALL; i++) {
		struct go_function function = function_at(table, i);
		struct go_inlined_call call;
		uint32_t count = 0;

		for (struct go_values values = values_at(table, inline_indexes_of(table, &function));
		     next_value(table, &values); steps++)
			count = values.value < MAX_INLINED_CALLS && values.value >= count ? values.value + 1 : count;
		for (uint32_t index = 0; index < count && read_call(table, &function, index, &call); index++) {
			if (is_wanted(call.name, context))
				return true;
			steps += steps_per_read;
		}
	}
	return false;
}

/* Whether the first inlined calls of some functions make sense, with `data` as it is set. */
static bool finds_inlined_calls(const struct go_table *table)
{
	struct go_inlined_call call;
	size_t checked = 0;
	size_t zeroed = 0; /* Zeros make sense too, as a call of the first name. */

	for (uint64_t i = 0; i < table->header[HEADER_FUNCTION_COUNT] && checked < TREES_CHECKED; i++) {
		struct go_function function = function_at(table, i);

		if (inline_tree_of(table, &function) == UINT32_MAX)
			continue;
		if (!read_call(table, &function, 0, &call))
			return false;
		checked++;
		zeroed += call.name == text_at(table, HEADER_NAMES, 0);
	}
	return 2 * zeroed <= checked;
}

static void find_data(struct go_table *table, const uint64_t *module, struct error *remark)
{
	for (size_t i = MODULE_DATA_FROM; i < MODULE_WORDS; i++) {
		table->data = module[i];
		if (finds_inlined_calls(table))
			return;
	}
	table->data = 0;
	error_set(remark, "its version of Go keeps inlined calls where pfmtop does not look, so they count as their "
	                  "callers; use a newer pfmtop");
}

static bool is_consistent(const struct go_table *table, const uint64_t *module)
{
	uint64_t count = table->header[HEADER_FUNCTION_COUNT];

	for (size_t part = HEADER_NAMES; part < HEADER_WORDS; part++)
		if (table->header[part] >= table->size)
			return false;
	/* The last two fail if the linker has split the code into several sections, with gaps between them. */
	return count > 0 && count < (table->size - table->header[HEADER_FUNCTIONS]) / 8 &&
	       module[MODULE_FIRST_PC] == table->text + entry_of(table, 0) &&
	       module[MODULE_LAST_PC] == table->text + entry_of(table, count);
}

static struct go_table *read_table(const struct elf_file *binary, const uint64_t *module, size_t word,
                                   struct error *remark)
{
	uint64_t size = module[MODULE_FUNCTIONS] + module[MODULE_FUNCTION_BYTES] - module[MODULE_TABLE];
	const GElf_Phdr *segment = elf_file_segment_at(binary, module[MODULE_TABLE]);
	bool fits = segment && size >= 8 + HEADER_WORDS * word && size <= segment->p_filesz;

	if (fits && size > MAX_ELF_TABLE_BYTES) {
		error_set(remark, "its Go table is larger than the 256M that are read; do not strip it");
		return NULL;
	}
	struct go_table *table = alloc_copy(
		&(struct go_table){ binary, .size = fits ? size : 0, .text = module[MODULE_TEXT] }, sizeof *table);

	table->bytes = alloc_zeroed(table->size + 1, 1);
	if (fits && elf_file_read(binary, module[MODULE_TABLE], table->bytes, size)) {
		table->layout = u32_at(table, 0) == MAGIC_1_18 ? (struct go_layout){ 40, 20, 12, 16 }
		                                               : (struct go_layout){ 44, 16, 4, 8 };
		table->instruction_bytes = table->bytes[6];
		for (size_t i = 0; i < HEADER_WORDS; i++)
			table->header[i] = number_at(table->bytes + 8 + i * word, word);
	}
	if (!is_consistent(table, module)) {
		error_set(remark, "its Go table is damaged, or is for several sections of code; build it again, and "
		                  "do not strip it");
		go_table_close(table);
		return NULL;
	}
	find_data(table, module, remark);
	return table;
}

/* A copy of a section that may hold the module data. */
struct go_section {
	GElf_Shdr header;
	unsigned char *bytes;
	size_t word;
};

/* A position-independent program's pointers may be only in its relocations. */
static void relocate(const struct elf_file *binary, struct go_section *section)
{
	uint64_t left = MAX_ELF_TABLE_BYTES;
	Elf64_Rela block[1024];
	GElf_Shdr header;

	for (Elf_Scn *at = NULL; section->word == 8 && (at = elf_nextscn(binary->elf, at));) {
		if (!gelf_getshdr(at, &header) || header.sh_type != SHT_RELA || !(header.sh_flags & SHF_ALLOC) ||
		    header.sh_size > left)
			continue;
		left -= header.sh_size;
		for (uint64_t done = 0; done < header.sh_size; done += sizeof block) {
			size_t size = min_u64(header.sh_size - done, sizeof block);

			if (!elf_file_read(binary, header.sh_addr + done, block, size))
				break;
			for (const Elf64_Rela *entry = block; entry < block + size / sizeof *block; entry++) {
				uint64_t offset = entry->r_offset - section->header.sh_addr;

				if (ELF64_R_SYM(entry->r_info) == 0 && offset <= section->header.sh_size - 8)
					memcpy(section->bytes + offset, &entry->r_addend, 8);
			}
		}
	}
}

/*
 * Finds the module data by its first two words: the addresses of the table, and of the names just after its header.
 * Returns the table's magic number, or 0.
 */
static uint32_t scan(const struct elf_file *binary, const struct go_section *section, uint64_t module[MODULE_WORDS])
{
	size_t word = section->word;
	size_t candidates = 0;

	for (uint64_t at = 0; at + MODULE_WORDS * word <= section->header.sh_size && candidates < MAX_CANDIDATES;
	     at += word) {
		uint64_t table = number_at(section->bytes + at, word);
		uint64_t names = number_at(section->bytes + at + word, word) - table;
		unsigned char start[8];

		if (names < 8 + (HEADER_WORDS - 1) * word || names > 128 ||
		    number_at(section->bytes + at + 2 * word, word) !=
		            number_at(section->bytes + at + 3 * word, word) ||
		    !elf_file_segment_at(binary, table))
			continue;
		candidates++;
		if (!elf_file_read(binary, table, start, sizeof start) || number_at(start, 4) < 0xffffff00 ||
		    number_at(start + 4, 2) != 0 || start[7] != word)
			continue;
		for (size_t i = 0; i < MODULE_WORDS; i++)
			module[i] = number_at(section->bytes + at + i * word, word);
		return (uint32_t)number_at(start, 4);
	}
	return 0;
}

static uint32_t find_module(const struct elf_file *binary, size_t word, uint64_t module[MODULE_WORDS])
{
	Elf_Scn *own = elf_file_section(binary, ".go.module"); /* From Go 1.26 on. */
	struct go_section section = { .word = word };
	uint32_t magic = 0;

	if (!gelf_getshdr(own ? own : elf_file_section(binary, ".noptrdata"), &section.header) ||
	    section.header.sh_size < MODULE_WORDS * word || section.header.sh_size > MAX_ELF_TABLE_BYTES)
		return 0;
	section.bytes = alloc_zeroed(section.header.sh_size, 1);
	if (elf_file_read(binary, section.header.sh_addr, section.bytes, section.header.sh_size) &&
	    !(magic = scan(binary, &section, module))) {
		relocate(binary, &section);
		magic = scan(binary, &section, module);
	}
	free(section.bytes);
	return magic;
}

struct go_table *go_table_open(const struct elf_file *binary, struct error *remark)
{
	size_t word = gelf_getclass(binary->elf) == ELFCLASS64 ? 8 : 4;
	uint64_t module[MODULE_WORDS];
	uint32_t magic = find_module(binary, word, module);

	if (magic == MAGIC_1_18 || magic == MAGIC_1_20)
		return read_table(binary, module, word, remark);
	if (magic == MAGIC_1_16)
		error_set(remark,
		          "it was built with Go 1.16 or 1.17, whose table is not read; use Go 1.18 or later, or "
		          "do not strip it");
	else if (magic)
		error_set(remark, "its Go table has a format that pfmtop does not know; use a newer pfmtop, or do not "
		                  "strip it");
	else
		error_set(remark, "its Go table is missing, damaged or older than Go 1.16; build it with Go 1.18 or "
		                  "later, or do not strip it");
	return NULL;
}

void go_table_close(struct go_table *table)
{
	free(table->bytes);
	free(table);
}
