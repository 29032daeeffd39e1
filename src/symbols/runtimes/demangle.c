#include "src/symbols/runtimes/demangle.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 /* Without this, libiberty declares a basename() of its own. */
#ifdef HAVE_LIBIBERTY_FOLDER
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "src/base/alloc.h"
#include "src/base/name_elision.h"
#include "src/base/u64.h"

#define PLT_SUFFIX "@plt"

enum {
	/* libiberty keeps its tables on the stack, and by itself refuses a longer name. */
	MAX_BYTES_ON_ANY_STACK = DEMANGLE_RECURSION_LIMIT / 2,
	MAX_MANGLED_BYTES = 128 << 10,
	STACK_PER_BYTE = 1024,
	MAX_DEMANGLED_BYTES = 512 << 10,
};

struct demangling {
	const char *mangled;
	int options;
	char *text; /* Owned; NULL if the name is not mangled. */
	size_t length, capacity;
	jmp_buf full;
};

/*
 * Appends the demangler's output. A short name can expand without bound, and only longjmp() ends the demangler early.
 */
static void append(const char *text, size_t length, void *argument)
{
	struct demangling *work = argument;

	if (work->length + length >= work->capacity) {
		work->capacity = max_u64(NAME_SIZE, 2 * (work->length + length));
		work->text = alloc_resize(work->text, work->capacity, 1);
	}
	memcpy(work->text + work->length, text, length);
	work->length += length;
	work->text[work->length] = '\0';
	if (work->length >= MAX_DEMANGLED_BYTES)
		longjmp(work->full, 1);
}

static void *run_demanglers(void *argument)
{
	struct demangling *work = argument;

	/* Rust goes first, because its older mangled names are valid C++ names too. */
	if (setjmp(work->full) || rust_demangle_callback(work->mangled, 0, append, work))
		return NULL;
	work->length = 0;
	if (!cplus_demangle_v3_callback(work->mangled, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | work->options, append,
	                                work)) {
		free(work->text);
		work->text = NULL;
	}
	return NULL;
}

/* Demangles on a thread whose stack is large enough for any name of that length. */
static void run_on_large_stack(struct demangling *work, size_t length)
{
	pthread_attr_t attributes;
	pthread_t thread;

	work->options = DMGL_NO_RECURSE_LIMIT;
	pthread_attr_init(&attributes);
	if (pthread_attr_setstacksize(&attributes, (length + MAX_BYTES_ON_ANY_STACK) * STACK_PER_BYTE) == 0 &&
	    pthread_create(&thread, &attributes, run_demanglers, work) == 0)
		pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
}

void demangle(const char *mangled, char name[NAME_SIZE])
{
	size_t length = strcspn(mangled, "@");
	const char *suffix = strcmp(mangled + length, PLT_SUFFIX) == 0 ? PLT_SUFFIX : "";
	char *plain = alloc_check(strndup(mangled, min_u64(length, MAX_MANGLED_BYTES)));
	struct demangling work = { .mangled = plain };

	if (length <= MAX_BYTES_ON_ANY_STACK)
		run_demanglers(&work);
	else if (length <= MAX_MANGLED_BYTES && *plain == '_')
		run_on_large_stack(&work, length);
	name_elision_fit(work.text ? work.text : plain, name, NAME_SIZE - strlen(suffix));
	strcat(name, suffix);
	free(work.text);
	free(plain);
}
