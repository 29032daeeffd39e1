/*
 * Reads the code objects of one Python process: for each, its function's name, file and lines, and where its bytecode
 * lies. The target may free a code object and use the address again, so what is known of an address is checked anew.
 */
#pragma once

#include "src/base/array.h"
#include "src/base/key_map.h"
#include "src/base/vector.h"
#include "src/symbols/runtimes/python_layout.h"
#include "src/symbols/runtimes/runtime_stack.h"

enum {
	MAX_PYTHON_FUNCTIONS = 1 << 18,
	PYTHON_INSTRUCTION_BYTES = 2,
};

struct python_line {
	uint64_t offset; /* The first byte of bytecode that is from this line. */
	uint32_t line;
};

/* It is immutable, so any thread may read it for as long as the table that has made it lives. */
struct python_function {
	uint32_t id; /* Its index in the table. */
	uint32_t bytes; /* Of its bytecode. */
	uint32_t first_line;
	/* Its code object is likely to be freed soon, like that of a module's body or of a string given to exec(). */
	bool is_transient;
	bool is_hidden; /* The interpreter has made it up for its own use. */
	char *name, *file;
	ARRAY(struct python_line) lines;
};

/* A function's bytecode in the process. */
struct python_code {
	const struct python_function *function; /* NULL if there is none. */
	uint64_t start;
};

struct known_code {
	const struct python_function *function;
	uint64_t header_hash, checked_ns;
};

/* Zeroed means empty. It belongs to one thread. */
struct python_codes {
	struct vector functions;
	struct key_map functions_by_content;
	size_t bytes;
	bool is_full; /* Some function has been left out. */
	struct key_map by_address;
	ARRAY(struct known_code) known;
};

void python_code_free(struct python_codes *codes);
/* The code object at an address, which a frame has been seen to refer to at `now_ns`. */
struct python_code python_code_find(struct python_codes *codes, const struct python_layout *layout,
                                    const struct runtime_memory *memory, uint64_t address, uint64_t now_ns);

/* The line of the instruction at this offset in a function's bytecode. */
uint32_t python_code_line(const struct python_function *function, uint64_t offset);

/* Whether an instruction pointer belongs to this code. It may be just past the last instruction. */
static inline bool python_code_holds(struct python_code code, uint64_t pointer)
{
	return code.function && pointer - code.start <= code.function->bytes;
}
