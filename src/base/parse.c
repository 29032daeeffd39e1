#include "src/base/parse.h"

#include <ctype.h>
#include <math.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"

enum {
	MAX_CPUS = 8192 /* That Linux can be built for. */
};

static const uint64_t day_ns = NS_PER_SECOND * 60 * 60 * 24;

/* Reads a plain decimal number and returns what follows it; NULL if there is none. */
static const char *read_number(const char *text, double *number)
{
	char *end = NULL;

	text += strspn(text, " ");
	*number = strtod(text, &end);
	bool plain =
		end > text && strchr("0123456789.", *text) && (size_t)(end - text) <= strspn(text, "0123456789.eE+-");

	return plain ? end + strspn(end, " ") : NULL;
}

bool parse_duration(const char *text, uint64_t *ns, struct error *err)
{
	static const struct {
		const char *suffix;
		double seconds;
	} units[] = { { "", 1 },        { "us", 1e-6 },    { "ms", 0.001 },  { "s", 1 },         { "m", 60 },
		      { "min", 60 },    { "h", 3600 },     { "hour", 3600 }, { "hours", 3600 },  { "d", 86400 },
		      { "day", 86400 }, { "days", 86400 }, { "w", 604800 },  { "week", 604800 }, { "weeks", 604800 } };
	double number = 0;
	const char *suffix = read_number(text, &number);

	for (size_t i = 0; suffix && i < COUNT_OF(units); i++) {
		if (strcasecmp(suffix, units[i].suffix) != 0)
			continue;
		double exact = number * units[i].seconds * NS_PER_SECOND;

		if (exact > 3650 * (double)day_ns)
			return error_set_status(err, STATUS_USAGE, "'%s' is too long; give at most ten years", text);
		*ns = (uint64_t)round(exact);
		return true;
	}
	return error_set_status(err, STATUS_USAGE, "'%s' is not a time; write it like 0.5, 500ms, 10s or 2m", text);
}

bool parse_interval(const char *text, uint64_t *ns, struct error *err)
{
	return parse_duration(text, ns, err) &&
	       ((*ns >= 10 * NS_PER_MS && *ns <= day_ns) ||
	        error_set_status(err, STATUS_USAGE, "an interval of '%s' is out of range; give 10ms to 24h", text));
}

bool parse_count(const char *text, uint64_t *count, struct error *err)
{
	double number = 0;
	const char *rest = read_number(text, &number);

	if (!rest || *rest || number < 1 || number > 1e15 || number != floor(number))
		return error_set_status(err, STATUS_USAGE, "'%s' is not a count; give a whole number from 1 to 1e15",
		                        text);
	*count = (uint64_t)number;
	return true;
}

bool parse_percent(const char *text, double *share, struct error *err)
{
	const char *rest = read_number(text, share);

	if (!rest || (*rest && strcmp(rest, "%") != 0) || *share / 100 <= 0 || *share > 100)
		return error_usage(err, "'%s' is not a percentage; give one above 0 and up to 100, such as 2 or 0.5",
		                   text);
	*share /= 100;
	return true;
}

bool parse_frequency(const char *text, uint64_t *hertz, struct error *err)
{
	double number = 0;
	const char *suffix = read_number(text, &number);

	if (suffix && tolower((unsigned char)*suffix) == 'k') {
		number *= 1000;
		suffix++;
	}
	if (!suffix || (*suffix && strcasecmp(suffix, "Hz") != 0) || number < 1 || number > 1e15)
		return error_usage(err, "'%s' is not a rate; give samples a second, like 99, 997 or 4kHz", text);
	*hertz = (uint64_t)round(number);
	return true;
}

bool parse_size(const char *text, uint64_t *bytes, struct error *err)
{
	static const char *const suffixes[][3] = {
		{ "", "B", "B" }, { "K", "KB", "KiB" }, { "M", "MB", "MiB" }, { "G", "GB", "GiB" }, { "T", "TB", "TiB" }
	};
	double number = 0;
	const char *suffix = read_number(text, &number);

	for (size_t i = 0; suffix && i < 3 * COUNT_OF(suffixes); i++) {
		double exact = ldexp(number, 10 * (int)(i / 3));

		if (strcasecmp(suffix, suffixes[i / 3][i % 3]) == 0 && exact >= 1 && exact <= 1e15) {
			*bytes = (uint64_t)exact;
			return true;
		}
	}
	return error_usage(err, "'%s' is not a size; write it like 4096, 64K or 1M", text);
}

static bool mark_cpu_range(const char *text, bool is_named[MAX_CPUS])
{
	char *end = NULL;
	long first = strtol(text, &end, 10);
	long last = end > text && end[0] == '-' && end[1] ? strtol(end + 1, &end, 10) : first;

	if (end == text || *end || first < 0 || last < first || last >= MAX_CPUS)
		return false;
	memset(is_named + first, true, (size_t)(last - first + 1));
	return true;
}

bool parse_cpus(const char *text, struct id_list *cpus, struct error *err)
{
	struct vector ranges = { 0 };
	bool is_named[MAX_CPUS] = { 0 };
	bool valid = true;
	size_t sorted = cpus->count;

	text_split_list(text, &ranges);
	VECTOR_EACH (const char, range, &ranges)
		valid = valid && mark_cpu_range(range, is_named);
	vector_free_items(&ranges);
	for (const bool *mark = is_named; (mark = memchr(mark, true, (size_t)(is_named + MAX_CPUS - mark))); mark++)
		if (!id_list_contains(&(struct id_list){ cpus->ids, sorted, 0 }, (pid_t)(mark - is_named)))
			id_list_push(cpus, (pid_t)(mark - is_named));
	id_list_sort(cpus);
	return valid || error_usage(err, "'%s' is not a list of CPUs; write it like all, 3 or 0,2-5", text);
}

bool parse_user(const char *text, uid_t *uid, struct error *err)
{
	struct passwd entry;
	struct passwd *found = NULL;
	char strings[16384];
	char *end = NULL;
	long long number = strtoll(text, &end, 10);

	getpwnam_r(text, &entry, strings, sizeof strings, &found);
	if (!found && (end == text || *end || number < 0 || number >= (uid_t)-1))
		return error_set_status(err, STATUS_USAGE, "there is no user '%s'; give a login name or a numeric id",
		                        text);
	*uid = found ? found->pw_uid : (uid_t)number;
	return true;
}

int parse_choice(const char *word, const char *const *names, int count, struct error *err)
{
	char listed[128] = "";

	for (int i = 0; i < count; i++) {
		if (strcasecmp(word, names[i]) == 0)
			return i;
		text_append(listed, sizeof listed, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " or ", names[i]);
	}
	error_usage(err, "'%s' is not among the choices; use %s", word, listed);
	return -1;
}
