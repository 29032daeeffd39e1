#include "src/symbols/dwarf/debug_sections.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/compression.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/symbols/dwarf/line_programs.h"
#include "src/symbols/shared_library.h"

enum {
	COMPRESSED_BY_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack. */
	CHUNK_BYTES = 8 << 20,
	OLD_HEADER_BYTES = 12, /* A .zdebug section starts with "ZLIB" and its size. */
};

const char *const debug_sections_names[SECTION_COUNT] = {
	"info", "types",  "abbrev",   "str",      "str_offsets", "line",     "line_str",
	"addr", "ranges", "rnglists", "cu_index", "loc",         "loclists", "frame",
};

bool debug_sections_refuse_damage(struct error *why)
{
	return error_set(why, "its debug information is damaged or of an unknown kind, so it has no lines; build or "
	                      "install it again");
}

/* SECTION_COUNT if the name is none of ours. A package's index has no suffix. */
static enum debug_section section_named(const char *name, bool is_split)
{
	const char *stem = text_after(name, ".zdebug_") ? text_after(name, ".zdebug_") : text_after(name, ".debug_");
	enum debug_section section = 0;

	for (; section < SECTION_COUNT; section++) {
		const char *suffix = stem ? text_after(stem, debug_sections_names[section]) : NULL;

		if (suffix && strcmp(suffix, is_split && section != SECTION_CU_INDEX ? ".dwo" : "") == 0)
			break;
	}
	return section;
}

/* gelf_getchdr() would load the whole section in order to read its first bytes. */
static void read_compression(const struct debug_sections *debug, bool is_old_kind, struct section_part *part)
{
	bool is_wide = debug->header.e_ident[EI_CLASS] == ELFCLASS64;
	size_t length = is_old_kind ? OLD_HEADER_BYTES : is_wide ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr);
	union {
		Elf64_Chdr wide;
		Elf32_Chdr narrow;
		unsigned char bytes[sizeof(Elf64_Chdr)];
	} header = { 0 };
	uint64_t big_endian = 0;

	if (part->stored_size < length || pread(debug->fd, &header, length, (off_t)part->offset) != (ssize_t)length)
		return;
	memcpy(&big_endian, header.bytes + strlen("ZLIB"), sizeof big_endian);
	part->compression = is_old_kind ? ELFCOMPRESS_ZLIB : header.wide.ch_type;
	part->size = is_old_kind ? be64toh(big_endian) : is_wide ? header.wide.ch_size : header.narrow.ch_size;
	part->offset += length;
	part->stored_size -= length;
}

void debug_sections_list(struct debug_sections *debug, const struct elf_file *binary, unsigned set, bool is_split)
{
	GElf_Shdr header;

	*debug = (struct debug_sections){ .fd = binary->fd };
	if (binary->image || !gelf_getehdr(binary->elf, &debug->header))
		return;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
		const char *name = elf_file_section_name(binary, section);
		struct section_part part = { .section = section_named(name, is_split) };

		if (!(set >> part.section & 1) || !gelf_getshdr(section, &header))
			continue;
		part.offset = header.sh_offset;
		part.size = part.stored_size = header.sh_size;
		if ((header.sh_flags & SHF_COMPRESSED) || name[1] == 'z')
			read_compression(debug, name[1] == 'z', &part);
		part.size = min_u64(part.size, MAX_ELF_BYTES);
		debug->total_bytes += part.size;
		debug->unread |= 1U << part.section;
		ARRAY_PUSH(&debug->parts, part);
	}
}

static bool read_stored(int fd, const struct section_part *part, unsigned char *bytes, const atomic_bool *is_cancelled)
{
	for (uint64_t done = 0; done < part->stored_size;) {
		ssize_t length = pread(fd, bytes + done, min_u64(part->stored_size - done, CHUNK_BYTES),
		                       (off_t)(part->offset + done));

		if (length <= 0 || *is_cancelled)
			return false;
		done += (uint64_t)length;
	}
	return true;
}

