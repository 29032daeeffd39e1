/* Disassembles a function of a dso with capstone, for x86 and AArch64. */
#pragma once

#include "src/model/annotation.h"
#include "src/symbols/code/decoder.h"
#include "src/symbols/dso.h"

enum {
	MAX_FUNCTION_BYTES = 1 << 20 /* Callers refuse a larger function. */
};

struct disassembly {
	int machine; /* As e_machine in the ELF header. */
	struct elf_symbol function;
	uint8_t *bytes; /* The function's code; NULL if the file does not hold all of it. */
	struct decoder *decoder;
};

/* Reads the function's code. False, with nothing to close, without capstone or for a machine other than x86 and
 * AArch64. */
bool disassembly_open(struct disassembly *disassembly, const struct dso *dso, const struct elf_symbol *function,
                      struct error *why);
void disassembly_close(struct disassembly *disassembly);
/* The instruction at an address inside the function, valid until the next call; NULL if capstone does not know it. */
const struct decoded_instruction *disassembly_at(struct disassembly *disassembly, uint64_t address);
/* The mangled name of the function that starts at an address, or of the PLT's stub there; or NULL. */
const char *disassembly_callee(struct dso *dso, uint64_t address);

/*
 * Adds all of the function's instructions to the annotation, with their source lines. `starts` holds addresses that are
 * known to start an instruction, because they were sampled. On failure, the annotation's remark says why.
 */
bool disassembly_annotate(struct dso *dso, const struct elf_symbol *function, const struct symtab *starts,
                          struct annotation *annotation);
