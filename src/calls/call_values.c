#include "src/calls/call_values.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/u64.h"

enum {
	TEXT_SIZE = MAX_STRING_BYTES + sizeof "..."
};

static const char not_located[] = "the debug information does not tell for certain where it is";

struct value_reader {
	const struct sample *sample;
	struct constant_memory *memory;
	const struct parameter *parameter;
	unsigned unpushed_bytes;
	const char *why_unknown; /* Set by a read that fails. */
};

/* How many bytes of the sample's copy of the stack there are from an address on, and where they are. */
static size_t find_on_stack(const struct sample *sample, uint64_t address, const unsigned char **bytes)
{
	uint64_t offset = address - sample->registers.values[REGISTER_SP];

	if (offset >= sample->stack_bytes)
		return 0;
	*bytes = sample->stack + offset;
	return sample->stack_bytes - offset;
}

static bool read_stack_byte(struct value_reader *reader, uint64_t address, unsigned char *byte)
{
	const unsigned char *bytes = NULL;

	reader->why_unknown = "it lies beyond the part of the stack that was copied";
	if (!find_on_stack(reader->sample, address, &bytes))
		return false;
	*byte = *bytes;
	return true;
}

/* Reads one byte of what the parameter's location itself holds. */
static bool read_located_byte(struct value_reader *reader, uint64_t offset, unsigned char *byte)
{
	const struct value_location *location = &reader->parameter->location;
	const struct registers *registers = &reader->sample->registers;
	/* A call on x86 has pushed its return address. */
	uint64_t callers_stack =
		registers->values[REGISTER_SP] + FRAME_RECORD_IS_ON_TOP * sizeof(uint64_t) - reader->unpushed_bytes;

	if (location->kind == LOCATION_STACK)
		return read_stack_byte(reader, callers_stack + location->number + offset, byte);
	reader->why_unknown = not_located;
	if (location->kind == LOCATION_CONSTANT && offset < sizeof location->number) {
		*byte = (unsigned char)(location->number >> 8 * offset);
		return true;
	}
	for (const struct register_piece *piece = location->pieces; piece < location->pieces + location->piece_count;
	     piece++) {
		if (offset - piece->offset >= piece->size)
			continue;
		reader->why_unknown = "it is in a floating-point register, which perf cannot read";
		if (!registers_have(registers, piece->number))
			return false;
		*byte = (unsigned char)(registers->values[piece->number] >> 8 * (offset - piece->offset));
		return true;
	}
	return false;
}

static bool read_byte(struct value_reader *reader, uint64_t offset, unsigned char *byte)
{
	uint64_t address = 0;

	if (!reader->parameter->location.is_indirect)
		return read_located_byte(reader, offset, byte);
	for (size_t i = 0; i < sizeof address; i++) {
		if (!read_located_byte(reader, i, byte))
			return false;
		address |= (uint64_t)*byte << 8 * i;
	}
	return read_stack_byte(reader, address + offset, byte);
}

static bool read_bits(struct value_reader *reader, const struct value_part *part, uint64_t *bits)
{
	unsigned char byte = 0;

	*bits = 0;
	for (uint64_t done = 0; done < part->bits;) {
		uint64_t bit = part->first_bit + done;

		if (!read_byte(reader, bit / 8, &byte))
			return false;
		*bits |= (uint64_t)(byte >> bit % 8) << done;
		done += 8 - bit % 8;
	}
	if (part->bits < 64)
		*bits &= (UINT64_C(1) << part->bits) - 1;
	return true;
}

/*
 * Only two kinds of memory are known to be as the call saw them: the stack, which the kernel copied at the entry, and
 * memory that cannot change. The heap could only be read later.
 */
static bool read_string(const struct value_reader *reader, uint64_t address, char text[TEXT_SIZE])
{
	const unsigned char *on_stack = NULL;
	size_t size = min_u64(find_on_stack(reader->sample, address, &on_stack), MAX_STRING_BYTES + 1);

	if (size)
		memcpy(text, on_stack, size);
	else
		size = reader->memory->read(reader->memory, address, text, MAX_STRING_BYTES + 1);
	size_t length = strnlen(text, size);

	/* A buffer that the function is to fill holds no text. */
	for (size_t i = 0; i < length; i++)
		if ((unsigned char)text[i] < ' ' && !strchr("\t\n\r\033", text[i]))
			return false;
	if (length > MAX_STRING_BYTES)
		strcpy(text + MAX_STRING_BYTES, "...");
	return length < size || length > MAX_STRING_BYTES;
}

