/* Decodes single instructions of x86 and AArch64 with capstone, which a build may lack. A decoder belongs to one
 * thread. */
#pragma once

#include <stdint.h>

#include "src/base/error.h"

struct decoded_instruction {
	uint64_t address;
	size_t size;
	const uint8_t *bytes;
	const char *mnemonic, *operands;
};

struct decoder;

/* `machine` is e_machine of an ELF header. NULL without capstone, or for another machine. */
struct decoder *decoder_open(int machine, struct error *why);
void decoder_close(struct decoder *decoder);
/* The instruction that `code` starts with, valid until the next call; NULL if capstone does not know it. */
const struct decoded_instruction *decoder_read(struct decoder *decoder, const uint8_t *code, size_t size,
                                               uint64_t address);
/* Whether capstone is there, for pfmtop doctor. */
bool decoder_try(struct error *why);
