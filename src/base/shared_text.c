#include "src/base/shared_text.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

struct shared_text {
	atomic_size_t references;
	size_t size;
	char text[];
};

static struct shared_text *header_of(const char *text)
{
	return (struct shared_text *)(text - offsetof(struct shared_text, text));
}

const char *shared_text_create(const char *text)
{
	size_t size = strlen(text) + 1;

	if (!*text)
		return NULL;
	struct shared_text *shared = alloc_zeroed(1, sizeof *shared + size);

	atomic_init(&shared->references, 1);
	shared->size = size;
	text_copy_clean(shared->text, size, text);
	return shared->text;
}

const char *shared_text_retain(const char *text)
{
	if (text)
		atomic_fetch_add(&header_of(text)->references, 1);
	return text;
}

void shared_text_release(const char *text)
{
	if (text && atomic_fetch_sub(&header_of(text)->references, 1) == 1)
		free(header_of(text));
}

size_t shared_text_bytes(const char *text)
{
	size_t references = text ? atomic_load(&header_of(text)->references) : 0;

	return text ? header_of(text)->size / (references > 1 ? references - 1 : 1) : 0;
}
