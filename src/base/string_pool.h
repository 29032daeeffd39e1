/* Outside text, made clean and kept once. One thread adds; any thread that holds a reference may read the strings. */
#pragma once

#include <stdint.h>

enum {
	NAME_SIZE = 1024 /* Longer ones are cut. */
};

struct string_pool;

struct string_pool *string_pool_create(void);
struct string_pool *string_pool_retain(struct string_pool *pool);
void string_pool_release(struct string_pool *pool);

/* Equal texts give the same pointer. */
const char *string_pool_intern(struct string_pool *pool, const char *text);
/* A number from 1 up that only this name has. */
uint32_t string_pool_id(const char *string);
