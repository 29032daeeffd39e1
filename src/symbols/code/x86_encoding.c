#include "src/symbols/code/x86_encoding.h"

#include <string.h>

enum {
	MAX_LENGTH = 15,
	ROOM = 2 * MAX_LENGTH, /* An instruction that is too long is read to its end, and then refused. */
	ESCAPE = 0x0f,
	VEX_SHORT = 0xc5,
	VEX_LONG = 0xc4,
	EVEX = 0x62,
	VZEROUPPER = 0x77,
};

/* The tables of opcodes. */
enum opcode_map {
	MAP_NONE,
	MAP_0F,
	MAP_0F38,
	MAP_0F3A,
	MAP_HALF_FLOATS = 5,
	MAP_MORE_HALF_FLOATS,
};

static bool is_among(uint8_t byte, const char *bytes)
{
	return byte && strchr(bytes, byte);
}

/* The length of a ModRM byte with the SIB byte and the displacement that it calls for. */
static size_t operand_length(const uint8_t *bytes)
{
	const unsigned with_sib = 4;
	const unsigned without_base = 5;
	unsigned mode = *bytes >> 6;
	bool has_sib = (*bytes & 7U) == with_sib;

	if (mode == 3)
		return 1;
	return 1U + has_sib + (mode == 1 ? 1U : mode == 2 || (bytes[has_sib] & 7U) == without_base ? 4U : 0U);
}

/* Passes over a VEX or EVEX prefix, up to the opcode. */
static enum opcode_map read_vector_prefix(const uint8_t **at)
{
	const uint8_t *prefix = *at;
	unsigned map = *prefix == VEX_SHORT ? MAP_0F : prefix[1] & (*prefix == EVEX ? 0x07U : 0x1fU);

	*at += *prefix == VEX_SHORT ? 2 : *prefix == VEX_LONG ? 3 : 4;
	return map <= MAP_0F3A || (*prefix == EVEX && (map == MAP_HALF_FLOATS || map == MAP_MORE_HALF_FLOATS))
	               ? (enum opcode_map)map
	               : MAP_NONE;
}

/* Passes over the other prefixes and the escape bytes, up to the opcode. */
static enum opcode_map read_escape(const uint8_t **at, const uint8_t *end)
{
	static const char growing_groups[] = "\x01\x0d\x18\x19\x1a\x1b\x1c\x1d\x1e\x1f\xae\xc7";

	while (*at < end && is_among(**at, "\x66\xf0\xf2\xf3\x2e\x3e\x64\x65\x67"))
		++*at;
	*at += (**at & 0xf0) == 0x40; /* REX */
	if (*(*at)++ != ESCAPE)
		return MAP_NONE;
	if (**at == 0x38 || **at == 0x3a)
		return *(*at)++ == 0x38 ? MAP_0F38 : MAP_0F3A;
	return is_among(**at, growing_groups) ? MAP_0F : MAP_NONE;
}

static bool upsets_uprobes(uint8_t opcode)
{
	static const char jumps[] = "\x0f\x90\x9a\x9d\xc2\xc3\xca\xcb\xe8\xe9\xea\xeb\xff";
	static const char refused[] = "\x06\x07\x0e\x16\x17\x1e\x1f\x27\x2f\x37\x3f\x60\x61\x62\x6c\x6d\x6e\x6f\x82\x8e"
				      "\xcc\xcd\xce\xcf\xd4\xd5\xd6\xe4\xe5\xe6\xe7\xec\xed\xee\xef\xf1\xf4\xfa\xfb";

	return (opcode & 0xf0) == 0x70 || is_among(opcode, jumps) || is_among(opcode, refused);
}

bool x86_encoding_read(const uint8_t *bytes, size_t size, struct x86_encoding *encoding)
{
	uint8_t copy[ROOM] = { 0 };
	const uint8_t *at = copy;

	size = size < MAX_LENGTH ? size : MAX_LENGTH;
	memcpy(copy, bytes, size);
	while (is_among(*at, "\x26\x2e\x36\x3e\x64\x65\x67")) /* Segments, and the size of addresses. */
		at++;
	bool is_vector = *at == VEX_SHORT || *at == VEX_LONG || *at == EVEX;
	enum opcode_map map = is_vector ? read_vector_prefix(&at) : read_escape(&at, copy + size);
	uint8_t opcode = *at++;
	bool has_operands = map != MAP_0F || opcode != VZEROUPPER;
	bool has_immediate = map == MAP_0F3A || (map == MAP_0F && is_among(opcode, "\x70\x71\x72\x73\xc2\xc4\xc5\xc6"));
	/* Moves, comparisons, exclusive ors and broadcasts, with which functions begin. */
	bool is_setting = is_among(opcode, map == MAP_0F     ? "\x6e\x6f\x70\x76\x77\xef"
	                                   : map == MAP_0F38 ? "\x78\x79\x7a\x7b\x7c"
	                                                     : "");

	*encoding =
		(struct x86_encoding){ (size_t)(at - copy) + (has_operands ? operand_length(at) : 0) + has_immediate,
		                       is_vector, is_vector && upsets_uprobes(opcode),
		                       is_vector && is_setting && (!has_operands || *at >> 6 == 3) };
	return map != MAP_NONE && encoding->length <= size;
}
