#include "ui/report/prose.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

int prose_terminal_width(int fd)
{
	struct winsize size = { 0 };

	return ioctl(fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

void prose_wrap(FILE *out, const char *text, int start, int indent, int width)
{
	for (int room = width - start; width && text_width(text) > room;) {
		size_t first_word = strspn(text, " ");
		const char *end = memrchr(text, ' ', text_fit(text, room) + 1);

		if (!end || end < text + first_word)
			end = strchr(text + first_word, ' ');
		if (!end || !end[strspn(end, " ")])
			break;
		while (end[-1] == ' ')
			end--;
		fprintf(out, "%.*s\n", (int)(end - text), text);
		text = end + strspn(end, " ");
		int word = (int)strcspn(text, " ");

		/* A long word begins further left, if it then fits. */
		room = word > width - indent && word <= width ? word : width - indent;
		fprintf(out, "%*s", width - room, "");
	}
	fputs(text, out);
}

/* The last part of a line begins after a gap of several spaces, or after a label such as "1." or "  cause:". */
static int find_indent(const char *line, int width)
{
	size_t limit = text_fit(line, width * 3 / 5);
	size_t indent = strspn(line, " ");
	size_t label_end = indent + strcspn(line + indent, " ");

	if ((indent || isdigit((unsigned char)*line)) && label_end < limit && strchr(".:", line[label_end - 1]))
		indent = label_end + 1;
	for (size_t i = indent + 2; i < limit; i++)
		if (line[i - 2] == ' ' && line[i - 1] == ' ' && line[i] != ' ')
			indent = i;
	return indent <= limit ? text_width(line) - text_width(line + indent) : 0;
}

void prose_print_line(FILE *out, const char *line, int width)
{
	prose_wrap(out, line, 0, find_indent(line, width), width);
	fputc('\n', out);
}

/* It is written at once, so that a started command's output cannot come in between. */
void prose_tell(const char *message)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = alloc_check(open_memstream(&text, &size));

	prose_wrap(out, message, fprintf(out, "pfmtop: "), 2, prose_terminal_width(STDERR_FILENO));
	fputc('\n', out);
	fclose(out);
	fputs(text, stderr);
	free(text);
}
