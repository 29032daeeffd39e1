#include "src/symbols/runtimes/jitdump.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/symbols/safe_file.h"

#define MAX_KEPT_BYTES (UINT64_C(256) << 20)
#define V8_MARK 0xdeadbeef

enum {
	MAGIC = 0x4a695444,
	FLAG_CYCLE_TIMES = 1,
	MAX_LINE_RECORD_BYTES = 16 << 20,
	/* What a record is taken to cost in memory, besides its name. It also bounds the number of records. */
	BYTES_PER_RECORD = 128,
	/* V8 adds the size of an ELF header to the addresses of lines, for the files that perf inject makes. */
	V8_LINE_BIAS = 64,
	V8_DAMAGED_BYTES = 16, /* What free() overwrites. */
};

enum jitdump_record_kind {
	JIT_CODE_LOAD,
	JIT_CODE_MOVE,
	JIT_CODE_DEBUG_INFO,
};

struct jitdump_header {
	uint32_t magic, version, size, machine, mark, pid;
	uint64_t time, flags;
};

/* The start of a record: enough for all of it but its code or its lines. */
struct jitdump_record {
	uint32_t kind, size;
	uint64_t time;
	union {
		struct {
			uint32_t pid, tid;
			uint64_t virtual_address, address, size, index;
			char name[NAME_SIZE];
		} load;
		struct {
			uint32_t pid, tid;
			uint64_t virtual_address, old_address, address, size;
		} move;
		struct {
			uint64_t address, count;
		} lines;
	};
};

/* The path of the source file follows. */
struct jitdump_entry {
	uint64_t address;
	uint32_t line, column;
};

struct jitdump_code {
	const char *name;
	uint64_t start, first_start; /* Its lines have the addresses from before any move. */
	size_t first_line, line_count;
};

bool jitdump_is_name(const char *name)
{
	return fnmatch("jit-[0-9]*.dump", name, 0) == 0 || fnmatch("jit-[0-9]*.dump (deleted)", name, 0) == 0;
}

void jitdump_close(struct jitdump *dump)
{
	if (dump->texts) {
		close(dump->fd);
		string_pool_release(dump->texts);
	}
	range_map_clear(&dump->by_address);
	vector_free_items(&dump->codes);
	free(dump->lines.items);
	free(dump->held.bytes);
	*dump = (struct jitdump){ .inode = dump->inode, .remark = dump->remark };
}

void jitdump_open(struct jitdump *dump, int root_fd, const char *path, ino_t inode)
{
	struct stat status;

	if (inode == dump->inode)
		return;
	jitdump_close(dump);
	*dump = (struct jitdump){ inode, .fd = safe_file_open(root_fd, path, INT64_MAX, &status) };
	if (dump->fd >= 0 && status.st_ino == inode) {
		dump->texts = string_pool_create();
		dump->size = (uint64_t)status.st_size;
	} else if (dump->fd < 0 && errno != ENOENT) {
		safe_file_explain(path, errno, INT64_MAX, &dump->remark);
	} else {
		error_set(&dump->remark,
		          "its jitdump %s was deleted or replaced; restart the program, and keep that file", path);
		if (dump->fd >= 0)
			close(dump->fd);
	}
}

void jitdump_update(struct jitdump *dump)
{
	struct stat status;

	if (dump->texts && fstat(dump->fd, &status) == 0)
		dump->size = (uint64_t)status.st_size;
}

/* What has been read is dropped too, since other code may take its addresses unseen. */
static bool give_up(struct jitdump *dump, const char *cause)
{
	jitdump_close(dump);
	return error_set(&dump->remark, "its jitdump %s; restart the program, or have it write a perf map", cause);
}

static bool read_header(struct jitdump *dump)
{
	struct jitdump_header header;

	if (dump->size < sizeof header || pread(dump->fd, &header, sizeof header, 0) != sizeof header)
		return false;
	if (header.magic != MAGIC || header.version != 1 || header.size < sizeof header)
		return give_up(dump, "is damaged or of an unknown version");
	dump->offset = header.size;
	dump->has_times = !(header.flags & FLAG_CYCLE_TIMES);
	dump->is_from_v8 = header.mark == V8_MARK;
	return true;
}

