#include "src/symbols/elf/debuginfo.h"

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <lzma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/symbols/dwarf/byte_cursor.h"
#include "src/symbols/elf/debuginfod.h"
#include "src/symbols/safe_file.h"

#define DEBUG_FOLDER "/usr/lib/debug"

/* What identifies the right debug file: this build id, or without one this CRC from .gnu_debuglink. */
struct file_identity {
	struct build_id id;
	uint32_t checksum;
};

/* A reference to a supplementary file. */
struct shared_link {
	const char *name; /* NULL without a reference, and empty in the supplementary file itself. */
	struct build_id id;
};

/* GNU's .gnu_debugaltlink is a name and an id. DWARF 5's .debug_sup has a version and a flag first, and a length. */
static struct shared_link shared_link_of(const struct elf_file *binary)
{
	const Elf_Data *standard = elf_file_section_data(binary, ".debug_sup");
	const Elf_Data *data = standard ? standard : elf_file_section_data(binary, ".gnu_debugaltlink");
	struct byte_cursor rest = { data ? data->d_buf : NULL, data ? data->d_size : 0 };

	byte_cursor_take(&rest, standard ? 3 : 0);
	if (!rest.left || !memchr(rest.at, '\0', rest.left))
		return (struct shared_link){ 0 };
	const char *name = (const char *)rest.at;

	byte_cursor_take(&rest, strlen(name) + 1);
	struct byte_cursor id = byte_cursor_take(&rest, standard ? byte_cursor_leb128(&rest) : rest.left);

	return (struct shared_link){ name, build_id_of_bytes(id.at, id.left) };
}

struct build_id debuginfo_build_id(const struct elf_file *binary)
{
	struct shared_link link = shared_link_of(binary);
	const void *bytes = NULL;
	ssize_t length = dwelf_elf_gnu_build_id(binary->elf, &bytes);

	return link.name && !*link.name ? link.id : build_id_of_bytes(bytes, length > 0 ? (size_t)length : 0);
}

static uint32_t checksum_of(int fd)
{
	uint8_t block[65536];
	uint32_t checksum = 0;
	ssize_t length = 0;

	for (uint64_t at = 0; at < MAX_ELF_BYTES && (length = pread(fd, block, sizeof block, (off_t)at)) > 0;
	     at += (uint64_t)length)
		checksum = lzma_crc32(block, (size_t)length, checksum);
	return checksum;
}

/* With a NULL identity, any ELF file will do. */
static bool try_in(int root_fd, const char *path, const struct file_identity *identity, struct elf_file *found)
{
	struct stat status;
	int fd = safe_file_open(root_fd, path, MAX_ELF_BYTES, &status);

	if (fd < 0 || !elf_file_open(found, fd))
		return false;
	struct build_id id = debuginfo_build_id(found);

	found->path = alloc_string(path);
	if (!identity ||
	    (identity->id.length ? build_id_equals(&id, &identity->id) : checksum_of(fd) == identity->checksum))
		return true;
	elf_file_close(found);
	return false;
}

/* Tries the process's root and then ours, since a container's debug files may be installed on the host. */
static bool try_path(struct dso_path dso_path, const char *path, const struct file_identity *identity,
                     struct elf_file *found)
{
	return try_in(dso_path.root_fd, path, identity, found) ||
	       (dso_path.root_fd != HOST_ROOT && try_in(HOST_ROOT, path, identity, found));
}

