/* A perf map, read at once, and read while it is being written. A byte of 1 stands for a long run of spaces. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/string_pool.h"
#include "src/symbols/runtimes/perf_map.h"
#include "tests/fuzz/fuzz.h"

enum {
	RUN_BYTES = 32768,
	MOST_RUNS = 5,
	LONGEST_LINE = 65536,
};

static const char path[] = "tmp/perf-1.map";

static char *expand(const uint8_t *data, size_t size, size_t *length)
{
	char *text = NULL;
	FILE *out = alloc_check(open_memstream(&text, length));

	for (size_t i = 0, runs = 0; i < size; i++) {
		if (data[i] == 1 && runs++ < MOST_RUNS)
			fprintf(out, "%*s", RUN_BYTES, "");
		else
			fputc(data[i], out);
	}
	fclose(out);
	return text;
}

struct comparison {
	const struct perf_map *other;
	const char *text, *end;
	uint64_t last_end;
};

/* Whether a whole line that is not too long has this name, and covers the range. */
static bool has_line_for(const struct comparison *comparison, const struct range *range)
{
	const char *line = comparison->text;

	for (const char *end; (end = memchr(line, '\n', (size_t)(comparison->end - line))); line = end + 1) {
		char *rest = NULL;
		uint64_t start = strtoull(line, &rest, 16);
		uint64_t size = strtoull(rest, &rest, 16);

		if (end - line < LONGEST_LINE && rest < end && start <= range->start && range->end - start <= size &&
		    memmem(rest, (size_t)(end - rest), range->value, strlen(range->value)))
			return true;
	}
	return false;
}

static void check_range(const struct range *range, void *context)
{
	struct comparison *comparison = context;
	const char *name = range->value;
	const char *first = perf_map_find(comparison->other, range->start);
	const char *last = perf_map_find(comparison->other, range->end - 1);

	REQUIRE_OF(name, *name && strlen(name) <= NAME_SIZE);
	REQUIRE_OF(name, comparison->last_end <= range->start && range->start < range->end);
	REQUIRE_OF(name, first && first == last && strcmp(first, name) == 0);
	REQUIRE_OF(name, has_line_for(comparison, range));
	comparison->last_end = range->end;
}

void fuzz_one(const uint8_t *data, size_t size)
{
	struct perf_map whole = { getpid(), 1, .uid = geteuid() };
	struct perf_map followed = whole;
	int root_fd = open(".", O_PATH | O_DIRECTORY);
	size_t length = 0;
	char *text = expand(data, size, &length);

	fuzz_write_file(path, "w", text, length / 2);
	perf_map_update(&followed, root_fd);
	fuzz_write_file(path, "a", text + length / 2, length - length / 2);
	perf_map_update(&followed, root_fd);
	perf_map_update(&whole, root_fd);
	REQUIRE_OF(whole.remark.message, !*whole.remark.message && !*followed.remark.message);
	REQUIRE(!perf_map_update(&whole, root_fd) && (size_t)whole.read_bytes <= length);
	REQUIRE(whole.functions.count == followed.functions.count);
	range_map_each(&whole.functions, check_range, &(struct comparison){ &followed, text, text + length, 0 });
	perf_map_clear(&whole);
	perf_map_clear(&followed);
	close(root_fd);
	free(text);
}
