#include "src/symbols/unwind/eh_frame.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "src/base/key_map.h"

enum {
	/* The pointer encoding that every compiler and linker for Linux uses in this table. */
	USUAL_ENCODING = DW_EH_PE_pcrel | DW_EH_PE_sdata4,
	ENCODING_OFFSET = 1, /* These two are offsets in .eh_frame_hdr. */
	POINTER_OFFSET = 4,
};

static int32_t read_int32(const uint8_t *bytes)
{
	int32_t number = 0;

	memcpy(&number, bytes, sizeof number);
	return number;
}

/* Finds .eh_frame without section headers, through PT_GNU_EH_FRAME, as the program itself does. */
static Elf_Data *locate_by_segment(const struct elf_file *binary, uint64_t *address)
{
	uint8_t start[POINTER_OFFSET + sizeof(int32_t)];
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(binary->elf, i, &header); i++) {
		if (header.p_type != PT_GNU_EH_FRAME || !elf_file_read(binary, header.p_vaddr, start, sizeof start) ||
		    start[ENCODING_OFFSET] != USUAL_ENCODING)
			continue;
		*address = header.p_vaddr + POINTER_OFFSET + (uint64_t)(int64_t)read_int32(start + POINTER_OFFSET);
		const GElf_Phdr *segment = elf_file_segment_at(binary, *address);
		uint64_t skipped = segment ? *address - segment->p_vaddr : 0;

		if (segment && segment->p_filesz - skipped <= MAX_ELF_TABLE_BYTES)
			return elf_getdata_rawchunk(binary->elf, (int64_t)(segment->p_offset + skipped),
			                            segment->p_filesz - skipped, ELF_T_BYTE);
	}
	return NULL;
}

/* The letter R of a CIE's augmentation gives the encoding. Its byte must be the last of the augmentation data. */
static bool has_usual_encoding(const Dwarf_CIE *cie)
{
	const char *letter = strchr(cie->augmentation, 'R');

	return letter && !strpbrk(letter, "PL") && cie->augmentation_data_size > 0 &&
	       cie->augmentation_data[cie->augmentation_data_size - 1] == USUAL_ENCODING;
}

void eh_frame_list(const struct elf_file *binary, struct symtab *table)
{
	const unsigned char *identity = (const unsigned char *)elf_getident(binary->elf, NULL);
	Elf_Data *data = elf_file_section_data(binary, ".eh_frame");
	struct key_map usable = { 0 };
	GElf_Shdr header = { 0 };
	Dwarf_CFI_Entry entry;

	if (!data || !gelf_getshdr(elf_file_section(binary, ".eh_frame"), &header))
		data = locate_by_segment(binary, &header.sh_addr);
	for (Dwarf_Off at = 0, next = 0; data; at = next) {
		int result = dwarf_next_cfi(identity, data, true, at, &next, &entry);

		if (result > 0 || next <= at)
			break;
		if (result < 0) /* This entry is unusable, but its end is known. */
			continue;
		if (dwarf_cfi_cie_p(&entry)) {
			if (has_usual_encoding(&entry.cie))
				key_map_add(&usable, at, 1);
		} else if (key_map_find(&usable, entry.fde.CIE_pointer) && entry.fde.end - entry.fde.start >= 8) {
			uint64_t field = header.sh_addr + (uint64_t)(entry.fde.start - (const uint8_t *)data->d_buf);

			ARRAY_PUSH(&table->symbols,
			           (struct elf_symbol){ field + (uint64_t)(int64_t)read_int32(entry.fde.start),
			                                (uint32_t)read_int32(entry.fde.start + 4), .name = "" });
		}
	}
	key_map_free(&usable);
	symtab_sort(table);
}
