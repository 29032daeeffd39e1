#include "ui/cli/config.h"

#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "events/catalog/catalog.h"
#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/parse.h"
#include "src/base/text.h"

enum {
	LARGEST_FILE = 1 << 20
};

const char *const config_modes[MODE_COUNT] = { "rates", "counts", "totals" };

const struct config_flag config_flags[] = {
	{ "reverse", offsetof(struct preferences, reversed) },
	{ "threads", offsetof(struct preferences, threads) },
	{ "hide-idle", offsetof(struct preferences, hide_idle) },
	{ "command-lines", offsetof(struct preferences, command_lines) },
	{ 0 },
};

bool config_read_flag(bool *flag, const char *value, struct error *err)
{
	static const char *const words[] = { "no", "yes", "false", "true", "off", "on", "0", "1" };

	for (size_t i = 0; i < COUNT_OF(words); i++) {
		if (strcasecmp(value, words[i]) == 0) {
			*flag = i % 2;
			return true;
		}
	}
	return error_usage(err, "'%s' is neither yes nor no; write one of those", value);
}

/* `key` has been through catalog_fold(). */
static bool read_setting(struct config_section *section, const char *key, const struct inifile_line *line,
                         enum spec_need need, struct error *err)
{
	struct preferences *preferences = &section->preferences;

	for (const struct config_flag *flag = config_flags; flag->key; flag++)
		if (strcmp(key, flag->key) == 0)
			return config_read_flag((bool *)((char *)preferences + flag->offset), line->value, err);
	if (strcmp(key, "debuginfod") == 0)
		return config_read_flag(&section->may_fetch, line->value, err);
	if (strcmp(key, "event-files") == 0)
		return error_usage(err, "event-files is not saved by W; move it under [defaults]");
	if (strcmp(key, "interval") == 0)
		return parse_interval(line->value, &preferences->interval_ns, err);
	if (strcmp(key, "mode") == 0) {
		int mode = parse_choice(line->value, config_modes, MODE_COUNT, err);

		preferences->mode = (enum count_mode)mode;
		return mode >= 0;
	}
	if (strcmp(key, "sort") == 0) {
		text_copy_clean(preferences->sort, sizeof preferences->sort, line->value);
		section->sort_origin = line->origin;
		return true;
	}
	if (strcmp(key, "without") == 0)
		return spec_add_events(&section->without, line->value, &line->origin, err);
	if (strcmp(key, "set") != 0)
		return set_read_spec(&section->choice.own, line, need,
		                     "set, without, interval, sort, reverse, mode, threads, hide-idle, command-lines, "
		                     "debuginfod or event-files",
		                     err);
	section->names_set = true;
	section->set_origin = line->origin;
	text_copy_clean(section->set_name, sizeof section->set_name, line->value);
	return true;
}

static bool read_into(struct config_section *section, const struct inifile_line *line, enum spec_need need,
                      struct error *err)
{
	char *key = alloc_string(line->key);

	catalog_fold(key);
	bool valid = read_setting(section, key, line, need, err);

	free(key);
	return valid;
}

static bool read_profile_setting(struct config *config, const struct inifile_line *line, struct error *err)
{
	char *key = alloc_string(line->key);

	catalog_fold(key);
	bool valid = config_profile_read(&config->profile, key, line, err);

	free(key);
	return valid;
}

/* The folder is looked at only when a name is needed from it, so one config can serve machines that lack it. */
static void read_event_files(struct config *config, const char *value)
{
	static const char *const home_names[] = { "~", "$HOME", "${HOME}" };
	const char *home = getenv("HOME");
	const char *last_slash = config->path ? strrchr(config->path, '/') : NULL;
	int folder_length = *value != '/' && last_slash ? (int)(last_slash + 1 - config->path) : 0;

	free(config->event_files);
	for (size_t i = 0; home && i < COUNT_OF(home_names); i++) {
		const char *rest = text_after(value, home_names[i]);

		if (rest && (!*rest || *rest == '/')) {
			config->event_files = alloc_format("%s%s", home, rest);
			return;
		}
	}
	config->event_files =
		*value ? alloc_format("%.*s%s", folder_length, last_slash ? config->path : "", value) : NULL;
}

static bool read_default(struct config *config, const struct inifile_line *line, struct error *err)
{
	if (strcasecmp(line->key, "event-files") != 0 && strcasecmp(line->key, "event_files") != 0)
		return read_into(&config->defaults, line, SPEC_DEFAULT, err);
	read_event_files(config, line->value);
	return true;
}