static const char *keep_text(struct jitdump *dump, const char *text)
{
	const char *kept = string_pool_intern(dump->texts, text);

	if (string_pool_id(kept) > dump->last_text_id) {
		dump->last_text_id = string_pool_id(kept);
		dump->kept_bytes += BYTES_PER_RECORD + strlen(kept);
	}
	return kept;
}

static int compare_lines(const void *first, const void *second)
{
	const struct jitdump_line *a = first;
	const struct jitdump_line *b = second;

	return a->address != b->address ? ORDER(a->address, b->address) : ORDER(a->position, b->position);
}

/* Keeps a record of lines until the next one, which loads their code. */
static void hold_lines(struct jitdump *dump, const struct jitdump_record *record)
{
	const size_t start = offsetof(struct jitdump_record, lines) + sizeof record->lines;
	struct jitdump_held *held = &dump->held;

	free(held->bytes);
	*held = (struct jitdump_held){ record->lines.address, .count = record->lines.count };
	if (record->size <= start || record->size > MAX_LINE_RECORD_BYTES)
		return;
	held->bytes = alloc_zeroed(record->size - start + 1, 1);
	ssize_t length = pread(dump->fd, held->bytes, record->size - start, (off_t)(dump->offset + start));

	held->size = length > 0 ? (size_t)length : 0;
}

/*
 * The V8 of node 20 frees a path before it writes it, so its first bytes are garbage and may hold NULs. It ends where
 * an address inside the code follows a NUL. The last one is followed only by padding.
 */
static size_t v8_path_length(const struct jitdump_held *held, size_t at, uint64_t code_size)
{
	size_t end = at + 1;

	for (uint64_t address = 0; end + sizeof(struct jitdump_entry) < held->size; end++) {
		memcpy(&address, held->bytes + end, sizeof address);
		if (!held->bytes[end - 1] && address - held->address - V8_LINE_BIAS <= code_size)
			return end - 1 - at;
	}
	return SIZE_MAX;
}

/*
 * The path that V8 meant to write. The name of the code ends in its script, as in "JS:*f /srv/app.js:3:10", and a
 * damaged path of the same length and the same end is taken for that. NULL for any other damaged one.
 */
static const char *v8_path(struct jitdump *dump, const char *name, const char *path, size_t length, size_t room)
{
	const char *column = strrchr(name, ':');
	const char *end = column ? memrchr(name, ':', (size_t)(column - name)) : NULL;
	char whole[NAME_SIZE] = "";

	if ((*path == '/' || text_after(path, "file:///") || text_after(path, "node:")) &&
	    (length == SIZE_MAX || strlen(path) == length) && strlen(path) + 8 >= min_u64(length, room))
		snprintf(whole, sizeof whole, "%s", path);
	for (const char *space = name; end && !*whole && (space = memchr(space, ' ', (size_t)(end - space))); space++) {
		size_t own = (size_t)(end - space - 1);

		if ((length == SIZE_MAX ? own < room && room - own <= 8 : own == length) &&
		    (own <= V8_DAMAGED_BYTES ||
		     memcmp(path + V8_DAMAGED_BYTES, space + 1 + V8_DAMAGED_BYTES, own - V8_DAMAGED_BYTES) == 0))
			snprintf(whole, sizeof whole, "%.*s", (int)own, space + 1);
	}
	return *whole ? keep_text(dump, text_after(whole, "file://") ? text_after(whole, "file://") : whole) : NULL;
}

/* Adds the lines that were held for this code, sorted by address. */
static void add_lines(struct jitdump *dump, const struct jitdump_record *load)
{
	const struct jitdump_held *held = &dump->held;
	size_t first = dump->lines.count;
	const char *file = NULL;
	struct jitdump_entry entry;
	size_t at = 0;

	for (uint32_t i = 0; i < held->count && at + sizeof entry < held->size; i++) {
		memcpy(&entry, held->bytes + at, sizeof entry);
		at += sizeof entry;
		const char *path = held->bytes + at;
		size_t length = dump->is_from_v8 ? v8_path_length(held, at, load->load.size) : strlen(path);

		if (dump->is_from_v8)
			file = v8_path(dump, load->load.name, path, length, held->size - at);
		else if (strcmp(path, "\xff") != 0) /* That byte stands for the previous path. */
			file = keep_text(dump, path);
		ARRAY_PUSH(&dump->lines, (struct jitdump_line){ entry.address - (dump->is_from_v8 ? V8_LINE_BIAS : 0),
		                                                file, entry.line, i });
		at += min_u64(length, held->size) + 1;
	}
	if (dump->lines.count > first)
		array_sort(dump->lines.items + first, dump->lines.count - first, sizeof *dump->lines.items,
		           compare_lines);
}

