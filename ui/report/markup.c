#include "ui/report/markup.h"

#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

void markup_print_text(FILE *out, const char *text)
{
	while (*text) {
		const char *start = text;
		wchar_t c = text_next(&text);

		if (c == L'<' || c == L'>' || c == L'&' || c == L'"' || c == L'\'')
			fprintf(out, "&#%d;", (int)c);
		else if (c <= L'~')
			fputc_unlocked((char)c, out);
		else
			fwrite(start, 1, (size_t)(text - start), out);
	}
}

void markup_print_asset(FILE *out, const char *name)
{
	static const struct {
		const char *name, *text;
	} assets[] = {
#include "assets.inc"
	};

	for (size_t i = 0; i < COUNT_OF(assets); i++)
		if (strcmp(assets[i].name, name) == 0)
			fputs(assets[i].text, out);
}
