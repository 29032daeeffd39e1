#include "src/symbols/moved_text.h"

#include <sys/uio.h>

#include "src/base/u64.h"

enum {
	COMPARED_BYTES = 256,
	BYTES_PER_CHANGE = 16, /* Breakpoints and probes change some bytes. */
};

/*
 * A library may have been unloaded, and generated code put in its place, so the bytes are compared. If the process has
 * gone or may not be read, only the main program is believed, which is never unloaded.
 */
static bool has_same_code(const struct moved_text_question *question, const GElf_Phdr *segment, uint64_t bias)
{
	const struct elf_file *binary = question->binary;
	uint64_t end = min_u64(question->end, bias + segment->p_vaddr + segment->p_filesz);
	size_t size = min_u64(COMPARED_BYTES, end - question->address);
	unsigned char in_file[COMPARED_BYTES];
	unsigned char in_memory[COMPARED_BYTES];
	struct iovec from = { (void *)(uintptr_t)question->address, size }; /* NOLINT(performance-no-int-to-ptr) */
	size_t changes = 0;

	if (process_vm_readv(question->tid, &(struct iovec){ in_memory, size }, 1, &from, 1, 0) != (ssize_t)size)
		return question->program_start - bias - binary->start < binary->end - binary->start;
	if (!elf_file_read(binary, question->address - bias, in_file, size))
		return false;
	for (size_t i = 0; i < size; i++)
		changes += in_file[i] != in_memory[i];
	return changes <= size / BYTES_PER_CHANGE;
}

bool moved_text_find_bias(const struct moved_text_question *question, uint64_t *bias)
{
	const struct mmap_info *mmap = question->of_binary;

	/* Segments may share a page of the file, so each that the mapping touches is tried. */
	for (size_t i = 0; i < question->binary->segments.count; i++) {
		const GElf_Phdr *mapped = &question->binary->segments.items[i];

		*bias = mmap->start - mmap->offset + mapped->p_offset - mapped->p_vaddr;
		const GElf_Phdr *code = elf_file_segment_at(question->binary, question->address - *bias);

		if (mapped->p_offset < mmap->offset + (mmap->end - mmap->start) &&
		    mapped->p_offset + mapped->p_filesz > mmap->offset && (!mmap->executable || mapped == code) &&
		    code && (code->p_flags & PF_X) && has_same_code(question, code, *bias))
			return true;
	}
	return false;
}
