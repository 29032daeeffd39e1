#include "src/symbols/parameters/value_type.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/symbols/parameters/die.h"

enum {
	MAX_NESTING = 24,
	MAX_VISITS = 20000, /* The entries that one type may take. Damaged DWARF can refer to itself. */
	MAX_PARTS = 32,
	MAX_ENUMERATORS = 512,
	CLASSIFIED_BYTES = 64, /* No larger value goes in registers, so what lies beyond only matters for alignment. */
	WORD = 8,
};

struct type_walk {
	struct value_type *type;
	size_t visits;
};

/* Where in the whole value the walk is. */
struct type_position {
	const char *name; /* NULL for what is not shown, such as a member of a union. */
	unsigned depth, nesting;
	uint64_t first_bit;
	uint64_t field_bits; /* The width of a bit field; or 0. */
};

static void walk_type_of(struct type_walk *walk, Dwarf_Die *owner, struct type_position position);

static const char *keyword_of(int tag)
{
	return tag == DW_TAG_structure_type     ? "struct "
	       : tag == DW_TAG_union_type       ? "union "
	       : tag == DW_TAG_enumeration_type ? "enum "
	                                        : "";
}

/* Spells the type of `owner` roughly as C does. */
static void name_type_of(Dwarf_Die *owner, char text[VALUE_NAME_SIZE], int nesting)
{
	Dwarf_Die type;

	if (nesting == MAX_NESTING || !die_follow(owner, DW_AT_type, &type)) {
		text_append(text, VALUE_NAME_SIZE, "void");
		return;
	}
	int tag = dwarf_tag(&type);
	const char *name = die_text(&type, DW_AT_name);
	const char *suffix = tag == DW_TAG_pointer_type            ? "*"
	                     : tag == DW_TAG_reference_type        ? "&"
	                     : tag == DW_TAG_rvalue_reference_type ? "&&"
	                     : tag == DW_TAG_array_type            ? "[]"
	                     : tag == DW_TAG_subroutine_type       ? "()"
	                                                           : NULL;
	Dwarf_Die inner;

	if (name || *keyword_of(tag)) {
		text_append(text, VALUE_NAME_SIZE, "%s%s", keyword_of(tag), name ? name : "{...}");
		return;
	}
	if (tag == DW_TAG_const_type &&
	    !(die_follow(&type, DW_AT_type, &inner) && dwarf_peel_type(&inner, &inner) == 0 &&
	      dwarf_tag(&inner) == DW_TAG_pointer_type))
		text_append(text, VALUE_NAME_SIZE, "const ");
	name_type_of(&type, text, nesting + 1);
	if (suffix)
		text_append(text, VALUE_NAME_SIZE, "%s%s", *text && text[strlen(text) - 1] == '*' ? "" : " ", suffix);
}

static void note_number(struct type_layout *layout, struct type_position position, uint64_t size, bool is_real)
{
	uint64_t bits = position.field_bits ? position.field_bits : 8 * size;

	layout->is_doubtful |= size == 0 || size > 16;
	if (layout->is_doubtful)
		return;
	layout->alignment = max_u64(layout->alignment, size);
	layout->has_unaligned_member |= !position.field_bits && position.first_bit % bits;
	for (uint64_t word = position.first_bit / 64;
	     word <= (position.first_bit + bits - 1) / 64 && word < CLASSIFIED_BYTES / WORD; word++)
		*(is_real ? &layout->real_words : &layout->integer_words) |= 1U << word;
	if (!is_real)
		return;
	layout->smallest_real = layout->smallest_real ? min_u64(layout->smallest_real, size) : size;
	layout->largest_real = max_u64(layout->largest_real, size);
	layout->real_bytes += size;
}

static enum value_shape walk_number(struct type_walk *walk, Dwarf_Die *type, struct type_position position,
                                    uint64_t size)
{
	struct type_layout *layout = &walk->type->layout;

	switch (die_number(type, DW_AT_encoding, 0)) {
	case DW_ATE_float:
		note_number(layout, position, size, true);
		layout->is_doubtful |= size < sizeof(float);
		return size == sizeof(float) || size == sizeof(double) ? SHAPE_REAL : SHAPE_OPAQUE;
	case DW_ATE_complex_float:
		note_number(layout, position, size / 2, true);
		position.first_bit += 4 * size;
		note_number(layout, position, size / 2, true);
		return SHAPE_OPAQUE;
	case DW_ATE_boolean:
		note_number(layout, position, size, false);
		return SHAPE_BOOL;
	case DW_ATE_signed:
	case DW_ATE_signed_char:
		note_number(layout, position, size, false);
		return SHAPE_SIGNED;
	case DW_ATE_unsigned:
	case DW_ATE_unsigned_char:
	case DW_ATE_UTF:
		note_number(layout, position, size, false);
		return SHAPE_UNSIGNED;
	default:
		layout->is_doubtful = true;
		return SHAPE_OPAQUE;
	}
}

