#include "src/symbols/elf/elf_file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/u64.h"

/* libelf and libdw load string tables, symbol tables and notes whole, so their size is checked first. */
static bool tables_are_within_limit(Elf *elf)
{
	uint64_t left = MAX_ELF_TABLE_BYTES;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header))
			return false;
		bool is_table = header.sh_type == SHT_STRTAB || header.sh_type == SHT_SYMTAB ||
		                header.sh_type == SHT_DYNSYM || header.sh_type == SHT_NOTE;

		if (is_table && (header.sh_size > left || (header.sh_flags & SHF_COMPRESSED)))
			return false;
		left -= is_table ? header.sh_size : 0;
	}
	return true;
}

static bool read_segments(struct elf_file *binary)
{
	GElf_Phdr segment;
	bool is_sound = binary->elf && elf_kind(binary->elf) == ELF_K_ELF && tables_are_within_limit(binary->elf);

	for (int i = 0; is_sound && i < PN_XNUM && gelf_getphdr(binary->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD) {
			binary->start =
				binary->segments.count ? min_u64(binary->start, segment.p_vaddr) : segment.p_vaddr;
			binary->end = max_u64(binary->end, segment.p_vaddr + segment.p_memsz);
			ARRAY_PUSH(&binary->segments, segment);
		} else if (segment.p_type == PT_NOTE || segment.p_type == PT_GNU_EH_FRAME) {
			is_sound = segment.p_filesz <= MAX_ELF_TABLE_BYTES;
		}
	}
	if (!is_sound)
		elf_file_close(binary);
	return is_sound;
}

/* Refuses extended section and segment counts, with which a small file makes libelf allocate for millions. */
static bool has_no_extended_counts(const void *start)
{
	Elf64_Ehdr wide;
	Elf32_Ehdr narrow;

	memcpy(&wide, start, sizeof wide);
	memcpy(&narrow, start, sizeof narrow);
	return wide.e_ident[EI_CLASS] == ELFCLASS64 ? (wide.e_shnum || !wide.e_shoff) && wide.e_phnum != PN_XNUM
	                                            : (narrow.e_shnum || !narrow.e_shoff) && narrow.e_phnum != PN_XNUM;
}

bool elf_file_open(struct elf_file *binary, int fd)
{
	char start[sizeof(Elf64_Ehdr)];

	*binary = (struct elf_file){ .fd = fd };
	elf_version(EV_CURRENT);
	if (pread(fd, start, sizeof start, 0) == sizeof start && has_no_extended_counts(start))
		binary->elf = elf_begin(fd, ELF_C_READ, NULL);
	if (!binary->elf)
		close(fd);
	return read_segments(binary);
}

bool elf_file_open_image(struct elf_file *binary, char *image, size_t size)
{
	*binary = (struct elf_file){ .fd = -1, .image = image };
	elf_version(EV_CURRENT);
	if (size >= sizeof(Elf64_Ehdr) && has_no_extended_counts(image))
		binary->elf = elf_memory(image, size);
	return read_segments(binary);
}

void elf_file_close(struct elf_file *binary)
{
	if (binary->elf && binary->fd >= 0)
		close(binary->fd);
	elf_end(binary->elf);
	free(binary->image);
	free(binary->path);
	free(binary->segments.items);
	*binary = (struct elf_file){ 0 };
}

const char *elf_file_section_name(const struct elf_file *binary, Elf_Scn *section)
{
	size_t names = 0;
	GElf_Shdr header;
	bool has_bytes = gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS;
	const char *name = has_bytes && elf_getshdrstrndx(binary->elf, &names) == 0
	                           ? elf_strptr(binary->elf, names, header.sh_name)
	                           : NULL;

	return name ? name : "";
}

Elf_Scn *elf_file_section(const struct elf_file *binary, const char *name)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));)
		if (strcmp(elf_file_section_name(binary, section), name) == 0)
			return section;
	return NULL;
}

Elf_Data *elf_file_section_data(const struct elf_file *binary, const char *name)
{
	Elf_Scn *section = elf_file_section(binary, name);
	GElf_Shdr header;
	Elf_Data *data = gelf_getshdr(section, &header) && header.sh_size <= MAX_ELF_TABLE_BYTES
	                         ? elf_rawdata(section, NULL)
	                         : NULL;

	return data && data->d_buf ? data : NULL;
}

bool elf_file_address_of(const struct elf_file *binary, uint64_t offset, uint64_t *address)
{
	for (size_t i = 0; i < binary->segments.count; i++) {
		const GElf_Phdr *segment = &binary->segments.items[i];

		if (offset - segment->p_offset < segment->p_filesz) {
			*address = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

const GElf_Phdr *elf_file_segment_at(const struct elf_file *binary, uint64_t address)
{
	for (size_t i = 0; i < binary->segments.count; i++)
		if (address - binary->segments.items[i].p_vaddr < binary->segments.items[i].p_filesz)
			return &binary->segments.items[i];
	return NULL;
}

bool elf_file_read(const struct elf_file *binary, uint64_t address, void *bytes, size_t size)
{
	const GElf_Phdr *segment = elf_file_segment_at(binary, address);
	size_t image_size = 0;

	if (!segment || size > segment->p_filesz - (address - segment->p_vaddr))
		return false;
	uint64_t offset = address - segment->p_vaddr + segment->p_offset;

	if (!binary->image)
		return pread(binary->fd, bytes, size, (off_t)offset) == (ssize_t)size;
	elf_rawfile(binary->elf, &image_size);
	return size <= delta_u64(offset, image_size) && memcpy(bytes, binary->image + offset, size);
}
