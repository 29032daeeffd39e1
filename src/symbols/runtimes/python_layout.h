/*
 * Where a CPython interpreter keeps its threads, frames and code objects. The numbers are those of CPython's own
 * headers for 64-bit builds with the interpreter lock. Since 3.13 a binary lists some of them itself, in
 * `_Py_DebugOffsets`.
 */
#pragma once

#include "src/base/error.h"
#include "src/symbols/elf/elf_file.h"

/* Offsets in bytes that are the same in all versions. */
enum {
	PYTHON_OBJECT_TYPE = 8,
	PYTHON_OBJECT_LENGTH = 16,
	PYTHON_BYTES_DATA = 32,
	PYTHON_STRING_STATE = 32,
	PYTHON_CODE_FLAGS = 48,
	PYTHON_CODE_FILE = 112,
	PYTHON_CODE_NAME = 128,
	PYTHON_CODE_LINES = 136,
	PYTHON_THREAD_NEXT = 8,
	PYTHON_FRAME_INSTRUCTION = 56,
	PYTHON_FRAME_STACK_TOP = 64, /* Until 3.13. */
	PYTHON_FRAME_IS_ENTRY = 68, /* In 3.11. */
	PYTHON_FRAME_BYTES = 80,
	PYTHON_LOCK_HOLDER = 8,
	PYTHON_LOCK_IS_HELD = 16,
	PYTHON_LOCK_BYTES = 208,
	PYTHON_MOST_THREAD_BYTES = 512, /* The members that are read lie within this much of a thread's state. */
};

struct python_layout {
	unsigned minor; /* The version is 3.minor. */
	/* Addresses in the process: of `_PyRuntime`, of `PyCode_Type`, and of the function that runs bytecode. */
	uint64_t runtime, code_type, loop_start, loop_end;

	/* The rest are offsets in bytes. */
	uint32_t runtime_interpreters;
	uint32_t interpreter_next, interpreter_threads;
	uint32_t lock; /* In 3.11, of the interpreter lock in the runtime. Later, of its address in an interpreter. */
	/* Until 3.12, `thread_top` holds the address of a `_PyCFrame`, which has that of the innermost frame. */
	uint32_t thread_top, thread_id, thread_chunk;
	uint32_t c_frame_top, c_frame_previous;
	uint32_t frame_code, frame_previous, frame_owner;
	uint32_t code_first_line, code_instructions;
	uint32_t ascii_data, string_data;
};

/* The layout of version 3.minor, without addresses, and without what its binaries list themselves; or NULL. */
const struct python_layout *python_layout_of_version(unsigned minor);

/*
 * Reads the layout from a binary whose addresses are `bias` higher in the process. If it is no interpreter, `loop_end`
 * is left 0. Otherwise that is set, even if the result is false: `why` then says why its frames cannot be read.
 */
bool python_layout_read(const struct elf_file *binary, uint64_t bias, struct python_layout *layout, struct error *why);
