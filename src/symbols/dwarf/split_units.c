/*
 * libdw joins a split unit to its skeleton only by opening the path that the skeleton names, whatever is there, and
 * before version 0.191 it knows no packages. So pfmtop finds and checks the unit's sections, puts them in a memfd, and
 * gives libdw a copy of the skeleton that names the memfd.
 */
#include "src/symbols/dwarf/split_units.h"

#include <dwarf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/model/profile.h"
#include "src/symbols/dwarf/dwarf_package.h"
#include "src/symbols/parameters/die.h"

enum {
	UNIT_BYTES = 32 << 10 /* About what libdw takes for a unit, beside its sections. */
};

struct skeleton {
	Dwarf_Die *die;
	uint64_t id;
	const char *name, *folder; /* The .dwo file, and the folder of the compilation. */
	Dwarf_Half version;
	uint8_t address_size;
};

struct skeleton_copy {
	struct dwarf_image image;
	char *info, *abbrev;
};

/* The two sections of a skeleton that is being written. */
struct skeleton_writer {
	FILE *info, *abbrev;
};

static void put_number(FILE *out, uint64_t number, size_t size)
{
	fwrite((const char *)&number + (BYTE_ORDER == BIG_ENDIAN ? sizeof number - size : 0), size, 1, out);
}

static void declare(const struct skeleton_writer *writer, unsigned attribute, int form)
{
	if (attribute >= 0x80) /* LEB128, of at most two bytes. */
		fputc((int)(attribute & 0x7f) | 0x80, writer->abbrev);
	fputc((int)(attribute >= 0x80 ? attribute >> 7 : attribute), writer->abbrev);
	fputc(form, writer->abbrev);
}

static void add_text(const struct skeleton_writer *writer, unsigned attribute, const char *text)
{
	declare(writer, attribute, DW_FORM_string);
	fwrite(text, strlen(text) + 1, 1, writer->info);
}

static void write_entry(const struct skeleton_writer *writer, const struct skeleton *skeleton, const char *path)
{
	static const unsigned offsets[] = { DW_AT_stmt_list, DW_AT_addr_base, DW_AT_GNU_addr_base,
		                            DW_AT_GNU_ranges_base };
	bool is_standard = skeleton->version >= 5;
	Dwarf_Addr base = 0;

	fputc(1, writer->info); /* The code of the only abbreviation. */
	fputc(1, writer->abbrev);
	declare(writer, is_standard ? DW_TAG_skeleton_unit : DW_TAG_compile_unit, DW_CHILDREN_no);
	add_text(writer, is_standard ? DW_AT_dwo_name : DW_AT_GNU_dwo_name, path);
	if (*skeleton->folder)
		add_text(writer, DW_AT_comp_dir, skeleton->folder);
	dwarf_lowpc(skeleton->die, &base);
	declare(writer, DW_AT_low_pc, DW_FORM_addr);
	put_number(writer->info, base, skeleton->address_size);
	declare(writer, DW_AT_GNU_dwo_id, DW_FORM_data8);
	put_number(writer->info, skeleton->id, sizeof skeleton->id);
	for (size_t i = 0; i < COUNT_OF(offsets); i++) {
		if (dwarf_hasattr(skeleton->die, offsets[i])) {
			declare(writer, offsets[i], DW_FORM_sec_offset);
			put_number(writer->info, die_number(skeleton->die, offsets[i], 0), sizeof(uint32_t));
		}
	}
	put_number(writer->abbrev, 0, 3); /* The end of the attributes, and of the table. */
}

static void write_skeleton(struct skeleton_copy *copy, const struct skeleton *skeleton, const char *path,
                           struct section_bytes sections[SECTION_COUNT])
{
	struct section_bytes *info = &sections[SECTION_INFO];
	struct skeleton_writer writer = { alloc_check(open_memstream(&copy->info, &info->size)),
		                          alloc_check(open_memstream(&copy->abbrev, &sections[SECTION_ABBREV].size)) };

	put_number(writer.info, 0, sizeof(uint32_t)); /* The length, which is filled in below. */
	put_number(writer.info, skeleton->version >= 5 ? 5 : 4, sizeof(uint16_t));
	if (skeleton->version >= 5) {
		fputc(DW_UT_skeleton, writer.info);
		fputc(skeleton->address_size, writer.info);
	}
	put_number(writer.info, 0, sizeof(uint32_t)); /* The offset of the abbreviations. */
	put_number(writer.info, skeleton->version >= 5 ? skeleton->id : skeleton->address_size,
	           skeleton->version >= 5 ? sizeof skeleton->id : 1);
	write_entry(&writer, skeleton, path);
	fclose(writer.info);
	fclose(writer.abbrev);
	memcpy(copy->info, &(uint32_t){ (uint32_t)(info->size - sizeof(uint32_t)) }, sizeof(uint32_t));
	info->bytes = (unsigned char *)copy->info;
	sections[SECTION_ABBREV].bytes = (unsigned char *)copy->abbrev;
	sections[SECTION_TYPES] = (struct section_bytes){ 0 };
}

/* Opens a copy of the skeleton. True if libdw has joined it to a unit of its id in `split`, which may be NULL. */
static bool join(struct split_units *units, const struct skeleton *skeleton, const struct section_bytes *split,
                 struct unit_roots *roots)
{
	struct skeleton_copy *copy = alloc_zeroed(1, sizeof *copy);
	struct section_bytes sections[SECTION_COUNT];
	int fd = split ? dwarf_image_write_split(&units->own->header, split) : -1;
	Dwarf_Die lines = { 0 };
	Dwarf_Die entries = { 0 };
	Dwarf_CU *unit = NULL;
	char path[32];

	snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
	memcpy(sections, units->own->sections, sizeof sections);
	write_skeleton(copy, skeleton, path, sections);
	vector_push(&units->opened, copy);
	if (dwarf_image_open(&copy->image, &units->own->header, sections) &&
	    dwarf_get_units(copy->image.dwarf, NULL, &unit, NULL, NULL, &lines, fd >= 0 ? &entries : NULL) == 0)
		roots->lines = lines;
	if (fd >= 0)
		close(fd);
	if (entries.cu)
		roots->entries = entries;
	return entries.cu;
}

static bool spend(const struct split_units *units, uint64_t bytes, struct error *why)
{
	if (bytes > *units->budget)
		return error_set(
			why,
			"too little memory is left for its split debug information, so some of its " INLINED_NOT_SHOWN
			"; build it with -g1");
	*units->budget -= bytes;
	return true;
}

static bool join_packaged(struct split_units *units, const struct skeleton *skeleton, struct unit_roots *roots,
                          struct error *why)
{
	struct packaged_unit unit;
	bool is_found = dwarf_package_find(units->package->sections, skeleton->id, &unit);
	uint64_t bytes = UNIT_BYTES;

	for (size_t i = 0; i < SECTION_COUNT; i++)
		bytes += unit.sections[i].size;
	bool is_joined = is_found && spend(units, bytes, why) && join(units, skeleton, unit.sections, roots);

	dwarf_package_free_unit(&unit);
	return is_joined;
}

static bool join_file(struct split_units *units, const struct skeleton *skeleton, const char *path,
                      struct unit_roots *roots, struct error *why)
{
	struct debug_sections split;
	struct elf_file file;

	if (!debuginfo_open_path(units->where, path, &file))
		return false;
	error_set(why, "%s is damaged or from another build, so its " INLINED_NOT_SHOWN "; build it again", path);
	debug_sections_list(&split, &file, SECTIONS_OF_LINES | SECTIONS_OF_LOCATIONS, true);
	bool is_joined = spend(units, split.total_bytes + UNIT_BYTES, why) &&
	                 debug_sections_read(&split, ~0U, NULL, &(struct error){ 0 }) &&
	                 join(units, skeleton, split.sections, roots);

	debug_sections_free(&split);
	elf_file_close(&file);
	return is_joined;
}

/* Tries where the compiler wrote the file, and then beside the binary, in case both have been moved. */
static bool join_any_file(struct split_units *units, const struct skeleton *skeleton, struct unit_roots *roots,
                          struct error *why)
{
	const char *binary = units->where.path;
	int folder_length = (int)(basename(binary) - binary);
	char paths[3][PATH_MAX];

	snprintf(paths[0], PATH_MAX, "%s%s%s", *skeleton->name == '/' ? "" : skeleton->folder,
	         *skeleton->name == '/' ? "" : "/", skeleton->name);
	snprintf(paths[1], PATH_MAX, "%.*s%s", folder_length, binary, skeleton->name);
	snprintf(paths[2], PATH_MAX, "%.*s%s", folder_length, binary, basename(skeleton->name));
	for (size_t i = 0; i < COUNT_OF(paths); i++)
		if (*paths[i] == '/' && (i == 0 || strcmp(paths[i], paths[i - 1]) != 0) &&
		    join_file(units, skeleton, paths[i], roots, why))
			return true;
	if (!*why->message)
		error_set(why,
		          "its split debug information %.300s is missing or unreadable, so its " INLINED_NOT_SHOWN
		          "; put that file back, or pack all of them into %.300s.dwp",
		          paths[0], binary);
	return false;
}

struct unit_roots split_units_open(struct split_units *units, Dwarf_Die *unit)
{
	struct unit_roots roots = { *unit, *unit };
	struct skeleton skeleton = { unit, .name = die_text(unit, DW_AT_dwo_name),
		                     .folder = die_text(unit, DW_AT_comp_dir) };
	struct error why = { 0 };

	skeleton.name = skeleton.name ? skeleton.name : die_text(unit, DW_AT_GNU_dwo_name);
	skeleton.folder = skeleton.folder ? skeleton.folder : "";
	if (!skeleton.name ||
	    dwarf_cu_info(unit->cu, &skeleton.version, NULL, NULL, NULL, &skeleton.id, &skeleton.address_size, NULL) ||
	    skeleton.address_size > sizeof(Dwarf_Addr))
		return roots;
	if (join_packaged(units, &skeleton, &roots, &why) || join_any_file(units, &skeleton, &roots, &why))
		return roots;
	/* libdw takes a skeleton of DWARF 4 that has children for a split unit, and would not give its lines. */
	if (spend(units, UNIT_BYTES, &why))
		join(units, &skeleton, NULL, &roots);
	if (!*units->remark->message)
		*units->remark = why;
	return roots;
}

void split_units_free(struct split_units *units)
{
	VECTOR_EACH (struct skeleton_copy, copy, &units->opened) {
		dwarf_image_close(&copy->image);
		free(copy->info);
		free(copy->abbrev);
	}
	vector_free_items(&units->opened);
}
