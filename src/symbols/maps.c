#include "src/symbols/maps.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/os/procfs.h"
#include "src/symbols/moved_text.h"
#include "src/symbols/safe_file.h"

enum {
	MAX_MAPPINGS = 200000, /* This includes replaced mappings. At the limit, all are dropped and read anew. */
	MAX_ORIGINS_OF_TEXT = 4096, /* Moved code is sought among so many of the oldest mappings. */
	STAT_HEAP_START = 47,
};

/* The least time between two readings of /proc/PID/maps, which takes the mmap lock that the process needs too. */
static const uint64_t reading_pause_ns = NS_PER_SECOND;

void maps_open(struct maps *maps, struct dso_cache *dso_cache, pid_t pid, pid_t tid)
{
	uint64_t fields[STAT_HEAP_START + 1] = { 0 };
	char text[1024];

	if (procfs_read(text, sizeof text, "%d/task/%d/stat", pid, tid))
		procfs_parse_stat(text, fields, COUNT_OF(fields));
	*maps = (struct maps){ dso_cache, pid, tid, safe_file_open_root(tid), .heap_start = fields[STAT_HEAP_START] };
}

static void forget(struct maps *maps)
{
	range_map_clear(&maps->ranges);
	range_map_clear(&maps->images);
	vector_free_items(&maps->mappings);
	recovery_cache_clear(&maps->recovered);
	maps->images_are_current = false;
}

void maps_close(struct maps *maps)
{
	forget(maps);
	safe_file_close_root(maps->root_fd);
}

static struct mapping *place(struct maps *maps, const struct mapping *model, const char *path, uint64_t start,
                             uint64_t end)
{
	struct mapping *mapping = alloc_zeroed(1, sizeof *mapping + strlen(path) + 1);

	*mapping = *model;
	strcpy(mapping->path, path);
	if (mapping->mmap.executable)
		recovery_cache_clear(&maps->recovered);
	vector_push(&maps->mappings, mapping);
	range_map_put(&maps->ranges, (struct range){ start, end, mapping });
	return mapping;
}

static void copy_range(const struct range *range, void *maps)
{
	const struct mapping *mapping = range->value;

	place(maps, mapping, mapping->path, range->start, range->end);
}

void maps_inherit(struct maps *maps, const struct maps *parent)
{
	VECTOR_EACH (const struct mapping, mapping, &parent->mappings)
		if (mapping->was_covered)
			place(maps, mapping, mapping->path, 0, 0);
	range_map_each(&parent->ranges, copy_range, maps);
	maps->is_stale = parent->is_stale;
	maps->heap_start = parent->heap_start;
	maps->program_start = parent->program_start;
}

/*
 * The mmap record of the heap's first piece does not yet call it the heap. If the process has gone before its stat file
 * gave the heap's start, the address tells: the kernel puts the heap within 1G of the program, far from all else.
 */
static bool starts_heap(const struct maps *maps, uint64_t address)
{
	return maps->heap_start ? address == maps->heap_start
	                        : maps->program_start && address - maps->program_start < UINT64_C(2) << 30;
}

static enum mapping_kind kind_of(const struct maps *maps, const struct mmap_info *mmap, const char *path)
{
	static const char *const anonymous[] = { "//anon", "[anon", "/dev/zero", "/anon_hugepage", "/SYSV" };
	bool is_anonymous = !*path;

	for (size_t i = 0; i < COUNT_OF(anonymous); i++)
		is_anonymous |= text_after(path, anonymous[i]) != NULL;
	if (strcmp(path, "[heap]") == 0 || (is_anonymous && starts_heap(maps, mmap->start)))
		return MAPPING_HEAP;
	if (is_anonymous)
		return mmap->is_guard ? MAPPING_GUARD : MAPPING_ANONYMOUS;
	if (strcmp(path, "[stack]") == 0)
		return MAPPING_STACK;
	/* A 32-bit program has a different vDSO from ours. */
	if (strcmp(path, "[vdso]") == 0 && mmap->start > UINT32_MAX)
		return MAPPING_VDSO;
	return *path == '/' ? MAPPING_FILE : MAPPING_SPECIAL;
}

static bool is_same(const struct range *range, const struct mmap_info *mmap, enum mapping_kind kind)
{
	const struct mapping *old = range->value;

	return range->end >= mmap->end && old->kind == kind && old->mmap.executable == mmap->executable &&
	       (kind != MAPPING_FILE || (old->mmap.inode == mmap->inode && old->mmap.device == mmap->device &&
	                                 old->mmap.start - old->mmap.offset == mmap->start - mmap->offset));
}