static bool try_build_id(struct dso_path dso_path, const struct file_identity *identity, struct elf_file *found)
{
	char text[BUILD_ID_TEXT_SIZE];
	char path[PATH_MAX];

	if (!identity->id.length)
		return false;
	build_id_format(&identity->id, text);
	snprintf(path, sizeof path, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", text, text + 2);
	return try_path(dso_path, path, identity, found);
}

static bool try_cache(const struct file_identity *identity, struct elf_file *found)
{
	char path[PATH_MAX];

	return debuginfod_cache_path(&identity->id, path) && try_in(HOST_ROOT, path, identity, found);
}

static bool try_beside(struct dso_path dso_path, const char *name, const struct file_identity *identity,
                       struct elf_file *found)
{
	static const char *const places[][2] = { { "", "" }, { "", ".debug/" }, { DEBUG_FOLDER, "" } };
	int folder_length = (int)(basename(dso_path.path) - dso_path.path);
	char path[PATH_MAX];

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		snprintf(path, sizeof path, "%s%.*s%s%s", places[i][0], folder_length, dso_path.path, places[i][1],
		         name);
		if (strcmp(path, dso_path.path) != 0 && try_path(dso_path, path, identity, found))
			return true;
	}
	return false;
}

bool debuginfo_open_debug(const struct elf_file *binary, struct dso_path dso_path, struct elf_file *debug)
{
	struct file_identity identity = { debuginfo_build_id(binary), 0 };

	if (try_build_id(dso_path, &identity, debug))
		return true;
	const char *link = elf_file_section_data(binary, ".gnu_debuglink")
	                           ? dwelf_elf_gnu_debuglink(binary->elf, &identity.checksum)
	                           : NULL;

	return (link && try_beside(dso_path, link, &identity, debug)) || try_cache(&identity, debug);
}

bool debuginfo_open_by_id(const struct build_id *id, struct elf_file *debug)
{
	struct file_identity identity = { *id, 0 };

	return try_build_id((struct dso_path){ HOST_ROOT, "" }, &identity, debug) || try_cache(&identity, debug);
}

bool debuginfo_open_mini(const struct elf_file *binary, struct elf_file *mini)
{
	const Elf_Data *packed = elf_file_section_data(binary, ".gnu_debugdata");
	uint64_t memory_limit = MAX_ELF_TABLE_BYTES;
	size_t used = 0;
	size_t size = 0;

	if (!packed)
		return false;
	uint8_t *image =
		alloc_check(malloc(MAX_ELF_TABLE_BYTES / 4)); /* Only the pages that are written take memory. */

	if (lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed->d_buf, &used, packed->d_size, image, &size,
	                              MAX_ELF_TABLE_BYTES / 4) != LZMA_OK)
		size = 0;
	return elf_file_open_image(mini, alloc_resize(image, size, 1), size);
}

bool debuginfo_needs_shared(const struct elf_file *debug)
{
	return elf_file_section(debug, ".gnu_debugaltlink") || elf_file_section(debug, ".debug_sup");
}

bool debuginfo_open_shared(const struct elf_file *debug, struct dso_path dso_path, struct elf_file *shared,
                           struct build_id *missing)
{
	struct shared_link link = shared_link_of(debug);
	struct file_identity identity = { link.id, 0 };
	/* A relative name starts from the file that has the link. */
	struct dso_path of_debug = { dso_path.root_fd, debug->path ? debug->path : dso_path.path };

	if (!link.id.length)
		return false;
	if (try_build_id(dso_path, &identity, shared) ||
	    (*link.name == '/' ? try_path(dso_path, link.name, &identity, shared)
	                       : try_beside(of_debug, link.name, &identity, shared)) ||
	    try_beside(dso_path, basename(link.name), &identity, shared) || try_cache(&identity, shared))
		return true;
	*missing = link.id;
	return false;
}

bool debuginfo_open_package(const struct elf_file *debug, struct dso_path dso_path, struct elf_file *package)
{
	char path[PATH_MAX];

	/* A skeleton gives its addresses by their places in this section. */
	if (!elf_file_section(debug, ".debug_addr") && !elf_file_section(debug, ".zdebug_addr"))
		return false;
	snprintf(path, sizeof path, "%s.dwp", basename(dso_path.path));
	if (try_beside(dso_path, path, NULL, package))
		return true;
	snprintf(path, sizeof path, "%s.dwp", debug->path ? debug->path : "");
	return debug->path && try_path(dso_path, path, NULL, package);
}

bool debuginfo_open_path(struct dso_path dso_path, const char *path, struct elf_file *found)
{
	return try_path(dso_path, path, NULL, found);
}
