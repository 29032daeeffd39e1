/* The portable build's version of shared_library.c: capstone and libzstd are linked in, and nothing is loaded. */
#include "src/symbols/shared_library.h"

#include <stddef.h>
#include <string.h>

#ifdef HAVE_CAPSTONE
#include <capstone.h>
#endif

#include "src/base/alloc.h"

/* Declared here, so that only the link of the portable build needs libzstd's package. */
size_t ZSTD_decompress(void *to, size_t room, const void *from, size_t size);

static const struct linked_function {
	const char *name;
	void *address;
} functions[] = {
	{ "ZSTD_decompress", ZSTD_decompress },
#ifdef HAVE_CAPSTONE
	{ "cs_open", cs_open },
	{ "cs_close", cs_close },
	{ "cs_malloc", cs_malloc },
	{ "cs_free", cs_free },
	{ "cs_disasm_iter", cs_disasm_iter },
#endif
};

void *shared_library_function(const struct shared_library *library, const char *name, struct error *why)
{
	for (size_t i = 0; i < COUNT_OF(functions); i++)
		if (strcmp(functions[i].name, name) == 0)
			return functions[i].address;
	error_set(why, "the portable pfmtop cannot load %s; use a pfmtop that was built for this distribution",
	          library->file);
	return NULL;
}
