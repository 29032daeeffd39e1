#include "ui/report/format.h"

#include <string.h>

#include "src/base/text.h"

extern const struct format text_format, csv_format, json_format, folded_format, prometheus_format, html_format,
	svg_format, pprof_format, trace_format;

const struct format *const format_list[] = {
	&text_format, &csv_format, &json_format,  &folded_format, &prometheus_format,
	&html_format, &svg_format, &pprof_format, &trace_format,  NULL,
};

void format_names(char *text, size_t size, bool with_profiles, bool with_series)
{
	struct vector names = { 0 };

	for (const struct format *const *format = format_list; *format; format++)
		if ((*format)->row || (with_profiles && (*format)->profile) || (with_series && (*format)->series) ||
		    ((*format)->document == DOCUMENT_TRACE && (with_series || !with_profiles)))
			vector_push(&names, (char *)(*format)->name);
	*text = '\0';
	VECTOR_EACH (const char, name, &names)
		text_append(text, size, "%s%s",
		            name_index == 0                ? ""
		            : name_index + 1 < names.count ? ", "
		                                           : " or ",
		            name);
	vector_free(&names);
}

bool format_is_only_for_profiles(const struct format *format)
{
	return format->profile && !format->row;
}

const struct format *format_find(const char *name)
{
	const struct format *const *format = format_list;

	while (*format && strcasecmp((*format)->name, name) != 0)
		format++;
	return *format;
}

static bool ends_with(const char *path, const char *suffix)
{
	return suffix && strlen(path) >= strlen(suffix) && strcasecmp(strchr(path, '\0') - strlen(suffix), suffix) == 0;
}

const struct format *format_for_file(const char *path)
{
	for (const struct format *const *format = format_list; *format; format++)
		if (ends_with(path, (*format)->suffix) || ends_with(path, (*format)->other_suffix))
			return *format;
	return NULL;
}
