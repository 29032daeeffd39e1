/* Outside text, made clean and kept once. One thread adds; any thread that holds a reference may read the strings. */
#pragma once

#include <stdint.h>

enum {
	NAME_SIZE = 1024 /* Longer ones are cut. */
};

struct names;

struct names *names_create(void);
struct names *names_retain(struct names *names);
void names_release(struct names *names);

/* Equal texts give the same pointer. */
const char *names_add(struct names *names, const char *text);
/* A number from 1 up that only this name has. */
uint32_t names_id(const char *name);
