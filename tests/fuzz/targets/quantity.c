/* One text, read as each kind of quantity and as a moment. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/parse.h"
#include "src/base/timestamp.h"
#include "tests/fuzz/fuzz.h"

#define DAY_NS (NS_PER_SECOND * 24 * 3600)
#define LARGEST UINT64_C(1000000000000000)

static bool is_accepted(bool parsed, const struct error *err)
{
	if (!parsed) {
		fuzz_require_error(err);
		REQUIRE_OF(err->message, err->status == STATUS_USAGE);
	}
	return parsed;
}

static void check_numbers(const char *text)
{
	static const struct {
		bool (*parse)(const char *text, uint64_t *number, struct error *err);
		uint64_t least, most;
	} kinds[] = {
		{ parse_duration, 0, 3650 * DAY_NS }, { parse_interval, 10 * NS_PER_MS, DAY_NS },
		{ parse_count, 1, LARGEST },          { parse_frequency, 1, LARGEST },
		{ parse_size, 1, LARGEST },
	};
	struct error err;
	double share = 0;

	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		uint64_t number = UINT64_MAX;

		if (is_accepted(kinds[i].parse(text, &number, &err), &err))
			REQUIRE_OF(text, number >= kinds[i].least && number <= kinds[i].most);
	}
	if (is_accepted(parse_percent(text, &share, &err), &err))
		REQUIRE_OF(text, share > 0 && share <= 1);
}

static void check_cpus(const char *text)
{
	struct id_list cpus = { 0 };
	struct error err;

	id_list_push(&cpus, 3);
	if (is_accepted(parse_cpus(text, &cpus, &err), &err)) {
		REQUIRE_OF(text, id_list_contains(&cpus, 3) && id_list_contains(&cpus, (pid_t)strtol(text, NULL, 10)));
		for (size_t i = 0; i < cpus.count; i++)
			REQUIRE_OF(text, cpus.ids[i] > (i ? cpus.ids[i - 1] : -1) && cpus.ids[i] < 8192);
	}
	id_list_free(&cpus);
}

/* Only what begins like a number, since a name is the C library's to look up. */
static void check_user(const char *text)
{
	struct error err;
	uid_t uid = 0;

	if (*text && strchr("+-0123456789", *text) && is_accepted(parse_user(text, &uid, &err), &err))
		REQUIRE_OF(text, uid != (uid_t)-1 && uid == strtod(text, NULL));
}

static void check_moment(const char *text, bool counts_back)
{
	const double clock_change = 1792890000;
	struct timestamp_context frame = { clock_change - 7200, clock_change, clock_change + 100000,
		                           .counts_back = counts_back };
	struct error err;
	double time = NAN;

	if (is_accepted(timestamp_parse(text, &frame, &time, &err), &err))
		REQUIRE_OF(text, isfinite(time));
}

void fuzz_one(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size);

	check_numbers(text);
	check_cpus(text);
	check_user(text);
	check_moment(text, false);
	check_moment(text, true);
	free(text);
}
