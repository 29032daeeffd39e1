#include "src/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

/* Shortens a message that does not fit. It keeps the start, and the end, where the remedy is. */
__attribute__((format(printf, 3, 0))) static void abridge(char *message, size_t size, const char *format,
                                                          va_list arguments)
{
	char *full_text = NULL;
	int length = vasprintf(&full_text, format, arguments);
	const char *end = (char *)alloc_check(length < 0 ? NULL : full_text) + length - size * 2 / 3;
	size_t start_bytes = size / 4;

	/* Neither cut may go through a UTF-8 character. */
	for (int i = 0; i < 3; i++) {
		start_bytes -= (full_text[start_bytes] & 0xc0) == 0x80;
		end += (*end & 0xc0) == 0x80;
	}
	snprintf(message + start_bytes, size - start_bytes, "...%s", end);
	free(full_text);
}

__attribute__((format(printf, 3, 0))) static void fill(struct error *err, int status, const char *format,
                                                       va_list arguments)
{
	char message[sizeof err->message];
	va_list again;

	va_copy(again, arguments);
	/* Formatted into a separate buffer, because an argument may be the error's previous message. */
	if (vsnprintf(message, sizeof message, format, arguments) >= (int)sizeof message)
		abridge(message, sizeof message, format, again);
	va_end(again);
	text_copy_clean(err->message, sizeof err->message, message);
	err->status = status;
	err->column = 0;
}

bool error_set(struct error *err, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	fill(err, STATUS_FAILED, format, arguments);
	va_end(arguments);
	return false;
}

bool error_set_status(struct error *err, int status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	fill(err, status, format, arguments);
	va_end(arguments);
	return false;
}

bool error_prefix(struct error *err, const char *format, ...)
{
	char place[sizeof err->message];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(place, sizeof place, format, arguments);
	va_end(arguments);
	size_t column = err->column;

	error_set_status(err, err->status, "%s: %s", place, err->message);
	err->column = column;
	return false;
}
