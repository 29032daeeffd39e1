#include "src/symbols/parameters/calling_convention.h"

#include <elf.h>

#include "src/base/u64.h"

enum {
	WORD = 8,
	VECTOR_ARGUMENTS = 8, /* How many vector registers take arguments, on both machines. */
	X86_FIRST_VECTOR = 17,
	ARM_FIRST_VECTOR = 64,
};

static const struct type_layout pointer_layout = { WORD, WORD, .integer_words = 1 };
/* rax and rdx, or x0 and x1. */
static const struct argument_registers result_registers = { 2, { 0, 1 } };

struct argument_registers calling_convention_registers(unsigned machine, bool is_go)
{
	if (machine == EM_X86_64)
		return is_go ? (struct argument_registers){ 9, { 0, 3, 2, 5, 4, 8, 9, 10, 11 } }
		             : (struct argument_registers){ 6, { 5, 4, 1, 2, 8, 9 } };
	return (struct argument_registers){ machine != EM_AARCH64 ? 0
		                            : is_go               ? 16
		                                                  : 8,
		                            { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 } };
}

static uint64_t round_up(uint64_t number, uint64_t step)
{
	return (number + step - 1) / step * step;
}

static struct value_location give_up(struct calling_convention *convention)
{
	convention->is_lost = true;
	return (struct value_location){ 0 };
}

static struct value_location on_stack(struct calling_convention *convention, const struct type_layout *type)
{
	uint64_t offset = round_up(convention->stack_used, max_u64(type->alignment, WORD));

	convention->stack_used = offset + round_up(type->size, WORD);
	return (struct value_location){ LOCATION_STACK, .number = offset };
}

static void add_piece(struct value_location *location, uint64_t size, size_t number)
{
	location->kind = LOCATION_REGISTERS;
	location->pieces[location->piece_count] =
		(struct register_piece){ location->piece_count * size, size, (unsigned)number };
	location->piece_count++;
}

static bool goes_in_memory_on_x86(const struct type_layout *type)
{
	return type->size > UINT64_C(2) * WORD || type->has_unaligned_member;
}

/* Each word of a small value goes in a general register if it holds any integer, and otherwise in a vector register. */
static struct value_location place_on_x86(struct calling_convention *convention, const struct type_layout *type,
                                          struct argument_registers general)
{
	size_t words = round_up(type->size, WORD) / WORD;
	size_t integers = (size_t)__builtin_popcount(type->integer_words);
	struct value_location location = { 0 };

	if (goes_in_memory_on_x86(type))
		return on_stack(convention, type);
	if (type->size == 1 && !type->integer_words) /* An empty C++ class takes no place. */
		return location;
	/* A long double goes on the stack and a __float128 in a register, and DWARF calls both a float of 16 bytes. */
	if (type->largest_real > WORD || (type->integer_words | type->real_words) != (1U << words) - 1)
		return give_up(convention);
	if (convention->general_used + integers > general.count ||
	    convention->vector_used + words - integers > VECTOR_ARGUMENTS) /* Compilers disagree about __int128 here. */
		return type->alignment > WORD ? give_up(convention) : on_stack(convention, type);
	for (size_t word = 0; word < words; word++)
		add_piece(&location, WORD,
		          type->integer_words >> word & 1 ? general.numbers[convention->general_used++]
		                                          : X86_FIRST_VECTOR + convention->vector_used++);
	return location;
}

/* Up to four floating-point numbers of one size, and nothing else, take a vector register each. */
static bool goes_in_vectors_on_arm(const struct type_layout *type)
{
	return !type->integer_words && type->smallest_real && type->smallest_real == type->largest_real &&
	       type->size <= MAX_REGISTER_PIECES * type->largest_real;
}

static struct value_location place_on_arm(struct calling_convention *convention, const struct type_layout *type,
                                          struct argument_registers general)
{
	bool is_real = goes_in_vectors_on_arm(type);
	uint64_t piece_size = is_real ? type->largest_real : WORD;
	size_t pieces = round_up(type->size, piece_size) / piece_size;
	size_t *used = is_real ? &convention->vector_used : &convention->general_used;
	size_t available = is_real ? VECTOR_ARGUMENTS : general.count;
	struct value_location location = { 0 };

	if (is_real ? type->real_bytes < type->size : !(type->integer_words | type->real_words))
		return give_up(convention);
	if (!is_real && type->alignment > WORD)
		*used = round_up(*used, 2);
	if (*used + pieces > available) {
		*used = available;
		return on_stack(convention, type);
	}
	for (size_t i = 0; i < pieces; i++, ++*used)
		add_piece(&location, piece_size, is_real ? ARM_FIRST_VECTOR + *used : general.numbers[*used]);
	return location;
}

static bool goes_by_reference(const struct calling_convention *convention, const struct type_layout *type)
{
	return type->is_passed_by_reference ||
	       (convention->machine == EM_AARCH64 && type->size > UINT64_C(2) * WORD && !goes_in_vectors_on_arm(type));
}

static struct value_location place(struct calling_convention *convention, const struct type_layout *type,
                                   struct argument_registers general)
{
	if (convention->is_lost || (convention->machine != EM_X86_64 && convention->machine != EM_AARCH64) ||
	    (!type->is_passed_by_reference && (type->is_doubtful || type->size == 0)))
		return give_up(convention);
	bool is_indirect = goes_by_reference(convention, type);
	struct value_location location = (convention->machine == EM_X86_64 ? place_on_x86 : place_on_arm)(
		convention, is_indirect ? &pointer_layout : type, general);

	location.is_indirect = is_indirect;
	return location;
}

struct value_location calling_convention_result(struct calling_convention *convention, const struct type_layout *type)
{
	struct calling_convention fresh = { .machine = convention->machine };
	struct value_location location = place(&fresh, type, result_registers);

	if (location.kind == LOCATION_REGISTERS && !location.is_indirect)
		return location;
	/*
	 * The caller passes the address for a result in memory: on x86-64 as a first argument, and on AArch64 in a
	 * register that no argument uses. A number or a vector needs none.
	 */
	if (convention->machine == EM_X86_64 && type->is_aggregate && location.kind != LOCATION_UNKNOWN)
		convention->general_used++;
	else if (convention->machine == EM_X86_64 && (type->is_aggregate || type->is_doubtful))
		convention->is_lost = true;
	return (struct value_location){ 0 };
}

struct value_location calling_convention_next_argument(struct calling_convention *convention,
                                                       const struct type_layout *type)
{
	return place(convention, type, calling_convention_registers(convention->machine, false));
}