void maps_add(struct maps *maps, const struct mmap_info *mmap, const char *path, double seen_at)
{
	if (maps->mappings.count >= MAX_MAPPINGS) {
		forget(maps);
		maps->is_stale = true;
	}
	struct mapping *covered = maps_find(maps, mmap->start);

	if (covered && covered->kind == MAPPING_FILE && covered->mmap.executable && mmap->executable)
		covered->was_covered |= covered->mmap.inode != mmap->inode;
	place(maps, &(struct mapping){ kind_of(maps, mmap, path), *mmap, .seen_at = seen_at }, path, mmap->start,
	      mmap->end);
	if (!maps->program_start && mmap->executable)
		maps->program_start = mmap->start;
	maps->images_are_current &= !mmap->executable && !range_map_find(&maps->images, mmap->start) &&
	                            !range_map_find(&maps->images, mmap->end - 1);
}

/* Parses a line such as "7f00-7f80 r-xp 00001000 fe:01 1234 /lib/x.so". */
static void parse_line(const char *line, struct mmap_info *mmap, char path[PATH_MAX])
{
	char *at = NULL;

	mmap->start = strtoull(line, &at, 16);
	mmap->end = strtoull(at + 1, &at, 16);
	mmap->executable = at[3] == 'x';
	mmap->is_guard = text_after(at, " ---");
	mmap->offset = strtoull(at + strlen(" rwxp"), &at, 16);
	unsigned major = (unsigned)strtoul(at, &at, 16);

	mmap->device = makedev(major, (unsigned)strtoul(at + 1, &at, 16));
	mmap->inode = strtoull(at, &at, 10);
	at += strspn(at, " ");
	snprintf(path, PATH_MAX, "%.*s", (int)strcspn(at, "\n"), at);
}

static void add_lines(struct maps *maps, const char *text, double seen_at, bool only_holes)
{
	char path[PATH_MAX];
	struct mmap_info mmap;

	for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
		parse_line(text, &mmap, path);
		const struct range *known = range_map_find(&maps->ranges, mmap.start);

		if (only_holes ? !known || !range_map_find(&maps->ranges, mmap.end - 1)
		               : !known || !is_same(known, &mmap, kind_of(maps, &mmap, path)))
			maps_add(maps, &mmap, path, seen_at);
	}
}

void maps_add_text(struct maps *maps, const char *text, double seen_at)
{
	add_lines(maps, text, seen_at, false);
	maps->is_stale = false;
}

/*
 * Reads /proc/PID/maps. That is newer than the record being analysed, so it only fills holes, unless records are known
 * to be missing.
 */
static void read_maps(struct maps *maps)
{
	if (clock_now() < maps->next_reading_ns)
		return;
	char *text = procfs_read_maps(maps->pid, maps->tid);
	bool was_stale = maps->is_stale;

	/* The thread of the record may have exited since, while its process lives on. */
	if ((!text || !*text) && maps->tid != maps->pid) {
		free(text);
		text = procfs_read_maps(maps->pid, maps->pid);
	}
	maps->is_stale &= !text || !*text;
	maps->next_reading_ns = clock_now() + reading_pause_ns;
	if (text)
		add_lines(maps, text, clock_unix_seconds(), !was_stale);
	free(text);
}

struct mapping *maps_find(struct maps *maps, uint64_t address)
{
	const struct range *range = range_map_find(&maps->ranges, address);

	return range ? range->value : NULL;
}

struct mapping *maps_find_or_reload(struct maps *maps, uint64_t address)
{
	if (maps->is_stale || !maps_find(maps, address))
		read_maps(maps);
	return maps_find(maps, address);
}

void maps_note_stack(struct maps *maps, uint64_t stack_pointer, pid_t tid)
{
	const struct range *range = range_map_find(&maps->ranges, stack_pointer);

	if (!range)
		return;
	struct mapping *mapping = range->value;
	const struct mapping *below = maps_find(maps, range->start - 1);

	if (mapping->tid)
		mapping->tid = tid; /* The C library hands the stacks of exited threads to new ones. */
	else if (below && mapping->kind == MAPPING_ANONYMOUS && below->kind == MAPPING_GUARD)
		place(maps, &(struct mapping){ MAPPING_STACK, mapping->mmap, .tid = tid }, "", range->start,
		      range->end);
}

static struct dso *dso_of(struct maps *maps, struct mapping *mapping)
{
	if (!mapping->dso && mapping->kind == MAPPING_VDSO)
		mapping->dso = dso_cache_vdso(maps->dso_cache);
	if (!mapping->dso && mapping->kind == MAPPING_SPECIAL)
		mapping->dso = dso_cache_placeholder(
			maps->dso_cache, strcmp(mapping->path, "[vdso]") == 0 ? "[vdso32]" : mapping->path,
			"it is the kernel's code inside the process, which has no names; look at its callers");
	if (!mapping->dso && mapping->kind == MAPPING_FILE)
		mapping->dso = dso_cache_find(maps->dso_cache,
		                              &(struct mapped_file){ mapping->mmap, mapping->path, mapping->seen_at,
		                                                     maps->tid, maps->root_fd });
	/* Some runtimes keep their JIT code in a memfd, which is no dso. */
	return mapping->dso && (mapping->dso->file.elf || !text_after(mapping->path, "/memfd:")) ? mapping->dso : NULL;
}

