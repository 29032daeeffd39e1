#include "src/symbols/runtimes/hotspot/hotspot_layout.h"

#include <stdio.h>
#include <string.h>

enum {
	MAX_ENTRIES = 4096, /* In each table, and of options. A JVM has fewer than 1,500. */
	MAX_NAME = 64,
};

/* A fact without a field is the size of its type. */
static const struct {
	const char *type, *other_type; /* Some have moved to another type, or it was renamed. */
	const char *field;
	bool is_optional;
} wanted[HOTSPOT_FACT_COUNT] = {
	[HOTSPOT_MAJOR_VERSION] = { "Abstract_VM_Version", .field = "_vm_major_version" },
	[HOTSPOT_FLAGS] = { "JVMFlag", "Flag", .field = "flags", .is_optional = true },
	[HOTSPOT_FLAG_COUNT] = { "JVMFlag", "Flag", .field = "numFlags", .is_optional = true },
	[HOTSPOT_FLAG_SIZE] = { "JVMFlag", "Flag", .is_optional = true },
	[HOTSPOT_FLAG_NAME] = { "JVMFlag", "Flag", .field = "_name", .is_optional = true },
	[HOTSPOT_FLAG_ADDRESS] = { "JVMFlag", "Flag", .field = "_addr", .is_optional = true },
	[HOTSPOT_HEAPS] = { "CodeCache", .field = "_heaps", .is_optional = true },
	[HOTSPOT_ONLY_HEAP] = { "CodeCache", .field = "_heap", .is_optional = true },
	[HOTSPOT_ARRAY_LENGTH] = { "GrowableArrayBase", "GenericGrowableArray", .field = "_len" },
	[HOTSPOT_ARRAY_DATA] = { "GrowableArray<int>", .field = "_data" },
	[HOTSPOT_HEAP_MEMORY] = { "CodeHeap", .field = "_memory" },
	[HOTSPOT_HEAP_SEGMENT_MAP] = { "CodeHeap", .field = "_segmap" },
	[HOTSPOT_HEAP_SEGMENT_SHIFT] = { "CodeHeap", .field = "_log2_segment_size" },
	[HOTSPOT_SPACE_LOW] = { "VirtualSpace", .field = "_low" },
	[HOTSPOT_SPACE_LIMIT] = { "VirtualSpace", .field = "_high_boundary" },
	[HOTSPOT_BLOCK_SIZE] = { .type = "HeapBlock" },
	[HOTSPOT_BLOB_NAME] = { "CodeBlob", .field = "_name" },
	[HOTSPOT_BLOB_BYTES] = { "CodeBlob", .field = "_size" },
	[HOTSPOT_BLOB_FRAME_WORDS] = { "CodeBlob", .field = "_frame_size" },
	[HOTSPOT_BLOB_FRAME_COMPLETE] = { "CodeBlob", .field = "_frame_complete_offset" },
	[HOTSPOT_BLOB_CODE] = { "CodeBlob", .field = "_code_begin", .is_optional = true },
	[HOTSPOT_BLOB_CODE_OFFSET] = { "CodeBlob", .field = "_code_offset", .is_optional = true },
	[HOTSPOT_BLOB_DATA_OFFSET] = { "CodeBlob", .field = "_data_offset", .is_optional = true },
	[HOTSPOT_BLOB_MUTABLE_DATA] = { "CodeBlob", .field = "_mutable_data", .is_optional = true },
	[HOTSPOT_BLOB_RELOCATION_BYTES] = { "CodeBlob", .field = "_relocation_size", .is_optional = true },
	[HOTSPOT_COMPILED_METHOD] = { "nmethod", "CompiledMethod", .field = "_method" },
	[HOTSPOT_COMPILED_ID] = { "nmethod", .field = "_compile_id", .is_optional = true },
	[HOTSPOT_COMPILED_IMMUTABLE_DATA] = { "nmethod", .field = "_immutable_data", .is_optional = true },
	[HOTSPOT_COMPILED_METADATA_OFFSET] = { "nmethod", .field = "_metadata_offset", .is_optional = true },
	[HOTSPOT_COMPILED_SCOPES] = { "CompiledMethod", .field = "_scopes_data_begin", .is_optional = true },
	[HOTSPOT_COMPILED_SCOPES_OFFSET] = { "nmethod", .field = "_scopes_data_offset", .is_optional = true },
	[HOTSPOT_COMPILED_POINTS_OFFSET] = { "nmethod", .field = "_scopes_pcs_offset" },
	[HOTSPOT_COMPILED_DEPENDENCIES_OFFSET] = { "nmethod", .field = "_dependencies_offset", .is_optional = true },
	[HOTSPOT_POINT_SIZE] = { .type = "PcDesc" },
	[HOTSPOT_POINT_OFFSET] = { "PcDesc", .field = "_pc_offset" },
	[HOTSPOT_POINT_SCOPE] = { "PcDesc", .field = "_scope_decode_offset" },
	[HOTSPOT_METHOD_CONSTANT_PART] = { "Method", .field = "_constMethod" },
	[HOTSPOT_CONSTANT_SIZE] = { .type = "ConstMethod" },
	[HOTSPOT_CONSTANT_POOL] = { "ConstMethod", .field = "_constants" },
	[HOTSPOT_CONSTANT_NAME_INDEX] = { "ConstMethod", .field = "_name_index" },
	[HOTSPOT_CONSTANT_CODE_BYTES] = { "ConstMethod", .field = "_code_size" },
	[HOTSPOT_CONSTANT_FLAGS] = { "ConstMethod", .field = "_flags", .is_optional = true },
	[HOTSPOT_POOL_SIZE] = { .type = "ConstantPool" },
	[HOTSPOT_POOL_CLASS] = { "ConstantPool", .field = "_pool_holder" },
	[HOTSPOT_POOL_FILE_INDEX] = { "ConstantPool", .field = "_source_file_name_index", .is_optional = true },
	[HOTSPOT_CLASS_FILE_INDEX] = { "InstanceKlass", .field = "_source_file_name_index", .is_optional = true },
	[HOTSPOT_CLASS_NAME] = { "Klass", .field = "_name" },
	[HOTSPOT_SYMBOL_LENGTH] = { "Symbol", .field = "_length" },
	[HOTSPOT_SYMBOL_TEXT] = { "Symbol", .field = "_body" },
};