static void put_code(struct jitdump *dump, struct jitdump_code code, uint64_t size)
{
	struct jitdump_code *kept = alloc_copy(&code, sizeof code);

	vector_push(&dump->codes, kept);
	if (size <= UINT32_MAX)
		range_map_put(&dump->by_address, (struct range){ code.start, code.start + size, kept });
}

static void load_code(struct jitdump *dump, const struct jitdump_record *record)
{
	uint64_t start = record->load.address;
	struct jitdump_code code = { keep_text(dump, record->load.name), start, start,
		                     .first_line = dump->lines.count };

	if (dump->held.address == start) {
		add_lines(dump, record);
		dump->held.count = 0;
	}
	code.line_count = dump->lines.count - code.first_line;
	dump->kept_bytes += code.line_count * sizeof(struct jitdump_line);
	put_code(dump, code, record->load.size);
}

static void move_code(struct jitdump *dump, const struct jitdump_record *record)
{
	const struct range *range = range_map_find(&dump->by_address, record->move.old_address);
	struct jitdump_code code = { .name = "" };

	if (range && ((const struct jitdump_code *)range->value)->start == record->move.old_address)
		code = *(const struct jitdump_code *)range->value;
	code.start = record->move.address;
	put_code(dump, code, record->move.size);
}

/* False if the next record is not all there yet, is later than `until_ns`, or ends the reading. */
static bool apply_next(struct jitdump *dump, uint64_t until_ns)
{
	const size_t header_bytes = offsetof(struct jitdump_record, load);
	uint64_t left = delta_u64(dump->offset, dump->size);
	struct jitdump_record record;

	dump->next_ns = 0;
	if (left < header_bytes)
		return false;
	ssize_t length = pread(dump->fd, &record, min_u64(left, sizeof record), (off_t)dump->offset);

	if (length < (ssize_t)header_bytes || record.size < header_bytes)
		return give_up(dump, "is damaged");
	/* A time in the future is of another clock. */
	if (dump->has_times && record.time > until_ns && record.time <= clock_now()) {
		dump->next_ns = record.time;
		return false;
	}
	if (record.size > left) {
		dump->needed_size = dump->offset + record.size;
		return false;
	}
	size_t used = min_u64(min_u64(record.size, (uint64_t)length), sizeof record - 1);

	memset((char *)&record + used, 0, sizeof record - used);
	if (record.kind == JIT_CODE_LOAD)
		load_code(dump, &record);
	else if (record.kind == JIT_CODE_MOVE)
		move_code(dump, &record);
	else if (record.kind == JIT_CODE_DEBUG_INFO)
		hold_lines(dump, &record);
	dump->offset += record.size;
	dump->kept_bytes += BYTES_PER_RECORD;
	return dump->kept_bytes <= MAX_KEPT_BYTES ||
	       give_up(dump, "has more than the 256M of names and lines that are kept");
}

bool jitdump_advance(struct jitdump *dump, uint64_t until_ns)
{
	uint64_t before = dump->offset;

	if (!dump->texts || dump->next_ns > until_ns || dump->size < dump->needed_size)
		return false;
	if (dump->offset || read_header(dump))
		while (apply_next(dump, until_ns))
			continue;
	return dump->offset != before;
}

bool jitdump_is_ahead(const struct jitdump *dump)
{
	return dump->next_ns;
}

struct jitdump_place jitdump_find(const struct jitdump *dump, uint64_t address)
{
	const struct range *range = range_map_find(&dump->by_address, address);
	const struct jitdump_code *code = range ? range->value : NULL;

	if (!code || !*code->name)
		return (struct jitdump_place){ 0 };
	const struct jitdump_line *lines = code->line_count ? dump->lines.items + code->first_line : NULL;
	size_t rank = lines ? array_upper_bound(lines, code->line_count, sizeof *lines,
	                                        address - code->start + code->first_start)
	                    : 0;

	if (!rank || !lines[rank - 1].line || !lines[rank - 1].file || !*lines[rank - 1].file)
		return (struct jitdump_place){ .name = code->name };
	return (struct jitdump_place){ code->name, lines[rank - 1].file, lines[rank - 1].line };
}
