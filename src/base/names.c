#include "src/base/names.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

struct name {
	UT_hash_handle hh;
	uint32_t id;
	char text[];
};

struct names {
	atomic_uint references;
	struct name *table;
};

struct names *names_create(void)
{
	return names_retain(alloc_zeroed(1, sizeof(struct names)));
}

struct names *names_retain(struct names *names)
{
	atomic_fetch_add(&names->references, 1);
	return names;
}

void names_release(struct names *names)
{
	if (!names || atomic_fetch_sub(&names->references, 1) > 1)
		return;
	struct name *name = names->table;

	HASH_CLEAR(hh, names->table);
	for (struct name *next; name; name = next) {
		next = name->hh.next;
		free(name);
	}
	free(names);
}

const char *names_add(struct names *names, const char *text) /* NOLINT(readability-function-size): uthash's macros */
{
	char clean[NAME_SIZE];
	struct name *name = NULL;

	text_copy_clean(clean, sizeof clean, text);
	unsigned length = (unsigned)strlen(clean);

	HASH_FIND(hh, names->table, clean, length, name);
	if (name)
		return name->text;
	name = alloc_zeroed(1, sizeof *name + length + 1);
	name->id = HASH_COUNT(names->table) + 1;
	memcpy(name->text, clean, length);
	HASH_ADD_KEYPTR(hh, names->table, name->text, length, name);
	return name->text;
}

uint32_t names_id(const char *name)
{
	return ((const struct name *)(name - offsetof(struct name, text)))->id;
}