/* libzstd is loaded only for a file that needs it. */
static bool expand_zstd(struct section_bytes from, struct section_bytes to, struct error *why)
{
	static const struct shared_library zstd = { "libzstd.so.1", "libzstd1 (libzstd on Fedora)" };
	size_t (*decompress)(void *to, size_t room, const void *from, size_t size) =
		shared_library_function(&zstd, "ZSTD_decompress", why);

	if (!decompress)
		return error_prefix(why, "its debug information is compressed with zstd, so it has no lines");
	return decompress(to.bytes, to.size, from.bytes, from.size) == to.size;
}

static bool read_part(int fd, const struct section_part *part, unsigned char *bytes, const atomic_bool *is_cancelled,
                      struct error *why)
{
	if (!part->compression)
		return part->size == part->stored_size && read_stored(fd, part, bytes, is_cancelled);
	if (part->stored_size > 2 * part->size + CHUNK_BYTES) /* No compressor adds that much. */
		return false;
	struct section_bytes stored = { malloc(part->stored_size + 1), part->stored_size };
	struct section_bytes expanded = { bytes, part->size };
	bool is_read =
		stored.bytes && read_stored(fd, part, stored.bytes, is_cancelled) &&
		(part->compression == ELFCOMPRESS_ZLIB
	                 ? compression_expand(stored.bytes, stored.size, expanded.bytes, expanded.size, is_cancelled)
	                 : part->compression == COMPRESSED_BY_ZSTD && expand_zstd(stored, expanded, why));

	free(stored.bytes);
	return is_read;
}

/* Pages that are never written take no memory, so the sections that are read later get their place at once. */
static bool allocate(struct debug_sections *debug)
{
	size_t sizes[SECTION_COUNT] = { 0 };

	for (size_t i = 0; i < debug->parts.count; i++)
		sizes[debug->parts.items[i].section] += debug->parts.items[i].size;
	for (size_t i = 0; i < SECTION_COUNT; i++) {
		if (debug->sections[i].bytes || !(debug->unread >> i & 1))
			continue;
		/* libdw may read one number beyond the end of a damaged section. */
		debug->sections[i] = (struct section_bytes){ calloc(sizes[i] + 2 * sizeof(uint64_t), 1), sizes[i] };
		if (!debug->sections[i].bytes)
			return false;
	}
	return true;
}

static bool ends_with_nul(struct section_bytes strings)
{
	return !strings.size || !strings.bytes[strings.size - 1];
}

bool debug_sections_read(struct debug_sections *debug, unsigned set, const atomic_bool *is_cancelled, struct error *why)
{
	const atomic_bool never = false;
	size_t filled[SECTION_COUNT] = { 0 };

	if (!allocate(debug))
		return error_set(why, "there is no memory for its debug information, so it has no lines; raise ulimit "
		                      "-v, or build it with -g1");
	set &= debug->unread;
	debug->unread &= ~set;
	struct error failure;

	debug_sections_refuse_damage(&failure);
	for (size_t i = 0; i < debug->parts.count; i++) {
		const struct section_part *part = &debug->parts.items[i];

		if ((set >> part->section & 1) &&
		    !read_part(debug->fd, part, debug->sections[part->section].bytes + filled[part->section],
		               is_cancelled ? is_cancelled : &never, &failure))
			return error_set(why, "%s", failure.message);
		filled[part->section] += part->size;
	}
	if (set >> SECTION_LINE & 1)
		line_programs_move_discarded(debug->sections[SECTION_LINE].bytes, debug->sections[SECTION_LINE].size);
	return (ends_with_nul(debug->sections[SECTION_STR]) && ends_with_nul(debug->sections[SECTION_LINE_STR])) ||
	       debug_sections_refuse_damage(why);
}

void debug_sections_free(struct debug_sections *debug)
{
	for (size_t i = 0; i < SECTION_COUNT; i++)
		free(debug->sections[i].bytes);
	free(debug->parts.items);
	*debug = (struct debug_sections){ 0 };
}
