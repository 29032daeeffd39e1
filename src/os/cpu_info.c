#include "src/os/cpu_info.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"
#include "src/os/procfs.h"

enum {
	LARGEST_FILE = 16 << 20
};

/* The value in a line "KEY<tabs>: value", up to the end of the text; or "". */
static const char *value_of(const char *text, const char *key)
{
	for (const char *line = text; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		const char *rest = text_after(line, key);

		rest = rest ? text_after(rest + strspn(rest, " \t"), ":") : NULL;
		if (rest)
			return rest + strspn(rest, " ");
	}
	return "";
}

static uint64_t number_of(const char *text, const char *key)
{
	return strtoull(value_of(text, key), NULL, 0);
}

static void copy_value(char *to, size_t size, const char *text, const char *key)
{
	const char *value = value_of(text, key);
	char *line = text_trimmed(value, strcspn(value, "\n"));

	text_copy_clean(to, size, line);
	free(line);
}

static struct cpu_info parse(const char *text)
{
	struct cpu_info info = { .family = number_of(text, "cpu family"), .model = number_of(text, "model") };
	char vendor[16];

	copy_value(info.name, sizeof info.name, text, "model name");
	copy_value(vendor, sizeof vendor, text, "vendor_id");
	if (*vendor) {
		snprintf(info.id, sizeof info.id, "%s-%" PRIu64 "-%" PRIX64 "-%" PRIX64, vendor, info.family,
		         info.model, number_of(text, "stepping"));
	} else if (*value_of(text, "CPU implementer")) {
		/* The register's field for the architecture is 15 on every 64-bit CPU. */
		info.midr = number_of(text, "CPU implementer") << 24 | number_of(text, "CPU variant") << 20 | 15 << 16 |
		            number_of(text, "CPU part") << 4 | number_of(text, "CPU revision");
		snprintf(info.id, sizeof info.id, "0x%016" PRIx64, info.midr);
	}
	return info;
}

struct cpu_info cpu_info_read(int cpu)
{
	char *text = procfs_read_whole(LARGEST_FILE, "cpuinfo");
	const char *chosen = text ? text : "";

	for (char *paragraph = text, *end = NULL; paragraph; paragraph = end ? end + 2 : NULL) {
		end = strstr(paragraph, "\n\n");
		if (end)
			*end = '\0';
		if (*value_of(paragraph, "processor") && number_of(paragraph, "processor") == (uint64_t)cpu)
			chosen = paragraph;
	}
	struct cpu_info info = parse(chosen);

	free(text);
	return info;
}
