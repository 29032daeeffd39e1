/*
 * A made-up memory of a Python process, for the unit tests and the fuzz target. Its one thread runs `größe`, which
 * `callback` has called, which C code has called, which `main` has called.
 */
#pragma once

#include <string.h>

#include "src/symbols/runtimes/python_reader.h"

enum {
	IMAGE_BASE = 0x10000,
	IMAGE_BYTES = 8192,
	IMAGE_TID = 77,
	IMAGE_FRAME_BYTES = 96,
};

struct python_image {
	struct python_layout layout;
	size_t used;
	uint64_t thread;
	uint64_t frames[3], anchors[2]; /* From the innermost out. */
	unsigned char bytes[IMAGE_BYTES];
};

static inline bool image_read(void *context, uint64_t address, void *bytes, size_t size)
{
	const struct python_image *image = context;
	uint64_t offset = address - IMAGE_BASE;

	if (offset > IMAGE_BYTES || size > IMAGE_BYTES - offset)
		return false;
	memcpy(bytes, image->bytes + offset, size);
	return true;
}

static inline unsigned char *image_at(struct python_image *image, uint64_t address)
{
	return image->bytes + (address - IMAGE_BASE);
}

static inline void image_put(struct python_image *image, uint64_t address, uint64_t word)
{
	memcpy(image_at(image, address), &word, sizeof word);
}

static inline uint64_t image_take(struct python_image *image, size_t bytes)
{
	image->used += bytes;
	return IMAGE_BASE + image->used - bytes;
}

/* `text` is in Latin-1. */
static inline uint64_t image_string(struct python_image *image, const char *text, bool is_ascii)
{
	uint64_t string = image_take(image, 96);

	image_put(image, string + PYTHON_OBJECT_LENGTH, strlen(text));
	image_put(image, string + PYTHON_STRING_STATE, is_ascii ? 0x64 : 0x24);
	memcpy(image_at(image, string + (is_ascii ? image->layout.ascii_data : image->layout.string_data)), text,
	       strlen(text));
	return string;
}

/* Its instructions 0 to 1 are on line 10, 2 to 4 on line 11, 5 to 7 on line 111, and 8 to 9 on line 108. */
static inline uint64_t image_code(struct python_image *image, uint64_t name)
{
	static const unsigned char table[] = { 0x81, 0, 0xda, 1, 2, 0xf1, 0x48, 0x03, 0, 1, 1, 0xf8, 0xe9, 0x07 };
	uint64_t lines = image_take(image, 48);
	uint64_t code = image_take(image, 232);

	image_put(image, lines + PYTHON_OBJECT_LENGTH, sizeof table);
	memcpy(image_at(image, lines + PYTHON_BYTES_DATA), table, sizeof table);
	image_put(image, code + PYTHON_OBJECT_TYPE, image->layout.code_type);
	image_put(image, code + PYTHON_OBJECT_LENGTH, 10);
	image_put(image, code + PYTHON_CODE_FLAGS, 3);
	image_put(image, code + image->layout.code_first_line, 10);
	image_put(image, code + PYTHON_CODE_FILE, image_string(image, "/app/main.py", true));
	image_put(image, code + PYTHON_CODE_NAME, name);
	image_put(image, code + PYTHON_CODE_LINES, lines);
	return code;
}

static inline void image_frame(struct python_image *image, uint64_t frame, uint64_t name, uint64_t instruction)
{
	uint64_t code = image_code(image, name);

	image_put(image, frame + image->layout.frame_code, code);
	image_put(image, frame + PYTHON_FRAME_INSTRUCTION, code + image->layout.code_instructions + 2 * instruction);
}

/* Makes `frame` the outermost of a level, whose C caller was called by `caller`. */
static inline void image_level(struct python_image *image, uint64_t frame, uint64_t anchor, uint64_t caller)
{
	bool has_own_frame = image->layout.minor > 11;

	image_put(image, frame + image->layout.frame_previous, has_own_frame ? anchor : caller);
	if (has_own_frame) {
		image_put(image, anchor + image->layout.frame_previous, caller);
		image_at(image, anchor)[image->layout.frame_owner] = 3;
	} else {
		image_at(image, frame)[PYTHON_FRAME_IS_ENTRY] = 1;
	}
}

/* The image must be zeroed. */
static inline void image_build(struct python_image *image, unsigned minor)
{
	struct python_layout *layout = &image->layout;

	*layout = *python_layout_of_version(minor);
	if (minor > 12) {
		layout->runtime_interpreters = layout->interpreter_threads = layout->thread_top = 16;
		layout->lock = layout->thread_id = 24;
		layout->thread_chunk = 32;
	}
	layout->code_type = 0xc0de;
	layout->runtime = image_take(image, 48);
	uint64_t interpreter = image_take(image, 80);
	uint64_t chunk = image_take(image, 24 + (size_t)3 * IMAGE_FRAME_BYTES);

	image->thread = image_take(image, 312);
	for (size_t i = 0; i < 3; i++)
		image->frames[i] = chunk + 24 + (2 - i) * IMAGE_FRAME_BYTES;
	for (size_t i = 0; i < 2; i++)
		image->anchors[i] = image_take(image, IMAGE_FRAME_BYTES);
	uint64_t c_frame = minor == 11 ? image->anchors[0] : image_take(image, 16);

	image_put(image, layout->runtime + layout->runtime_interpreters, interpreter);
	image_put(image, interpreter + layout->interpreter_threads, image->thread);
	image_put(image, image->thread + layout->thread_id, IMAGE_TID);
	image_put(image, image->thread + layout->thread_chunk, chunk);
	image_put(image, image->thread + layout->thread_top, minor > 12 ? image->frames[0] : c_frame);
	image_put(image, c_frame + layout->c_frame_top, image->frames[0]);
	if (minor == 11)
		image_put(image, c_frame + layout->c_frame_previous, image->anchors[1]);
	image_frame(image, image->frames[0], image_string(image, "gr\xf6\xdf\x65", false), 9);
	image_frame(image, image->frames[1], image_string(image, "callback", true), 7);
	image_frame(image, image->frames[2], image_string(image, "main", true), 2);
	image_put(image, image->frames[0] + layout->frame_previous, image->frames[1]);
	image_level(image, image->frames[1], image->anchors[0], image->frames[2]);
	image_level(image, image->frames[2], image->anchors[1], 0);
}
