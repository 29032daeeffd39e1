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

/* What the right file has: this build id, or without one this checksum. */
struct proof {
	const unsigned char *id;
	size_t id_length;
	uint32_t checksum;
};

static struct proof proof_of(const struct elf_file *binary)
{
	const void *id = NULL;
	ssize_t length = dwelf_elf_gnu_build_id(binary->elf, &id);

	return (struct proof){ id, length > 0 ? (size_t)length : 0, 0 };
}

static uint32_t checksum_of(int fd)
{
	uint8_t block[65536];
	uint32_t checksum = 0;
	ssize_t length = 0;

	for (uint64_t at = 0; at < LARGEST_BINARY && (length = pread(fd, block, sizeof block, (off_t)at)) > 0;
	     at += (uint64_t)length)
		checksum = lzma_crc32(block, (size_t)length, checksum);
	return checksum;
}

static bool try_in(int root_fd, const char *path, const struct proof *proof, struct elf_file *found)
{
	struct stat status;
	int fd = safe_file_open(root_fd, path, LARGEST_BINARY, &status);

	if (fd < 0 || !elf_file_open(found, fd))
		return false;
	struct proof its = proof_of(found);

	if (proof->id_length ? its.id_length == proof->id_length && memcmp(its.id, proof->id, its.id_length) == 0
	                     : checksum_of(fd) == proof->checksum)
		return true;
	elf_file_close(found);
	return false;
}

/* A container's debug files may be installed on the host. */
static bool try_path(struct home home, const char *path, const struct proof *proof, struct elf_file *found)
{
	return try_in(home.root_fd, path, proof, found) ||
	       (home.root_fd != OUR_ROOT && try_in(OUR_ROOT, path, proof, found));
}

static bool try_build_id(struct home home, const struct proof *proof, struct elf_file *found)
{
	char path[256] = DEBUG_FOLDER "/.build-id/";

	for (size_t i = 0; i < proof->id_length && i < sizeof path; i++)
		text_append(path, sizeof path, "%s%02x", i == 1 ? "/" : "", proof->id[i]);
	text_append(path, sizeof path, ".debug");
	return proof->id_length && try_path(home, path, proof, found);
}

static bool try_beside(struct home home, const char *name, const struct proof *proof, struct elf_file *found)
{
	static const char *const places[][2] = { { "", "" }, { "", ".debug/" }, { DEBUG_FOLDER, "" } };
	int folder_length = (int)(basename(home.path) - home.path);
	char path[PATH_MAX];

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		snprintf(path, sizeof path, "%s%.*s%s%s", places[i][0], folder_length, home.path, places[i][1], name);
		if (strcmp(path, home.path) != 0 && try_path(home, path, proof, found))
			return true;
	}
	return false;
}

bool debuginfo_open_debug(const struct elf_file *binary, struct home home, struct elf_file *debug)
{
	struct proof proof = proof_of(binary);

	if (try_build_id(home, &proof, debug))
		return true;
	const char *link = binary_section_data(binary, ".gnu_debuglink")
	                           ? dwelf_elf_gnu_debuglink(binary->elf, &proof.checksum)
	                           : NULL;

	return link && try_beside(home, link, &proof, debug);
}

bool debuginfo_open_mini(const struct elf_file *binary, struct elf_file *mini)
{
	const Elf_Data *packed = binary_section_data(binary, ".gnu_debugdata");
	uint64_t memory_limit = LARGEST_TABLE;
	size_t used = 0;
	size_t size = 0;

	if (!packed)
		return false;
	uint8_t *image = alloc_check(malloc(LARGEST_TABLE / 4)); /* Only the pages that are written take memory. */

	if (lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed->d_buf, &used, packed->d_size, image, &size,
	                              LARGEST_TABLE / 4) != LZMA_OK)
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

bool debuginfo_open_shared(const struct elf_file *debug, struct home home, struct elf_file *shared)
{
	const Elf_Data *link = binary_section_data(debug, ".gnu_debugaltlink");
	const unsigned char *name_end = link ? memchr(link->d_buf, '\0', link->d_size) : NULL;

	if (!name_end)
		return false;
	const char *name = link->d_buf;
	struct proof proof = { name_end + 1, link->d_size - strlen(name) - 1, 0 };

	return proof.id_length &&
	       (try_build_id(home, &proof, shared) ||
	        (*name == '/' ? try_path(home, name, &proof, shared) : try_beside(home, name, &proof, shared)));
}
