#include "src/base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "src/base/text.h"

__attribute__((format(printf, 3, 0))) static void fill(struct error *err, int status, const char *format,
                                                       va_list arguments)
{
	char message[sizeof err->message];

	/* Formatted apart, because an argument may be the previous message. */
	vsnprintf(message, sizeof message, format, arguments);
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
