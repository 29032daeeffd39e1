/*
 * Reads a running HotSpot JVM's generated code and methods from its memory: which piece of code holds an address, how
 * large its frame is, and which methods and lines it was compiled from. What has been read is checked again now and
 * then, and kept for good once the JVM has exited. It belongs to one thread.
 */
#pragma once

#include "src/base/key_map.h"
#include "src/base/range_map.h"
#include "src/base/vector.h"
#include "src/symbols/runtimes/hotspot/hotspot_layout.h"
#include "src/symbols/runtimes/runtime.h"

enum {
	MAX_CODE_HEAPS = 8
};

/* One piece of generated code, which HotSpot calls a blob. */
struct hotspot_blob {
	uint64_t address, code; /* Those of the blob's header, and of its first instruction. */
	uint32_t frame_bytes; /* With the return address. It is 0 if the code has no frame of a fixed size. */
	uint32_t prologue_bytes;
	uint64_t method; /* The Java method that it was compiled from; 0 for a stub or the interpreter. */
	uint64_t compilation; /* The number of that compilation. */
	uint64_t checked_ns; /* When it was last seen to be there. */
	struct key_map findings; /* For hotspot_frames.c: what it has found out about its instructions. */
	bool is_interpreter;
	char name[64];
	/* The points at which the compiler has recorded the methods and lines. They are read when first needed. */
	bool has_points;
	ARRAY(struct hotspot_point) points;
	uint64_t scopes, metadata;
};

struct hotspot_point {
	uint64_t offset; /* Of the end of an instruction. */
	uint32_t scope;
};

struct hotspot_method {
	char *name; /* Such as "java.util.HashMap.get". */
	char *file; /* Such as "java/util/HashMap.java"; or NULL. */
	uint64_t bytecode, bytecode_bytes;
	ARRAY(struct hotspot_line) lines;
};

struct hotspot_line {
	uint32_t start, line; /* The start is an index into the bytecode. */
};

struct hotspot_heap {
	uint64_t start, end, segment_map;
	unsigned segment_shift;
};

struct hotspot_code {
	struct hotspot_layout layout;
	bool has_exact_points; /* The compilers record a point for each instruction, and not only for calls. */
	struct hotspot_heap heaps[MAX_CODE_HEAPS];
	size_t heap_count;
	struct range_map blobs_by_address;
	struct key_map methods_by_address;
	struct vector blobs, methods;
	size_t kept_bytes;
	uint64_t now_ns, expires_ns;
};

/* False if the JVM's memory cannot be read, or is not as in any known version. Close it either way. */
bool hotspot_code_open(struct hotspot_code *code, struct hotspot_memory *memory);
void hotspot_code_close(struct hotspot_code *code);
/* Forgets what may have changed. All blobs, methods and frames that were returned are valid until this is called. */
void hotspot_code_expire(struct hotspot_code *code);

/* These return NULL if there is none, or it cannot be read. */
struct hotspot_blob *hotspot_code_blob(struct hotspot_code *code, uint64_t address);
const struct hotspot_method *hotspot_code_method(struct hotspot_code *code, uint64_t address);

/* The frame of a method at an index into its bytecode, which is negative if it is not known. */
struct runtime_frame hotspot_code_frame(const struct hotspot_method *method, int64_t index);
/* As find_frames() in `struct runtime`. */
size_t hotspot_code_frames(struct hotspot_code *code, uint64_t address, struct runtime_frame frames[MAX_INLINE_DEPTH]);

/* Writes "java.util.Map.get" for a class such as "java/util/Map". It drops the address in a hidden class's name. */
void hotspot_code_join_name(char name[NAME_SIZE], const char *class_name, size_t class_length, const char *method,
                            size_t method_length);
