#include "src/symbols/runtimes/hotspot/hotspot_code.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/u64.h"

enum {
	FREE_SEGMENT = 0xff,
	MAX_HOPS = 4096, /* Back through the segment map. Each goes up to 254 segments. */
	MAX_BLOB_BYTES = 64 << 20,
	MAX_FRAME_WORDS = 1 << 17,
	MAX_POINT_BYTES = 1 << 20,
	MAX_LINE_TABLE_BYTES = 16 << 10,
	MAX_KEPT_BYTES = 64 << 20,
	HAS_LINE_TABLE = 1,
};

/* The JVM reuses the room of compiled code within seconds, but that of a method only when it unloads the class. */
static const uint64_t blob_lifetime_ns = NS_PER_SECOND;
static const uint64_t method_lifetime_ns = 30 * NS_PER_SECOND;

/* Bytes in HotSpot's compressed form. */
struct hotspot_stream {
	const unsigned char *at, *end;
	unsigned bias; /* From Java 20 on, 1 is added to each byte of a number. */
};

static void add_heap(struct hotspot_code *code, uint64_t heap)
{
	const struct hotspot_layout *layout = &code->layout;
	uint64_t memory = heap + layout->facts[HOTSPOT_HEAP_MEMORY];
	struct hotspot_heap found = {
		hotspot_layout_field(layout, memory, HOTSPOT_SPACE_LOW, 8),
		hotspot_layout_field(layout, memory, HOTSPOT_SPACE_LIMIT, 8),
		hotspot_layout_field(layout, heap + layout->facts[HOTSPOT_HEAP_SEGMENT_MAP], HOTSPOT_SPACE_LOW, 8),
		(unsigned)hotspot_layout_field(layout, heap, HOTSPOT_HEAP_SEGMENT_SHIFT, 4),
	};

	if (found.start && found.segment_map && found.segment_shift < 16)
		code->heaps[code->heap_count++] = found;
}

bool hotspot_code_open(struct hotspot_code *code, struct hotspot_memory *memory)
{
	const struct hotspot_layout *layout = &code->layout;

	*code = (struct hotspot_code){ 0 };
	if (!hotspot_layout_read(&code->layout, memory))
		return false;
	uint64_t array = hotspot_layout_field(layout, 0, HOTSPOT_HEAPS, 8);
	uint64_t count = min_u64(hotspot_layout_field(layout, array, HOTSPOT_ARRAY_LENGTH, 4), MAX_CODE_HEAPS);
	uint64_t heaps = hotspot_layout_field(layout, array, HOTSPOT_ARRAY_DATA, 8);

	for (uint64_t i = 0; array && i < count; i++)
		add_heap(code, hotspot_layout_number(layout, heaps + 8 * i, 8));
	if (!array)
		add_heap(code, hotspot_layout_field(layout, 0, HOTSPOT_ONLY_HEAP, 8));
	code->has_exact_points = hotspot_layout_has_flag(layout, "DebugNonSafepoints");
	return code->heap_count;
}

void hotspot_code_close(struct hotspot_code *code)
{
	VECTOR_EACH (struct hotspot_blob, blob, &code->blobs) {
		free(blob->points.items);
		key_map_free(&blob->findings);
	}
	vector_free_items(&code->blobs);
	range_map_clear(&code->blobs_by_address);
	VECTOR_EACH (struct hotspot_method, method, &code->methods) {
		free(method->name);
		free(method->file);
		free(method->lines.items);
	}
	vector_free_items(&code->methods);
	key_map_free(&code->methods_by_address);
	code->kept_bytes = 0;
}

static bool has_exited(const struct hotspot_code *code)
{
	return !hotspot_layout_field(&code->layout, 0, HOTSPOT_MAJOR_VERSION, 4);
}

void hotspot_code_expire(struct hotspot_code *code)
{
	code->now_ns = clock_now();
	if (code->kept_bytes > MAX_KEPT_BYTES || (code->now_ns >= code->expires_ns && !has_exited(code)))
		hotspot_code_close(code);
	if (code->now_ns >= code->expires_ns)
		code->expires_ns = code->now_ns + method_lifetime_ns;
}