/* Huge pages come as anonymous memory, or as a file without a name. */
static bool may_hold_moved_text(const struct mapping *mapping)
{
	return mapping->mmap.executable &&
	       (mapping->kind != MAPPING_FILE || mapping->path[mapped_file_path_length(mapping->path)]);
}

static void seek_moved_dso(struct maps *maps, struct mapping *mapping, uint64_t address)
{
	struct moved_text_question question = { maps->tid, address, mapping->mmap.end,
		                                .program_start = maps->program_start };

	mapping->has_sought_moved_dso = true;
	for (size_t i = 0; i < maps->mappings.count && i < MAX_ORIGINS_OF_TEXT && !mapping->moved_dso; i++) {
		struct mapping *other = maps->mappings.items[i];

		if (other->kind != MAPPING_FILE || other->mmap.start > mapping->mmap.end ||
		    other->mmap.end < mapping->mmap.start || !dso_of(maps, other))
			continue;
		question.of_binary = &other->mmap;
		question.binary = &other->dso->file;
		if (moved_text_find_bias(&question, &mapping->moved_bias))
			mapping->moved_dso = other->dso;
	}
}

struct dso_address maps_resolve_code(struct maps *maps, struct mapping *mapping, uint64_t address)
{
	struct dso_address location = { .dso = dso_of(maps, mapping) };
	uint64_t offset = address - mapping->mmap.start + (mapping->kind == MAPPING_FILE ? mapping->mmap.offset : 0);

	if (location.dso && location.dso->file.elf) {
		location.has_address = elf_file_address_of(&location.dso->file, offset, &location.address);
	} else if (may_hold_moved_text(mapping)) {
		if (!mapping->has_sought_moved_dso)
			seek_moved_dso(maps, mapping, address);
		if (mapping->moved_dso && elf_file_segment_at(&mapping->moved_dso->file, address - mapping->moved_bias))
			location = (struct dso_address){ mapping->moved_dso, true, address - mapping->moved_bias };
	}
	if (location.dso)
		dso_cache_load(maps->dso_cache, location.dso, maps->root_fd);
	return location;
}

/*
 * The load bias: what to add to the addresses of a dso to get those of the process. A mapping starts at a page
 * boundary, often before its segment.
 */
static bool bias_of(const struct mapping *mapping, uint64_t *bias)
{
	const struct elf_file *binary = &mapping->dso->file;
	const struct mmap_info *mmap = &mapping->mmap;

	for (size_t i = 0; i < binary->segments.count; i++) {
		const GElf_Phdr *segment = &binary->segments.items[i];

		if ((segment->p_flags & PF_X) && segment->p_offset < mmap->offset + (mmap->end - mmap->start) &&
		    segment->p_offset + segment->p_filesz > mmap->offset) {
			*bias = mmap->start - mmap->offset + segment->p_offset - segment->p_vaddr;
			return true;
		}
	}
	return false;
}

static void add_image(const struct range *range, void *argument)
{
	struct maps *maps = argument;
	struct mapping *mapping = range->value;
	uint64_t bias = 0;

	if (mapping->kind != MAPPING_FILE || !mapping->mmap.executable || !dso_of(maps, mapping) ||
	    !bias_of(mapping, &bias))
		return;
	const struct elf_file *file = &mapping->dso->file;

	range_map_put(&maps->images, (struct range){ file->start + bias, file->end + bias, mapping });
}

struct dso_address maps_resolve_data(struct maps *maps, uint64_t address)
{
	const struct mapping *there = maps_find(maps, address);
	uint64_t bias = 0;

	if (!maps->images_are_current) {
		range_map_clear(&maps->images);
		range_map_each(&maps->ranges, add_image, maps);
		maps->images_are_current = true;
	}
	const struct range *image = range_map_find(&maps->images, address);
	const struct mapping *code = image ? image->value : NULL;

	if (!code || !bias_of(code, &bias))
		return (struct dso_address){ 0 };
	/* Any other mapping there has taken the place of a library that was unloaded. */
	bool is_its_own = there && there->kind == MAPPING_FILE ? there->mmap.inode == code->mmap.inode
	                                                       : !there || there->mmap.start >= code->mmap.end;

	if (!is_its_own)
		return (struct dso_address){ 0 };
	dso_cache_load(maps->dso_cache, code->dso, maps->root_fd);
	return (struct dso_address){ code->dso, true, address - bias };
}
