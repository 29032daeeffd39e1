#include "src/symbols/runtimes/demangle.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 /* Without this, libiberty declares a basename() of its own. */
#ifdef HAVE_LIBIBERTY_FOLDER
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "src/base/text.h"

struct demangle_buffer {
	char *name;
	jmp_buf full;
};

/*
 * Appends the demangler's output. A short name can expand without bound, and only longjmp() ends the demangler early.
 */
static void append(const char *text, size_t length, void *argument)
{
	struct demangle_buffer *output = argument;

	text_append(output->name, NAME_SIZE, "%.*s", (int)length, text);
	if (strlen(output->name) == NAME_SIZE - 1)
		longjmp(output->full, 1);
}

void demangle(const char *mangled, char name[NAME_SIZE])
{
	struct demangle_buffer output = { .name = name };
	char plain[NAME_SIZE];

	snprintf(plain, sizeof plain, "%.*s", (int)strcspn(mangled, "@"), mangled);
	*name = '\0';
	/* Rust goes first, because its older mangled names are valid C++ names too. */
	if (setjmp(output.full) || rust_demangle_callback(plain, 0, append, &output))
		return;
	*name = '\0';
	if (!cplus_demangle_v3_callback(plain, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP, append, &output))
		strcpy(name, plain);
}
