#include "src/symbols/runtimes/python_code.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/base/u64.h"

enum {
	MAX_TABLE_BYTES = 64 << 20, /* For all functions of a process. */
	MAX_KNOWN_ADDRESSES = 1 << 16,
	MAX_BYTECODE = 16 << 20,
	MAX_LINE_TABLE = 4 << 20,
	MAX_STRING = 1024, /* In characters. A longer name or path is cut. */
	CODE_HEADER_BYTES = PYTHON_CODE_LINES + 8,
	CODE_IS_FUNCTION = 1, /* CO_OPTIMIZED, which the bodies of modules and classes lack. */
	/* Bits of a string's state. */
	STRING_IS_COMPACT = 1 << 5,
	STRING_IS_ASCII = 1 << 6,
};

/* The forms of an entry in `co_linetable`. Any lower one stays on its line. */
enum line_form {
	FORM_SAME_LINE = 10, /* The next two forms advance by one line and by two. */
	FORM_NO_COLUMNS = 13,
	FORM_LONG,
};

/* For how long the code object of an ordinary function is taken to stay at its address. */
static const uint64_t trusted_ns = 100 * NS_PER_MS;

static void free_function(struct python_function *function)
{
	free(function->name);
	free(function->file);
	free(function->lines.items);
	free(function);
}

void python_code_free(struct python_codes *codes)
{
	VECTOR_EACH (struct python_function, function, &codes->functions)
		free_function(function);
	vector_free(&codes->functions);
	key_map_free(&codes->functions_by_content);
	key_map_free(&codes->by_address);
	free(codes->known.items);
}

/* Reads a `str` as printable UTF-8, for the caller to free; NULL if there is none at the address. */
static char *read_string(const struct python_layout *layout, const struct runtime_memory *memory, uint64_t address)
{
	unsigned char header[PYTHON_STRING_STATE + 1];
	unsigned char characters[MAX_STRING * 4];
	char text[MAX_STRING * MB_LEN_MAX + 1];
	size_t bytes = 0;

	if (!runtime_memory_read(memory, address, header, sizeof header))
		return NULL;
	unsigned state = header[PYTHON_STRING_STATE];
	size_t width = state >> 2 & 7;
	size_t length = min_u64(runtime_word(header, PYTHON_OBJECT_LENGTH), MAX_STRING);

	if (!(state & STRING_IS_COMPACT) || (width != 1 && width != 2 && width != 4) ||
	    (length && !runtime_memory_read(
			       memory, address + (state & STRING_IS_ASCII ? layout->ascii_data : layout->string_data),
			       characters, length * width)))
		return NULL;
	for (size_t i = 0; i < length; i++) {
		uint32_t character = 0;

		memcpy(&character, characters + i * width, width);
		size_t taken = character ? wcrtomb(text + bytes, (wchar_t)character, &(mbstate_t){ 0 }) : SIZE_MAX;

		if (taken == SIZE_MAX)
			text[bytes] = '?';
		bytes += taken == SIZE_MAX ? 1 : taken;
	}
	text[bytes] = '\0';
	char *clean = alloc_zeroed(bytes + 1, 1);

	text_copy_clean(clean, bytes + 1, text);
	return clean;
}

/* A number in groups of six bits, whose lowest bit is the sign. */
static int64_t read_line_step(const unsigned char *bytes, const unsigned char *end)
{
	uint64_t number = 0;

	for (unsigned shift = 0; bytes < end && shift < 36; shift += 6) {
		number |= (uint64_t)(*bytes & 0x3f) << shift;
		if (!(*bytes++ & 0x40))
			break;
	}
	return number & 1 ? -(int64_t)(number >> 1) : (int64_t)(number >> 1);
}

/* Only the first byte of an entry has its top bit set. An instruction without a line counts for the line before. */
static void decode_lines(const unsigned char *table, size_t size, struct python_function *function)
{
	int64_t line = function->first_line;
	int64_t listed = 0;
	uint64_t offset = 0;

	for (size_t i = 0; i < size; i++) {
		unsigned form = table[i] >> 3 & 0xf;

		if (!(table[i] & 0x80))
			continue;
		if (form == FORM_NO_COLUMNS || form == FORM_LONG)
			line += read_line_step(table + i + 1, table + size);
		else if (form > FORM_SAME_LINE && form < FORM_NO_COLUMNS)
			line += form - FORM_SAME_LINE;
		if (line != listed && line > 0 && line <= INT32_MAX)
			ARRAY_PUSH(&function->lines, (struct python_line){ offset, (uint32_t)(listed = line) });
		offset += (uint64_t)((table[i] & 7) + 1) * PYTHON_INSTRUCTION_BYTES;
	}
}

static bool read_lines(const struct runtime_memory *memory, uint64_t address, struct python_function *function)
{
	uint64_t size = 0;

	if (!runtime_memory_read(memory, address + PYTHON_OBJECT_LENGTH, &size, sizeof size) || size > MAX_LINE_TABLE)
		return false;
	unsigned char *table = alloc_zeroed(size + 1, 1);
	bool is_read = !size || runtime_memory_read(memory, address + PYTHON_BYTES_DATA, table, size);

	if (is_read)
		decode_lines(table, size, function);
	free(table);
	return is_read;
}

uint32_t python_code_line(const struct python_function *function, uint64_t offset)
{
	size_t rank =
		array_upper_bound(function->lines.items, function->lines.count, sizeof *function->lines.items, offset);

	return rank ? function->lines.items[rank - 1].line : function->first_line;
}