/* With the fewest digits that give the same number back. */
static enum call_value_kind format_real(uint64_t bits, bool is_single, char text[TEXT_SIZE])
{
	union {
		uint64_t bits;
		float single;
		double number;
	} real = { bits };
	double number = is_single ? real.single : real.number;

	for (int digits = 6; digits <= 17; digits++) {
		snprintf(text, TEXT_SIZE, "%.*g", digits, number);
		if ((is_single ? strtof(text, NULL) : strtod(text, NULL)) == number)
			break;
	}
	return isfinite(number) ? CALL_VALUE_REAL : CALL_VALUE_WORD;
}

static enum call_value_kind format(const struct value_reader *reader, const struct value_part *part, uint64_t bits,
                                   char text[TEXT_SIZE])
{
	unsigned spare_bits = (unsigned)(64 - part->bits) % 64;

	for (size_t i = 0; i < part->enumerator_count; i++) {
		const struct enumerator *enumerator =
			&reader->parameter->type.enumerators.items[part->first_enumerator + i];

		if (enumerator->value << spare_bits == bits << spare_bits) {
			strcpy(text, enumerator->name);
			return CALL_VALUE_WORD;
		}
	}
	if (part->shape == SHAPE_REAL)
		return format_real(bits, part->bits == 32, text);
	if (part->shape == SHAPE_STRING && read_string(reader, bits, text))
		return CALL_VALUE_STRING;
	if (part->shape == SHAPE_STRING || part->shape == SHAPE_POINTER) {
		snprintf(text, TEXT_SIZE, "0x%" PRIx64, bits);
		return CALL_VALUE_WORD;
	}
	if (part->shape == SHAPE_BOOL) {
		strcpy(text, bits & 1 ? "true" : "false");
		return CALL_VALUE_BOOL;
	}
	if (part->shape == SHAPE_SIGNED)
		snprintf(text, TEXT_SIZE, "%" PRId64, (int64_t)(bits << spare_bits) >> spare_bits);
	else
		snprintf(text, TEXT_SIZE, "%" PRIu64, bits);
	return *part->type ? CALL_VALUE_INTEGER : CALL_VALUE_REGISTER;
}

/* `lack` says why nothing at all can be read; or is NULL. */
static void add_parameter(struct call_detail *detail, struct value_reader *reader, bool is_result, const char *lack)
{
	const struct value_type *type = &reader->parameter->type;

	if (!lack && reader->parameter->location.kind == LOCATION_UNKNOWN)
		lack = is_result && type->layout.size > 16 ? "it is returned in memory, which is not copied"
		                                           : not_located;
	for (size_t i = 0; i < (lack ? min_u64(type->parts.count, 1) : type->parts.count); i++) {
		const struct value_part *part = &type->parts.items[i];
		char text[TEXT_SIZE] = "";
		struct call_value value = { part->name, part->type, text, CALL_VALUE_UNKNOWN, part->depth, is_result };
		uint64_t bits = 0;

		if (lack)
			value.text = lack;
		else if (part->shape == SHAPE_STRUCT)
			value.kind = CALL_VALUE_STRUCT;
		else if (part->shape == SHAPE_OPAQUE)
			value.text = "pfmtop does not decode unions, arrays and numbers of over 64 bits";
		else if (read_bits(reader, part, &bits))
			value.kind = format(reader, part, bits, text);
		else
			value.text = reader->why_unknown;
		call_detail_add_value(detail, value);
	}
}

void call_values_add_arguments(struct call_detail *detail, const struct signature *signature,
                               const struct sample *entry, unsigned unpushed_bytes, struct constant_memory *memory)
{
	for (size_t i = 0; i < signature->parameters.count; i++)
		add_parameter(detail,
		              &(struct value_reader){ entry, memory, .parameter = &signature->parameters.items[i],
		                                      .unpushed_bytes = unpushed_bytes },
		              false,
		              !entry                    ? "pfmtop had no memory left for it"
		              : !entry->registers.known ? "the program is a 32-bit one"
		                                        : NULL);
}

void call_values_add_result(struct call_detail *detail, const struct signature *signature,
                            const struct registers *registers, struct constant_memory *memory)
{
	struct sample sample = { .registers = *registers };

	add_parameter(detail, &(struct value_reader){ &sample, memory, .parameter = &signature->result }, true,
	              registers->known ? NULL : "the call was not measured up to its return");
}
