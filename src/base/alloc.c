#include "src/base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *alloc_check(void *memory)
{
	if (!memory) {
		fputs("pfmtop: out of memory; watch fewer tasks or raise the memory limit\n", stderr);
		abort();
	}
	return memory;
}

void *alloc_zeroed(size_t count, size_t size)
{
	return alloc_check(calloc(count ? count : 1, size));
}

void *alloc_resize(void *memory, size_t count, size_t size)
{
	return alloc_check(reallocarray(memory, count ? count : 1, size));
}

void *alloc_copy(const void *source, size_t size)
{
	return memcpy(alloc_zeroed(1, size), source, size);
}

char *alloc_string(const char *text)
{
	return alloc_check(strdup(text));
}

char *alloc_format(const char *format, ...)
{
	char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	return alloc_check(length < 0 ? NULL : text);
}
