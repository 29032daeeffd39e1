/* A symbol's name and, on a second line, what a user has typed for it. The same bytes are also read as x86 code. */
#include <stdlib.h>
#include <string.h>

#include "src/base/name_match.h"
#include "src/base/string_pool.h"
#include "src/symbols/code/x86_encoding.h"
#include "tests/fuzz/fuzz.h"

static char *take_line(struct input *input)
{
	const uint8_t *end = memchr(input->data, '\n', input->size);
	size_t length = end ? (size_t)(end - input->data) : input->size;
	char *line = fuzz_text(input->data, length < NAME_SIZE ? length : NAME_SIZE - 1);

	length += end != NULL;
	*input = (struct input){ input->data + length, input->size - length };
	return line;
}

void fuzz_one(const uint8_t *data, size_t size)
{
	struct input input = { data, size };
	char *name = take_line(&input);
	char *typed = take_line(&input);
	int rank = name_match_rank(name, typed);
	char word[NAME_SIZE];
	struct x86_encoding encoding;

	REQUIRE_OF(typed, rank >= 0 && (rank < NAME_MATCH_EXACT) == (strcmp(name, typed) != 0));
	name_match_word(typed, word, sizeof word);
	REQUIRE_OF(typed, strstr(typed, word));
	REQUIRE_OF(typed, name_match_after_module(typed) <= typed + strlen(typed));
	for (size_t i = 0; i < size; i++)
		REQUIRE(!x86_encoding_read(data + i, size - i, &encoding) ||
		        (encoding.length >= 3 && encoding.length <= size - i));
	free(name);
	free(typed);
}
