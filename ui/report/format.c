#include "ui/report/format.h"

#include <strings.h>

#include "src/base/alloc.h"

const struct format *format_find(const char *name)
{
	static const struct format *const formats[] = { &text_format, &csv_format, &json_format, &folded_format,
		                                        &prometheus_format };

	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (strcasecmp(formats[i]->name, name) == 0)
			return formats[i];
	return NULL;
}
