/*
 * Where the HotSpot JVM keeps things in its memory. It describes its own structures for debuggers, in the exported
 * tables gHotSpotVMStructs and gHotSpotVMTypes, so no offset is assumed here. The JVM runs on while it is read: any
 * value may be garbage, and callers bound what they do with it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The offset of a field, the address of a static one, or the size of a type. Few are in all versions. */
enum hotspot_fact {
	HOTSPOT_MAJOR_VERSION,
	HOTSPOT_FLAGS,
	HOTSPOT_FLAG_COUNT,
	HOTSPOT_FLAG_SIZE,
	HOTSPOT_FLAG_NAME,
	HOTSPOT_FLAG_ADDRESS,
	HOTSPOT_HEAPS,
	HOTSPOT_ONLY_HEAP,
	HOTSPOT_ARRAY_LENGTH,
	HOTSPOT_ARRAY_DATA,
	HOTSPOT_HEAP_MEMORY,
	HOTSPOT_HEAP_SEGMENT_MAP,
	HOTSPOT_HEAP_SEGMENT_SHIFT,
	HOTSPOT_SPACE_LOW,
	HOTSPOT_SPACE_LIMIT,
	HOTSPOT_BLOCK_SIZE,
	HOTSPOT_BLOB_NAME,
	HOTSPOT_BLOB_BYTES,
	HOTSPOT_BLOB_FRAME_WORDS,
	HOTSPOT_BLOB_FRAME_COMPLETE,
	HOTSPOT_BLOB_CODE,
	HOTSPOT_BLOB_CODE_OFFSET,
	HOTSPOT_BLOB_DATA_OFFSET,
	HOTSPOT_BLOB_MUTABLE_DATA,
	HOTSPOT_BLOB_RELOCATION_BYTES,
	HOTSPOT_COMPILED_METHOD,
	HOTSPOT_COMPILED_ID,
	HOTSPOT_COMPILED_IMMUTABLE_DATA,
	HOTSPOT_COMPILED_METADATA_OFFSET,
	HOTSPOT_COMPILED_SCOPES,
	HOTSPOT_COMPILED_SCOPES_OFFSET,
	HOTSPOT_COMPILED_POINTS_OFFSET,
	HOTSPOT_COMPILED_DEPENDENCIES_OFFSET,
	HOTSPOT_POINT_SIZE,
	HOTSPOT_POINT_OFFSET,
	HOTSPOT_POINT_SCOPE,
	HOTSPOT_METHOD_CONSTANT_PART,
	HOTSPOT_CONSTANT_SIZE,
	HOTSPOT_CONSTANT_POOL,
	HOTSPOT_CONSTANT_NAME_INDEX,
	HOTSPOT_CONSTANT_CODE_BYTES,
	HOTSPOT_CONSTANT_FLAGS,
	HOTSPOT_POOL_SIZE,
	HOTSPOT_POOL_CLASS,
	HOTSPOT_POOL_FILE_INDEX,
	HOTSPOT_CLASS_FILE_INDEX,
	HOTSPOT_CLASS_NAME,
	HOTSPOT_SYMBOL_LENGTH,
	HOTSPOT_SYMBOL_TEXT,
	HOTSPOT_FACT_COUNT,
};

struct hotspot_memory {
	/* Returns how many of the bytes it could read. */
	size_t (*read)(struct hotspot_memory *memory, uint64_t address, void *bytes, size_t size);
	/* The address of a variable that libjvm.so exports; 0 if it has none of that name. */
	uint64_t (*find_variable)(struct hotspot_memory *memory, const char *name);
};

struct hotspot_layout {
	struct hotspot_memory *memory;
	bool has[HOTSPOT_FACT_COUNT];
	uint64_t facts[HOTSPOT_FACT_COUNT];
	unsigned version; /* That of Java, such as 17. */
};

/* False if the tables cannot be read, or lack something that every known version has. */
bool hotspot_layout_read(struct hotspot_layout *layout, struct hotspot_memory *memory);

/* An unsigned number of `size` bytes; 0 if it cannot be read. */
uint64_t hotspot_layout_number(const struct hotspot_layout *layout, uint64_t address, size_t size);
/* The same for a field of an object, or with an `object` of 0 for a static field. */
uint64_t hotspot_layout_field(const struct hotspot_layout *layout, uint64_t object, enum hotspot_fact field,
                              size_t size);
/* Copies a C string, cut to fit. It is empty if it cannot be read. */
void hotspot_layout_text(const struct hotspot_layout *layout, uint64_t address, char *text, size_t size);
/* Whether a boolean option, such as DebugNonSafepoints, is known to be on. */
bool hotspot_layout_has_flag(const struct hotspot_layout *layout, const char *name);