/* Each segment of a heap has a byte that says how far back to look for the start of its block. Returns 0 for none. */
static uint64_t find_blob_start(const struct hotspot_code *code, uint64_t address)
{
	const struct hotspot_layout *layout = &code->layout;
	const struct hotspot_heap *heap = code->heaps;

	while (heap < code->heaps + code->heap_count && (address < heap->start || address >= heap->end))
		heap++;
	if (heap == code->heaps + code->heap_count)
		return 0;
	uint64_t segment = (address - heap->start) >> heap->segment_shift;
	unsigned char back = 0;

	for (int hop = 0; hop < MAX_HOPS; hop++, segment -= back) {
		if (!layout->memory->read(layout->memory, heap->segment_map + segment, &back, 1) ||
		    back == FREE_SEGMENT || back > segment)
			break;
		if (back == 0)
			return heap->start + (segment << heap->segment_shift) + layout->facts[HOTSPOT_BLOCK_SIZE];
	}
	return 0;
}

static bool is_still_there(const struct hotspot_code *code, struct hotspot_blob *blob, uint64_t address)
{
	bool is_same = blob->compilation && find_blob_start(code, address) == blob->address &&
	               hotspot_layout_field(&code->layout, blob->address, HOTSPOT_COMPILED_ID, 4) == blob->compilation;

	if (!is_same && !has_exited(code))
		return false;
	blob->checked_ns = code->now_ns;
	return true;
}

struct hotspot_blob *hotspot_code_blob(struct hotspot_code *code, uint64_t address)
{
	const struct hotspot_layout *layout = &code->layout;
	const struct range *range = range_map_find(&code->blobs_by_address, address);
	struct hotspot_blob *known = range ? range->value : NULL;

	if (known && (code->now_ns - known->checked_ns < blob_lifetime_ns || is_still_there(code, known, address)))
		return known;
	struct hotspot_blob blob = { .address = find_blob_start(code, address), .checked_ns = code->now_ns };
	uint64_t size = blob.address ? hotspot_layout_field(layout, blob.address, HOTSPOT_BLOB_BYTES, 4) : 0;

	if (size > MAX_BLOB_BYTES || address - blob.address >= size)
		return NULL;
	uint64_t frame_words = hotspot_layout_field(layout, blob.address, HOTSPOT_BLOB_FRAME_WORDS, 4);
	/* It has 32 bits up to Java 22, and 16 since. It is negative for a frame that is never complete. */
	int16_t prologue_bytes = (int16_t)hotspot_layout_field(layout, blob.address, HOTSPOT_BLOB_FRAME_COMPLETE, 2);

	blob.frame_bytes = frame_words >= 2 && frame_words < MAX_FRAME_WORDS ? 8 * (uint32_t)frame_words : 0;
	blob.prologue_bytes = prologue_bytes > 0 ? (uint32_t)prologue_bytes : 0;
	blob.code = layout->has[HOTSPOT_BLOB_CODE]
	                    ? hotspot_layout_field(layout, blob.address, HOTSPOT_BLOB_CODE, 8)
	                    : blob.address + hotspot_layout_field(layout, blob.address, HOTSPOT_BLOB_CODE_OFFSET, 4);
	hotspot_layout_text(layout, hotspot_layout_field(layout, blob.address, HOTSPOT_BLOB_NAME, 8), blob.name,
	                    sizeof blob.name);
	if (!*blob.name || blob.code < blob.address || blob.code > address)
		return NULL;
	if (strcmp(blob.name, "nmethod") == 0 || strcmp(blob.name, "native nmethod") == 0)
		blob.method = hotspot_layout_field(layout, blob.address, HOTSPOT_COMPILED_METHOD, 8);
	if (blob.method)
		blob.compilation = hotspot_layout_field(layout, blob.address, HOTSPOT_COMPILED_ID, 4);
	blob.is_interpreter = strcmp(blob.name, "Interpreter") == 0;
	struct hotspot_blob *kept = alloc_copy(&blob, sizeof blob);

	vector_push(&code->blobs, kept);
	range_map_put(&code->blobs_by_address, (struct range){ blob.code, blob.address + size, kept });
	code->kept_bytes += sizeof blob;
	return kept;
}

