#include "ui/cli/config_save.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/model/recording_files.h"

#define SAVED_HEADING                                                                                                  \
	"[" CONFIG_SAVED "]\n# The W key rewrites the settings under this heading. They are changes to [defaults].\n"

static void write_name(FILE *out, const struct spec *spec)
{
	fprintf(out, "%s%s%s", spec->name, *spec->title ? " as " : "", spec->title);
}

static bool is_new(const struct spec *spec, const struct vector *known)
{
	const struct spec *old = spec_find(known, spec->name);

	return !old || strcmp(old->title, spec->title) != 0 || strcmp(old->formula, spec->formula) != 0 ||
	       (spec->group && old->group != spec->group);
}

/* Writes a line for each event or group, so that no line grows too long. */
static void write_events(FILE *out, const struct vector *events, const struct vector *known)
{
	VECTOR_EACH (const struct spec, event, events) {
		if (!is_new(event, known) || (event->group && !spec_leads_group(events, event)))
			continue;
		fputs(event->group ? "events = {" : "events = ", out);
		VECTOR_EACH (const struct spec, member, events) {
			if (member == event || (event->group && member->group == event->group)) {
				fputs(member == event ? "" : ", ", out);
				write_name(out, member);
			}
		}
		fputs(event->group ? "}\n" : "\n", out);
	}
}

static void write_removals(FILE *out, const struct choice *choice, const struct vector *had, const struct vector *has)
{
	VECTOR_EACH (const struct spec, spec, had)
		if (!spec_find(has, spec->name) && !set_contains(choice->set, spec->name))
			fprintf(out, "without = %s\n", spec->name);
}

static void write_choice(FILE *out, const struct choice *choice, const struct choice *base)
{
	const char *set_name = choice->set ? choice->set->name : "";
	bool starts_anew = strcmp(set_name, base->set ? base->set->name : "") != 0;

	VECTOR_EACH (const char, name, &base->dropped)
		starts_anew |= !text_is_listed(&choice->dropped, name);
	if (starts_anew)
		fprintf(out, "set =%s%s\n", *set_name ? " " : "", set_name);
	VECTOR_EACH (const char, name, &choice->dropped)
		if (starts_anew || !text_is_listed(&base->dropped, name))
			fprintf(out, "without = %s\n", name);
	write_removals(out, choice, &base->own.events, &choice->own.events);
	write_removals(out, choice, &base->own.metrics, &choice->own.metrics);
	write_events(out, &choice->own.events, &base->own.events);
	VECTOR_EACH (const struct spec, metric, &choice->own.metrics) {
		if (!is_new(metric, &base->own.metrics))
			continue;
		fputs("metric ", out);
		write_name(out, metric);
		fprintf(out, " = %s\n", metric->formula);
		if (*metric->help)
			fprintf(out, "help %s = %s\n", metric->name, metric->help);
	}
}

static void write_preferences(FILE *out, const struct preferences *preferences, const struct config_section *base)
{
	if (preferences->interval_ns != base->preferences.interval_ns)
		fprintf(out, "interval = %.15gs\n", (double)preferences->interval_ns / NS_PER_SECOND);
	if (strcmp(preferences->sort, base->preferences.sort) != 0)
		fprintf(out, "sort = %s\n", preferences->sort);
	if (preferences->mode != base->preferences.mode)
		fprintf(out, "mode = %s\n", config_modes[preferences->mode]);
	for (const struct config_flag *flag = config_flags; flag->key; flag++) {
		bool value = *(const bool *)((const char *)preferences + flag->offset);

		if (value != *(const bool *)((const char *)&base->preferences + flag->offset))
			fprintf(out, "%s = %s\n", flag->key, value ? "yes" : "no");
	}
}

/* The settings that turn `base` into this choice and these preferences, as text for the caller to free. */
static char *format_changes(const struct choice *choice, const struct preferences *preferences,
                            const struct config_section *base)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = alloc_check(open_memstream(&text, &size));

	write_choice(out, choice, &base->choice);
	write_preferences(out, preferences, base);
	fclose(out);
	return text;
}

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

/* Writes a temporary file with the mode and owner of `old`, the file that it will replace, which may be NULL. */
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
	char *real = realpath(path, NULL); /* Replace a symbolic link's target, not the link. */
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
	                      ? format_changes(&config.saved.choice, &config.saved.preferences, &config.defaults)
	                      : NULL;
	bool is_same = again && strcmp(again, settings) == 0;

	free(again);
	config_free(&config);
	return is_same;
}

static bool save_settings(const char *path, const char *old, const char *settings, struct error *err)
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
	return saved;
}

bool config_save(const char *path, const struct choice *choice, const struct preferences *preferences,
                 struct error *err)
{
	struct config config = { 0 };
	struct stat status;
	char *old = NULL;
	char *settings = NULL;

	if (!path)
		return error_set(err, "there is no home folder to save in; set HOME, or name a file with --config");
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return error_set(err, "cannot save to %s, which is no plain file; name one with --config", path);
	/* Read the file again, because the user may have edited it since the start. */
	if (recording_files_check_overwrite(path, err) && config_read_text(path, &old, err) &&
	    config_parse(&config, old ? old : "", path, err))
		settings = format_changes(choice, preferences, &config.defaults);
	bool saved =
		settings ? save_settings(path, old ? old : "", settings, err) : error_prefix(err, "nothing was saved");

	free(settings);
	config_free(&config);
	free(old);
	return saved;
}