static bool find_plain_type(Dwarf_Die *owner, Dwarf_Die *type)
{
	return die_follow(owner, DW_AT_type, type) && dwarf_peel_type(type, type) == 0;
}

static bool points_to_char(Dwarf_Die *pointer)
{
	Dwarf_Die target;
	const char *name = find_plain_type(pointer, &target) ? die_text(&target, DW_AT_name) : NULL;

	return dwarf_tag(pointer) == DW_TAG_pointer_type && name && strcmp(name, "char") == 0;
}

static void list_enumerators(struct value_type *type, Dwarf_Die *enumeration, struct value_part *part)
{
	part->first_enumerator = type->enumerators.count;
	DIE_EACH_CHILD (child, enumeration) {
		struct enumerator enumerator = { .value = die_number(&child, DW_AT_const_value, 0) };
		const char *name = die_text(&child, DW_AT_name);

		if (!name || type->enumerators.count == MAX_ENUMERATORS)
			continue;
		text_copy_clean(enumerator.name, sizeof enumerator.name, name);
		ARRAY_PUSH(&type->enumerators, enumerator);
		part->enumerator_count++;
	}
}

static void walk_array(struct type_walk *walk, Dwarf_Die *array, struct type_position position, uint64_t size)
{
	Dwarf_Word element_size = 0;
	Dwarf_Die element;

	if (die_flag(array, DW_AT_GNU_vector) || !find_plain_type(array, &element) ||
	    dwarf_aggregate_size(&element, &element_size) != 0 || element_size == 0 || size == 0) {
		walk->type->layout.is_doubtful = true;
		return;
	}
	position.name = NULL;
	for (uint64_t at = 0; at < min_u64(size, CLASSIFIED_BYTES); at += element_size) {
		walk_type_of(walk, array, position);
		position.first_bit += 8 * element_size;
	}
}

/* Whether a method is the class's copy or move constructor. */
static bool is_copier(Dwarf_Die *class, Dwarf_Die *method, const char *name)
{
	const char *class_name = die_text(class, DW_AT_name);
	size_t length = class_name ? strcspn(class_name, "<") : 0;
	Dwarf_Die type;

	if (!length || strncmp(name, class_name, length) != 0 || name[length])
		return false;
	DIE_EACH_CHILD (parameter, method) {
		if (dwarf_tag(&parameter) != DW_TAG_formal_parameter || die_flag(&parameter, DW_AT_artificial))
			continue;
		const char *source = find_plain_type(&parameter, &type) && dwarf_tag(&type) != DW_TAG_pointer_type &&
		                                     find_plain_type(&type, &type)
		                             ? die_text(&type, DW_AT_name)
		                             : NULL;

		return source && strcmp(source, class_name) == 0;
	}
	return false;
}

/*
 * A C++ class with its own destructor, its own copy or move constructor, or anything virtual is passed by reference.
 * Clang says which way a class is passed, and with GCC the members have to show it.
 */
static void note_special_member(struct type_layout *layout, Dwarf_Die *class, Dwarf_Die *member)
{
	const char *name = dwarf_tag(member) == DW_TAG_subprogram ? die_text(member, DW_AT_name) : NULL;

	layout->is_passed_by_reference |=
		die_number(member, DW_AT_virtuality, DW_VIRTUALITY_none) != DW_VIRTUALITY_none;
	if (!name || die_flag(member, DW_AT_artificial) || (*name != '~' && !is_copier(class, member, name)))
		return;
	if (die_flag(member, DW_AT_deleted))
		layout->is_doubtful = true;
	else if (die_number(member, DW_AT_defaulted, DW_DEFAULTED_no) != DW_DEFAULTED_in_class)
		layout->is_passed_by_reference = true;
}

static void walk_member(struct type_walk *walk, Dwarf_Die *member, struct type_position position)
{
	uint64_t offset = die_number(member, DW_AT_data_member_location,
	                             dwarf_hasattr(member, DW_AT_data_member_location) ? UINT32_MAX : 0);
	const char *name = die_text(member, DW_AT_name);

	walk->type->layout.is_doubtful |= offset >= UINT32_MAX || dwarf_hasattr(member, DW_AT_alignment);
	position.field_bits = die_number(member, DW_AT_bit_size, 0);
	position.first_bit += 8 * offset + die_number(member, DW_AT_data_bit_offset, 0);
	/* Before DWARF 5, a bit field's offset counts from the top of its storage unit. */
	if (dwarf_hasattr(member, DW_AT_bit_offset))
		position.first_bit += 8 * die_number(member, DW_AT_byte_size, 0) -
		                      die_number(member, DW_AT_bit_offset, 0) - position.field_bits;
	position.name = position.name ? name ? name : "" : NULL;
	walk_type_of(walk, member, position);
}

