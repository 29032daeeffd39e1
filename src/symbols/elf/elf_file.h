/*
 * An ELF file, open for reading through libelf. The target chooses its contents, so sizes are checked before libelf
 * loads anything, and the file is read and never mapped, so that truncating it cannot crash pfmtop. It belongs to one
 * thread. Zeroed means closed.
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
	int fd; /* -1 for an image in memory. */
	char *image; /* The image in memory, owned; or NULL. */
	char *path; /* For a debug file, where it was found; owned. Otherwise NULL. */
	ARRAY(GElf_Phdr) segments; /* The PT_LOAD segments. */
	uint64_t start, end; /* The range of virtual addresses that the segments take, with the bss. */
};

/* These take over the descriptor or the image, even on failure. They fail unless it is ELF with tables of sane size. */
bool elf_file_open(struct elf_file *binary, int fd);
bool elf_file_open_image(struct elf_file *binary, char *image, size_t size);
void elf_file_close(struct elf_file *binary);

/* The section of this name, and its data; NULL if there is none, or it has no bytes in the file. */
Elf_Scn *elf_file_section(const struct elf_file *binary, const char *name);
Elf_Data *elf_file_section_data(const struct elf_file *binary, const char *name);
const char *elf_file_section_name(const struct elf_file *binary, Elf_Scn *section);

/* Translates an offset in the file to a virtual address. */
bool elf_file_address_of(const struct elf_file *binary, uint64_t offset, uint64_t *address);
/* The segment whose bytes in the file hold this virtual address; or NULL. */
const GElf_Phdr *elf_file_segment_at(const struct elf_file *binary, uint64_t address);
/* Reads at a virtual address. False unless all of the bytes are in the file. */
bool elf_file_read(const struct elf_file *binary, uint64_t address, void *bytes, size_t size);
