#include "ui/cli/config_save.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/model/recording_files.h"
#include "ui/cli/differences.h"

#define SAVED_HEADING                                                                                                  \
	"[" CONFIG_SAVED "]\n# The W key rewrites the settings under this heading. They are changes to [defaults].\n"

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

	for (const char *line = old; *line; line += inifile_line_length(line)) {
		const char *start = line + strspn(line, line == old ? " \t\xef\xbb\xbf" : " \t");
		bool is_setting = !strchr("[#;\r\n", *start);

		if (is_inside && settings && (is_setting || *start == '[')) {
			write_lines(out, settings, line_end);
			settings = NULL;
		}
		if (*start == '[')
			is_inside = is_saved_heading(start);
		size_t dropped = is_inside && is_setting ? inifile_length_before_comment(line) : 0;

		if (!dropped || !strchr("\r\n", line[dropped])) {
			fwrite(line + dropped, 1, inifile_line_length(line + dropped), out);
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

static bool make_folders(char *path)
{
	bool made = true;

	for (char *slash = strchr(path + 1, '/'); slash && made; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		made = mkdir(path, 0700) == 0 || errno == EEXIST;
		*slash = '/';
	}
	return made;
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

	if (replaced &&
	    (!(exists ? access(path, W_OK) == 0 : make_folders(temporary)) ||
	     !write_new_file(temporary, text, exists ? &old : NULL) || rename(temporary, real ? real : path) < 0)) {
		replaced = error_set(err, "cannot save to %s (%s); %s", path, strerror(errno),
		                     errno == EMFILE ? "raise ulimit -n"
		                                     : "mend that, or name another file with --config");
		unlink(temporary);
	}
	free(temporary);
	free(real);
	return replaced;
}

static bool reads_back(const char *text, const char *settings)
{
	struct config config = { 0 };
	struct error ignored;
	char *again = config_parse(&config, text, "", &ignored)
	                      ? differences_write(&config.saved.choice, &config.saved.preferences, &config.defaults)
	                      : NULL;
	bool is_same = again && strcmp(again, settings) == 0;

	free(again);
	config_free(&config);
	return is_same;
}

/* Takes over `settings`. */
static bool save_settings(const char *path, const char *old, char *settings, struct error *err)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = alloc_check(open_memstream(&text, &size));

	merge(out, old, settings);
	fclose(out);
	bool saved =
		reads_back(text, settings)
			? replace_file(path, text, err)
			: error_set(err,
	                            "nothing was saved, because the config cannot hold this set-up; keep formulas and "
	                            "groups below 160 characters and : ; # out of titles, or restore its set");

	free(text);
	free(settings);
	return saved;
}

bool config_save(const char *path, const struct choice *choice, const struct preferences *preferences,
                 struct error *err)
{
	struct config config = { 0 };
	struct stat status;
	char *old = NULL;

	if (!path)
		return error_set(err, "there is no home folder to save in; set HOME, or name a file with --config");
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return error_set(err, "cannot save to %s, which is no plain file; name one with --config", path);
	/* Read anew: the user may have edited it meanwhile. */
	bool saved = recording_files_check_overwrite(path, err) && config_read_text(path, &old, err) &&
	                             config_parse(&config, old ? old : "", path, err)
	                     ? save_settings(path, old ? old : "",
	                                     differences_write(choice, preferences, &config.defaults), err)
	                     : error_prefix(err, "nothing was saved");

	config_free(&config);
	free(old);
	return saved;
}