static void walk_members(struct type_walk *walk, Dwarf_Die *class, struct type_position position)
{
	struct type_layout *layout = &walk->type->layout;
	uint64_t convention = die_number(class, DW_AT_calling_convention, 0);

	layout->is_doubtful |= dwarf_hasattr(class, DW_AT_declaration) || dwarf_hasattr(class, DW_AT_alignment);
	position.depth++;
	DIE_EACH_CHILD (member, class) {
		int tag = dwarf_tag(&member);

		if (++walk->visits > MAX_VISITS)
			break;
		if (!convention)
			note_special_member(layout, class, &member);
		if (tag == DW_TAG_inheritance || (tag == DW_TAG_member && !die_flag(&member, DW_AT_declaration)))
			walk_member(walk, &member, position);
	}
	if (convention)
		layout->is_passed_by_reference = convention == DW_CC_pass_by_reference;
}

/* Notes the layout of a type without its typedefs and qualifiers, and returns its shape. */
static enum value_shape walk_plain_type(struct type_walk *walk, Dwarf_Die *type, struct type_position position,
                                        uint64_t size)
{
	Dwarf_Die base;

	switch (dwarf_tag(type)) {
	case DW_TAG_base_type:
		return walk_number(walk, type, position, size);
	case DW_TAG_enumeration_type:
		if (find_plain_type(type, &base))
			return walk_number(walk, &base, position, size);
		note_number(&walk->type->layout, position, size, false);
		return SHAPE_SIGNED;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		note_number(&walk->type->layout, position, size, false);
		return points_to_char(type) ? SHAPE_STRING : SHAPE_POINTER;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
		walk_members(walk, type, position);
		return dwarf_hasattr(type, DW_AT_declaration) ? SHAPE_OPAQUE : SHAPE_STRUCT;
	case DW_TAG_union_type:
		position.name = NULL;
		walk_members(walk, type, position);
		return SHAPE_OPAQUE;
	case DW_TAG_array_type:
		walk_array(walk, type, position, size);
		return SHAPE_OPAQUE;
	default:
		walk->type->layout.is_doubtful = true;
		return SHAPE_OPAQUE;
	}
}

/* Adds the part for a position. A member without a name, such as a base class, goes by its type. */
static void add_part(struct value_type *type, Dwarf_Die *owner, struct type_position position, uint64_t size)
{
	struct value_part part = { .depth = position.depth,
		                   position.first_bit,
		                   position.field_bits ? position.field_bits : 8 * size };

	name_type_of(owner, part.type, 0);
	text_copy_clean(part.name, sizeof part.name, *position.name ? position.name : part.type);
	ARRAY_PUSH(&type->parts, part);
}

static void walk_type_of(struct type_walk *walk, Dwarf_Die *owner, struct type_position position)
{
	struct value_type *type = walk->type;
	size_t index = type->parts.count;
	Dwarf_Word size = 0;
	Dwarf_Die plain;
	bool is_readable = ++position.nesting < MAX_NESTING && ++walk->visits < MAX_VISITS &&
	                   find_plain_type(owner, &plain) && dwarf_aggregate_size(&plain, &size) == 0;

	if (index == MAX_PARTS)
		position.name = NULL;
	if (position.name)
		add_part(type, owner, position, size);
	type->layout.is_doubtful |= !is_readable;
	if (!is_readable)
		return;
	int tag = dwarf_tag(&plain);

	if (position.nesting == 1) {
		type->layout.size = size;
		type->layout.is_aggregate =
			tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
	}
	enum value_shape shape = walk_plain_type(walk, &plain, position, size);

	if (!position.name)
		return;
	struct value_part *part = &type->parts.items[index];

	part->shape = shape == SHAPE_STRUCT || (part->bits > 0 && part->bits <= 64) ? shape : SHAPE_OPAQUE;
	if (tag == DW_TAG_enumeration_type)
		list_enumerators(type, &plain, part);
}

void value_type_read(Dwarf_Die *owner, const char *name, struct value_type *type)
{
	struct type_walk walk = { .type = type };

	*type = (struct value_type){ 0 };
	walk_type_of(&walk, owner, (struct type_position){ .name = name });
	type->layout.is_doubtful |= walk.visits >= MAX_VISITS;
}

void value_type_free(struct value_type *type)
{
	free(type->parts.items);
	free(type->enumerators.items);
}