/* Takes over a function, and returns it or an equal one; NULL if the table is full. */
static const struct python_function *intern(struct python_codes *codes, struct python_function *function)
{
	uint64_t key = mix_u64(mix_u64(text_hash(function->name), text_hash(function->file)),
	                       key_map_pair(function->bytes, function->first_line));

	for (size_t i = 0; i < function->lines.count; i++)
		key = mix_u64(key, function->lines.items[i].offset << 32 | function->lines.items[i].line);
	uint32_t number = key_map_find(&codes->functions_by_content, key);
	bool has_room = codes->functions.count < MAX_PYTHON_FUNCTIONS && codes->bytes < MAX_TABLE_BYTES;

	if (number || !has_room) {
		free_function(function);
		codes->is_full |= !number;
		return number ? codes->functions.items[number - 1] : NULL;
	}
	function->id = (uint32_t)codes->functions.count;
	codes->bytes += sizeof *function + strlen(function->name) + strlen(function->file) +
	                function->lines.capacity * sizeof *function->lines.items;
	vector_push(&codes->functions, function);
	key_map_add(&codes->functions_by_content, key, codes->functions.count);
	return function;
}

/* Python gives code that is from no file a name such as "<string>". The modules that are built in stay, though. */
static bool is_generated(const struct python_function *function)
{
	return *function->file == '<' && !text_after(function->file, "<frozen ");
}

static struct python_function *read_function(const struct python_layout *layout, const struct runtime_memory *memory,
                                             const unsigned char *header)
{
	struct python_function *function = alloc_zeroed(1, sizeof *function);

	function->bytes = (uint32_t)runtime_word(header, PYTHON_OBJECT_LENGTH) * PYTHON_INSTRUCTION_BYTES;
	function->first_line = (uint32_t)runtime_word(header, layout->code_first_line) & INT32_MAX;
	function->name = read_string(layout, memory, runtime_word(header, PYTHON_CODE_NAME));
	function->file = read_string(layout, memory, runtime_word(header, PYTHON_CODE_FILE));
	if (!function->name || !function->file ||
	    !read_lines(memory, runtime_word(header, PYTHON_CODE_LINES), function)) {
		free_function(function);
		return NULL;
	}
	/* A name such as "<lambda>", with no function around it, is that of a part of a module's body. */
	function->is_transient =
		!(header[PYTHON_CODE_FLAGS] & CODE_IS_FUNCTION) || *function->name == '<' || is_generated(function);
	/* The frame that checks the result of __init__() has that name for its file too. */
	function->is_hidden = strcmp(function->file, "__init__") == 0;
	return function;
}

/* Reads the start of a code object. Returns a hash of the members that never change, or 0 if it is no code object. */
static uint64_t read_header(const struct python_layout *layout, const struct runtime_memory *memory, uint64_t address,
                            unsigned char header[CODE_HEADER_BYTES])
{
	if (!runtime_memory_read(memory, address, header, CODE_HEADER_BYTES) ||
	    runtime_word(header, PYTHON_OBJECT_TYPE) != layout->code_type ||
	    runtime_word(header, PYTHON_OBJECT_LENGTH) > MAX_BYTECODE / PYTHON_INSTRUCTION_BYTES)
		return 0;
	uint64_t hash = key_map_pair((uint32_t)runtime_word(header, PYTHON_OBJECT_LENGTH),
	                             (uint32_t)runtime_word(header, layout->code_first_line));

	for (size_t offset = PYTHON_CODE_FILE; offset <= PYTHON_CODE_LINES; offset += sizeof(uint64_t))
		hash = mix_u64(hash, runtime_word(header, offset));
	return hash | 1;
}

static struct known_code *known_at(struct python_codes *codes, uint64_t address)
{
	uint32_t number = key_map_find(&codes->by_address, address);

	if (!number && codes->known.count == MAX_KNOWN_ADDRESSES) {
		key_map_free(&codes->by_address);
		codes->known.count = 0;
	}
	if (!number) {
		ARRAY_PUSH(&codes->known, (struct known_code){ 0 });
		number = key_map_add(&codes->by_address, address, codes->known.count);
	}
	return &codes->known.items[number - 1];
}

static void check(struct python_codes *codes, const struct python_layout *layout, const struct runtime_memory *memory,
                  uint64_t address, struct known_code *known)
{
	unsigned char header[CODE_HEADER_BYTES];
	uint64_t hash = read_header(layout, memory, address, header);

	/* Code that is generated again and again gets the same addresses for all of its parts. */
	if (hash == known->header_hash && known->function && !is_generated(known->function))
		return;
	struct python_function *function = hash ? read_function(layout, memory, header) : NULL;

	if (function && read_header(layout, memory, address, header) != hash) {
		free_function(function);
		function = NULL;
	}
	known->header_hash = hash;
	known->function = function ? intern(codes, function) : NULL;
}

struct python_code python_code_find(struct python_codes *codes, const struct python_layout *layout,
                                    const struct runtime_memory *memory, uint64_t address, uint64_t now_ns)
{
	struct known_code *known = known_at(codes, address);

	if (!known->function || now_ns - known->checked_ns > (known->function->is_transient ? 0 : trusted_ns)) {
		check(codes, layout, memory, address, known);
		known->checked_ns = now_ns;
	}
	return (struct python_code){ known->function, address + layout->code_instructions };
}
