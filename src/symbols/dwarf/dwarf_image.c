#include "src/symbols/dwarf/dwarf_image.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "src/base/alloc.h"

enum {
	NAMES_BYTES = SECTION_COUNT * sizeof ".debug_str_offsets.dwo" + 1
};

/* Returns the section's index, or 0. */
static size_t add_section(Elf *elf, size_t name, GElf_Word type, struct section_bytes content)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = elf_newdata(section);
	GElf_Shdr header = { (GElf_Word)name, type, .sh_size = content.size, .sh_addralign = 1 };

	if (!data || !gelf_update_shdr(section, &header))
		return 0;
	*data = (Elf_Data){ content.bytes, ELF_T_BYTE, EV_CURRENT, content.size, .d_align = 1 };
	return elf_ndxscn(section);
}

/* libelf wants a descriptor even for a file that is never written. */
static bool assemble(struct dwarf_image *image, int fd, const GElf_Ehdr *model, const struct section_bytes *sections,
                     const char *suffix)
{
	GElf_Ehdr header = { .e_type = ET_EXEC, .e_machine = model->e_machine, .e_version = EV_CURRENT };
	size_t used = 1;

	*image = (struct dwarf_image){ .elf = elf_begin(fd, ELF_C_WRITE, NULL), .names = alloc_zeroed(NAMES_BYTES, 1) };
	if (!gelf_newehdr(image->elf, model->e_ident[EI_CLASS]))
		return false;
	for (size_t i = 0; i < SECTION_COUNT; i++) {
		if (sections[i].size && !add_section(image->elf, used, SHT_PROGBITS, sections[i]))
			return false;
		used += 1 + (size_t)sprintf(image->names + used, ".debug_%s%s", debug_sections_names[i], suffix);
	}
	for (size_t i = 0; i < EI_NIDENT; i++)
		header.e_ident[i] = model->e_ident[i];
	header.e_shstrndx = (GElf_Half)add_section(image->elf, 0, SHT_STRTAB,
	                                           (struct section_bytes){ (unsigned char *)image->names, used });
	return header.e_shstrndx && gelf_update_ehdr(image->elf, &header);
}

bool dwarf_image_open(struct dwarf_image *image, const GElf_Ehdr *model,
                      const struct section_bytes sections[SECTION_COUNT])
{
	int fd = memfd_create("dwarf", MFD_CLOEXEC);

	if (assemble(image, fd, model, sections, ""))
		image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
	if (fd >= 0)
		close(fd);
	if (!image->dwarf)
		dwarf_image_close(image);
	return image->dwarf;
}

void dwarf_image_close(struct dwarf_image *image)
{
	dwarf_end(image->dwarf);
	elf_end(image->elf);
	free(image->names);
	*image = (struct dwarf_image){ 0 };
}

int dwarf_image_write_split(const GElf_Ehdr *model, const struct section_bytes sections[SECTION_COUNT])
{
	struct dwarf_image image;
	int fd = memfd_create("dwo", MFD_CLOEXEC);
	bool is_written = assemble(&image, fd, model, sections, ".dwo") && elf_update(image.elf, ELF_C_WRITE) > 0;

	dwarf_image_close(&image);
	if (!is_written && fd >= 0)
		close(fd);
	return is_written ? fd : -1;
}
