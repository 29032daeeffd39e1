#include "src/base/string_pool.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

struct pooled_string {
	UT_hash_handle hh;
	uint32_t id;
	char text[];
};

struct string_pool {
	atomic_uint references;
	struct pooled_string *table;
};

struct string_pool *string_pool_create(void)
{
	return string_pool_retain(alloc_zeroed(1, sizeof(struct string_pool)));
}

struct string_pool *string_pool_retain(struct string_pool *names)
{
	atomic_fetch_add(&names->references, 1);
	return names;
}

void string_pool_release(struct string_pool *names)
{
	if (!names || atomic_fetch_sub(&names->references, 1) > 1)
		return;
	struct pooled_string *name = names->table;

	HASH_CLEAR(hh, names->table);
	for (struct pooled_string *next; name; name = next) {
		next = name->hh.next;
		free(name);
	}
	free(names);
}

const char *string_pool_intern(struct string_pool *names,
                               const char *text) /* NOLINT(readability-function-size): uthash's macros */
{
	char clean[NAME_SIZE];
	struct pooled_string *name = NULL;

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

uint32_t string_pool_id(const char *name)
{
	return ((const struct pooled_string *)(name - offsetof(struct pooled_string, text)))->id;
}
