/* A list of events, and each name in it, on made-up PMUs. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/parse/encode.h"
#include "events/sets/spec.h"
#include "src/base/alloc.h"
#include "src/base/text.h"
#include "tests/fuzz/fuzz.h"

static const struct pmu pmus[] = { { "cpu_core", 4, PMU_CORE }, { "power", 11, PMU_CPUS_ONLY } };

/* Both PMUs have them all. */
static const struct {
	const char *path, *text;
} files[] = {
	{ "format/event", "config:0-7,32-35" }, { "format/umask", "config:8-15" },
	{ "format/edge", "config:18" },         { "format/ldlat", "config1:0-15" },
	{ "format/future", "config9:0-3" },     { "events/loads", "event=0xcd,umask=0x1,ldlat=?" },
	{ "events/energy", "event=0x02" },      { "events/energy.scale", "2.3e-10" },
	{ "events/energy.unit", "Joules" },
};

/* The linker puts these in the place of sysfs_list_pmu_files() and sysfs_read_pmu_file(). */
void list_files(const char *pmu, const char *folder, struct vector *names) __asm__("__wrap_sysfs_list_pmu_files");
bool read_file(char *text, size_t size, const char *pmu, const char *format, ...) __asm__("__wrap_sysfs_read_pmu_file");

void list_files(const char *pmu, const char *folder, struct vector *names)
{
	bool is_there = strcmp(pmu, pmus[0].name) == 0 || strcmp(pmu, pmus[1].name) == 0;

	for (size_t i = 0; is_there && i < COUNT_OF(files); i++)
		if (text_after(files[i].path, folder))
			vector_push(names, alloc_string(strchr(files[i].path, '/') + 1));
}

bool read_file(char *text, size_t size, const char *pmu, const char *format, ...)
{
	char path[256];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path, sizeof path, format, arguments);
	va_end(arguments);
	for (size_t i = 0; i < COUNT_OF(files); i++)
		if (strcmp(files[i].path, path) == 0)
			return snprintf(text, size, "%s", files[i].text) > 0;
	return false;
}

static void check_name(const char *name)
{
	struct vector list = { (void *[]){ (void *)&pmus[0], (void *)&pmus[1] }, COUNT_OF(pmus), 0 };
	struct encoding encoding;
	struct error err;

	REQUIRE_OF(name, encode_base_length(name) <= strlen(name));
	if (!encode_event(&list, name, &encoding, &err)) {
		fuzz_require_error(&err);
		return;
	}
	REQUIRE_OF(name, encoding.scope >= SCOPE_USER && encoding.scope <= SCOPE_BOTH);
	REQUIRE_OF(name, encoding.code.precision <= PRECISION_HIGHEST);
	fuzz_require_clean(encoding.title);
	fuzz_require_clean(encoding.description);
	fuzz_require_clean(encoding.unit);
}

void fuzz_one(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size);
	struct vector items = { 0 };
	struct error err;

	if (spec_add_events(&items, text, &(struct spec_origin){ 0 }, &err)) {
		REQUIRE_OF(text, items.count > 0);
	} else {
		fuzz_require_error(&err);
		REQUIRE_OF(err.message, err.status == STATUS_USAGE);
	}
	/* The plan refuses the one that is too many, unless it is another name for an earlier one. */
	REQUIRE_OF(text, items.count <= EVENT_LIMIT + 1);
	VECTOR_EACH (const struct spec, item, &items) {
		REQUIRE_OF(item->name, *item->name && spec_find(&items, item->name) == item);
		fuzz_require_clean(item->title);
		check_name(item->name);
	}
	vector_free_items(&items);
	free(text);
}
