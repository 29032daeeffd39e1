#include "events/parse/pmu_terms.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/parse/generic.h"
#include "src/base/alloc.h"
#include "src/base/text.h"

enum {
	FILE_SIZE = 256
};

/* Reads the PMU's sysfs file `folder`/`name` + `suffix`, matching the name in any letter case. */
static bool read_named(const struct pmu *pmu, const char *folder, const char *name, const char *suffix, char *text)
{
	struct vector files = { 0 };
	bool found = false;

	sysfs_list_pmu_files(pmu->name, folder, &files);
	VECTOR_EACH (const char, file, &files)
		if (!found && strcasecmp(file, name) == 0)
			found = sysfs_read_pmu_file(text, FILE_SIZE, pmu->name, "%s/%s%s", folder, file, suffix);
	vector_free_items(&files);
	return found;
}

bool pmu_terms_has_event(const struct pmu *pmu, const char *name)
{
	char definition[FILE_SIZE];

	return !strchr(name, '.') && read_named(pmu, "events", name, "", definition);
}

void pmu_terms_list_events(const struct pmu *pmu, struct vector *names)
{
	struct vector files = { 0 };

	sysfs_list_pmu_files(pmu->name, "events", &files);
	VECTOR_EACH (const char, file, &files)
		if (!strchr(file, '.')) /* Files with a dot hold an event's scale or unit. */
			vector_push(names, alloc_string(file));
	vector_free_items(&files);
}

bool pmu_terms_parse_raw(const char *name, uint64_t *config)
{
	const char *digits = text_after(name, "r0x") ? name + 3 : text_after(name, "r");

	if (!digits || !*digits || digits[strspn(digits, "0123456789abcdefABCDEF")] || strlen(digits) > 16)
		return false;
	*config = strtoull(digits, NULL, 16);
	return true;
}

static uint64_t *field_named(struct event_code *code, const char *name, size_t length)
{
	static const char *const names[] = { "config", "config1", "config2" };
	uint64_t *fields[] = { &code->config, &code->config1, &code->config2 };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (length == strlen(names[i]) && strncasecmp(name, names[i], length) == 0)
			return fields[i];
	return NULL;
}

