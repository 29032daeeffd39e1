#include "ui/cli/save.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

#define SAVED_HEADING                                                                                                  \
	"[" CONFIG_SAVED "]\n# The W key rewrites the settings under this heading. They override [defaults].\n"

/* Writes `text` with the line ends that the file has already. */
static void write_lines(FILE *out, const char *text, const char *line_end)
{
	for (; *text; text++) {
		if (*text == '\n')
			fputs(line_end, out);
		else
			fputc(*text, out);
	}
}

static bool is_saved_heading(const char *start)
{
	char *name = text_trimmed(start + 1, strcspn(start + 1, "]\r\n"));
	bool is_saved = strcasecmp(name, CONFIG_SAVED) == 0;

	free(name);
	return is_saved;
}

/* The new settings take the place of the first old one, or else end the section. Comments stay. */
static void merge(FILE *out, const char *old, const char *settings)
{
	const char *first_end = old + strcspn(old, "\r\n");
	const char *line_end = *first_end != '\r' ? "\n" : first_end[1] == '\n' ? "\r\n" : "\r";
	bool is_inside = false;
	bool is_open_line = false;

	for (const char *line = old; *line; line += conf_line_length(line)) {
		const char *start = line + strspn(line, line == old ? " \t\xef\xbb\xbf" : " \t");
		bool is_setting = !strchr("[#;\r\n", *start);

		if (is_inside && settings && (is_setting || *start == '[')) {
			write_lines(out, settings, line_end);
			settings = NULL;
		}
		if (*start == '[')
			is_inside = is_saved_heading(start);
		if (!is_inside || !is_setting) {
			fwrite(line, 1, conf_line_length(line), out);
			is_open_line = !strpbrk(line, "\r\n");
		}
	}
	if (!settings)
		return;
	write_lines(out, is_open_line ? "\n" : "", line_end);
	if (!is_inside)
		write_lines(out, *old ? "\n" SAVED_HEADING : SAVED_HEADING, line_end);
	write_lines(out, settings, line_end);
}

static void make_folders(char *path)
{
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
}

/* `old` is the file that it replaces, or NULL. */
static bool write_new_file(char *pattern, const char *text, const struct stat *old)
{
	int fd = mkostemp(pattern, O_CLOEXEC);
	FILE *file = fd < 0 ? NULL : alloc_check(fdopen(fd, "w"));

	if (!file)
		return false;
	bool written = fputs(text, file) >= 0 && fflush(file) == 0 && fsync(fd) == 0 &&
	               (!old || (fchmod(fd, old->st_mode) == 0 &&
	                         (geteuid() != 0 || fchown(fd, old->st_uid, old->st_gid) == 0)));

	return fclose(file) == 0 && written;
}

static bool replace_file(const char *path, const char *text, struct error *err)
{
	char *real = realpath(path, NULL); /* A link stays a link. */
	char *temporary = alloc_format("%s.XXXXXX", real ? real : path);
	struct stat old;
	bool exists = lstat(real ? real : path, &old) == 0;
	bool replaced =
		!exists || S_ISREG(old.st_mode) ||
		error_set(err, "cannot save to %s, a link that leads nowhere; remove it or create its file", path);

	if (!exists)
		make_folders(temporary);
	if (replaced && ((exists && access(path, W_OK) < 0) || !write_new_file(temporary, text, exists ? &old : NULL) ||
	                 rename(temporary, real ? real : path) < 0)) {
		replaced = error_set(err, "cannot save to %s (%s); mend that, or name another file with --config", path,
		                     strerror(errno));
		unlink(temporary);
	}
	free(temporary);
	free(real);
	return replaced;
}

/* For the caller to free. */
static char *compose(const char *old, const struct choice *choice, const struct preferences *preferences,
                     const struct config_section *base)
{
	char *settings = NULL;
	char *text = NULL;
	size_t size = 0;
	FILE *out = alloc_check(open_memstream(&settings, &size));

	config_write(out, choice, preferences, base);
	fclose(out);
	out = alloc_check(open_memstream(&text, &size));
	merge(out, old, settings);
	fclose(out);
	free(settings);
	return text;
}

bool save_setup(const char *path, const struct choice *choice, const struct preferences *preferences, struct error *err)
{
	struct config before = { 0 };
	struct config after = { 0 };
	struct stat status;
	char *old = NULL;
	char *text = NULL;

	if (!path)
		return error_set(err, "there is no home folder to save in; set HOME, or name a file with --config");
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return error_set(err, "cannot save to %s, which is no plain file; name one with --config", path);
	/* Read anew: the user may have edited it meanwhile. */
	if (config_read_text(path, &old, err) && config_parse(&before, old ? old : "", path, err))
		text = compose(old ? old : "", choice, preferences, &before.defaults);
	bool saved = text && config_parse(&after, text, path, err) ? replace_file(path, text, err)
	                                                           : error_prefix(err, "nothing was saved");

	config_free(&after);
	config_free(&before);
	free(text);
	free(old);
	return saved;
}
