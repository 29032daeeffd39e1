#include "ui/report/formats/protobuf.h"

#include <stdlib.h>

enum {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2,
};

void protobuf_add_varint(struct protobuf *message, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		ARRAY_PUSH(&message->bytes, (unsigned char)(number | 0x80));
	ARRAY_PUSH(&message->bytes, (unsigned char)number);
}

void protobuf_add_number(struct protobuf *message, unsigned field, uint64_t number)
{
	if (!number)
		return;
	protobuf_add_varint(message, field << 3 | WIRE_VARINT);
	protobuf_add_varint(message, number);
}

void protobuf_add_bytes(struct protobuf *message, unsigned field, const void *bytes, size_t size)
{
	protobuf_add_varint(message, field << 3 | WIRE_BYTES);
	protobuf_add_varint(message, size);
	for (size_t i = 0; i < size; i++)
		ARRAY_PUSH(&message->bytes, ((const unsigned char *)bytes)[i]);
}

void protobuf_add_message(struct protobuf *message, unsigned field, struct protobuf *part)
{
	protobuf_add_bytes(message, field, part->bytes.items, part->bytes.count);
	free(part->bytes.items);
	*part = (struct protobuf){ 0 };
}