uint64_t hotspot_layout_number(const struct hotspot_layout *layout, uint64_t address, size_t size)
{
	uint64_t number = 0; /* Only little-endian machines are sampled with registers. */

	return layout->memory->read(layout->memory, address, &number, size) == size ? number : 0;
}

uint64_t hotspot_layout_field(const struct hotspot_layout *layout, uint64_t object, enum hotspot_fact field,
                              size_t size)
{
	return layout->has[field] ? hotspot_layout_number(layout, object + layout->facts[field], size) : 0;
}

void hotspot_layout_text(const struct hotspot_layout *layout, uint64_t address, char *text, size_t size)
{
	text[address ? layout->memory->read(layout->memory, address, text, size - 1) : 0] = '\0';
}

static uint64_t exported(const struct hotspot_layout *layout, const char *table, const char *suffix)
{
	char name[MAX_NAME];

	snprintf(name, sizeof name, "gHotSpotVM%s%s", table, suffix);
	return hotspot_layout_number(layout, layout->memory->find_variable(layout->memory, name), 8);
}

static bool is_of_type(enum hotspot_fact fact, const char *type)
{
	return strcmp(wanted[fact].type, type) == 0 ||
	       (wanted[fact].other_type && strcmp(wanted[fact].other_type, type) == 0);
}

/* Reads the table "Struct", of fields, or the table "Type", of sizes. */
static void read_table(struct hotspot_layout *layout, const char *table, bool has_fields)
{
	uint64_t entry = exported(layout, table, "s");
	uint64_t stride = exported(layout, table, "EntryArrayStride");
	uint64_t type_at = exported(layout, table, "EntryTypeNameOffset");
	uint64_t value_at = exported(layout, table, has_fields ? "EntryOffsetOffset" : "EntrySizeOffset");
	uint64_t field_at = has_fields ? exported(layout, table, "EntryFieldNameOffset") : 0;
	uint64_t address_at = has_fields ? exported(layout, table, "EntryAddressOffset") : 0;
	char type[MAX_NAME];

	for (int i = 0; entry && i < MAX_ENTRIES; i++, entry += stride) {
		char field[MAX_NAME] = "";

		hotspot_layout_text(layout, hotspot_layout_number(layout, entry + type_at, 8), type, sizeof type);
		if (!*type)
			return;
		for (enum hotspot_fact fact = 0; fact < HOTSPOT_FACT_COUNT; fact++) {
			if ((wanted[fact].field != NULL) != has_fields || !is_of_type(fact, type))
				continue;
			if (has_fields && !*field)
				hotspot_layout_text(layout, hotspot_layout_number(layout, entry + field_at, 8), field,
				                    sizeof field);
			field[strcspn(field, ".[")] = '\0'; /* As in _flags._flags, which is at the same offset. */
			if (has_fields && strcmp(field, wanted[fact].field) != 0)
				continue;
			uint64_t address = has_fields ? hotspot_layout_number(layout, entry + address_at, 8) : 0;

			layout->has[fact] = true;
			layout->facts[fact] = address ? address : hotspot_layout_number(layout, entry + value_at, 8);
		}
	}
}

bool hotspot_layout_read(struct hotspot_layout *layout, struct hotspot_memory *memory)
{
	*layout = (struct hotspot_layout){ .memory = memory };
	read_table(layout, "Struct", true);
	read_table(layout, "Type", false);
	for (enum hotspot_fact fact = 0; fact < HOTSPOT_FACT_COUNT; fact++)
		if (!layout->has[fact] && !wanted[fact].is_optional)
			return false;
	/* Java 8, the last with one heap of code, gives HotSpot's own version. */
	layout->version =
		layout->has[HOTSPOT_HEAPS] ? (unsigned)hotspot_layout_field(layout, 0, HOTSPOT_MAJOR_VERSION, 4) : 8;
	return (layout->has[HOTSPOT_HEAPS] || layout->has[HOTSPOT_ONLY_HEAP]) &&
	       (layout->has[HOTSPOT_BLOB_CODE] || layout->has[HOTSPOT_BLOB_CODE_OFFSET]);
}

bool hotspot_layout_has_flag(const struct hotspot_layout *layout, const char *name)
{
	uint64_t flag = hotspot_layout_field(layout, 0, HOTSPOT_FLAGS, 8);
	uint64_t count = hotspot_layout_field(layout, 0, HOTSPOT_FLAG_COUNT, 8);
	char found[MAX_NAME];

	for (uint64_t i = 0; i < count && i < MAX_ENTRIES; i++, flag += layout->facts[HOTSPOT_FLAG_SIZE]) {
		hotspot_layout_text(layout, hotspot_layout_field(layout, flag, HOTSPOT_FLAG_NAME, 8), found,
		                    sizeof found);
		if (strcmp(found, name) == 0)
			return hotspot_layout_number(layout,
			                             hotspot_layout_field(layout, flag, HOTSPOT_FLAG_ADDRESS, 8), 1);
	}
	return false;
}
