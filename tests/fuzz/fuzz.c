#include "tests/fuzz/fuzz.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

void fuzz_fail(const char *file, int line, const char *condition, const char *text)
{
	/* A target may have pointed `stderr` elsewhere. */
	dprintf(STDERR_FILENO, "%s:%d: this does not hold: %s\n%s\n", file, line, condition, text);
	abort();
}

void fuzz_require_clean(const char *text)
{
	for (const char *rest = text; *rest;) {
		bool is_question_mark = *rest == '?';

		REQUIRE_OF(text, text_next(&rest) != L'?' || is_question_mark);
	}
}

void fuzz_require_error(const struct error *err)
{
	const char *remedy = strstr(err->message, "; ");

	fuzz_require_clean(err->message);
	REQUIRE_OF(err->message, remedy && remedy > err->message && remedy[2]);
	REQUIRE_OF(err->message, err->status == STATUS_FAILED || err->status == STATUS_USAGE);
}

static void require_record(const char *line)
{
	/* As reals, because a count may be beyond the integers that jansson reads. */
	json_t *record = json_loads(line, JSON_DECODE_INT_AS_REAL, NULL);

	REQUIRE_OF(line, json_is_string(json_object_get(record, "type")));
	json_decref(record);
}

void fuzz_require_lines(char *text, size_t size, bool is_json)
{
	char *rest = NULL;

	REQUIRE_OF(text, strlen(text) == size && (size == 0 || text[size - 1] == '\n'));
	for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		fuzz_require_clean(line);
		if (is_json)
			require_record(line);
	}
	free(text);
}

char *fuzz_text(const uint8_t *data, size_t size)
{
	return alloc_check(strndup(size ? (const char *)data : "", size));
}

void fuzz_write_file(const char *path, const char *mode, const void *data, size_t size)
{
	/* ext4 writes a file to the disk at once if it is emptied and filled again. */
	if (*mode == 'w')
		unlink(path);
	FILE *file = fopen(path, mode);

	REQUIRE_OF(path, file);
	REQUIRE_OF(path, size == 0 || fwrite(data, size, 1, file) == 1);
	REQUIRE_OF(path, fclose(file) == 0);
}

void *fuzz_read_file(const char *path, size_t *size)
{
	FILE *file = fopen(path, "r");
	struct stat status;

	REQUIRE_OF(path, file && fstat(fileno(file), &status) == 0);
	*size = (size_t)status.st_size;
	void *data = alloc_zeroed(*size + 1, 1);

	REQUIRE_OF(path, fread(data, 1, *size, file) == *size);
	fclose(file);
	return data;
}

uint64_t fuzz_take(struct input *input, size_t bytes)
{
	uint64_t number = 0;

	for (size_t i = 0; i < bytes && input->size > 0; i++, input->size--)
		number |= (uint64_t)*input->data++ << 8 * i;
	return number;
}
