#include "src/store/write/retention.h"

#include <string.h>

#include "src/base/clock.h"
#include "src/base/parse.h"

enum {
	LEAST_BYTES = 1 << 20
};

/* People write megabytes with a small m too, so that is taken for minutes only up to an hour. */
bool retention_add_bound(struct retention *retention, const char *text, struct error *err)
{
	const char *unit = text + strspn(text, "0123456789. ");
	int digits = (int)strcspn(text, "m ");
	struct retention bound = { 0 };
	bool is_time = *unit && strcmp(unit, "M") != 0 && parse_duration(text, &bound.ns, err);

	if (!is_time && (!*unit || !parse_size(text, &bound.bytes, err)))
		return error_usage(
			err, "'%s' is neither a size nor a time of up to ten years; write it like 500M, 2G, 12h or 7d",
			text);
	if (is_time && strcmp(unit, "m") == 0 && bound.ns > 3600 * NS_PER_SECOND)
		return error_usage(err, "'%s' could be minutes or megabytes; write %.*smin or %.*sM", text, digits,
		                   text, digits, text);
	if (is_time ? bound.ns < NS_PER_SECOND : bound.bytes < LEAST_BYTES)
		return error_usage(err, "'%s' is too little; keep at least %s", text, is_time ? "1s" : "1M");
	if (is_time ? retention->ns : retention->bytes)
		return error_usage(err, "there are two %s; give one size, one time, or both",
		                   is_time ? "times" : "sizes");
	retention->bytes += bound.bytes;
	retention->ns += bound.ns;
	return true;
}
