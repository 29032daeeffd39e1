#include "ui/report/format.h"

#include <strings.h>

#include "src/base/text.h"

extern const struct format text_format, csv_format, json_format, folded_format, prometheus_format;

const struct format *const format_list[] = {
	&text_format, &csv_format, &json_format, &folded_format, &prometheus_format, NULL,
};

void format_names(char *text, size_t size, bool with_profiles, bool with_series)
{
	struct vector names = { 0 };

	for (const struct format *const *format = format_list; *format; format++)
		if ((*format)->row || (with_profiles && (*format)->profile) || (with_series && (*format)->series))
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
