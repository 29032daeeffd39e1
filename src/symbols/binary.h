/*
 * An ELF file, open for reading. It is read and never mapped, so that nobody can crash us by cutting it short.
 * Zeroed means closed.
 */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

#include "src/base/array.h"

#define LARGEST_BINARY (UINT64_C(8) << 30)
#define LARGEST_TABLE (UINT64_C(256) << 20)

struct binary {
	Elf *elf;
	int fd; /* Or -1. */
	char *image; /* Owned, if it is in memory. */
	ARRAY(GElf_Phdr) segments; /* The loadable ones. */
};

/* Both take over what they are given, even if they fail: for a file that is no ELF, or has tables past the limit. */
bool binary_open(struct binary *binary, int fd);
bool binary_open_image(struct binary *binary, char *image, size_t size);
void binary_close(struct binary *binary);

/* NULL if there is none, or it has no bytes in the file. */
Elf_Scn *binary_section(const struct binary *binary, const char *name);
Elf_Data *binary_section_data(const struct binary *binary, const char *name);
const char *binary_section_name(const struct binary *binary, Elf_Scn *section);
/* What the debug sections take once they are decompressed. */
uint64_t binary_debug_bytes(const struct binary *binary);

/* From a place in the file to the address that the file gives it. */
bool binary_address_of(const struct binary *binary, uint64_t offset, uint64_t *address);
/* The segment that has this address in the file's bytes, or NULL. */
const GElf_Phdr *binary_segment_at(const struct binary *binary, uint64_t address);
/* False unless all of it is there. */
bool binary_read(const struct binary *binary, uint64_t address, void *bytes, size_t size);
/* The addresses that it takes in memory, with its zeroed data. */
void binary_span(const struct binary *binary, uint64_t *start, uint64_t *end);
