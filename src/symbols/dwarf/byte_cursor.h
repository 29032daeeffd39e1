/* Reads numbers in this machine's byte order from bytes that may end too soon. Past the end, all numbers are 0. */
#pragma once

#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct byte_cursor {
	const unsigned char *at;
	size_t left;
};

/* Takes up to `size` bytes off the front, and returns them. */
static inline struct byte_cursor byte_cursor_take(struct byte_cursor *cursor, uint64_t size)
{
	struct byte_cursor front = { cursor->at, size < cursor->left ? (size_t)size : cursor->left };

	if (front.left)
		*cursor = (struct byte_cursor){ cursor->at + front.left, cursor->left - front.left };
	return front;
}

/* Takes a number of at most 8 bytes. */
static inline uint64_t byte_cursor_number(struct byte_cursor *cursor, size_t size)
{
	struct byte_cursor front = byte_cursor_take(cursor, size);
	uint64_t number = 0;

	if (size && size <= sizeof number && front.left == size)
		memcpy((char *)&number + (BYTE_ORDER == BIG_ENDIAN ? sizeof number - size : 0), front.at, size);
	return number;
}

/* Takes an unsigned LEB128 number. */
static inline uint64_t byte_cursor_leb128(struct byte_cursor *cursor)
{
	uint64_t number = 0;

	for (size_t shift = 0;; shift += 7) {
		uint64_t byte = byte_cursor_number(cursor, 1);

		number |= shift < 64 ? (byte & 0x7f) << shift : 0;
		if (byte < 0x80)
			return number;
	}
}
