/*
 * Reads the DWARF type of a parameter or a result: the parts in which its value is shown, and the facts by which a
 * calling convention decides where the value goes. Runs on the analyser thread.
 */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

#include "src/base/array.h"

enum {
	VALUE_NAME_SIZE = 96
};

enum value_shape {
	SHAPE_OPAQUE, /* Not decoded: a union, an array, a vector, or a number of more than 64 bits. */
	SHAPE_SIGNED,
	SHAPE_UNSIGNED,
	SHAPE_BOOL,
	SHAPE_REAL,
	SHAPE_POINTER,
	SHAPE_STRING, /* A pointer to char. */
	SHAPE_STRUCT, /* Its members are the parts that follow it with a greater depth. */
};

/* A whole value, or a member of a struct. */
struct value_part {
	char name[VALUE_NAME_SIZE], type[VALUE_NAME_SIZE];
	enum value_shape shape;
	unsigned depth;
	uint64_t first_bit, bits; /* Within the whole value. */
	size_t first_enumerator, enumerator_count;
};

struct enumerator {
	uint64_t value;
	char name[VALUE_NAME_SIZE];
};

/* What calling conventions ask about a type. */
struct type_layout {
	uint64_t size, alignment;
	bool is_doubtful; /* DWARF does not tell how the type is passed, or compilers disagree on that. */
	bool is_aggregate;
	bool is_passed_by_reference; /* A C++ class that cannot be copied bit by bit. */
	bool has_unaligned_member;
	unsigned integer_words, real_words; /* A bit for each of the first eight words that holds such a number. */
	uint64_t smallest_real, largest_real; /* The sizes of its floating-point numbers; 0 without any. */
	uint64_t real_bytes; /* The sum of those sizes. */
};

struct value_type {
	struct type_layout layout;
	ARRAY(struct value_part) parts; /* The first is the whole value. */
	ARRAY(struct enumerator) enumerators;
};

/* Reads the type of `owner`, which is a parameter or a function. `name` is for the first part. */
void value_type_read(Dwarf_Die *owner, const char *name, struct value_type *type);
void value_type_free(struct value_type *type);