static struct hotspot_stream open_stream(const struct hotspot_layout *layout, uint64_t address, unsigned char *bytes,
                                         size_t size)
{
	return (struct hotspot_stream){ bytes, bytes + layout->memory->read(layout->memory, address, bytes, size),
		                        layout->version >= 20 };
}

/* The code is that of Pack200, known as UNSIGNED5. Beyond the stream's end, a number is 0. */
static uint32_t next_number(struct hotspot_stream *stream)
{
	const unsigned continues_from = 192;
	uint32_t number = 0;

	for (unsigned shift = 0; shift <= 24 && stream->at < stream->end; shift += 6) {
		unsigned byte = *stream->at++;

		number += (byte - stream->bias) << shift;
		if (byte < continues_from)
			break;
	}
	return number;
}

static uint32_t next_signed_number(struct hotspot_stream *stream)
{
	uint32_t number = next_number(stream);

	return number >> 1 ^ -(number & 1);
}

/* A byte holds small steps of the bytecode index and of the line. 0xff announces large ones, and 0 ends the table. */
static void read_lines(const struct hotspot_layout *layout, struct hotspot_method *method)
{
	unsigned char bytes[MAX_LINE_TABLE_BYTES];
	/* An entry takes at most 11 bytes, and nearly all take 1 for several bytes of bytecode. */
	struct hotspot_stream stream = open_stream(layout, method->bytecode + method->bytecode_bytes, bytes,
	                                           min_u64(sizeof bytes, 64 + 4 * method->bytecode_bytes));
	struct hotspot_line line = { 0 };

	while (stream.at < stream.end && *stream.at) {
		unsigned steps = *stream.at++;

		line.start += steps == 0xff ? next_signed_number(&stream) : steps >> 3;
		line.line += steps == 0xff ? next_signed_number(&stream) : steps & 7;
		ARRAY_PUSH(&method->lines, line);
	}
	if (stream.at == stream.end)
		method->lines.count = 0;
}

/* Copies the text of a Symbol, and returns its length; 0 if it is no plausible one. */
static size_t read_symbol(const struct hotspot_layout *layout, uint64_t symbol, char text[NAME_SIZE])
{
	size_t length =
		symbol ? min_u64(hotspot_layout_field(layout, symbol, HOTSPOT_SYMBOL_LENGTH, 2), NAME_SIZE - 1) : 0;

	hotspot_layout_text(layout, length ? symbol + layout->facts[HOTSPOT_SYMBOL_TEXT] : 0, text, length + 1);
	return strlen(text) == length ? length : 0;
}

static size_t read_pool_symbol(const struct hotspot_layout *layout, uint64_t pool, uint64_t index, char text[NAME_SIZE])
{
	return read_symbol(layout,
	                   index ? hotspot_layout_number(layout, pool + layout->facts[HOTSPOT_POOL_SIZE] + 8 * index, 8)
	                         : 0,
	                   text);
}

void hotspot_code_join_name(char name[NAME_SIZE], const char *class_name, size_t class_length, const char *method,
                            size_t method_length)
{
	const char *address = memmem(class_name, class_length, "0x0", strlen("0x0"));

	if (address && address > class_name && strchr("/+.", address[-1]))
		class_length = (size_t)(address - 1 - class_name);
	snprintf(name, NAME_SIZE, "%.*s.%.*s", (int)class_length, class_name, (int)method_length, method);
	for (char *slash = name; (slash = strchr(slash, '/'));)
		*slash = '.';
}