/* Spreads a value over the bits of a format such as 0-7,32-35, from its lowest bit up. False if it does not fit. */
static bool set_bits(uint64_t *field, const char *bits, uint64_t value)
{
	for (char *end = NULL; *bits; bits = end + (*end != '\0')) {
		unsigned long first = strtoul(bits, &end, 10);
		unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

		for (unsigned long bit = first; bit <= last && bit < 64; bit++, value >>= 1)
			*field = (*field & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
	}
	return value == 0;
}

static bool no_such_term(const struct pmu *pmu, const char *name, struct error *err)
{
	struct vector formats = { 0 };
	char names[FILE_SIZE] = "config";

	sysfs_list_pmu_files(pmu->name, "format", &formats);
	VECTOR_EACH (const char, format, &formats)
		text_append(names, sizeof names, ", %s", format);
	vector_free_items(&formats);
	return error_usage(err, "the PMU %s has no event or term '%s'; its terms are %s", pmu->name, name, names);
}

static bool set_term(const struct pmu *pmu, const char *name, const char *text, struct event_code *code,
                     struct error *err)
{
	char format[FILE_SIZE];
	char *end = NULL;

	if (field_named(code, name, strlen(name)))
		snprintf(format, sizeof format, "%s:0-63", name);
	else if (!read_named(pmu, "format", name, "", format))
		return no_such_term(pmu, name, err);
	size_t length = strcspn(format, ":");
	uint64_t *field = field_named(code, format, length);

	errno = 0;
	uint64_t value = strtoull(text, &end, text_after(text, "0x") ? 16 : 10);

	if (end == text || *end || errno || *text == '-')
		return error_usage(err, "%s=%s is not a number; write it like %s=12 or %s=0x3c", name, text, name,
		                   name);
	if (!field || !format[length])
		return error_set(err, "the term %s sets %s, which pfmtop does not know; leave it out", name, format);
	return set_bits(field, format + length + 1, value) ||
	       error_usage(err, "%s=%s does not fit the bits %s; give a smaller number", name, text, format);
}

static bool apply_terms(const struct pmu *pmu, const char *terms, bool typed, struct encoding *encoding,
                        struct error *err);

static bool apply_event(const struct pmu *pmu, const char *name, struct encoding *encoding, struct error *err)
{
	char text[FILE_SIZE];

	if (read_named(pmu, "events", name, ".scale", text))
		encoding->scale = strtod(text, NULL);
	if (read_named(pmu, "events", name, ".unit", text))
		text_copy_clean(encoding->unit, sizeof encoding->unit, text);
	read_named(pmu, "events", name, "", text);
	text_append(encoding->description, sizeof encoding->description, " (%s)%s%s", text,
	            *encoding->unit ? ", in " : "", encoding->unit);
	return apply_terms(pmu, text, false, encoding, err);
}

static bool apply_term(const struct pmu *pmu, const char *name, const char *value, bool typed,
                       struct encoding *encoding, struct error *err)
{
	if (value && strcasecmp(name, "name") == 0) {
		text_copy_clean(encoding->title, sizeof encoding->title, value);
		return true;
	}
	/* period and freq are read by sample_plan.c. A "?" in sysfs stands for a term that the user gives. */
	if (value && (strcasecmp(name, "period") == 0 || strcasecmp(name, "freq") == 0 || (!typed && *value == '?')))
		return true;
	if (!value && typed && pmu_terms_has_event(pmu, name))
		return apply_event(pmu, name, encoding, err);
	if (!value && pmu->kind == PMU_CORE && generic_parse(name, &encoding->code))
		return true;
	if (!value && pmu_terms_parse_raw(name, &encoding->code.config))
		return true;
	bool is_set = set_term(pmu, name, value ? value : "1", &encoding->code, err);

	encoding->is_misspelt = !is_set && !value;
	return is_set;
}

static bool apply_terms(const struct pmu *pmu, const char *terms, bool typed, struct encoding *encoding,
                        struct error *err)
{
	struct vector list = { 0 };
	bool valid = true;

	text_split_list(terms, &list);
	VECTOR_EACH (const char, term, &list) {
		const char *equals = strchr(term, '=');
		char *name = text_trimmed(term, strcspn(term, "="));

		valid = valid && apply_term(pmu, name, equals ? equals + 1 + strspn(equals + 1, " ") : NULL, typed,
		                            encoding, err);
		free(name);
	}
	vector_free_items(&list);
	return valid;
}

bool pmu_terms_encode(const struct pmu *pmu, const char *terms, struct encoding *encoding, struct error *err)
{
	*encoding = (struct encoding){ .code = { .type = pmu->type }, .scope = SCOPE_BOTH, .pmu = pmu };
	snprintf(encoding->description, sizeof encoding->description, "an event of the kernel's %s PMU", pmu->name);
	/* A PMU such as ibs_op has only one event. On a core PMU, code 0 would count nothing of use. */
	if (!*terms)
		return pmu->kind != PMU_CORE ||
		       error_usage(err, "'%s//' names no event; write it as PMU/TERM=VALUE,.../ or PMU/EVENT/",
		                   pmu->name);
	return apply_terms(pmu, terms, true, encoding, err);
}

bool pmu_terms_encode_generic(struct event_code code, const char *name, const char *terms, struct encoding *encoding,
                              struct error *err)
{
	struct pmu none = { .kind = PMU_OTHER };

	text_copy_clean(none.name, sizeof none.name, name);
	*encoding = (struct encoding){ .code = code, .scope = SCOPE_BOTH };
	return !*terms || apply_terms(&none, terms, true, encoding, err);
}
