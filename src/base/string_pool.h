/*
 * Interns untrusted strings, such as the names of functions and files: each is made printable and kept once. One thread
 * adds strings; any thread that holds a reference to the pool may read them.
 */
#pragma once

#include <stdint.h>

enum {
	NAME_SIZE = 1024 /* Longer strings are cut. */
};

struct string_pool;

struct string_pool *string_pool_create(void);
struct string_pool *string_pool_retain(struct string_pool *pool);
void string_pool_release(struct string_pool *pool);

/* Equal texts give the same pointer, which lasts as long as the pool. */
const char *string_pool_intern(struct string_pool *pool, const char *text);
/* A number from 1 up that only this interned string has in its pool. */
uint32_t string_pool_id(const char *string);