static bool read_method(const struct hotspot_layout *layout, uint64_t address, struct hotspot_method *method)
{
	uint64_t constant = hotspot_layout_field(layout, address, HOTSPOT_METHOD_CONSTANT_PART, 8);
	uint64_t pool = constant ? hotspot_layout_field(layout, constant, HOTSPOT_CONSTANT_POOL, 8) : 0;
	uint64_t holder = pool ? hotspot_layout_field(layout, pool, HOTSPOT_POOL_CLASS, 8) : 0;
	char class_name[NAME_SIZE];
	char own_name[NAME_SIZE];
	char name[NAME_SIZE];

	if (!holder || (address | constant | pool | holder) % 8 ||
	    !read_symbol(layout, hotspot_layout_field(layout, holder, HOTSPOT_CLASS_NAME, 8), class_name) ||
	    !read_pool_symbol(layout, pool, hotspot_layout_field(layout, constant, HOTSPOT_CONSTANT_NAME_INDEX, 2),
	                      own_name))
		return false;
	hotspot_code_join_name(name, class_name, strlen(class_name), own_name, strlen(own_name));
	*method = (struct hotspot_method){ alloc_string(name), NULL, constant + layout->facts[HOTSPOT_CONSTANT_SIZE],
		                           .bytecode_bytes = hotspot_layout_field(layout, constant,
		                                                                  HOTSPOT_CONSTANT_CODE_BYTES, 2) };
	uint64_t file_index = hotspot_layout_field(layout, pool, HOTSPOT_POOL_FILE_INDEX, 2) |
	                      hotspot_layout_field(layout, holder, HOTSPOT_CLASS_FILE_INDEX, 2);

	if (!(hotspot_layout_field(layout, constant, HOTSPOT_CONSTANT_FLAGS, 1) & HAS_LINE_TABLE) ||
	    !read_pool_symbol(layout, pool, file_index, name))
		return true;
	const char *package_end = strrchr(class_name, '/');

	method->file = alloc_format("%.*s%s", package_end ? (int)(package_end + 1 - class_name) : 0, class_name, name);
	read_lines(layout, method);
	return true;
}

const struct hotspot_method *hotspot_code_method(struct hotspot_code *code, uint64_t address)
{
	uint32_t number = key_map_find(&code->methods_by_address, address);
	struct hotspot_method method;

	if (!number && address && read_method(&code->layout, address, &method)) {
		vector_push(&code->methods, alloc_copy(&method, sizeof method));
		number = key_map_add(&code->methods_by_address, address, code->methods.count);
		code->kept_bytes +=
			sizeof method + 2 * strlen(method.name) + method.lines.capacity * sizeof *method.lines.items;
	}
	return number ? code->methods.items[number - 1] : NULL;
}

struct runtime_frame hotspot_code_frame(const struct hotspot_method *method, int64_t index)
{
	const struct hotspot_line *best = NULL;

	for (size_t i = 0; i < method->lines.count && index < (int64_t)method->bytecode_bytes; i++)
		if (method->lines.items[i].start <= index && (!best || method->lines.items[i].start > best->start))
			best = &method->lines.items[i];
	return (struct runtime_frame){ method->name, .file = best ? method->file : NULL,
		                       .line = best ? best->line : 0 };
}

/* Finds the parts of a compiled method's debug information, which Java 23 and 25 have moved out of the blob. */
static void locate_debug_information(const struct hotspot_layout *layout, struct hotspot_blob *blob, uint64_t *points,
                                     uint64_t *points_end)
{
	uint64_t at = blob->address;
	bool is_apart = layout->has[HOTSPOT_COMPILED_IMMUTABLE_DATA];
	uint64_t base = is_apart ? hotspot_layout_field(layout, at, HOTSPOT_COMPILED_IMMUTABLE_DATA, 8) : at;

	blob->scopes = layout->has[HOTSPOT_COMPILED_SCOPES]
	                       ? hotspot_layout_field(layout, at, HOTSPOT_COMPILED_SCOPES, 8)
	                       : base + hotspot_layout_field(layout, at, HOTSPOT_COMPILED_SCOPES_OFFSET, 4);
	*points = base + hotspot_layout_field(layout, at, HOTSPOT_COMPILED_POINTS_OFFSET, 4);
	*points_end = is_apart ? blob->scopes
	                       : at + hotspot_layout_field(layout, at, HOTSPOT_COMPILED_DEPENDENCIES_OFFSET, 4);
	if (layout->has[HOTSPOT_BLOB_MUTABLE_DATA])
		blob->metadata = hotspot_layout_field(layout, at, HOTSPOT_BLOB_MUTABLE_DATA, 8) +
		                 hotspot_layout_field(layout, at, HOTSPOT_BLOB_RELOCATION_BYTES, 4);
	else if (is_apart)
		blob->metadata = at + hotspot_layout_field(layout, at, HOTSPOT_BLOB_DATA_OFFSET, 4) +
		                 hotspot_layout_field(layout, at, HOTSPOT_COMPILED_METADATA_OFFSET, 2);
	else
		blob->metadata = at + hotspot_layout_field(layout, at, HOTSPOT_COMPILED_METADATA_OFFSET, 4);
}

