/*
 * The memory of a JVM, from address 0 on. It begins with the exported variables, in the order in which they are asked
 * for. Its last bytes serve as a stack, which is unwound from addresses all over the memory.
 */
#include <string.h>

#include "src/base/u64.h"
#include "src/symbols/runtimes/hotspot/hotspot_frames.h"
#include "src/symbols/unwind/cfi.h"
#include "tests/fuzz/fuzz.h"

enum {
	STACK_BYTES = 256,
	STRIDE = 13,
	MOST_FRAMES = 8,
};

struct memory_image {
	struct hotspot_memory memory;
	const uint8_t *data;
	size_t size, variables;
};

static size_t read_image(struct hotspot_memory *memory, uint64_t address, void *bytes, size_t size)
{
	const struct memory_image *image = (struct memory_image *)memory;
	size_t length = min_u64(size, delta_u64(address, image->size));

	if (length)
		memcpy(bytes, image->data + address, length);
	return length;
}

static uint64_t next_variable(struct hotspot_memory *memory, const char *name)
{
	return 8 * ((struct memory_image *)memory)->variables++;
}

static void check_frames(struct hotspot_code *code, uint64_t address)
{
	struct runtime_frame frames[MAX_INLINE_DEPTH];
	size_t count = hotspot_frames_find(code, address, frames);

	REQUIRE(count <= MAX_INLINE_DEPTH);
	for (size_t i = 0; i < count; i++)
		REQUIRE(*frames[i].function && strlen(frames[i].function) < NAME_SIZE &&
		        (!frames[i].file || *frames[i].file));
}

static void unwind_from(struct hotspot_code *code, const struct memory_image *image, uint64_t address)
{
	uint64_t start = image->size - STACK_BYTES;
	struct unwind_frame frame = { .stack_start = start, .stack = image->data + start, .stack_bytes = STACK_BYTES };

	registers_set(&frame.registers, REGISTER_SP, start);
	registers_set(&frame.registers, REGISTER_FP, start + STACK_BYTES / 2);
	registers_set(&frame.registers, REGISTER_PC, address);
	for (int depth = 0; depth < MOST_FRAMES; depth++) {
		struct registers before = frame.registers;
		uint64_t shown = address;
		enum runtime_step step = hotspot_frames_step(code, address, depth == 0, &frame, &shown);

		check_frames(code, shown);
		if (step != RUNTIME_STEP_DONE) {
			REQUIRE(memcmp(&before, &frame.registers, sizeof before) == 0);
			return;
		}
		REQUIRE(frame.registers.values[REGISTER_SP] > before.values[REGISTER_SP]);
		address = frame.registers.values[REGISTER_PC] - 1;
	}
}

void fuzz_one(const uint8_t *data, size_t size)
{
	struct memory_image image = { { read_image, next_variable }, data, .size = size };
	struct hotspot_code code;

	if (hotspot_code_open(&code, &image.memory) && size >= STACK_BYTES)
		for (uint64_t address = 0; address < size; address += STRIDE)
			unwind_from(&code, &image, address);
	hotspot_code_close(&code);
}
