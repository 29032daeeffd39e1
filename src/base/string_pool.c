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

struct string_pool *string_pool_retain(struct string_pool *pool)
{
	atomic_fetch_add(&pool->references, 1);
	return pool;
}

void string_pool_release(struct string_pool *pool)
{
	if (!pool || atomic_fetch_sub(&pool->references, 1) > 1)
		return;
	struct pooled_string *string = pool->table;

	HASH_CLEAR(hh, pool->table);
	for (struct pooled_string *next; string; string = next) {
		next = string->hh.next;
		free(string);
	}
	free(pool);
}

/* NOLINTNEXTLINE(readability-function-size): uthash's macros */
const char *string_pool_intern(struct string_pool *pool, const char *text)
{
	char clean[NAME_SIZE];
	struct pooled_string *string = NULL;

	text_copy_clean(clean, sizeof clean, text);
	unsigned length = (unsigned)strlen(clean);

	HASH_FIND(hh, pool->table, clean, length, string);
	if (string)
		return string->text;
	string = alloc_zeroed(1, sizeof *string + length + 1);
	string->id = HASH_COUNT(pool->table) + 1;
	memcpy(string->text, clean, length);
	HASH_ADD_KEYPTR(hh, pool->table, string->text, length, string);
	return string->text;
}

uint32_t string_pool_id(const char *string)
{
	return ((const struct pooled_string *)(string - offsetof(struct pooled_string, text)))->id;
}