static void read_points(struct hotspot_code *code, struct hotspot_blob *blob)
{
	const struct hotspot_layout *layout = &code->layout;
	uint64_t stride = layout->facts[HOTSPOT_POINT_SIZE];
	uint64_t start = 0;
	uint64_t end = 0;

	blob->has_points = true;
	locate_debug_information(layout, blob, &start, &end);
	if (end <= start || end - start > MAX_POINT_BYTES || stride < 8 ||
	    layout->facts[HOTSPOT_POINT_OFFSET] > stride - 4 || layout->facts[HOTSPOT_POINT_SCOPE] > stride - 4)
		return;
	unsigned char *bytes = alloc_zeroed(end - start, 1);
	size_t count = layout->memory->read(layout->memory, start, bytes, end - start) / stride;

	for (size_t i = 0; i < count; i++) {
		int32_t offset = 0;
		uint32_t scope = 0;

		memcpy(&offset, bytes + i * stride + layout->facts[HOTSPOT_POINT_OFFSET], sizeof offset);
		memcpy(&scope, bytes + i * stride + layout->facts[HOTSPOT_POINT_SCOPE], sizeof scope);
		if (offset >= 0 && scope) /* The others only mark the ends of the list. */
			ARRAY_PUSH(&blob->points, (struct hotspot_point){ (uint64_t)offset, scope });
	}
	code->kept_bytes += blob->points.count * sizeof *blob->points.items;
	free(bytes);
}

/* A scope is a method and a bytecode index, and names its caller's scope. 0 unless they lead out to the blob's method.
 */
static size_t read_scopes(struct hotspot_code *code, const struct hotspot_blob *blob, uint32_t scope,
                          struct runtime_frame frames[MAX_INLINE_DEPTH])
{
	size_t count = 0;

	for (int level = 0; level < 4 * MAX_INLINE_DEPTH; level++) {
		unsigned char bytes[15];
		struct hotspot_stream stream = open_stream(&code->layout, blob->scopes + scope, bytes, sizeof bytes);

		scope = next_number(&stream);
		uint64_t number = next_number(&stream);
		uint64_t address =
			number ? hotspot_layout_number(&code->layout, blob->metadata + 8 * (number - 1), 8) : 0;
		const struct hotspot_method *method = hotspot_code_method(code, address);

		if (!method)
			return 0;
		/* The index is stored plus 1, and is -1 in the prologue, which counts as the first line. */
		frames[count] = hotspot_code_frame(method, (int64_t)delta_u64(1, next_number(&stream)));
		if (!scope)
			return address == blob->method ? count + 1 : 0;
		count += count + 1 < MAX_INLINE_DEPTH;
	}
	return 0;
}

size_t hotspot_code_frames(struct hotspot_code *code, uint64_t address, struct runtime_frame frames[MAX_INLINE_DEPTH])
{
	struct hotspot_blob *blob = hotspot_code_blob(code, address);
	const struct hotspot_method *method = blob ? hotspot_code_method(code, blob->method) : NULL;

	if (!blob || (blob->method && !method))
		return 0;
	if (!method) {
		*frames = (struct runtime_frame){ .function = blob->name };
		return 1;
	}
	if (!blob->has_points)
		read_points(code, blob);
	uint64_t offset = address - blob->code;
	size_t rank = array_upper_bound(blob->points.items, blob->points.count, sizeof *blob->points.items, offset);
	const struct hotspot_point *next = rank < blob->points.count ? &blob->points.items[rank] : NULL;
	/* Otherwise the next point is that of some later call, which may be of another line or another inlined method.
	 */
	bool is_exact = next && (code->has_exact_points || next->offset == offset + 1);
	size_t count = is_exact ? read_scopes(code, blob, next->scope, frames) : 0;

	if (!count)
		*frames = hotspot_code_frame(method, -1);
	return count ? count : 1;
}
