/*
 * What the encoding of an x86-64 instruction tells without its opcode being known. Every extension of the last twenty
 * years is encoded regularly and has no jumps, so this passes over the instructions that capstone lacks, such as much
 * of AVX-512.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct x86_encoding {
	size_t length;
	bool is_vector; /* It has a VEX or an EVEX prefix. */
	/*
	 * Linux's uprobes would take it for the one-byte instruction with the same opcode, and so either refuse it or,
	 * worse, carry out a jump in its place.
	 */
	bool upsets_uprobes;
	bool sets_only_vectors; /* It is known to use no memory, and to change no general register. */
};

/* False unless the bytes hold a whole instruction with a VEX or EVEX prefix, or one from a group that still grows. */
bool x86_encoding_read(const uint8_t *bytes, size_t size, struct x86_encoding *encoding);
