#include "src/symbols/elf/debuginfo.h"

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <lzma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/symbols/safe_file.h"

#define DEBUG_FOLDER "/usr/lib/debug"

/* What identifies the right debug file: this build id, or without one this CRC from .gnu_debuglink. */
struct file_identity {
	const unsigned char *id;
	size_t id_length;
	uint32_t checksum;
};

static struct file_identity identity_of(const struct elf_file *binary)
{
	const void *id = NULL;
	ssize_t length = dwelf_elf_gnu_build_id(binary->elf, &id);

	return (struct file_identity){ id, length > 0 ? (size_t)length : 0, 0 };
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

static bool try_in(int root_fd, const char *path, const struct file_identity *identity, struct elf_file *found)
{
	struct stat status;
	int fd = safe_file_open(root_fd, path, MAX_ELF_BYTES, &status);

	if (fd < 0 || !elf_file_open(found, fd))
		return false;
	struct file_identity its = identity_of(found);

	if (identity->id_length
	            ? its.id_length == identity->id_length && memcmp(its.id, identity->id, its.id_length) == 0
	            : checksum_of(fd) == identity->checksum)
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
	char path[256] = DEBUG_FOLDER "/.build-id/";

	for (size_t i = 0; i < identity->id_length && i < sizeof path; i++)
		text_append(path, sizeof path, "%s%02x", i == 1 ? "/" : "", identity->id[i]);
	text_append(path, sizeof path, ".debug");
	return identity->id_length && try_path(dso_path, path, identity, found);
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
	struct file_identity identity = identity_of(binary);

	if (try_build_id(dso_path, &identity, debug))
		return true;
	const char *link = elf_file_section_data(binary, ".gnu_debuglink")
	                           ? dwelf_elf_gnu_debuglink(binary->elf, &identity.checksum)
	                           : NULL;

	return link && try_beside(dso_path, link, &identity, debug);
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
	for (Elf_Scn *section = NULL; (section = elf_nextscn(debug->elf, section));)
		if (strstr(elf_file_section_name(debug, section), "gnu_debugaltlink"))
			return true;
	return false;
}

bool debuginfo_open_shared(const struct elf_file *debug, struct dso_path dso_path, struct elf_file *shared)
{
	const Elf_Data *link = elf_file_section_data(debug, ".gnu_debugaltlink");
	const unsigned char *name_end = link ? memchr(link->d_buf, '\0', link->d_size) : NULL;

	if (!name_end)
		return false;
	const char *name = link->d_buf;
	struct file_identity identity = { name_end + 1, link->d_size - strlen(name) - 1, 0 };

	return identity.id_length && (try_build_id(dso_path, &identity, shared) ||
	                              (*name == '/' ? try_path(dso_path, name, &identity, shared)
	                                            : try_beside(dso_path, name, &identity, shared)));
}
