/*
 * Hands sections in memory to libdw, as an ELF file that has nothing else. Without the sections that name other files,
 * libdw has no cause to open a path that the target has chosen.
 */
#pragma once

#include <elfutils/libdw.h>

#include "src/symbols/dwarf/debug_sections.h"

/* Zeroed means closed. */
struct dwarf_image {
	Dwarf *dwarf;
	Elf *elf;
	char *names; /* The table of the sections' names. */
};

/* The sections are not copied, and must outlive the image. `model` gives the machine, the class and the byte order. */
bool dwarf_image_open(struct dwarf_image *image, const GElf_Ehdr *model,
                      const struct section_bytes sections[SECTION_COUNT]);
void dwarf_image_close(struct dwarf_image *image);
/* Writes the sections as a .dwo file into a new memfd, and returns that; or -1. */
int dwarf_image_write_split(const GElf_Ehdr *model, const struct section_bytes sections[SECTION_COUNT]);
