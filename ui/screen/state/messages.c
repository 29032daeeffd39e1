#include "ui/screen/state/messages.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/base/text.h"

void messages_say(struct messages *messages, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(messages->text, sizeof messages->text, format, arguments);
	va_end(arguments);
}

const char *messages_take_notices(struct messages *messages, struct vector *notices)
{
	size_t known = messages->notices.count;

	for (char *notice; (notice = vector_shift(notices));) {
		if (text_is_listed(&messages->notices, notice))
			free(notice);
		else
			vector_push(&messages->notices, notice);
	}
	return messages->notices.count > known ? messages->notices.items[known] : NULL;
}