static bool visit_handwritten(void *context, const struct inifile_line *line, struct error *err)
{
	struct config *config = context;
	const char *set = inifile_argument(line->section, "set");

	if (set)
		return set_read_line(&config->sets, set, line, err);
	if (strcasecmp(line->section, "defaults") == 0)
		return read_default(config, line, err);
	if (strcasecmp(line->section, "profile") == 0)
		return read_profile_setting(config, line, err);
	if (!*line->section)
		return error_usage(err, "this setting is under no heading; put [defaults] above it");
	return strcasecmp(line->section, CONFIG_SAVED) == 0 ||
	       error_usage(err,
	                   "this setting is under the unknown heading [%s]; use [defaults], [profile] or [set NAME]",
	                   line->section);
}

/* What was saved on one machine must not keep pfmtop from starting on another. */
static bool visit_saved(void *context, const struct inifile_line *line, struct error *err)
{
	struct config *config = context;

	return strcasecmp(line->section, CONFIG_SAVED) != 0 || read_into(&config->saved, line, SPEC_OPTIONAL, err);
}

static bool use_set(const struct config *config, const char *name, struct config_section *section, struct error *err)
{
	const struct set *set = *name ? set_find(&config->sets, name, err) : NULL;

	if (*name && !set)
		return spec_prefix_error(&section->set_origin, err);
	choice_use_set(&section->choice, set);
	section->choice.set_need = SPEC_DEFAULT;
	return true;
}

static bool finish_defaults(struct config *config, struct error *err)
{
	struct config_section *section = &config->defaults;
	/* As on the command line, events without a set replace the usual set. */
	const char *usual = section->choice.own.events.count ? "" : SET_DEFAULT;

	if (!use_set(config, section->names_set ? section->set_name : usual, section, err))
		return false;
	VECTOR_EACH (const struct spec, spec, &section->without) {
		if (!set_contains(section->choice.set, spec->name)) {
			error_usage(err, "the set has no '%s'; name it as pfmtop events --sets does", spec->name);
			return spec_prefix_error(&spec->origin, err);
		}
		vector_push(&section->choice.dropped, alloc_string(spec->name));
	}
	return true;
}

static void finish_saved(struct config *config)
{
	struct config_section *section = &config->saved;
	struct choice added = section->choice;

	choice_copy(&section->choice, &config->defaults.choice);
	if (section->names_set)
		use_set(config, section->set_name, section, &config->remark);
	VECTOR_EACH (const struct spec, spec, &section->without)
		choice_drop(&section->choice, spec->name);
	choice_add_own(&section->choice, &added);
	choice_free(&added);
}

bool config_parse(struct config *config, const char *text, const char *path, struct error *err)
{
	config->defaults.preferences.interval_ns = NS_PER_SECOND;
	if (!set_add_built_in(&config->sets, err) || !inifile_parse(text, path, visit_handwritten, config, err) ||
	    !finish_defaults(config, err))
		return false;
	config->saved.preferences = config->defaults.preferences;
	config->saved.sort_origin = config->defaults.sort_origin;
	if (!inifile_parse(text, path, visit_saved, config, err))
		return false;
	finish_saved(config);
	return true;
}

bool config_read_text(const char *path, char **text, struct error *err)
{
	*text = NULL;
	/* A folder that may not be searched also counts as no file, as root's does after a change of user. */
	if (access(path, F_OK) < 0)
		return true;
	FILE *file = fopen(path, "re");

	*text = alloc_zeroed(LARGEST_FILE + 2, 1);
	size_t length = file ? fread(*text, 1, LARGEST_FILE + 1, file) : 0;
	int failure = !file || ferror(file) ? errno : 0;

	if (file)
		fclose(file);
	if (failure)
		return error_set(err, "cannot read %s (%s); mend that, or name another file with --config", path,
		                 strerror(failure));
	if (length > LARGEST_FILE)
		return error_usage(err, "%s is larger than 1 MiB; name a config file with --config", path);
	return strlen(*text) == length ||
	       error_usage(err, "%s has zero bytes in it, as UTF-16 has; save it as UTF-8", path);
}

static char *default_path(void)
{
	const char *folder = getenv("XDG_CONFIG_HOME");
	const char *home = getenv("HOME");

	if (folder && *folder == '/')
		return alloc_format("%s/pfmtop/config.ini", folder);
	return home && *home ? alloc_format("%s/.config/pfmtop/config.ini", home) : NULL;
}

bool config_load(struct config *config, const char *path, struct error *err)
{
	char *text = NULL;

	*config = (struct config){ .path = path ? alloc_string(path) : default_path() };
	bool loaded = (!config->path || config_read_text(config->path, &text, err)) &&
	              config_parse(config, text ? text : "", config->path, err);

	config->is_missing = !text;
	free(text);
	return loaded;
}

void config_free(struct config *config)
{
	choice_free(&config->saved.choice);
	choice_free(&config->defaults.choice);
	vector_free_items(&config->saved.without);
	vector_free_items(&config->defaults.without);
	set_free_all(&config->sets);
	free(config->event_files);
	free(config->path);
}
