/*
 * The memory of a Python process, read as the stack of one thread. The first byte chooses the version, and each further
 * four bytes overwrite a word of a valid image: two say where, and two with what.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/python_image.h"

/* An address in the image, a small number, or a huge one. */
static uint64_t value_of(uint64_t choice)
{
	uint64_t number = choice >> 2;

	switch (choice & 3) {
	case 0:
		return IMAGE_BASE + number * 8 % IMAGE_BYTES;
	case 1:
		return number;
	case 2:
		return -number;
	default:
		return number * UINT64_C(0x0004001000400101);
	}
}

void fuzz_one(const uint8_t *data, size_t size)
{
	struct input input = { data, size };
	struct python_image *image = alloc_zeroed(1, sizeof *image);
	struct python_stack *stack = alloc_zeroed(1, sizeof *stack);

	image_build(image, 11 + (unsigned)fuzz_take(&input, 1) % 4);
	bool is_untouched = input.size == 0;

	while (input.size) {
		uint64_t address = IMAGE_BASE + fuzz_take(&input, 2) * 8 % image->used;

		image_put(image, address, value_of(fuzz_take(&input, 2)));
	}
	struct python_reader reader = { image->layout, .pid = getpid(), .namespace_depth = 1 };
	struct runtime_memory memory = { image_read, image };
	bool is_read = python_reader_read(&reader, &memory, IMAGE_TID, stack);

	python_reader_lock_holder(&reader, &memory);
	REQUIRE(is_read || !is_untouched);
	REQUIRE(!is_read || (stack->depth > 0 && stack->depth <= MAX_PYTHON_FRAMES));
	REQUIRE(!is_read || stack->is_cut || stack->frames[stack->depth - 1].anchor);
	for (size_t i = 0; is_read && i < stack->depth; i++) {
		fuzz_require_clean(stack->frames[i].code.function->name);
		fuzz_require_clean(stack->frames[i].code.function->file);
		REQUIRE(stack->frames[i].line <= INT32_MAX);
	}
	python_reader_free(&reader);
	free(stack);
	free(image);
}
