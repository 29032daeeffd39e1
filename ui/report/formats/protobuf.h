/* Writes the fields of a message in the wire format of Protocol Buffers. A zeroed message is empty. */
#pragma once

#include "src/base/array.h"

struct protobuf {
	ARRAY(unsigned char) bytes;
};

/* A number without a field: an element of a packed list, which is then added like a message. */
void protobuf_add_varint(struct protobuf *message, uint64_t number);
/* Leaves the field out if it is 0, which is what a reader then takes it for. */
void protobuf_add_number(struct protobuf *message, unsigned field, uint64_t number);
void protobuf_add_bytes(struct protobuf *message, unsigned field, const void *bytes, size_t size);
/* Frees `part`, and leaves it empty. */
void protobuf_add_message(struct protobuf *message, unsigned field, struct protobuf *part);
