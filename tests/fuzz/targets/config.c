/* The text of a config, with its sets. */
#include <stdlib.h>
#include <string.h>

#include "src/base/clock.h"
#include "src/base/text.h"
#include "tests/fuzz/fuzz.h"
#include "ui/cli/config.h"

static void check_set(const struct set *set)
{
	struct vector lines = { 0 };

	fuzz_require_clean(set->name);
	fuzz_require_clean(set->description);
	set_describe(set, &lines);
	VECTOR_EACH (const char, line, &lines)
		fuzz_require_clean(line);
	vector_free_items(&lines);
}

static void check_section(const struct config_section *section)
{
	const struct preferences *preferences = &section->preferences;

	REQUIRE(preferences->interval_ns >= 10 * NS_PER_MS && preferences->interval_ns <= NS_PER_SECOND * 24 * 3600);
	REQUIRE(preferences->mode < MODE_COUNT);
	fuzz_require_clean(preferences->sort);
	check_set(&section->choice.own);
}

/* It names the file, and a line that is there. */
static void check_error(const struct error *err, const char *text)
{
	const char *place = text_after(err->message, "config.ini:");
	size_t lines = 0;

	fuzz_require_error(err);
	for (; *text; text += inifile_line_length(text))
		lines++;
	REQUIRE_OF(err->message, place && strtoul(place, NULL, 10) >= 1 && strtoul(place, NULL, 10) <= lines);
}

void fuzz_one(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size);
	struct config config = { 0 };
	struct error err;

	if (config_parse(&config, text, "config.ini", &err)) {
		check_section(&config.defaults);
		check_section(&config.saved);
		VECTOR_EACH (const struct set, set, &config.sets) {
			REQUIRE_OF(set->name, *set->name && set_find(&config.sets, set->name, &err) == set);
			if (!set->is_built_in)
				check_set(set);
		}
		if (*config.remark.message)
			check_error(&config.remark, text);
	} else {
		check_error(&err, text);
	}
	config_free(&config);
	free(text);
}
