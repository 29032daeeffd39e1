/*
 * An ELF file, open for reading. It is read and never mapped, so that nobody can crash us by cutting it short.
 * Zeroed means closed.
 */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

#include "src/base/array.h"

#define MAX_ELF_BYTES (UINT64_C(8) << 30)
#define MAX_ELF_TABLE_BYTES (UINT64_C(256) << 20)

struct elf_file {
	Elf *elf;
	int fd; /* Or -1. */
	char *image; /* Owned, if it is in memory. */
	ARRAY(GElf_Phdr) segments; /* The loadable ones. */
};

/* Both take over what they are given, even if they fail: for a file that is no ELF, or has tables past the limit. */
bool elf_file_open(struct elf_file *binary, int fd);
bool elf_file_open_image(struct elf_file *binary, char *image, size_t size);
void elf_file_close(struct elf_file *binary);

/* NULL if there is none, or it has no bytes in the file. */
Elf_Scn *binary_section(const struct elf_file *binary, const char *name);
Elf_Data *binary_section_data(const struct elf_file *binary, const char *name);
const char *elf_file_section_name(const struct elf_file *binary, Elf_Scn *section);
/* What the debug sections take once they are decompressed. */
uint64_t elf_file_debug_bytes(const struct elf_file *binary);

/* From a place in the file to the address that the file gives it. */
bool elf_file_address_of(const struct elf_file *binary, uint64_t offset, uint64_t *address);
/* The segment that has this address in the file's bytes, or NULL. */
const GElf_Phdr *elf_file_segment_at(const struct elf_file *binary, uint64_t address);
/* False unless all of it is there. */
bool elf_file_read(const struct elf_file *binary, uint64_t address, void *bytes, size_t size);
/* The addresses that it takes in memory, with its zeroed data. */
void elf_file_span(const struct elf_file *binary, uint64_t *start, uint64_t *end);
